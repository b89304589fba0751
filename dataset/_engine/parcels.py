"""Carry rows between forked processes.

Large arrays cross in anonymous shared memory. It has no name, so nothing can be left behind.
"""

import mmap
import pickle
from typing import Any

import numpy as np

from sporeform.core.deferred import Array
from sporeform.dataset._engine.rows import Column

#: Pages are only taken when they are first written. What does not fit goes through the pipe.
_SHARED_BYTES = 64 << 20
_MIN_SHARED_BYTES = 16 << 10
_ALIGNMENT = 64


def _address(data: Any) -> int:
    return np.frombuffer(data, np.uint8).__array_interface__["data"][0]


class _Packer:
    """Fills a tray from its start."""

    def __init__(self, memory: Array) -> None:
        self.memory, self.used = memory, 0
        #: Where each array lies that the pickle leaves out.
        self.spans: list[slice] = []

    def _room(self, size: int) -> Array | None:
        start = self.used + -self.used % _ALIGNMENT
        if size < _MIN_SHARED_BYTES or start + size > len(self.memory):
            return None
        self.used = start + size
        return self.memory[start : self.used]

    def stacked(self, column: Column) -> Column:
        """Make a block of large rows that are alike, which can then serve as a batch."""
        if not isinstance(column, list) or set(map(type, column)) != {np.ndarray}:
            return column
        first = column[0]
        if first.nbytes < _MIN_SHARED_BYTES or len({(r.shape, r.dtype) for r in column}) > 1:
            return column
        if (room := self._room(len(column) * first.nbytes)) is None:
            return column
        return np.stack(column, out=room.view(first.dtype).reshape(-1, *first.shape))

    def stays_in_pickle(self, buffer: pickle.PickleBuffer) -> bool:
        if len(data := buffer.raw()) < _MIN_SHARED_BYTES:
            return True
        if not 0 <= (start := _address(data) - _address(self.memory)) < self.used:
            if (room := self._room(len(data))) is None:
                return True
            room[:], start = data, self.used - len(data)
        self.spans.append(slice(start, start + len(data)))
        return False


class Tray:
    """Shared memory for one request and then its reply. Make it before forking."""

    def __init__(self) -> None:
        self._memory = np.frombuffer(mmap.mmap(-1, _SHARED_BYTES), np.uint8)

    def pack(self, columns: list[Column], rest: object, stack: bool = False) -> bytes:
        """Return the message for `unpack`, which leaves the large arrays on the tray."""
        packer = _Packer(self._memory)
        content = list(map(packer.stacked, columns)) if stack else columns, rest
        body = pickle.dumps(content, 5, buffer_callback=packer.stays_in_pickle)
        return pickle.dumps((packer.spans, body))

    def unpack(self, message: bytes) -> tuple[list[Column], Any]:
        """Return the columns and the rest, as copies: any later fork would share the tray."""
        spans, body = pickle.loads(message)
        return pickle.loads(body, buffers=[self._memory[span].copy() for span in spans])
