"""General transforms, and ways to combine ops."""

from sporeform.core.operation import PyTensorOperation, TensorOperation
from sporeform.transforms._casting import TypeCast
from sporeform.transforms._composition import Compose

__all__ = ["Compose", "PyTensorOperation", "TensorOperation", "TypeCast"]
