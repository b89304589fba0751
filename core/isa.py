"""Choose which build of the hot kernels is imported.

Hot kernels compile three times from one source: for any CPU, for AVX2 (``v3``) and for AVX-512
with VBMI (``v4``). The last two lie in folders ``_v3`` and ``_v4`` of their package.
"""

import os
from collections.abc import MutableSequence

from sporeform.core import _cpu

SUPPORTED = _cpu.levels()
LEVEL = os.environ.get("SPOREFORM_ISA") or SUPPORTED[0]
if LEVEL not in SUPPORTED:
    raise ImportError(f"SPOREFORM_ISA is {LEVEL!r}, but this CPU runs only {', '.join(SUPPORTED)}")


def prefer_variant(package_path: MutableSequence[str]) -> None:
    """Put the chosen variant's folder first in a package's ``__path__``."""
    folder = os.path.join(package_path[0], f"_{LEVEL}")
    if os.path.isdir(folder):
        package_path.insert(0, folder)
