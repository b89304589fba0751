"""The two kinds of source: those read by index, and those read from start to end."""

import os
import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporeform.core import rules
from sporeform.core.deferred import Array, Gather
from sporeform.dataset import config
from sporeform.dataset._dataset import Dataset
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.executor import MAX_TASK_ROWS, TASK_SECONDS
from sporeform.dataset._engine.rows import Rows
from sporeform.dataset._engine.runs import Reader, Run, objects


def existing_folder(owner: str, path: Any) -> str:
    """Check a ``dataset_dir`` argument, and pin it against later changes of working folder."""
    rule = rules.Where(rules.FilePath(), os.path.isdir, "of a folder that exists")
    return os.path.abspath(rules.require(owner, "dataset_dir", path, rule))


class Source(Dataset, Reader):
    """A dataset that reads its own rows."""

    def __init__(self, names: Iterable[str], workers: int | None) -> None:
        self._name = type(self).__name__
        self._column_names = tuple(names)
        self._workers = config._worker_count(self._name, workers)

    def _names(self) -> tuple[str, ...]:
        return self._column_names

    def _origin(self, item: Any) -> str:
        return f"row {item} of {self._name}"


class Order:
    """Which rows of a source an epoch takes, and in what order."""

    def __init__(
        self,
        owner: str,
        num_samples: int | None,
        shuffle: bool | None,
        sampler: Any,
        num_shards: int | None,
        shard_id: int | None,
        conflict: type[Exception] = RuntimeError,
    ) -> None:
        def optional(name: str, value: Any, rule: rules.Rule) -> Any:
            return rules.require(owner, name, value, rules.OrNone(rule))

        self.limit = optional("num_samples", num_samples, rules.Int(0, 2**63 - 1)) or None
        self.shuffle = optional("shuffle", shuffle, rules.FLAG) is not False
        self.shards = optional("num_shards", num_shards, rules.Int(1)) or 1
        if (num_shards is None) != (shard_id is None):
            raise conflict(f"{owner}: give both num_shards and shard_id, or neither")
        self.shard = optional("shard_id", shard_id, rules.Int(0, self.shards - 1)) or 0
        if sampler is not None:
            raise NotImplementedError(f"{owner}: samplers are not supported")

    def count(self, available: int) -> int:
        return min(-(-available // self.shards), self.limit or available)

    def indices(self, available: int, epoch: Epoch) -> NDArray[np.int64]:
        """Shards stride over one order, and wrap around so that all are equally long."""
        taken = np.arange(self.count(available), dtype=np.int64) * self.shards + self.shard
        taken %= max(available, 1)
        if not self.shuffle:
            return taken
        return epoch.stream("order", shared=self.shards > 1).permutation(available)[taken]


class IndexedSource(Source):
    """A source whose `_read` takes indices. A subclass also defines `_length`."""

    def __init__(self, names: Iterable[str], workers: int | None, order: Order) -> None:
        super().__init__(names, workers)
        self._order = order

    def _length(self) -> int:
        """Return the number of stored rows."""
        raise NotImplementedError

    def _count(self) -> int:
        return self._order.count(self._length())

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        indices = self._order.indices(self._length(), epoch)
        yield Run(self, indices, epoch.stream("rows").row_keys(indices, 0))


class ArraySource(IndexedSource):
    """A source held in memory. A subclass defines `_arrays`: one contiguous array per column."""

    @property
    def _arrays(self) -> list[Array]:
        raise NotImplementedError

    def _length(self) -> int:
        return len(self._arrays[0])

    def _read(self, items: Array) -> Rows:
        return Rows([Gather(array, items) for array in self._arrays], len(items))


def streamed(reader: Reader, items: Iterable[Any], epoch: Epoch, first: int = 0) -> Iterator[Run]:
    """Group a stream's items into runs for `reader`. Items from a slow stream do not wait.

    Args:
        first: The index of the first item in the whole source, where this is a later shard.
    """
    rng, position = epoch.stream("rows"), 0
    waiting: list[Any] = []

    def run() -> Run:
        indices = np.arange(first + position, first + position + len(waiting), dtype=np.int64)
        return Run(reader, objects(waiting), rng.row_keys(indices, position))

    deadline = time.perf_counter() + TASK_SECONDS
    try:
        for item in items:
            waiting.append(item)
            if len(waiting) == MAX_TASK_ROWS or time.perf_counter() > deadline:
                yield run()
                position += len(waiting)
                waiting, deadline = [], time.perf_counter() + TASK_SECONDS
    except Exception:
        if waiting:
            yield run()
        raise
    if waiting:
        yield run()
