"""The tensor that iterators yield."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from sporeform.core import dtypes
from sporeform.core.deferred import Array, as_array


def _unwrapped(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_unwrapped, value))
    return value._array if isinstance(value, Tensor) else value


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[["Tensor", object], Any]:
    return lambda tensor, other: _wrapped(compare(tensor._array, _unwrapped(other)))


def _wrapped(value: Any) -> "Tensor":
    return Tensor.from_numpy(np.asarray(value))


class Tensor:
    """A NumPy array behind the part of ``mindspore.Tensor``'s interface that data scripts use.

    It can be indexed, compared and converted. For arithmetic, take `asnumpy()`.

    Args:
        input_data: The values, which are copied. Python floats become float32.
        dtype: The element type to convert them to.

    Examples:
        >>> Tensor([[1, 2], [3, 4]])[1].asnumpy()
        array([3, 4])
    """

    __slots__ = ("_array",)

    def __init__(self, input_data: Any, dtype: Any = None) -> None:
        array = as_array(input_data)
        if dtype is None and array.dtype.kind == "f" and type(input_data) in (float, list, tuple):
            dtype = dtypes.float32
        self._array = np.array(array, None if dtype is None else dtypes.as_numpy(dtype))

    @staticmethod
    def from_numpy(array: Array) -> "Tensor":
        """Wrap an array without copying it."""
        if not isinstance(array, np.ndarray):
            raise TypeError(f"Tensor.from_numpy: takes an array, got {type(array).__name__}")
        tensor = object.__new__(Tensor)
        tensor._array = array
        return tensor

    def asnumpy(self) -> Array:
        """Return the array, which shares this tensor's memory."""
        return self._array

    numpy = asnumpy

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._array.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self._array.ndim

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._array.size

    @property
    def dtype(self) -> dtypes.Type:
        """The element type, such as ``mindspore.float32``."""
        return dtypes.from_numpy(self._array.dtype)

    def astype(self, dtype: Any, copy: bool = True) -> "Tensor":
        """Convert the elements to a MindSpore or NumPy type."""
        return _wrapped(self._array.astype(dtypes.as_numpy(dtype), copy=copy))

    def reshape(self, *shape: Any) -> "Tensor":
        """Return the same elements in another shape."""
        return _wrapped(self._array.reshape(*shape))

    def item(self) -> Any:
        """Return the only element as a Python value."""
        return self._array.item()

    def tolist(self) -> Any:
        """Return the elements as nested lists."""
        return self._array.tolist()

    def __getitem__(self, index: Any) -> "Tensor":
        return _wrapped(self._array[_unwrapped(index)])

    def __setitem__(self, index: Any, value: Any) -> None:
        self._array[_unwrapped(index)] = _unwrapped(value)

    def __iter__(self) -> Iterator["Tensor"]:
        return map(_wrapped, self._array)

    def __len__(self) -> int:
        return len(self._array)

    def __bool__(self) -> bool:
        return bool(self._array)

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        return operator.index(self._array)

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = object.__hash__

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        array = np.array(self._array, dtype) if copy else np.asarray(self._array, dtype)
        if copy is False and array is not self._array:
            raise ValueError(f"converting a Tensor of {self.dtype} to {dtype} needs a copy")
        return array

    def __dlpack__(self, **options: Any) -> Any:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"sporeform's Tensor only carries data, and has no {name!r}. Use asnumpy(), or run "
            "'pip install mindspore' and start the script with 'python -m sporeform run SCRIPT'."
        )

    def __format__(self, spec: str) -> str:
        return format(self._array, spec)

    def __str__(self) -> str:
        return str(self._array)

    def __repr__(self) -> str:
        gap = "\n" if self.ndim > 1 else " "
        return f"Tensor(shape={list(self.shape)}, dtype={self.dtype}, value={gap}{self._array})"
