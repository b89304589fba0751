"""Read a Python iterable or generator function from start to end, in chunks."""

import bisect
from collections.abc import Iterator
from typing import Any

import numpy as np

from sporeform.core import seeding
from sporeform.core.deferred import Array
from sporeform.dataset._arguments import one_shot
from sporeform.dataset._engine._intake import Collector
from sporeform.dataset._engine.epoch import Epoch, Scope
from sporeform.dataset._engine.global_random import Borrower, Loan
from sporeform.dataset._engine.pace import GATHER_SECONDS, MAX_TASK_ROWS
from sporeform.dataset._engine.rows import Column, Rows, lent, size_in_bytes, values
from sporeform.dataset._engine.runs import Reader, Run, by_owner, paired, row_error
from sporeform.dataset._engine.turns import gate_of

#: How much a tape keeps of the rows that it has handed to the engine.
_KEPT_BYTES = 128 << 20


class _Chunk:
    """Consecutive rows of a stream, or a single row that could not be converted."""

    def __init__(self, first: int, rows: Rows, kept: bool) -> None:
        self.first, self.rows, self.kept = first, rows, kept
        self.stop = first + (rows.size or 1)
        self.bytes = size_in_bytes(rows.columns) if kept else 0

    def take(self, positions: Array) -> list[Column]:
        chosen = [_picked(column, positions) for column in self.rows.columns]
        return [list(map(lent, c)) if self.kept and isinstance(c, list) else c for c in chosen]


def _picked(column: Any, positions: Array) -> Column:
    if isinstance(column, np.ndarray):
        return column.take(positions, axis=0)
    return list(map(column.__getitem__, positions.tolist()))


def _joined(pieces: tuple[Any, ...]) -> Column:
    if len(pieces) == 1:
        return pieces[0]
    layouts = {(p.shape[1:], p.dtype) if isinstance(p, np.ndarray) else None for p in pieces}
    if len(layouts) == 1 and None not in layouts:
        return np.concatenate(pieces)
    return [value for piece in pieces for value in values(piece)]


class _Tape:
    """One pass over a source.

    A source that is its own iterator has a single position, which prefetching and queries move.
    Its tape keeps the chunks, so that whoever comes next still gets their rows.
    """

    def __init__(self, stream: "Stream", epoch: Epoch) -> None:
        self.source, self.names, self.owner = stream.source, stream.names, stream.owner
        self.keeps = hasattr(type(self.source), "__next__")
        self.rewinds = not one_shot(self.source)
        #: Generator objects and built-in iterators are kept whole, to serve every epoch.
        self.replays = not self.rewinds and not hasattr(type(self.source).__iter__, "__code__")
        self.chunks: list[_Chunk] = []
        self.start = self.count = self.bytes = 0
        self.rows: Iterator[Any] | None = None
        self.ended = False
        self.failure: Exception | None = None
        #: The epoch that reads it, where that began, and how far it has been served.
        self.user: Scope | None = None
        self.entry = self.served = 0
        self._capacity, self._promised = 1, -1
        self._rng, self._seeded = epoch.stream("source"), epoch.seeded
        self._borrower, self._loan = Borrower(), Loan(self._rng.key)

    @property
    def live(self) -> bool:
        return self.user is not None and not self.user.closed

    def used(self, scope: Scope) -> int:
        """Return how many rows have surely reached the consumer, for `scope` to go on from."""
        if self.user is None:
            return 0
        stride = self.user.stride
        given = min(self.entry + self.user.given * stride, self.served)
        if self.user.finished or self.user is scope:
            # Less than a stride is a remainder that `batch` has dropped.
            return given if stride and self.served - given >= stride else self.served
        return max(given, self.start)

    def at(self, position: int, most: int = MAX_TASK_ROWS) -> _Chunk | None:
        """Return the chunk that holds a row, or None after the last."""
        if position < self.start:
            raise self.overtaken()
        if position >= self.count and not self.ended:
            self._trim()
            self._read(min(most, self._capacity))
        if position < self.count:
            return self.chunks[bisect.bisect(self.chunks, position, key=lambda chunk: chunk.stop)]
        if self.failure:
            raise self.failure
        return None

    def overtaken(self) -> RuntimeError:
        return RuntimeError(
            f"{self.owner}: the source is its own iterator, so it cannot serve two passes at once; "
            "make its __iter__ a generator"
        )

    def _trim(self) -> None:
        floor = self.served if self.keeps and (self.live or not self.rewinds) else self.count
        while self.chunks and self.chunks[0].stop <= floor and not self.replays:
            if self.keeps and self.bytes <= _KEPT_BYTES:
                break
            chunk = self.chunks.pop(0)
            self.start, self.bytes = chunk.stop, self.bytes - chunk.bytes

    def _pull(self, collector: Collector) -> bool:
        if self.rows is None:
            source = self.source
            self._promised = len(source) if hasattr(type(source), "__len__") else -1
            rows = iter(source) if hasattr(type(source), "__iter__") else source()
            self.rows = rows if hasattr(rows, "__next__") else iter(rows)
        ended = collector.pull(self.rows, GATHER_SECONDS)
        if self._seeded and self._borrower.draws is not False:
            self._loan.keep()
        return ended

    def _read(self, capacity: int) -> None:
        collector, error = Collector(self.names, capacity), None
        # Ops that the source calls draw from the pass's stream.
        outer, seeding.row.stream = seeding.row.stream, self._rng
        try:
            if self._seeded:
                self.ended = self._borrower.call_on(self._loan, self._pull, collector)
            else:
                self.ended = self._pull(collector)
        except Exception as raised:
            self.ended, error = True, raised
        finally:
            seeding.row.stream = outer
        self._capacity = min(4 * max(collector.size, 1), MAX_TASK_ROWS)
        for rows in Rows(collector.columns(), collector.size), Rows([], 0, collector.failure):
            if rows.size or rows.failure:
                self.chunks.append(chunk := _Chunk(self.count, rows, self.keeps))
                self.count, self.bytes = chunk.stop, self.bytes + chunk.bytes
        if error:
            self.failure = row_error(f"row {self.count} of {self.owner}", error)
        elif self._promised >= 0 and self.ended and self.count != self._promised:
            self.failure = RuntimeError(
                f"{self.owner}: the source's __len__ is {self._promised}, but it gave "
                f"{self.count} rows"
            )


