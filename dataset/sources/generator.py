"""Rows from Python objects."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporeform.core import dtypes, rules, seeding
from sporeform.core.deferred import Array
from sporeform.core.streams import Streams
from sporeform.dataset import _arguments
from sporeform.dataset._arguments import Names
from sporeform.dataset._engine._intake import Collector
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.global_random import Borrower
from sporeform.dataset._engine.hosting import Host
from sporeform.dataset._engine.rows import Rows, values
from sporeform.dataset._engine.runs import Keys, Run
from sporeform.dataset.samplers import SequentialSampler, choose_sampler
from sporeform.dataset.sources.arrays import read_schema
from sporeform.dataset.sources.base import IndexedSource
from sporeform.dataset.sources.streams import Stream

_SALT = seeding.salt("source")


class _Fetch(NamedTuple):
    """The step from a column of indices to the source's rows."""

    dataset: "GeneratorDataset"
    seeded: bool
    batched: bool

    def __call__(self, rows: Rows, keys: Keys) -> Rows:
        source, borrower = self.dataset.source, self.dataset._borrower
        get = source.__getitem__

        def get_seeded(index: Any) -> Any:
            assert seeding.row.stream
            return borrower.call(seeding.row.stream.key, get, index)

        collector = Collector(
            self.dataset._names(), rows.size, type(source) in _CONTAINERS, self.batched
        )
        indices: Any = rows.columns[0]
        outer = seeding.row.stream
        try:
            chosen = get_seeded if borrower.wants_seed(self.seeded) else get
            collector.fetch(chosen, indices, Streams(keys).fork(_SALT).split(), seeding.row)
        finally:
            seeding.row.stream = outer
        return Rows(collector.columns(), collector.size, collector.failure)


#: Indexing these runs no code of the user's.
_CONTAINERS = list, tuple, np.ndarray


class GeneratorDataset(IndexedSource):
    """Rows from a Python object.

    Args:
        source: An object with ``__getitem__`` and ``__len__``, which is shuffled by default; or an
            iterable or a generator function, which is read in order, anew in each epoch. A row is
            a tuple or list with one value per column, or a bare value. The rows of a generator
            object are kept in memory, to serve later epochs.
        column_names: The names of the columns.
        column_types: The type that each column must have. Nothing is cast.
        schema: A `Schema` or its file, in place of the names and types.
        num_parallel_workers: How many calls of ``__getitem__`` may run at once. With 1, they come
            one at a time and in order, and so do the rows of any other kind of source.
        python_multiprocessing: Whether several workers are processes, instead of threads.
        max_rowsize: Has no effect: rows may have any size.

    The other arguments are `ImageFolderDataset`'s.

    Examples:
        >>> data = ds.GeneratorDataset(lambda: ((i, i * i) for i in range(3)), ["x", "square"])
        >>> [row["square"].item() for row in data.create_dict_iterator(output_numpy=True)]
        [0, 1, 4]
    """

    def __init__(
        self,
        source: Any,
        column_names: Names | None = None,
        column_types: Sequence[Any] | None = None,
        schema: Any = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        python_multiprocessing: bool = True,
        max_rowsize: int | None = 6,
    ) -> None:
        name = type(self).__name__
        indexed = hasattr(type(source), "__getitem__")
        if indexed and not hasattr(type(source), "__len__"):
            raise RuntimeError(f"{name}: a source with __getitem__ needs __len__")
        if not (indexed or callable(source) or hasattr(type(source), "__iter__")):
            raise TypeError(f"{name}: source must be indexable, iterable or callable")
        order = choose_sampler(
            name, num_samples, shuffle, sampler, num_shards, shard_id, ValueError
        )
        if not indexed:
            if sampler is not None or num_shards is not None:
                raise ValueError(f"{name}: only a source with __getitem__ takes samplers or shards")
            order = SequentialSampler(0, num_samples)
        names, self._types = _columns(name, column_names, column_types, schema)
        super().__init__(names, num_parallel_workers, order)
        self.source, self._indexed, self._sized = source, indexed, hasattr(type(source), "__len__")
        # Processes would only add copying to a plain container.
        plain = type(source) in _CONTAINERS
        forks = rules.require(name, "python_multiprocessing", python_multiprocessing, rules.FLAG)
        self._host = Host(name, None if plain else source, num_parallel_workers, forks)
        self._workers = self._host.threads if indexed else 1
        self._borrower = Borrower(False if plain else None)
        self._stream = Stream(name, source, names)

    def _length(self) -> int:
        if self._host.gate is None:
            return len(self.source)
        with self._host.gate.lock:
            return len(self.source)

    @functools.cached_property
    def _stream_length(self) -> int:
        return self._stream.count(self.sampler.num_samples)

    def _count(self) -> int:
        if self._indexed:
            return super()._count()
        return self.sampler._wanted(self._length()) if self._sized else self._stream_length

    def _settings(self) -> object:
        order = super()._settings() if self._indexed else (self._names(), self.sampler)
        return order, self.source if callable(self.source) else type(self.source).__name__

    def _start(self, epoch: Epoch) -> None:
        if self._indexed:
            self._host.start(_Fetch(self, epoch.seeded, epoch.scope.stride > 1), epoch.scope)

    def _read(self, items: Array) -> Rows:
        return Rows([items], len(items))

    def _stored(self, indices: NDArray[np.int64], epoch: Epoch) -> Run:
        fetch = self._host.hosted(_Fetch(self, epoch.seeded, epoch.scope.stride > 1), epoch.scope)
        return self._checked(super()._stored(indices, epoch).then(fetch))

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        if self._indexed:
            return super()._runs(epoch)
        return map(self._checked, self._stream.runs(epoch, self.sampler.num_samples))

    def _checked(self, run: Run) -> Run:
        return run.then(self._check_types) if self._types else run

    def _check_types(self, rows: Rows, keys: Keys) -> Rows:
        size, failure = rows.size, None
        for name, column, wanted in zip(self._names(), rows.columns, self._types, strict=True):
            firsts = [column] if isinstance(column, np.ndarray) else values(column)
            for position, value in enumerate(firsts[:size]):
                if isinstance(value, np.ndarray) and dtypes.from_numpy(value.dtype) is not wanted:
                    message = f"column {name!r} holds {value.dtype}, but its type is {wanted}"
                    size, failure = position, RuntimeError(message)
                    break
        return rows.head(size, failure)


def _columns(
    owner: str, names: Names | None, types: Any, schema: Any
) -> tuple[tuple[str, ...], tuple[dtypes.Type, ...]]:
    if schema is not None:
        layouts = read_schema(owner, schema)[0]
        names, types = list(layouts), [dtype for dtype, _ in layouts.values()]
    if names is None:
        raise ValueError(f"{owner}: give column_names or a schema")
    names = _arguments.column_names(owner, "column_names", names)
    if types is None:
        return names, ()
    listed = types if isinstance(types, list | tuple) else [types]
    rule = rules.Items(rules.ElementType(), (len(names),), ValueError)
    return names, rules.require(owner, "column_types", listed, rule)
