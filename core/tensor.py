"""The tensor that iterators yield."""

from typing import Any

import numpy as np

from sporeform.core import dtypes
from sporeform.core.deferred import Array, as_array


class Tensor:
    """A NumPy array behind the part of ``mindspore.Tensor``'s interface that data scripts use.

    Examples:
        >>> Tensor([1, 2]).asnumpy()
        array([1, 2])
    """

    __slots__ = ("_array",)

    def __init__(self, input_data: Any, dtype: Any = None) -> None:
        self._array = np.array(as_array(input_data), dtype and dtypes.as_numpy(dtype))

    @staticmethod
    def from_numpy(array: Array) -> "Tensor":
        """Wrap an array without copying it."""
        tensor = object.__new__(Tensor)
        tensor._array = array
        return tensor

    def asnumpy(self) -> Array:
        """Return the array, which shares this tensor's memory."""
        return self._array

    @property
    def shape(self) -> tuple[int, ...]:
        return self._array.shape

    @property
    def dtype(self) -> dtypes.Type:
        return dtypes.from_numpy(self._array.dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._array, dtype) if copy else np.asarray(self._array, dtype)

    def __len__(self) -> int:
        return len(self._array)

    def __repr__(self) -> str:
        return f"Tensor(shape={list(self.shape)}, dtype={self.dtype}, value={self._array})"
