"""Where the source lies."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
#: The root folders that install as packages of ``sporeform``.
FOLDERS = sorted(path.parent.name for path in ROOT.glob("*/__init__.py"))
