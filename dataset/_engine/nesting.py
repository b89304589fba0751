"""Runs as the items of other runs, for stages that take part in reading and yet stay lazy."""

import dataclasses
from typing import Any

import numpy as np

from sporeform.core.deferred import Array
from sporeform.dataset._engine.runs import Reader, Run, Step


def packed(run: Run) -> Array:
    """Return one record for each row: its item and its key."""
    layout = [("item", run.items.dtype, run.items.shape[1:]), ("key", np.uint64)]
    records = np.empty(len(run), layout)
    records["item"], records["key"] = run.items, run.keys
    return records


@dataclasses.dataclass(frozen=True)
class Nested(Reader):
    """Reads `packed` rows of one recipe. Equal readers' runs join without loss of speed."""

    reader: Reader
    steps: tuple[Step, ...]

    def run(self, records: Array) -> Run:
        return Run(self.reader, records["item"], records["key"], self.steps)

    def _origin(self, item: Any) -> str:
        return self.reader._origin(item["item"])

    def _weight(self, items: Array) -> int:
        return self.reader._weight(items["item"])
