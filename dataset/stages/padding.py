"""Stack rows of different sizes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Array, as_array
from sporeform.core.operation import Values
from sporeform.dataset._arguments import positions
from sporeform.dataset._engine._cells import stacked
from sporeform.dataset._engine.collation import stack
from sporeform.dataset._engine.rows import Rows, each
from sporeform.dataset._engine.runs import Keys

Shape = Sequence[int | None] | None
#: For each column to pad, its shape and the value to pad with. Empty, it means all columns.
PadInfo = Mapping[str, tuple[Shape, Any] | None]

_SHAPE = rules.OrNone(
    rules.Where(
        rules.Instance(list, tuple),
        lambda shape: all(n is None or (isinstance(n, int | np.integer) and n > 0) for n in shape),
        "each item None or a positive integer",
    )
)
_VALUE = rules.OrNone(rules.Instance(int, float, str, bytes, np.generic))


def checked_pad_info(owner: str, pad_info: PadInfo) -> dict[str, tuple[Shape, Any]]:
    rules.require(owner, "pad_info", pad_info, rules.Instance(dict))
    checked = {}
    for name, entry in pad_info.items():
        label = f"pad_info[{name!r}]"
        pair = rules.Where(rules.Instance(tuple, list), lambda e: len(e) == 2, "(shape, value)")
        shape, value = rules.require(owner, label, entry, rules.OrNone(pair)) or (None, None)
        checked[name] = (
            rules.require(owner, f"the shape in {label}", shape, _SHAPE),
            rules.require(owner, f"the value in {label}", value, _VALUE),
        )
    return checked


class Stacking(NamedTuple):
    """The step that makes batches of lists of rows. Any other value is a batch already."""

    names: Sequence[str]
    padding: Mapping[str, tuple[Shape, Any]] | None

    def __call__(self, rows: Rows, keys: Keys) -> Rows:
        return each(self._batch, rows.tuples())

    def _batch(self, columns: Values) -> Values:
        if self.padding:
            positions("pad_info", list(self.padding), self.names)
        return tuple([self._column(*pair) for pair in zip(self.names, columns, strict=True)])

    def _column(self, name: str, rows: Any) -> Any:
        padding = self.padding
        if not isinstance(rows, list):
            return rows
        if padding is None or (padding and name not in padding) or isinstance(rows[0], dict):
            return stack(name, rows)
        return _padded(name, rows, *padding.get(name, (None, None)))


def _padded_first_axis(rows: list[Any], shape: Shape, value: Any) -> Array | None:
    """Pad numbers that differ in their first axis alone, or else return None."""
    first = rows[0]
    if type(first) is not np.ndarray or first.dtype.kind in "SU" or isinstance(value, str | bytes):
        return None
    extents = [None] * first.ndim if shape is None else shape
    others = zip(extents[1:], first.shape[1:], strict=False)
    if not 0 < len(extents) == first.ndim or any(want not in (None, has) for want, has in others):
        return None
    zeros = value is None or (type(value) is int and not value)
    return stacked(rows, extents[0] or 0, None if zeros else np.array(value).astype(first.dtype))


def _padded(name: str, rows: list[Any], shape: Shape, value: Any) -> Array:
    def error(message: str) -> RuntimeError:
        return RuntimeError(f"batch: cannot pad column {name!r}: {message}")

    if (batch := _padded_first_axis(rows, shape, value)) is not None:
        return batch
    rows = list(map(as_array, rows))
    ranks, types = {row.ndim for row in rows}, {row.dtype for row in rows}
    if len(ranks) > 1 or (shape is not None and len(shape) not in ranks):
        raise error(f"its rows have {sorted(ranks)} axes, and the shape to pad to is {shape}")
    if ranks == {0}:
        return stack(name, rows)
    is_text = rows[0].dtype.kind in "SU"
    if len({dtype.kind if is_text else dtype for dtype in types}) > 1:
        raise error(f"its rows have the types {sorted(map(str, types))}")
    if value is not None and isinstance(value, str | bytes) != is_text:
        raise error(f"it holds {rows[0].dtype}, and the value to pad with is {value!r}")
    fill = np.array(("" if is_text else 0) if value is None else value)
    fill = fill.astype(rows[0].dtype.kind if is_text else rows[0].dtype)
    largest = [max(extents) for extents in zip(*(row.shape for row in rows), strict=True)]
    size = [wanted or found for wanted, found in zip(shape or largest, largest, strict=True)]
    batch = np.full((len(rows), *size), fill, np.result_type(fill.dtype, *types))
    if size != largest:
        rows = [row[tuple(map(slice, size))] for row in rows]
    for out, row in zip(batch, rows, strict=True):
        out[tuple(map(slice, row.shape))] = row
    return batch
