"""Rows that are named now and computed later."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sporeform.core.chain import describe_failure
from sporeform.core.deferred import Array
from sporeform.dataset._engine.rows import Rows, from_tuples, viewed

Keys = NDArray[np.uint64]


class Step(Protocol):
    """Row-wise work. Runs whose steps are equal can be joined."""

    def __call__(self, rows: Rows, keys: Keys, /) -> Rows:
        """Given at least one row and their random keys, return as many, or fewer and a failure."""


class RowError(RuntimeError):
    """A row could not be made. The message says where it came from."""


class WorkerError(RowError):
    """A worker process has died. It is no row's fault, so it is never skipped."""


class Reader:
    """Turns items, such as indices, into rows. Several threads may call it at once."""

    #: Whether reading takes rows through steps, which may then have seen those after a failure.
    _runs_steps = True

    def _read(self, items: Array) -> Rows:
        raise NotImplementedError

    def _origin(self, item: Any) -> str:
        """Say where a row comes from, for errors: its file, if it has one."""
        raise NotImplementedError

    def _weight(self, items: Array) -> int:
        """Return how many source rows the items stand for."""
        return len(items)

    def _divided(self, items: Array) -> tuple[Callable[[int, int], None] | None, int]:
        """Offer work to share before `_read`: a function of a range of pieces, and their number."""
        return None, 1


class Run:
    """Rows to read, their random keys, and the steps to take them through."""

    __slots__ = ("items", "keys", "reader", "steps")

    def __init__(
        self, reader: Reader, items: Array, keys: Keys, steps: tuple[Step, ...] = ()
    ) -> None:
        self.reader, self.items, self.keys, self.steps = reader, items, keys, steps

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, chosen: slice | Array) -> "Run":
        return Run(self.reader, self.items[chosen], self.keys[chosen], self.steps)

    @property
    def weight(self) -> int:
        return self.reader._weight(self.items)

    @property
    def recipe(self) -> tuple[Reader, tuple[Step, ...]]:
        return self.reader, self.steps

    def then(self, step: Step) -> "Run":
        return Run(self.reader, self.items, self.keys, (*self.steps, step))

    def evaluate(self) -> Rows:
        """Do the work, on this thread. A failure comes back as a `RowError`, and is not raised."""
        rows = self.reader._read(self.items)
        for step in self.steps:
            if not rows.size:
                break
            earlier = rows.failure
            rows = step(rows, self.keys[: rows.size])
            if earlier and not rows.failure:
                rows = rows._replace(failure=earlier)
        if rows.failure is None:
            return rows
        return rows._replace(failure=self.blame(rows.size, rows.failure))

    def origin(self, position: int) -> str:
        return self.reader._origin(self.items[position])

    def blame(self, position: int, error: Exception) -> RowError:
        return row_error(self.origin(position), error)


def row_error(origin: str, error: Exception) -> RowError:
    if isinstance(error, RowError):
        return error
    blamed = RowError(f"{origin}: {describe_failure(error)}")
    blamed.__cause__ = error
    return blamed


def objects(items: Iterable[Any]) -> Array:
    """Return a 1-D array of the items themselves, even if they are sequences."""
    return np.fromiter(items, object)


def paired(owner: object, positions: Array) -> Array:
    """Return items that each name a row by its owner and its position there."""
    items = np.empty((len(positions), 2), object)
    items[:, 0], items[:, 1] = objects([owner]), positions
    return items


def by_owner(items: Array) -> Iterator[tuple[Any, Array, Array]]:
    """Yield each owner among `paired` items, with the places of its items and their positions."""
    owners, positions = items[:, 0].tolist(), items[:, 1].astype(np.intp)
    identities = np.fromiter(map(id, owners), np.uintp, len(owners))
    order = identities.argsort(kind="stable")
    changes = np.flatnonzero(np.diff(identities[order])) + 1
    for start, stop in itertools.pairwise([0, *changes.tolist(), len(items)] if owners else ()):
        places = order[start:stop]
        yield owners[places[0]], places, positions[places]


