"""Make one dataset of several."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sporeform.core import rules, seeding
from sporeform.core.chain import Function
from sporeform.core.deferred import Array, Deferred
from sporeform.core.streams import Stream
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.hosting import computed
from sporeform.dataset._engine.nesting import Nested, packed
from sporeform.dataset._engine.rows import Rows
from sporeform.dataset._engine.runs import Keys, Reader, Run, join, row_error, taken
from sporeform.dataset.samplers import Candidates, DistributedSampler, RandomSampler
from sporeform.dataset.stages.mapping import UsersCode

DATASETS = rules.Items(rules.Instance(Dataset))


class _Several(Dataset):
    def __init__(self, children: Sequence[Dataset]) -> None:
        self.children = tuple(children)
        self._workers = max(child._workers for child in children)
        self._sized = all(child._sized for child in children)

    def _ops_seen(self, column: str) -> Counter[str]:
        seen: Counter[str] = Counter()
        for child in self.children:
            seen |= child._ops_seen(column)
        return seen


@dataclasses.dataclass(frozen=True)
class _SideBySide(Reader):
    """An item has one field for each input."""

    inputs: tuple[Nested, ...]

    def _read(self, items: Array) -> Rows:
        done = [part.run(items[f"f{i}"]).evaluate() for i, part in enumerate(self.inputs)]
        shortest = min(done, key=lambda rows: rows.size)
        columns = [column for rows in done for column in rows.head(shortest.size, None).columns]
        return Rows(columns, shortest.size, shortest.failure)

    def _origin(self, item: Any) -> str:
        return " with ".join(part._origin(item[i]) for i, part in enumerate(self.inputs))

    def _weight(self, items: Array) -> int:
        return self.inputs[0]._weight(items["f0"])


class Zip(_Several):
    """See `Dataset.zip`."""

    def __init__(self, children: Sequence[Dataset]) -> None:
        super().__init__(children)
        self._endless = all(child._endless for child in children)

    def _names(self) -> tuple[str, ...]:
        names = tuple(name for child in self.children for name in child._names())
        if len(set(names)) < len(names):
            raise RuntimeError(f"zip: column names must differ, got {list(names)}; use rename")
        return names

    def _count(self) -> int:
        if not self._sized:
            return self._count_by_running()
        counts = [(child._count(), child._endless) for child in self.children]
        return min(count for count, endless in counts if endless == self._endless or not count)

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        epoch = epoch._replace(once=epoch.once and self._endless)
        # As in MindSpore, a seed keeps two shuffled inputs of one length in step.
        streams = [
            filter(len, child._runs(epoch if epoch.seeded else epoch.branch("zip", index)))
            for index, child in enumerate(self.children)
        ]
        waiting: list[Any] = [None] * len(streams)
        while True:
            for index, stream in enumerate(streams):
                waiting[index] = waiting[index] or next(stream, None)
                if waiting[index] is None:
                    return
            count = min(map(len, waiting))
            parts = [packed(run[:count]) for run in waiting]
            items = np.empty(count, [(f"f{i}", part.dtype) for i, part in enumerate(parts)])
            for index, part in enumerate(parts):
                items[f"f{index}"] = part
            reader = _SideBySide(tuple(Nested(*run.recipe) for run in waiting))
            yield Run(reader, items, waiting[0].keys[:count])
            waiting = [run[count:] for run in waiting]


def _kind(column: Any) -> str | None:
    """Describe the type and rank of a column's first row, if that needs no work."""
    value = column[0] if isinstance(column, list) else column
    if isinstance(value, np.ndarray):
        layout = value.shape, value.dtype
    elif not (layout := isinstance(value, Deferred) and value.layout()):  # type: ignore[assignment]
        return None
    name = "text" if layout[1].kind in "SU" else layout[1].name
    return f"{name} with {len(layout[0]) - (value is column)} axes"


