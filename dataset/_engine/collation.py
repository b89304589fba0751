"""Write rows straight into their batch."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sporeform.core.deferred import Array, Deferred, as_array, joined
from sporeform.core.operation import Values
from sporeform.dataset._engine import buffers
from sporeform.dataset._engine._cells import stacked
from sporeform.dataset._engine.rows import Column, Rows, each, values
from sporeform.dataset._engine.runs import Reader, Run, join

Layout = tuple[tuple[int, ...], np.dtype[Any]]


def _numeric_layout(value: Any) -> Layout | None:
    """Return the shape and dtype of a numeric array, computed or not. Text has no fixed width."""
    if isinstance(value, Deferred):
        layout = value.layout()
    else:
        layout = (value.shape, value.dtype) if isinstance(value, np.ndarray) else None
    return layout if layout and layout[1].kind not in "SU" else None


def _written(block: Deferred, out: Array) -> bool:
    """Write a block, or return False if one of its rows fails: writing them singly tells which."""
    try:
        block.write(out)
    except Exception:
        if block.is_joined:
            return False
        raise
    return True


def _mismatch(name: str | int, one: str, other: str) -> RuntimeError:
    return RuntimeError(
        f"batch: the rows of column {name!r} must agree in shape and type, got {one} and {other}"
    )


def stack(name: str | int, rows: Sequence[Any]) -> Any:
    """Stack one column's computed values. Dicts are stacked key by key."""
    if (batch := stacked(rows)) is not None:
        return batch
    first = rows[0]
    if isinstance(first, dict):
        for row in rows:
            if not isinstance(row, dict) or row.keys() != first.keys():
                raise _mismatch(name, f"keys {list(first)}", repr(row))
        return {key: stack(name, [row[key] for row in rows]) for key in first}
    arrays = [as_array(row) for row in rows]
    shape, dtype = arrays[0].shape, arrays[0].dtype
    for array in arrays:
        if array.shape != shape or (
            array.dtype != dtype and not array.dtype.kind == dtype.kind in "SU"
        ):
            raise _mismatch(name, f"{dtype} {shape}", f"{array.dtype} {array.shape}")
    return np.array(arrays)


class Group:
    """The rows of one batch. Threads may fill different ranges of it at once."""

    def __init__(self, run: Run, names: Sequence[str | int]) -> None:
        self.run, self.names = run, names
        self.started = False
        self._lock = threading.Lock()
        self._failures: dict[int, Exception] = {}
        # Per column: the batch's array, and the values that cannot be written into one.
        self._arrays: dict[int, Array] = {}
        self._others: dict[int, dict[int, Any]] = {}

    def fill(self, start: int, stop: int) -> None:
        self.store(start, self.run[start:stop].evaluate())

    def store(self, start: int, rows: Rows) -> None:
        if rows.failure:
            self._failures[start + rows.size] = rows.failure
        for index, column in enumerate(rows.columns if rows.size else ()):
            position = start
            try:
                if not self._store_block(index, start, joined(column)):
                    for value in values(column):
                        self._store_value(index, position, value)
                        position += 1
            except Exception as error:
                self._failures[position] = self.run.blame(position, error)

    def _array(self, index: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        array = self._arrays.get(index)
        if array is None:
            with self._lock:
                array = self._arrays.get(index)
                if array is None:
                    array = self._arrays[index] = buffers.empty((len(self.run), *shape), dtype)
        if array.shape[1:] != shape or array.dtype != dtype:
            raise _mismatch(
                self.names[index], f"{array.dtype} {array.shape[1:]}", f"{dtype} {shape}"
            )
        return array

    def _store_block(self, index: int, start: int, block: Column) -> bool:
        whole = isinstance(block, list) and len(block) == len(self.run)
        if whole and (batch := stacked(block)) is not None:  # type: ignore[arg-type]
            self._arrays[index] = batch
            return True
        if (layout := _numeric_layout(block)) is None:
            return False
        (count, *shape), dtype = layout
        if isinstance(block, Deferred):
            return _written(block, self._array(index, tuple(shape), dtype)[start : start + count])
        if count == len(self.run) and isinstance(block, np.ndarray) and block.flags.carray:
            self._arrays[index] = block
        else:
            self._array(index, tuple(shape), dtype)[start : start + count] = block
        return True

    def _store_value(self, index: int, position: int, value: Any) -> None:
        if isinstance(value, Deferred):
            if layout := _numeric_layout(value):
                value.write(self._array(index, *layout)[position, ...])
                return
            value = value.array()
        if layout := _numeric_layout(value):
            self._array(index, *layout)[position] = value
        else:
            self._others.setdefault(index, {})[position] = value

    def finish(self) -> Values:
        """Return the batch's columns, and keep no reference to them."""
        if self._failures:
            raise self._failures[min(self._failures)]
        arrays, self._arrays = self._arrays, {}
        for index, others in self._others.items():
            if index in arrays:
                raise _mismatch(self.names[index], "numbers", "text or a dict")
            arrays[index] = stack(self.names[index], [others[i] for i in sorted(others)])
        return tuple([arrays[index] for index in range(len(arrays))])


class Batches(Reader):
    """Each item is a `Group`."""

    def _read(self, items: Array) -> Rows:
        fresh = [group for group in items if not group.started]
        if len(fresh) == 1:
            fresh[0].fill(0, len(fresh[0].run))
        elif fresh:
            self._fill_together(fresh)
        return each(Group.finish, items)

    @staticmethod
    def _fill_together(groups: list[Group]) -> None:
        """Take cheap batches through their ops in one call each."""
        rows = join([group.run for group in groups]).evaluate()
        columns: list[Any] = []
        for column in rows.columns:
            if (layout := _numeric_layout(column)) is None:
                column = values(column)
            elif isinstance(column, Deferred):
                array = buffers.empty(*layout)
                column = array if _written(column, array) else values(column)
            columns.append(column)
        start = 0
        for group in groups:
            stop = min(start + len(group.run), rows.size)
            failure = rows.failure if stop - start < len(group.run) else None
            group.store(0, Rows([column[start:stop] for column in columns], stop - start, failure))
            start = stop

    def _origin(self, item: Group) -> str:
        return f"the batch that starts with {item.run.origin(0)}"

    def _weight(self, items: Array) -> int:
        return sum(group.run.weight for group in items)

    def _divided(self, items: Array) -> tuple[Callable[[int, int], None] | None, int]:
        if len(items) > 1:
            return None, 1
        group: Group = items[0]
        group.started = True
        return group.fill, len(group.run)


BATCHES = Batches()