class _Held(Reader):
    """Each item is a row that exists already, and its origin or its run and its position there."""

    _runs_steps = False

    def _read(self, items: Array) -> Rows:
        return from_tuples([row for row, _ in items.tolist()])

    def _origin(self, item: Any) -> str:
        return item[1] if isinstance(item[1], str) else Run.origin(*item[1])


class _Mixed(Reader):
    """Each item is `paired` with a run, for rows whose recipes differ."""

    def _read(self, items: Array) -> Rows:
        # Each recipe runs once: that is faster, and a task has only one turn at each gate.
        groups: list[tuple[object, list[tuple[Run, Array]]]] = []
        for run, places, positions in sorted(by_owner(items), key=lambda found: found[1][0]):
            recipe = run.recipe
            alike = next((parts for known, parts in reversed(groups) if known == recipe), None)
            if alike is None:
                groups.append((recipe, alike := []))
            alike.append((run[positions], places))
        found = np.empty(len(items), object)
        size, failure = len(items), None
        for _, parts in groups:
            places = np.concatenate([places for _, places in parts])
            order = places.argsort()
            rows, places = join([run for run, _ in parts])[order].evaluate(), places[order]
            found[places[: rows.size]] = objects(viewed(rows).tuples())
            if rows.failure and places[rows.size] < size:
                size, failure = int(places[rows.size]), rows.failure
        return from_tuples(found[:size].tolist(), failure)

    def _origin(self, item: Any) -> str:
        return Run.origin(*item)

    def _weight(self, items: Array) -> int:
        if all(type(run.reader)._weight is Reader._weight for run in set(items[:, 0].tolist())):
            return len(items)
        return sum(run[positions].weight for run, _, positions in by_owner(items))


_HELD, _MIXED = _Held(), _Mixed()


def held(rows: Iterable[Any], origins: Iterable[Any], keys: Keys) -> Run:
    """Return a run of rows that exist already."""
    return Run(_HELD, objects(zip(rows, origins, strict=True)), keys)


def origins(run: Run, positions: Iterable[int]) -> Iterable[Any]:
    """Name rows for `held`. The words can wait, unless the run would keep data alive till then."""
    if run.items.dtype.hasobject:
        return map(run.origin, positions)
    return zip(itertools.repeat(run), positions)


def _singly(run: Run) -> Run:
    if run.recipe == (_MIXED, ()):
        return run
    return Run(_MIXED, paired(run, np.arange(len(run))), run.keys)


def join(runs: Sequence[Run]) -> Run:
    """Return one run of all of these rows."""
    first = runs[0]
    if len(runs) == 1:
        return first
    if any(run.recipe != first.recipe for run in runs):
        return join([_singly(run) for run in runs])
    items = np.concatenate([run.items for run in runs])
    return Run(first.reader, items, np.concatenate([run.keys for run in runs]), first.steps)


def regroup(runs: Iterable[Run], sizes: Iterator[int]) -> Iterator[Run]:
    """Yield the same rows in runs of the given sizes, and then any that are left."""
    pieces: list[Run] = []
    missing = 0
    for run in runs:
        start, length = 0, len(run)
        while start < length:
            missing = missing or next(sizes)
            stop = min(start + missing, length)
            pieces.append(run[start:stop])
            missing -= stop - start
            start = stop
            if not missing:
                yield join(pieces)
                pieces = []
    if pieces:
        yield join(pieces)


def taken(runs: Iterator[Run], count: int | None) -> Iterator[Run]:
    """Yield the first `count` rows, or all for None, and ask for no run beyond them."""
    for run in runs:
        yield run[:count]
        if count is not None and (count := count - len(run)) <= 0:
            return


def skipped(runs: Iterator[Run], count: int) -> Iterator[Run]:
    """Yield all but the first `count` rows, which are never computed."""
    for run in runs:
        if count < len(run):
            yield run[count:] if count else run
        count = max(count - len(run), 0)