class Concat(_Several):
    """See `Dataset.concat`."""

    _sampler: DistributedSampler | RandomSampler | None = None

    def __init__(self, children: Sequence[Dataset]) -> None:
        # A long sum of datasets would otherwise nest as deeply as it is long.
        first = children[0]
        plain = isinstance(first, Concat) and first._sampler is None
        super().__init__([*first.children, *children[1:]] if plain else children)
        self._endless = any(child._endless for child in self.children)
        self._kinds: dict[str, str] = {}

    def use_sampler(self, sampler: DistributedSampler | RandomSampler) -> None:
        """Shard or shuffle the joined rows. Unshuffled shards do not wrap around.

        Examples:
            >>> data = ds.NumpySlicesDataset({"x": [1, 2, 3]}, shuffle=False)
            >>> data += ds.PaddedDataset([{"x": -1}])
            >>> data.use_sampler(ds.DistributedSampler(2, 1, shuffle=False))
            >>> [x.item() for x, in data.create_tuple_iterator(output_numpy=True)]
            [2, -1]
        """
        rule = rules.Instance(DistributedSampler, RandomSampler)
        rules.require("concat", "sampler", sampler, rule)
        if self._endless or sampler.child_sampler or getattr(sampler, "replacement", False):
            raise ValueError("concat: a sampler takes no child, replacement or endless dataset")
        self._sampler = sampler

    def is_shuffled(self) -> bool:
        """Tell whether the order of rows may change from epoch to epoch."""
        return bool(self._sampler and self._sampler.is_shuffled()) or super().is_shuffled()

    def is_sharded(self) -> bool:
        """Tell whether the rows are shared out among several processes."""
        return bool(self._sampler and self._sampler.is_sharded()) or super().is_sharded()

    def _settings(self) -> object:
        return self._sampler

    def _names(self) -> tuple[str, ...]:
        names = self.children[0]._names()
        for child in self.children[1:]:
            if child._names() != names:
                raise RuntimeError(
                    f"concat: columns must agree, got {list(names)} and {list(child._names())}"
                )
        return names

    def _count(self) -> int:
        total, sampler = sum(child._count() for child in self.children), self._sampler
        if isinstance(sampler, DistributedSampler) and not sampler.shuffle:
            return sampler._wanted(len(range(sampler.shard_id, total, sampler.num_shards)))
        return len(self._picked(total, Epoch.for_query())) if sampler else total

    def _picked(self, total: int, epoch: Epoch) -> Array:
        assert self._sampler
        return self._sampler._indices(Candidates(total, np.array), epoch)

    @functools.cached_property
    def _column_names(self) -> tuple[str, ...]:
        return self._names()

    def _check(self, rows: Rows, keys: Keys) -> Rows:
        for name, kind in zip(self._column_names, map(_kind, rows.columns), strict=True):
            if kind and (known := self._kinds.setdefault(name, kind)) != kind:
                message = f"concat: column {name!r} is {known} in one dataset and {kind} in another"
                return Rows([], 0, RuntimeError(message))
        return Rows(rows.columns, rows.size)

    def _joined(self, epoch: Epoch) -> Iterator[Run]:
        if self._sampler and self._sampler.is_sharded():
            epoch = epoch._replace(order=epoch.shared)
        for index, child in enumerate(self.children):
            for run in child._runs(epoch.branch("concat", index)):
                yield run.then(self._check)

    def _strided(self, first: int, step: int, epoch: Epoch) -> Iterator[Run]:
        for run in self._joined(epoch):
            yield run[first::step]
            first = (first - len(run)) % step

    def _gathered(self, epoch: Epoch) -> Iterator[Run]:
        if runs := list(self._joined(epoch)):
            rows = join(runs)
            yield rows[self._picked(len(rows), epoch)]

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        sampler = self._sampler
        if isinstance(sampler, DistributedSampler) and not sampler.shuffle:
            runs = self._strided(sampler.shard_id, sampler.num_shards, epoch)
            return taken(runs, sampler.num_samples or None)
        return self._gathered(epoch) if sampler else self._joined(epoch)


class FlatMap(Stage):
    """See `Dataset.flat_map`."""

    _sized = False

    def __init__(self, parent: Dataset, function: Any) -> None:
        super().__init__(parent)
        self._function = rules.require("flat_map", "func", function, rules.FUNCTION)
        first = next(self._datasets(Epoch.for_query(inline=True)), None)
        self._column_names = (first[0] if first else parent)._names()
        self._shuffles = bool(first and first[0].is_shuffled())
        self._workers = max(self._workers, first[0]._workers if first else 1)

    def _settings(self) -> object:
        return self._function

    def _names(self) -> tuple[str, ...]:
        return self._column_names

    def _count(self) -> int:
        return self._count_by_running()

    def _datasets(self, epoch: Epoch) -> Iterator[tuple[Dataset, Stream]]:
        """Yield each row's dataset, and the stream for its draws."""
        code = UsersCode(Function(self._function), epoch.seeded, self._depth)
        for run, rows in computed(self._parent._runs(epoch), self._parent._workers, epoch):
            for position, row in enumerate(rows.tuples()):
                rng = Stream(int(run.keys[position])).fork(seeding.salt("flat_map", self._depth))
                try:
                    made = code._run(row, rng)
                except Exception as error:
                    raise row_error(run.origin(position), error) from error
                if len(made) != 1 or not isinstance(made[0], Dataset):
                    raise TypeError(f"flat_map: func must return a dataset, got {made!r}")
                yield made[0], rng

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        for index, (inner, rng) in enumerate(self._datasets(epoch)):
            if inner._names() != self._column_names:
                raise RuntimeError(
                    f"flat_map: columns must agree, got {list(self._column_names)} and "
                    f"{list(inner._names())}"
                )
            yield from inner._runs(epoch.branch("flat_map", index)._replace(draws=rng))
