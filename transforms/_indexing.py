"""Ops that pick, join and repeat arrays without changing their elements."""

import functools
from itertools import pairwise
from typing import Annotated, Any

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, TensorOperation, Values, operation
from sporeform.core.streams import Streams
from sporeform.transforms._strides import dense

_INDEX = rules.Int(-(2**63), 2**63 - 1)
_WHOLE = slice(None)


class _Selection(rules.Rule):
    wanted = "an integer, a list of integers, a slice of integers, None, True or ..."

    def check(self, value: Any) -> Any:
        if value is None or value is True or value is ...:
            return value
        if isinstance(value, list):
            return list(rules.Items(_INDEX).check(value))
        if not isinstance(value, slice):
            return _INDEX.check(value)
        for part in (value.start, value.stop, value.step):
            rules.OrNone(_INDEX).check(part)
        if value.step == 0:
            raise ValueError
        return value


def _as_slice(indices: list[int]) -> slice | None:
    """Return the slice that picks the same as `indices`, if they are evenly spaced."""
    first, last = indices[0], indices[-1]
    step = indices[1] - first if len(indices) > 1 else 1
    if not step or (first < 0) != (last < 0) or any(b - a != step for a, b in pairwise(indices)):
        return None
    stop = last + (1 if step > 0 else -1)
    return slice(first, stop if (stop < 0) == (last < 0) else None, step)


@operation
class Slice(TensorOperation):
    """Select along the first axes. The rank stays the same.

    Args:
        slices: One selection per axis: an integer, a list of integers, a slice, or the whole axis
            as None, True or ``...``. Each acts on its own axis, so two lists give a grid.

    Examples:
        >>> transforms.Slice(-1, [0, 2])([[1, 2, 3], [4, 5, 6]])
        array([[4, 6]])
    """

    slices: tuple[Any, ...]

    def __init__(self, *slices: Any) -> None:
        rule = _Selection()
        self.slices = tuple(rules.require(self._name, "each slice", s, rule) for s in slices)
        self.__post_init__()

    def _prepare(self) -> None:
        window = []
        self._lists: list[tuple[int, Array]] = []
        #: The least length of each axis that is indexed.
        self._needs: list[tuple[int, int]] = []
        for axis, chosen in enumerate(self.slices):
            if type(chosen) is int:
                self._needs.append((axis, max(chosen + 1, -chosen)))
                chosen = slice(chosen, chosen + 1 or None)
            elif isinstance(chosen, list):
                self._needs.append((axis, max(max(chosen) + 1, -min(chosen))))
                if not (stepped := _as_slice(chosen)):
                    self._lists.append((axis, np.array(chosen, np.intp)))
                chosen = stepped
            window.append(chosen if isinstance(chosen, slice) else _WHOLE)
        self._window = (*window, ...)

    def _apply(self, array: Array) -> Array:
        return self._selected(array, self._window, 0)

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        return self._selected(self._accept(block), (_WHOLE, *self._window), 1)

    def _selected(self, array: Array, window: tuple[Any, ...], first_axis: int) -> Array:
        shape = array.shape[first_axis:]
        if len(shape) < len(self.slices):
            raise self._error(f"{len(self.slices)} selection(s) are too many for shape {shape}")
        for axis, length in self._needs:
            if shape[axis] < length:
                raise self._error(f"{self.slices[axis]} is outside axis {axis} of shape {shape}")
        array = array[window]
        for axis, indices in self._lists:
            array = array.take(indices, first_axis + axis)
        return dense(array)

    def __repr__(self) -> str:
        return f"{self._name}({', '.join(map(repr, self.slices))})"


_VECTOR = rules.OrNone(
    rules.Where(rules.Instance(np.ndarray), lambda a: a.ndim == 1, "with 1 axis")
)


@operation
class Concatenate(TensorOperation):
    """Join 1-D columns of one type into a single column.

    Args:
        axis: 0 or -1, which are the same.
        prepend: A 1-D array to put before them.
        append: A 1-D array to put after them.

    Examples:
        >>> transforms.Concatenate(append=np.array([9]))([1, 2], [3])
        array([1, 2, 3, 9])
    """

    axis: Annotated[int | None, rules.OrNone(rules.Int(-1, 0))] = 0
    prepend: Annotated[Array | None, _VECTOR] = None
    append: Annotated[Array | None, _VECTOR] = None

    _columns = None

    def _prepare(self) -> None:
        self._before, self._after = (
            () if end is None else (self._as_array(end),) for end in (self.prepend, self.append)
        )

    @functools.cached_property
    def _ends_for_text(self) -> list[Values]:
        """Old scripts give their markers as bytes."""
        return [
            tuple(np.char.decode(end, "utf-8") if end.dtype.kind == "S" else end for end in ends)
            for ends in (self._before, self._after)
        ]

    def _apply(self, *columns: Array) -> Array:
        return np.concatenate(self._parts(columns))

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        rows = self._accept(block)
        parts = [np.broadcast_to(p, (len(rows), len(p))) for p in self._parts((rows[0],))]
        parts[len(self._before)] = rows
        return np.concatenate(parts, axis=1)

    def _parts(self, columns: Values) -> Values:
        dtype = columns[0].dtype
        before, after = self._ends_for_text if dtype.kind == "U" else (self._before, self._after)
        parts = before + columns + after
        for part in parts:
            if part.ndim != 1:
                raise self._error(f"takes 1-D arrays, got shape {part.shape}")
            if part.dtype != dtype and not (dtype.kind in "SU" and part.dtype.kind == dtype.kind):
                raise self._error(f"takes arrays of one type, got {dtype} and {part.dtype}")
        return parts


class Duplicate(TensorOperation):
    """Turn one column into two equal ones, which share no memory that can be written to.

    Examples:
        >>> transforms.Duplicate()([1, 2])
        (array([1, 2]), array([1, 2]))
    """

    def _apply(self, array: Array) -> Values:
        array = dense(array)
        return array, array.copy() if array.flags.writeable else array
