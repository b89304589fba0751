"""Keep some of the rows, by their position or by whether they fail."""

from collections.abc import Iterator

from sporeform.core import rules
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.runs import Run, skipped, taken
from sporeform.dataset._engine.tolerance import tolerated


class Take(Stage):
    """See `Dataset.take`."""

    _stride = 1

    def __init__(self, parent: Dataset, count: int) -> None:
        super().__init__(parent)
        count = rules.require("take", "count", count, rules.Where(rules.Int(-1), bool, "but not 0"))
        self._limit = None if count < 0 else count
        self._endless = parent._endless and count < 0

    def _settings(self) -> object:
        return self._limit

    def _count(self) -> int:
        if not self._sized:
            return self._count_by_running()
        available = self._parent._count()
        if self._limit and available and self._parent._endless:
            return self._limit
        return min(available, self._limit or available)

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        once = epoch.once and self._endless
        return taken(self._parent._runs(epoch._replace(once=once)), self._limit)


class Skip(Stage):
    """See `Dataset.skip`."""

    def __init__(self, parent: Dataset, count: int) -> None:
        super().__init__(parent)
        self._skipped: int = rules.require("skip", "count", count, rules.Int(0))

    def _settings(self) -> object:
        return self._skipped

    def _count(self) -> int:
        return max(self._parent._count() - self._skipped * (not self._endless), 0)

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        return skipped(self._parent._runs(epoch), 0 if epoch.once else self._skipped)


class SkipErrors(Stage):
    """See `Dataset.skip_errors`."""

    def __init__(self, parent: Dataset, limit: int) -> None:
        super().__init__(parent)
        self._limit: int = rules.require("skip_errors", "limit", limit, rules.Int(0, 2**63 - 1))

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        return tolerated(self._parent._runs(epoch), self._workers, epoch, self._limit)
