"""The import contracts in ``pyproject.toml`` hold for the kernels too, and notice a breach.

import-linter reads only ``.py`` files. So it is shown a copy of the source in which each Cython
file has become a Python module with the same imports.
"""

import re
import shutil

import pytest
import scripts
from layout import FOLDERS, ROOT

pytest.importorskip("importlinter")

IMPORT = re.compile(r"^ *((?:from (?:sporeform|\.)\S* c?import|c?import) (?:\([^)]*\)|.*))", re.M)
LINT = "from importlinter.cli import lint_imports_command as run; run()"


def lint(folder, additions=(), status=0):
    package = folder / "sporeform"
    built = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(ROOT / "src" / "sporeform", package, ignore=built)
    for name in FOLDERS:
        shutil.copytree(ROOT / name, package / name, ignore=built)
    for name, line in additions:
        with open(package / name, "a", encoding="utf-8") as file:
            print(line, file=file)
    for kernel in [*package.rglob("*.pyx"), *package.rglob("*.px[di]")]:
        with open(kernel.with_suffix(".py"), "a", encoding="utf-8") as module:
            for statement in IMPORT.findall(kernel.read_text("utf-8")):
                print(statement.replace("cimport", "import"), file=module)
    options = ROOT / "pyproject.toml", "--no-cache"
    return scripts.python("-c", LINT, *options, cwd=folder, status=status, COLUMNS="200").stdout


def test_the_contracts_hold(tmp_path):
    report = lint(tmp_path)
    assert "0 broken" in report
    assert "No matches for ignored import" not in report


def test_each_contract_notices_a_breach(tmp_path):
    breaches = [
        ("core/rules.py", "from sporeform import transforms"),
        ("audio/_new.pxd", "from sporeform.text._strings cimport (\n    one,\n)"),
        ("dataset/_engine/runs.py", "from sporeform.dataset.stages import mapping"),
        ("dataset/_engine/_intake.pyx", "from sporeform.vision._lazy import LazyImage"),
        ("dataset/unplaced.py", ""),
    ]
    report = lint(tmp_path, breaches, status=1)
    assert "0 kept" in report
    assert "sporeform.core.rules -> sporeform.transforms" in report
    assert "sporeform.audio._new -> sporeform.text._strings" in report
    assert "sporeform.dataset._engine.runs -> sporeform.dataset.stages.mapping" in report
    assert "sporeform.dataset._engine._intake -> sporeform.vision._lazy" in report
    assert "sporeform.dataset.unplaced" in report
