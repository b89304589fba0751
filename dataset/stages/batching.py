"""Group rows into batches."""

import itertools
from collections.abc import Iterator

from sporeform.core import rules
from sporeform.dataset import config
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine.collation import BATCHES, Group
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.runs import Run, objects, regroup


class Batch(Stage):
    """See `Dataset.batch`."""

    def __init__(self, parent: Dataset, size: int, drop: bool, workers: int | None) -> None:
        super().__init__(parent)
        self._size: int = rules.require("batch", "batch_size", size, rules.Int(1))
        self._drop = rules.require("batch", "drop_remainder", drop, rules.FLAG)
        if workers is not None:
            self._workers = max(self._workers, config._worker_count("batch", workers))

    def _count(self) -> int:
        full, rest = divmod(self._parent._count(), self._size)
        return full + bool(rest and not self._drop)

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        names = self._names()
        for run in regroup(self._parent._runs(epoch), itertools.repeat(self._size)):
            if len(run) == self._size or not self._drop:
                # A batch draws with its first row's key.
                yield Run(BATCHES, objects([Group(run, names, epoch.buffers)]), run.keys[:1])
