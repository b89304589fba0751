"""Change the element type."""

from typing import Annotated, Any

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Deferred
from sporeform.core.operation import Block, TensorOperation, operation
from sporeform.transforms._casts import bytes_to_float32, to_float16
from sporeform.transforms._strides import dense

#: By the type codes before and after.
_KERNELS = {("B", "f"): bytes_to_float32, ("f", "e"): to_float16}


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
        value = dense(value)
        if kernel := _KERNELS.get((value.dtype.char, dtype.char)):
            return kernel(value)
        if value.dtype.kind == "S" or (value.dtype.kind == "U") != (dtype.kind == "U"):
            raise self._error(f"cannot cast {value.dtype} to {self.data_type}")
        if value.dtype.kind != "f" and dtype != np.float16:
            return value.astype(dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            return value.astype(dtype)
