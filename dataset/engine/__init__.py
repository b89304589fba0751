"""``mindspore.dataset.engine``: the paths under which older scripts find the same names."""

import sys
from typing import Any

from sporeform import dataset
from sporeform.dataset import iterators, samplers

_FAMILIES = "", "_audio", "_standard_format", "_text", "_user_defined", "_vision"
_MODULES = {"iterators": iterators, "samplers": samplers}
_MODULES |= {f"datasets{family}": dataset for family in _FAMILIES}
sys.modules.update({f"{__name__}.{name}": module for name, module in _MODULES.items()})

__all__ = dataset.__all__


def __getattr__(name: str) -> Any:
    return _MODULES.get(name) or getattr(dataset, name)
