"""Reuse the memory of batches that the user has let go."""

import collections
import math
import weakref
from typing import Any

import numpy as np

from sporeform.core.deferred import Array

_WORTH_REUSING = 1 << 17
_ALIGNMENT = 64


class Buffers:
    """Fresh pages cost a fault each, which takes longer than filling them with a batch."""

    def __init__(self) -> None:
        self._free: collections.deque[Array] = collections.deque(maxlen=16)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        """Like `np.empty`. The memory comes back when the array and all views of it are gone."""
        count = math.prod(shape)
        size = count * dtype.itemsize + _ALIGNMENT
        if size < _WORTH_REUSING:
            return np.empty(shape, dtype)
        storage = self._take(size)
        offset = -storage.__array_interface__["data"][0] % _ALIGNMENT
        # Views keep this array alive, and not `storage` directly, thanks to the memoryview.
        lease = np.frombuffer(storage.data, dtype, count, offset)
        weakref.finalize(lease, self._free.append, storage).atexit = False
        return lease.reshape(shape)

    def _take(self, size: int) -> Array:
        """Prefer the buffer freed last, which is likeliest to be in cache."""
        for _ in range(len(self._free)):
            try:
                storage = self._free.pop()
            except IndexError:
                break
            if size <= len(storage) <= 2 * size:
                return storage
            self._free.appendleft(storage)
        if len(self._free) > 2:
            # None fitted, so sizes vary: do not let the misfits pile up.
            self._free.clear()
        return np.empty(size, np.uint8)
