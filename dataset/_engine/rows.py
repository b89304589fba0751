"""Rows in flight, held by column."""

import copy
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sporeform.core._calls import read_only, writable
from sporeform.core.deferred import Deferred, Gather, as_array, split_rows
from sporeform.core.operation import Block, Values
from sporeform.dataset._engine._cells import by_column, row_views, writables

#: One value per row, or a block whose first axis counts rows. An array that a source keeps is
#: read-only; any other value belongs to its row.
Column = list[Any] | Block
_OBJECT_BYTES = 128


class Rows(NamedTuple):
    """Consecutive rows. If `failure` is set, it is why the row after them is missing."""

    columns: list[Column]
    size: int
    failure: Exception | None = None

    def tuples(self) -> list[Values]:
        return list(zip(*map(values, self.columns), strict=True)) if self.size else []

    def first(self) -> list[Any]:
        return [values(column)[0] for column in self.columns]

    def head(self, size: int, failure: Exception | None) -> "Rows":
        """Return the first `size` rows, cut short by `failure` if there are more."""
        if size == self.size:
            return Rows(self.columns, size, failure)
        return Rows([values(column)[:size] for column in self.columns], size, failure)


def values(column: Column) -> list[Any]:
    """Return one value per row."""
    return column if isinstance(column, list) else split_rows(column)


def viewed(rows: Rows, least_bytes: int = 0) -> Rows:
    """Give the rows that a source keeps as read-only views, where `values` would copy them.

    Rows of less than `least_bytes` stay in their block.
    """
    columns = [
        row_views(c.store, c.indices) if type(c) is Gather and c.row_bytes >= least_bytes else c
        for c in rows.columns
    ]
    return Rows(columns, rows.size, rows.failure)


def from_tuples(rows: Sequence[Values], failure: Exception | None = None) -> Rows:
    return Rows(list(map(list, zip(*rows, strict=True))), len(rows), failure)


def each(function: Callable[..., Values], *arguments: Iterable[Any]) -> Rows:
    """Make one row from each set of arguments, up to the first that fails."""
    return Rows(*by_column(function, zip(*arguments, strict=True)))


def as_value(value: Any) -> Any:
    """Convert what an op or a function returned into what a column holds."""
    if isinstance(value, Deferred):
        return value.plain()
    if isinstance(value, dict):
        return {key: _as_entry(entry) for key, entry in value.items()}
    return as_array(value)


def _as_entry(entry: Any) -> Any:
    return np.asarray(entry) if isinstance(entry, int | float | np.number) else entry


def computed(value: Any) -> Any:
    """Return a column's value as something that the user may keep and change."""
    return value.array() if isinstance(value, Deferred) else writable(value)


def _defers(column: Column) -> bool:
    kinds = set(map(type, column)) if isinstance(column, list) else {type(column)}
    return any(issubclass(kind, Deferred) for kind in kinds)


def compute_all(rows: Rows, keys: object = None) -> Rows:
    """The last step of any run: leave nothing deferred."""
    if not any(_defers(column) for column in rows.columns if type(column) is not Gather):
        # Nothing can fail, so there is no need to go row by row.
        return rows._replace(columns=[writables(values(column)) for column in rows.columns])
    done = each(lambda row: tuple(map(computed, row)), rows.tuples())
    return done._replace(failure=done.failure or rows.failure)


def undeferred(rows: Rows) -> Rows:
    """Like `compute_all`, but rows that defer nothing stay as they are."""
    return compute_all(rows) if any(map(_defers, rows.columns)) else rows


def settled(rows: Rows, keys: object = None) -> Rows:
    """The step that computes rows for a stage to keep, and copies none of them."""
    return undeferred(viewed(Rows(rows.columns, rows.size)))


def lent(value: Any) -> Any:
    """Return a value that is kept for later, in a form that its reader cannot spoil."""
    return read_only(value) if isinstance(value, np.ndarray) else copy.deepcopy(value)


def size_in_bytes(value: Any) -> int:
    """Estimate the memory of computed values, in any lists, tuples and dicts."""
    if isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return _OBJECT_BYTES + sum(map(size_in_bytes, items))
    return _OBJECT_BYTES + value.nbytes if isinstance(value, np.ndarray) else sys.getsizeof(value)
