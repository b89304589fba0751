"""Reuse the memory of batches that the user has let go."""

import collections
import contextlib
import math
import weakref
from typing import Any

import numpy as np

from sporeform.core.deferred import Array

_WORTH_REUSING = 1 << 17
_ALIGNMENT = 64
_MOST_KEPT = 8


class Buffers:
    """Fresh pages cost a fault each, which takes longer than filling them with a batch."""

    def __init__(self) -> None:
        self._free: dict[int, collections.deque[Array]] = {}

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        """Like `np.empty`. The memory comes back when the array and all views of it are gone."""
        count = math.prod(shape)
        size = count * dtype.itemsize + _ALIGNMENT
        if size < _WORTH_REUSING:
            return np.empty(shape, dtype)
        # Rounding up lets batches of similar sizes share buffers. Untouched pages cost nothing.
        storage = self._take(1 << size.bit_length())
        free = self._free.setdefault(len(storage), collections.deque(maxlen=_MOST_KEPT))
        offset = -storage.__array_interface__["data"][0] % _ALIGNMENT
        # Views keep this array alive, and not `storage` directly, thanks to the memoryview.
        lease = np.frombuffer(storage.data, dtype, count, offset)
        weakref.finalize(lease, free.append, storage).atexit = False
        return lease.reshape(shape)

    def _take(self, capacity: int) -> Array:
        """A larger buffer will do. Otherwise, as task sizes vary, each size would gather a set."""
        for factor in 1, 2, 4, 8:
            with contextlib.suppress(KeyError, IndexError):
                return self._free[capacity * factor].pop()
        # Smaller ones that lie idle have been outgrown.
        for divisor in 2, 4, 8:
            with contextlib.suppress(KeyError, IndexError):
                self._free[capacity // divisor].pop()
                break
        return np.empty(capacity, np.uint8)
