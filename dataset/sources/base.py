"""The two kinds of source: those read by index, and those read from start to end."""

import copy
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporeform.core import rules
from sporeform.core.deferred import Array, Gather, as_array
from sporeform.dataset import config
from sporeform.dataset._arguments import positions
from sporeform.dataset._dataset import Dataset
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.rows import Rows, values
from sporeform.dataset._engine.runs import Reader, Run
from sporeform.dataset.samplers import (
    BuiltinSampler,
    Candidates,
    RandomSampler,
    SequentialSampler,
    SubsetSampler,
    as_sampler,
)
from sporeform.dataset.stages.splitting import pinned

_SCAN_ROWS = 256


def existing_folder(owner: str, path: Any) -> str:
    """Check a ``dataset_dir`` argument, and pin it against later changes of working folder."""
    rule = rules.Where(rules.FilePath(), os.path.isdir, "of a folder that exists")
    return os.path.abspath(rules.require(owner, "dataset_dir", path, rule))


class Source(Dataset, Reader):
    """A dataset that reads its own rows."""

    _stride, _runs_steps = 1, False

    def __init__(self, names: Iterable[str], workers: int | None) -> None:
        self._name = type(self).__name__
        self._column_names = tuple(names)
        self._workers = config._worker_count(self._name, workers)

    def _names(self) -> tuple[str, ...]:
        return self._column_names

    def _settings(self) -> object:
        return self._names()

    def _origin(self, item: Any) -> str:
        return f"row {item} of {self._name}"


class IndexedSource(Source):
    """A source whose `_read` takes indices. A subclass also defines `_length`.

    Args:
        sampler: What `choose_sampler` makes of the source's arguments.
    """

    #: Whether this instance can be read by index; a `GeneratorDataset` may be a stream.
    _indexed = True
    #: The number of rows in an epoch, and the length and samplers that it was found for.
    _counted: tuple[int, object] = (0, None)

    def __init__(self, names: Iterable[str], workers: int | None, sampler: BuiltinSampler) -> None:
        super().__init__(names, workers)
        self.sampler = sampler

    def _length(self) -> int:
        """Return the number of stored rows."""
        raise NotImplementedError

    def _column(self, name: str) -> Array:
        """Return one column of all stored rows, for `PKSampler`. Override it with a faster way."""
        (where,) = positions(self._name, [name], self._names())
        found: list[Array] = []
        for start in range(0, self._length(), _SCAN_ROWS):
            indices = np.arange(start, min(start + _SCAN_ROWS, self._length()))
            rows = self._stored(indices, Epoch.for_query()).evaluate()
            if rows.failure:
                raise rows.failure
            found += map(as_array, values(rows.columns[where]))
        return np.array(found)

    def _indices(self, epoch: Epoch) -> NDArray[np.int64]:
        return self.sampler._indices(Candidates(self._length(), self._column), epoch)

    def _count(self) -> int:
        basis = self._length(), self.sampler._lineage()
        if self._counted[1] != basis:
            self._counted = len(self._indices(Epoch.for_query())), basis
        return self._counted[0]

    def _stored(self, indices: NDArray[np.int64], epoch: Epoch) -> Run:
        """Return the stored rows with these indices, which are in range."""
        return Run(self, indices, epoch.row_keys(indices))

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        yield self._stored(self._indices(epoch), epoch)

    def _settings(self) -> object:
        return super()._settings(), self._length(), self.sampler._lineage()

    def _parts_at(self, chosen: list[Array], seed: int) -> list[Dataset]:
        """Each part is a source again, so that it can take a sampler."""
        if not self._indexed:
            return super()._parts_at(chosen, seed)
        indices = self._indices(pinned(Epoch.for_query(), seed))
        parts: list[Dataset] = []
        for places in chosen:
            parts.append(part := copy.copy(self))
            order = RandomSampler() if self.is_shuffled() else SequentialSampler()
            part.sampler = _stacked(order, SubsetSampler(indices[places]))
        return parts

    def is_shuffled(self) -> bool:
        """Tell whether the order of rows may change from epoch to epoch."""
        return self.sampler.is_shuffled()

    def is_sharded(self) -> bool:
        """Tell whether the rows are shared out among several processes."""
        return self.sampler.is_sharded()

    def add_sampler(self, new_sampler: Any) -> None:
        """Let `new_sampler` choose among the rows that this source gives now.

        Examples:
            >>> data = ds.GeneratorDataset(range(10), "x", sampler=[9, 7, 5])
            >>> data.add_sampler(ds.SequentialSampler(1))
            >>> [x.item() for x, in data.create_tuple_iterator(output_numpy=True)]
            [7, 5]
        """
        self._put_sampler("add_sampler", new_sampler, self.sampler)

    def use_sampler(self, new_sampler: Any) -> None:
        """Replace the sampler that was added last. A part from `split` keeps its rows.

        Examples:
            >>> data = ds.GeneratorDataset(range(10), "x", sampler=[9, 7, 5])
            >>> data.use_sampler(ds.SequentialSampler(8))
            >>> [x.item() for x, in data.create_tuple_iterator(output_numpy=True)]
            [8, 9]
        """
        self._put_sampler("use_sampler", new_sampler, self.sampler.child_sampler)

    def _put_sampler(self, owner: str, top: Any, bottom: BuiltinSampler | None) -> None:
        if not self._indexed:
            raise ValueError(f"{owner}: only a source with __getitem__ takes samplers")
        self.sampler = _stacked(as_sampler(owner, top), bottom)


def _stacked(top: BuiltinSampler, bottom: BuiltinSampler | None) -> BuiltinSampler:
    """Put `bottom` under a copy of `top` and its children, which other sources may be using."""
    if bottom is None:
        return top
    stacked = copy.copy(top)
    stacked.child_sampler = _stacked(top.child_sampler, bottom) if top.child_sampler else bottom
    return stacked


class ArraySource(IndexedSource):
    """A source held in memory. A subclass defines `_arrays`: one contiguous array per column."""

    #: Whether no array holds objects.
    _regular = True

    @property
    def _arrays(self) -> list[Array]:
        raise NotImplementedError

    def _length(self) -> int:
        return len(self._arrays[0])

    def _column(self, name: str) -> Array:
        return self._arrays[positions(self._name, [name], self._names())[0]]

    def _read(self, items: Array) -> Rows:
        return Rows([Gather(array, items) for array in self._arrays], len(items))
