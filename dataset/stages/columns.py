"""Choose and name columns."""

import functools
from collections import Counter
from collections.abc import Iterator

from sporeform.dataset._arguments import Names, column_names, positions
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.rows import Rows
from sporeform.dataset._engine.runs import Keys, Run
from sporeform.dataset.stages.mapping import placed_names


class Project(Stage):
    """See `Dataset.project`."""

    _stride = 1

    def __init__(self, parent: Dataset, columns: Names) -> None:
        super().__init__(parent)
        self._kept = column_names("project", "columns", columns)

    def _settings(self) -> object:
        return self._kept

    @functools.cached_property
    def _positions(self) -> list[int]:
        return positions("project", self._kept, self._parent._names())

    def _names(self) -> tuple[str, ...]:
        return self._kept if self._positions else ()

    def _select(self, rows: Rows, keys: Keys) -> Rows:
        return Rows([rows.columns[i] for i in self._positions], rows.size)

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        return (run.then(self._select) for run in self._parent._runs(epoch))


class Rename(Stage):
    """See `Dataset.rename`."""

    _stride = 1

    def __init__(self, parent: Dataset, inputs: Names, outputs: Names) -> None:
        super().__init__(parent)
        self._old = column_names("rename", "input_columns", inputs)
        self._new = column_names("rename", "output_columns", outputs)
        if len(self._old) != len(self._new):
            raise ValueError(f"rename: got {len(self._new)} new name(s) for {list(self._old)}")

    def _settings(self) -> object:
        return self._old, self._new

    def _names(self) -> tuple[str, ...]:
        return placed_names("rename", self._parent._names(), self._old, self._new)

    def _ops_seen(self, column: str) -> Counter[str]:
        return super()._ops_seen(dict(zip(self._new, self._old, strict=True)).get(column, column))

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        return self._parent._runs(epoch)
