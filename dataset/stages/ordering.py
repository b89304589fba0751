"""Stages that change which rows come when, and so need not compute them."""

import itertools
from collections.abc import Iterator

from sporeform.core import rules
from sporeform.core.streams import Stream
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine._cells import slide
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.runs import Run, join, regroup


def shuffled(runs: Iterator[Run], size: int, rng: Stream) -> Iterator[Run]:
    """Draw each row at random from a sliding buffer of `size` rows."""
    # Taking in a quarter of the buffer at a time keeps the cost per row constant.
    sizes = itertools.chain([size], itertools.repeat(size // 4 + 1))
    arrivals = regroup(runs, sizes)
    if (buffer := next(arrivals, None)) is None:
        return
    for run in arrivals:
        staying, leaving = slide(rng.integer, size, len(run))
        both = join([buffer, run])
        buffer = both[staying]
        yield both[leaving]
    yield buffer[rng.permutation(len(buffer))]


class Shuffle(Stage):
    """See `Dataset.shuffle`."""

    _shuffles = True

    def __init__(self, parent: Dataset, buffer_size: int) -> None:
        super().__init__(parent)
        self._size: int = rules.require("shuffle", "buffer_size", buffer_size, rules.Int(2))

    def _settings(self) -> object:
        return self._size

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        rng = epoch.stream("shuffle", self._depth)
        return shuffled(self._parent._runs(epoch), self._size, rng)


class Repeat(Stage):
    """See `Dataset.repeat`."""

    def __init__(self, parent: Dataset, count: int | None) -> None:
        super().__init__(parent)
        rule = rules.OrNone(rules.Where(rules.Int(-1), bool, "but not 0"))
        self._times: int = rules.require("repeat", "count", count, rule) or -1
        self._endless = parent._endless or self._times < 0

    def get_repeat_count(self) -> int:
        """Return the number of passes in an epoch, or -1 if they never end."""
        return self._times

    def _settings(self) -> object:
        return self._times

    def _count(self) -> int:
        return self._parent._count() * abs(self._times)

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        endless = self._times < 0 and not epoch.once
        for index in itertools.count() if endless else range(abs(self._times)):
            empty = True
            for run in self._parent._runs(epoch.branch("repeat", index)):
                empty = empty and not len(run)
                yield run
            if empty and endless:
                return