class Stream(Reader):
    """An item is a chunk and a position in it. One thread at a time is inside the source."""

    _runs_steps = False

    def __init__(self, owner: str, source: Any, names: tuple[str, ...]) -> None:
        self.owner, self.source, self.names = owner, source, names
        self._gate = gate_of(source)

    def _open(self, epoch: Epoch) -> tuple[_Tape, int]:
        """Return the tape to read and the row to start from."""
        old: _Tape | None = self._gate.tape
        scope = epoch.scope
        if old and old.replays:
            return old, 0
        if old and scope.query:
            if old.live or not (old.start or old.failure) or not (old.rewinds or old.ended):
                if old.start and not scope.inline:
                    raise old.overtaken()
                return old, old.start
        elif old and not old.failure:
            if not old.rewinds:
                position = old.used(scope)
                if old.at(position):
                    return old, position
            elif old.user is None and old.ended and not old.start:
                return old, 0
        if old and not old.ended:
            old.ended, old.failure = True, old.overtaken()
        tape = _Tape(self, epoch)
        self._gate.tape = tape if tape.keeps else None
        return tape, 0

    def _chunks(self, epoch: Epoch, limit: int | None) -> Iterator[tuple[_Chunk, int, int]]:
        """Yield each chunk, with the first row to take from it and the row to stop at."""
        scope = epoch.scope
        with self._gate.lock:
            if scope.closed:
                return
            tape, position = self._open(epoch)
            if not scope.query:
                tape.user, tape.entry, tape.served = scope, position, position
        end = position + (limit or 2**62)
        try:
            while position < end:
                with self._gate.lock:
                    chunk = None if scope.closed else tape.at(position, end - position)
                    if chunk is None:
                        return
                    first, position = position, min(chunk.stop, end)
                    if tape.user is scope:
                        tape.served = position
                yield chunk, first, position
        finally:
            # An unfinished generator's clean-up is the source's code too.
            if not tape.keeps:
                with self._gate.lock:
                    tape.rows = None

    def count(self, limit: int | None) -> int:
        """Count the rows of a pass."""
        stops = (stop for _, _, stop in self._chunks(Epoch.for_query(inline=True), limit))
        total = max(stops, default=0)
        return min(total, limit or total)

    def runs(self, epoch: Epoch, limit: int | None) -> Iterator[Run]:
        for chunk, first, stop in self._chunks(epoch, limit):
            indices = np.arange(first, stop, dtype=np.int64)
            yield Run(self, paired(chunk, indices - chunk.first), epoch.row_keys(indices, first))

    def _read(self, items: Array) -> Rows:
        # In the order of their first rows, so that unshuffled rows need no sorting.
        groups = sorted(by_owner(items), key=lambda group: group[1][0])
        for chunk, places, _ in groups:
            if failure := chunk.rows.failure:
                return self._read(items[: places[0]])._replace(failure=failure)
        pieces = [chunk.take(positions) for chunk, _, positions in groups]
        columns = list(map(_joined, zip(*pieces, strict=True)))
        if any(places[-1] - places[0] >= len(places) for _, places, _ in groups):
            order = np.concatenate([places for _, places, _ in groups]).argsort()
            columns = [_picked(column, order) for column in columns]
        return Rows(columns, len(items))

    def _origin(self, item: Any) -> str:
        return f"row {item[0].first + item[1]} of {self.owner}"
