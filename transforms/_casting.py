"""Change the element type."""

from typing import Annotated, Any

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Array, Deferred
from sporeform.core.operation import Block, TensorOperation, operation
from sporeform.transforms._casts import cast
from sporeform.transforms._strides import copied, dense


def converted(array: Array, dtype: np.dtype[Any]) -> Array:
    """Return a new array in C order, cast as C does and without warnings."""
    if (out := cast(array, dtype)) is not None:
        return out
    if array.dtype == dtype:
        return copied(array)
    if array.dtype.kind != "f" and dtype.char != "e":
        return dense(array).astype(dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        return dense(array).astype(dtype)


@operation
class TypeCast(TensorOperation):
    """Cast as C does: floats are truncated, and integers wrap around.

    Args:
        data_type: A MindSpore type, a NumPy type or the name of one.

    Examples:
        >>> transforms.TypeCast(np.int32)([1.9, -1.9])
        array([ 1, -1], dtype=int32)
    """

    data_type: Annotated[Any, rules.ElementType()]

    _extends = (Deferred,)
    _elementwise = True

    def _apply(self, value: Block) -> Block:
        dtype = self.data_type.dtype
        if isinstance(value, Deferred):
            if (fused := value.cast(dtype)) is not None:
                return fused
            value = value.array()
        kind = value.dtype.kind
        if kind == "S" or (kind == "U") != (dtype.kind == "U"):
            raise self._error(f"cannot cast {value.dtype} to {self.data_type}")
        return converted(value, dtype)
