"""Divide the rows into parts that never overlap."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.streams import Stream
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.runs import Run, taken
from sporeform.dataset.stages.ordering import shuffled

_SPLIT_SHUFFLE_ROWS = 10_000


def split_sizes(sizes: Sequence[float], total: int) -> list[int]:
    """Turn `split`'s counts or shares into counts that add up to `total`."""
    rules.require("split", "sizes", sizes, rules.Items(rules.Real(0, math.inf, "()")))
    if all(isinstance(size, int) for size in sizes):
        if sum(sizes) != total:
            raise RuntimeError(f"split: sizes {list(sizes)} do not add up to the {total} rows")
        return list(map(int, sizes))
    if any(isinstance(size, int) for size in sizes) or abs(sum(sizes) - 1) > 1e-5:
        raise ValueError(f"split: sizes must be integers, or floats that add up to 1, got {sizes}")
    counts = [round(size * total) for size in sizes]
    # As in MindSpore, the first part that can makes up for the rounding.
    excess = sum(counts) - total
    first = next((i for i, count in enumerate(counts) if count > excess), None)
    if first is None or not all(counts):
        raise RuntimeError(f"split: sizes {list(sizes)} leave a part of the {total} rows empty")
    counts[first] -= excess
    return counts


def pinned(epoch: Epoch, seed: int) -> Epoch:
    """Return `epoch` with an order of rows that depends only on `seed`."""
    return epoch._replace(order=Stream(seed), shared=Stream(seed), seeded=True)


class Part(Stage):
    """The rows at some positions of one fixed order of the parent. See `Dataset.split`."""

    def __init__(self, parent: Dataset, chosen: Array, seed: int) -> None:
        super().__init__(parent)
        self._chosen, self._seed, self._endless = np.sort(chosen), seed, False

    def _settings(self) -> object:
        return self._chosen, self._seed

    def _count(self) -> int:
        return len(self._chosen)

    def _members(self, epoch: Epoch) -> Iterator[Run]:
        position = 0
        runs = self._parent._runs(pinned(epoch, self._seed))
        for run in taken(runs, int(self._chosen[-1]) + 1):
            start, stop = self._chosen.searchsorted([position, position + len(run)])
            if start < stop:
                yield run[self._chosen[start:stop] - position]
            position += len(run)

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        if not self.is_shuffled():
            return self._members(epoch)
        # Rows that are not read yet take no room.
        lazy = self._sized and all(n.children or getattr(n, "_indexed", 0) for n in self._nodes())
        size = len(self._chosen) if lazy else _SPLIT_SHUFFLE_ROWS
        return shuffled(self._members(epoch), size, epoch.stream("split", self._depth))
