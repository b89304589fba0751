"""General transforms, and ways to combine ops."""

from typing import TYPE_CHECKING

from sporeform.core import isa

isa.prefer_variant(__path__)

# ruff: noqa: E402
from sporeform.core.imports import on_demand
from sporeform.core.operation import PyTensorOperation, TensorOperation
from sporeform.transforms._casting import TypeCast
from sporeform.transforms._composition import (
    Compose,
    RandomApply,
    RandomChoice,
    RandomOrder,
    not_random,
)
from sporeform.transforms._constants import Fill, Mask, PadEnd, Relational
from sporeform.transforms._indexing import Concatenate, Duplicate, Slice
from sporeform.transforms._labels import OneHot, Unique
from sporeform.transforms._pipeline import Pipeline

__all__ = [
    "Compose",
    "Concatenate",
    "Duplicate",
    "Fill",
    "Mask",
    "OneHot",
    "PadEnd",
    "Pipeline",
    "PyTensorOperation",
    "RandomApply",
    "RandomChoice",
    "RandomOrder",
    "Relational",
    "Slice",
    "TensorOperation",
    "TypeCast",
    "Unique",
    "not_random",
]
if TYPE_CHECKING:
    from sporeform.legacy import c_general, oldest_vision, py_general
    from sporeform.transforms import transforms as transforms

    c_transforms = c_general
    py_transforms = py_general
    vision = oldest_vision
else:
    _MODULES = ("c_transforms", "py_transforms", "transforms", "vision")
    __getattr__ = on_demand(globals(), {name: f"{__name__}.{name}" for name in _MODULES})
