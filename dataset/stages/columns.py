"""Choose columns."""

import functools
from collections.abc import Iterator

from sporeform.dataset._arguments import Names, column_names, positions
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.rows import Rows
from sporeform.dataset._engine.runs import Keys, Run


class Project(Stage):
    """See `Dataset.project`."""

    def __init__(self, parent: Dataset, columns: Names) -> None:
        super().__init__(parent)
        self._kept = column_names("project", "columns", columns)

    @functools.cached_property
    def _positions(self) -> list[int]:
        return positions("project", self._kept, self._parent._names())

    def _names(self) -> tuple[str, ...]:
        return self._kept if self._positions else ()

    def _select(self, rows: Rows, keys: Keys) -> Rows:
        return Rows([rows.columns[i] for i in self._positions], rows.size)

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        return (run.then(self._select) for run in self._parent._runs(epoch))
