"""Carry rows between forked processes.

Large arrays cross in anonymous shared memory. It has no name, so nothing can be left behind.
"""

import mmap
import pickle
import weakref
from typing import Any

import numpy as np

from sporeform.core.deferred import Array
from sporeform.dataset._engine.rows import Column

#: Pages are only taken when they are first written. What does not fit goes through the pipe.
_SHARED_BYTES = 64 << 20
_MIN_SHARED_BYTES = 16 << 10
_ALIGNMENT = 64
#: How many trays may be lent out, as the memory of rows that have arrived.
_LOANS = 4


def _address(data: Any) -> int:
    return np.frombuffer(data, np.uint8).__array_interface__["data"][0]


class _Packer:
    """Fills a tray from its start."""

    def __init__(self, tray: mmap.mmap) -> None:
        self.memory, self.used = np.frombuffer(tray, np.uint8), 0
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


class Trays:
    """Pieces of shared memory, each for one request and then its reply. Make them before forking.

    Args:
        count: How many requests may be under way at once.
    """

    def __init__(self, count: int) -> None:
        self._trays = [mmap.mmap(-1, _SHARED_BYTES) for _ in range(count + _LOANS)]
        #: The numbers of those not in use. The last is taken first, so that few get touched.
        self.free = list(range(len(self._trays)))
        self._loans = [None] * _LOANS

    def pack(self, tray: int, columns: list[Column], rest: object, stack: bool = False) -> bytes:
        """Return the message for `unpack`, which leaves the large arrays on the tray."""
        packer = _Packer(self._trays[tray])
        content = list(map(packer.stacked, columns)) if stack else columns, rest
        body = pickle.dumps(content, 5, buffer_callback=packer.stays_in_pickle)
        return pickle.dumps((tray, packer.spans, body))

    def unpack(self, message: bytes) -> tuple[int, list[Column], Any]:
        """Return a request's tray, its columns and the rest, all copied off the tray."""
        tray, spans, body = pickle.loads(message)
        memory = np.frombuffer(self._trays[tray], np.uint8)
        return tray, *pickle.loads(body, buffers=[memory[span].copy() for span in spans])

    def collect(self, message: bytes) -> tuple[list[Column], Any]:
        """Unpack a reply. If a tray can be spared, the arrays keep this one until they are gone."""
        tray, spans, body = pickle.loads(message)
        if not (spans and self._borrow()):
            try:
                return self.unpack(message)[1:]
            finally:
                self.free.append(tray)
        memory = np.frombuffer(self._trays[tray], np.uint8)
        weakref.finalize(memory, _give_back, self.free, self._loans, tray).atexit = False
        # NumPy would make the mmap itself the base of a view, but not through a memoryview.
        return pickle.loads(body, buffers=[memory.data[span] for span in spans])

    def _borrow(self) -> bool:
        try:
            self._loans.pop()
        except IndexError:
            return False
        return True


def _give_back(free: list[int], loans: list[None], tray: int) -> None:
    """This runs in a finaliser, so it takes no lock."""
    free.append(tray)
    loans.append(None)
