"""``sporeform check``: say which of a project's ``mindspore`` names sporeform covers."""

import ast
import collections
import functools
import importlib
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from sporeform.dropin import aliases
from sporeform.dropin.uses import Scope

SUPPORTED, LEGACY, REAL = STATUSES = "supported", "legacy", "needs MindSpore"
_TABLE = aliases.DATASET | aliases.STAND_INS
_MISSING = object()


class Verdict(NamedTuple):
    status: str
    name: str
    advice: str = ""


def _member(owner: Any, name: str) -> Any:
    """Return what the dotted `name`, a member of `owner`, is in sporeform."""
    if ours := aliases.target(name, _TABLE):
        return importlib.import_module(ours)
    return getattr(owner, name.rpartition(".")[2], _MISSING)


def _resolve(dotted: str) -> tuple[str, Any]:
    """Return the module or module-level name that `dotted` starts with, and its value."""
    parts, value = dotted.split("."), None
    for count in range(1, len(parts) + 1):
        value = _member(value, name := ".".join(parts[:count]))
        if not isinstance(value, ModuleType):
            break
    member = parts[count : count + 1]
    if value is _MISSING or (isinstance(value, type) and member and not hasattr(value, *member)):
        return dotted, _MISSING
    return name, value


@functools.cache
def judge(dotted: str) -> Verdict:
    """Say whether sporeform has this name."""
    name, value = _resolve(dotted)
    if value is _MISSING:
        return Verdict(REAL, name)
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    if not home.startswith("sporeform.legacy"):
        return Verdict(SUPPORTED, name)
    package = "vision" if "vision" in name else "transforms"
    general = f"use the ops in mindspore.dataset.{package} instead"
    return Verdict(LEGACY, name, getattr(value, "_advice", general).rpartition("; ")[2])


def _exports(module: str) -> Sequence[str]:
    value = _resolve(module)[1]
    return getattr(value, "__all__", None) or [name for name in dir(value) if name[0] != "_"]


def _scripts(path: Path) -> Iterator[Path]:
    """Yield a file itself, or a folder's Python files but not hidden ones or an environment's."""
    if not path.is_dir():
        yield path
        return
    for folder, inner, files in os.walk(path):
        inner[:] = sorted(name for name in inner if not _is_foreign(Path(folder, name)))
        names = (name for name in sorted(files) if name.endswith(".py") and name[0] != ".")
        yield from filter(Path.is_file, (Path(folder, name) for name in names))


def _is_foreign(folder: Path) -> bool:
    marks = (os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))
    return folder.name[0] == "." or any(marks)


def _uses(script: Path) -> list[tuple[int, str]]:
    found: set[tuple[int, str]] = set()
    with warnings.catch_warnings():
        # Old scripts are full of escapes such as "\d", which are no concern here.
        warnings.simplefilter("ignore")
        tree = ast.parse(script.read_bytes(), script.name)
    Scope({}, lambda name, line: found.add((line, name)), _exports).read(tree.body)
    return sorted(found)


def run(paths: Sequence[Path]) -> int:
    """Print one line for each name, and return 1 if some script could not be read."""
    scripts = list(dict.fromkeys(script for path in paths for script in _scripts(path)))
    if not scripts:
        raise ValueError(f"there is no Python file in {', '.join(map(str, paths))}")
    places: dict[Verdict, list[str]] = collections.defaultdict(list)
    unread = 0
    for script in scripts:
        try:
            for line, name in _uses(script):
                places[judge(name)].append(f"{script}:{line}")
        except (OSError, SyntaxError, ValueError, RecursionError) as error:
            print(f"sporeform: cannot read {script}: {error}", file=sys.stderr)
            unread += 1
    for verdict in sorted(places, key=lambda found: (STATUSES.index(found.status), found.name)):
        first, *others = dict.fromkeys(places[verdict])
        where = f"{first} and {len(others)} more" if others else first
        advice = verdict.advice and f": {verdict.advice}"
        print(f"{verdict.status:<16} {verdict.name} ({where}){advice}")
    counts = collections.Counter(verdict.status for verdict in places)
    print(
        f"\n{len(scripts) - unread} file(s): {counts[SUPPORTED]} name(s) supported, "
        f"{counts[LEGACY]} legacy but supported, {counts[REAL]} needing the real MindSpore."
    )
    if counts[REAL]:
        print("Install MindSpore too, and start the script with: python -m sporeform run SCRIPT")
    return int(unread > 0)
