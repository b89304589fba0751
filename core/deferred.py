"""Values that are described now and computed later, which is how ops fuse.

An op may return a `Deferred` instead of an array. If the next op knows that kind, it adds its own
step to the description; if not, the value is computed. The engine writes what is left straight
into the batch. A deferred value has one owner: an op may change the one that it is given.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Deferred:
    """An array that has not been computed yet. In a block, the first axis counts rows."""

    __slots__ = ()

    @property
    def is_joined(self) -> bool:
        """Whether this block's rows can fail one by one, so that `rows` must stay within reach."""
        return False

    def array(self) -> Array:
        """Compute the value, as an array that nothing else refers to."""
        raise NotImplementedError

    def resolve(self) -> Any:
        """Compute the value as a user sees it, which may be a PIL image."""
        return self.array()

    def plain(self) -> "Deferred":
        """Return this value such that `resolve` gives an array, as it must at the end of a map."""
        return self

    def layout(self) -> tuple[tuple[int, ...], np.dtype[Any]] | None:
        """Return the shape and dtype of `array()`, if they are known without computing it."""
        return None

    def write(self, out: Array) -> None:
        """Compute the value into `out`, a contiguous array of that layout."""
        out[...] = self.array()

    def cast(self, dtype: np.dtype[Any]) -> "Deferred | None":
        """Add a cast to the description, or return None if this kind cannot."""
        return None

    def pad_end(self, length: int, blank: Callable[..., Array]) -> Array | None:
        """Lay a block of sequences of uneven lengths over ``blank((rows, length), dtype)``.

        Return None if this kind is no such block.
        """
        return None

    def joined(self, rows: list[Any]) -> "Deferred | None":
        """Return these rows, of which this is the first, as one block, if they are alike."""
        return None

    def rows(self) -> list[Any]:
        """Split a block into its rows' values."""
        return split_rows(self.array())


class Gather(Deferred):
    """A block made of chosen rows of a larger, contiguous array."""

    __slots__ = ("indices", "store")

    def __init__(self, store: Array, indices: NDArray[np.int64]) -> None:
        self.store, self.indices = store, indices

    @property
    def row_bytes(self) -> int:
        return self.store[:1].nbytes

    def array(self) -> Array:
        return self.store.take(self.indices, axis=0)

    def layout(self) -> tuple[tuple[int, ...], np.dtype[Any]]:
        return (len(self.indices), *self.store.shape[1:]), self.store.dtype

    def write(self, out: Array) -> None:
        # The default mode would go through a buffer. Sources have checked the indices.
        self.store.take(self.indices, axis=0, out=out, mode="wrap")


def split_rows(block: Array | Deferred) -> list[Any]:
    """Return one value per row of a block; scalars come as 0-d arrays."""
    if isinstance(block, Deferred):
        return block.rows()
    return list(block) if block.ndim > 1 else [block[i, ...] for i in range(len(block))]


def joined(column: Any) -> Any:
    """Return a list of rows as a block if they allow it, and anything else as it is."""
    if type(column) is list and len(column) > 1 and isinstance(column[0], Deferred):
        return column[0].joined(column) or column
    return column


def resolved(value: Any) -> Any:
    """Compute `value` if it is deferred."""
    return value.resolve() if isinstance(value, Deferred) else value


def as_array(value: Any) -> Array:
    """Convert anything that users pass for data: lists, scalars, PIL images, tensors.

    Raises:
        TypeError: If it is not a regular array of booleans, real numbers or text.
    """
    if type(value) is np.ndarray:
        array = value
    elif isinstance(value, Deferred):
        return value.array()
    else:
        try:
            array = value.asnumpy() if hasattr(value, "asnumpy") else np.asarray(value)
        except (RuntimeError, ValueError) as error:
            raise TypeError(
                f"this {type(value).__name__} is not a regular array: {error}"
            ) from None
    dtype = array.dtype
    if dtype.kind not in "biufSU":
        found = f"an array of {dtype}" if array is value else type(value).__name__
        raise TypeError(f"data must be booleans, real numbers or text, got {found}")
    return array if dtype.isnative else array.astype(dtype.newbyteorder("="))
