"""Make names under ``mindspore`` import our modules."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from sporeform._old_paths import OLD_PATHS, Redirects

_PACKAGES = ("transforms", "vision", "text", "audio")

#: The modules that stand for ``mindspore.dataset``. Their public submodules come with them.
DATASET = {
    "mindspore.dataset": "sporeform.dataset",
    "mindspore.dataset.engine": "sporeform.dataset",
    "mindspore.dataset.engine.datasets": "sporeform.dataset",
    **{f"mindspore.dataset.{name}": f"sporeform.{name}" for name in _PACKAGES},
    **{f"mindspore.dataset.{old}": f"sporeform.{new}" for old, new in OLD_PATHS.items()},
}
_ENGINE = ("audio", "standard_format", "text", "user_defined", "vision")

#: These are ours only without MindSpore: its own code goes on importing them while it runs.
STAND_INS = {
    "mindspore": "sporeform.dropin.standins",
    "mindspore.common": "sporeform.dropin.standins.common",
    "mindspore.common.dtype": "sporeform.core.dtypes",
    "mindspore.common.seed": "sporeform.dropin.standins.common",
    "mindspore.common.tensor": "sporeform.core.tensor",
    "mindspore.communication": "sporeform.dropin.standins.communication",
    "mindspore.communication.management": "sporeform.dropin.standins.communication",
    "mindspore.context": "sporeform.dropin.standins.context",
    "mindspore.dataset.core": "sporeform.dataset",
    "mindspore.dataset.core.config": "sporeform.dataset.config",
    **{f"mindspore.dataset.engine.datasets_{kind}": "sporeform.dataset" for kind in _ENGINE},
    "mindspore.log": "sporeform.dropin.standins.log",
    "mindspore.mindrecord": "sporeform.mindrecord",
}


def not_covered(name: str) -> str:
    """Word the error for a name that only the real package has."""
    return (
        f"{name} needs the real MindSpore, which is not installed. This 'mindspore' is sporeform's "
        "stand-in. It covers mindspore.dataset (the transforms and the common readers), "
        "mindrecord's FileWriter and FileReader, dtypes, Tensor as iterators give it, set_seed, "
        "log, context and communication. For the rest, run 'pip install mindspore' and start the "
        "script with 'python -m sporeform run SCRIPT'. 'sporeform check' lists what it needs."
    )


def target(name: str, table: Mapping[str, str]) -> str | None:
    """Return the name of our module that stands for the module `name`, if there is one."""
    if name in table:
        return table[name]
    parent, _, leaf = name.rpartition(".")
    if parent not in DATASET or leaf.startswith("_"):
        return None
    ours = f"{DATASET[parent]}.{leaf}"
    folders = getattr(importlib.import_module(DATASET[parent]), "__path__", [])
    return ours if ours in sys.modules or PathFinder.find_spec(ours, folders) else None


class Aliases(Redirects):
    """An import finder that gives our modules under MindSpore's names.

    Args:
        table: The module of ours for each name.
        real: MindSpore's modules that ours displace, if it is installed. They supply what we lack.
    """

    def __init__(self, table: Mapping[str, str], real: Mapping[str, ModuleType]) -> None:
        self._table, self._real = table, real
        #: The names that each of our modules has been imported under.
        self._names: dict[str, list[str]] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None, module: ModuleType | None = None
    ) -> ModuleSpec | None:
        parent, _, leaf = name.rpartition(".")
        if name == "mindspore" or name.startswith("mindspore."):
            if ours := target(name, self._table):
                return self._redirect(name, ours)
            if not self._real:
                # Without a `name`, this error also comes through `from mindspore import nn`.
                raise ModuleNotFoundError(not_covered(name))
            if parent in self._real:
                return PathFinder.find_spec(name, getattr(self._real[parent], "__path__", []))
        # `from mindspore.dataset import Unknown` ends by importing `sporeform.dataset.Unknown`.
        elif (
            parent in self._names
            and not (self._real or leaf.startswith("_"))
            and not (PathFinder.find_spec(name, path) or super().find_spec(name, path))
        ):
            raise ModuleNotFoundError(not_covered(f"{self._names[parent][0]}.{leaf}"))
        return None

    def bind(self, name: str, ours: str) -> None:
        """Make `name` the module `ours` itself."""
        module = sys.modules[name] = importlib.import_module(ours)
        if ours not in self._names:
            self._extend(module)
        self._names[ours].append(name)
        # Attributes that are loaded already would never reach the module's `__getattr__`.
        for leaf, value in list(vars(module).items()):
            if isinstance(value, ModuleType) and target(f"{name}.{leaf}", self._table) == (
                value.__name__
            ):
                self.bind(f"{name}.{leaf}", value.__name__)

    def _extend(self, module: ModuleType) -> None:
        """Give `module` MindSpore's submodules, and an answer for the names that it lacks."""
        names = self._names[module.__name__] = []
        own = vars(module).get("__getattr__")

        def lookup(attribute: str) -> Any:
            for name in names:
                if target(f"{name}.{attribute}", self._table):
                    return importlib.import_module(f"{name}.{attribute}")
            if own:
                try:
                    return own(attribute)
                except AttributeError:
                    pass
            if not attribute.startswith("__"):
                for real in filter(None, map(self._real.get, names)):
                    if hasattr(real, attribute):
                        return getattr(real, attribute)
                if not self._real:
                    raise AttributeError(not_covered(f"{names[0]}.{attribute}"))
            raise AttributeError(f"module {names[0]!r} has no attribute {attribute!r}")

        vars(module)["__getattr__"] = lookup
        # Only a package can have submodules, such as `communication.management`.
        vars(module).setdefault("__path__", [])


def stand_in() -> None:
    """Become ``mindspore``."""
    aliases = Aliases(DATASET | STAND_INS, {})
    sys.meta_path.insert(0, aliases)
    aliases.bind("mindspore", STAND_INS["mindspore"])
