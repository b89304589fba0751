"""Blocks of numeric sequences of uneven lengths, such as the ids of many lines."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sporeform.core.deferred import Array, Deferred
from sporeform.text import _items


class Ragged(Deferred):
    """Runs of the flat, contiguous array `values`, one for each row."""

    __slots__ = ("lengths", "starts", "values")

    def __init__(self, values: Array, starts: Array, lengths: Array) -> None:
        self.values, self.starts, self.lengths = values, starts, lengths

    @staticmethod
    def ending_at(values: Array, ends: Array) -> "Ragged":
        starts = np.zeros(len(ends), np.int64)
        starts[1:] = ends[:-1]
        return Ragged(values, starts, ends - starts)

    def array(self) -> Array:
        if (self.lengths != self.lengths[0]).any():
            raise RuntimeError("the rows differ in length")
        return self.pad_end(self.lengths[0], np.empty)

    def cast(self, dtype: np.dtype[Any]) -> "Ragged | None":
        if self.values.dtype.kind == "f" or dtype.kind == "U" or dtype == np.float16:
            return None
        return Ragged(self.values.astype(dtype), self.starts, self.lengths)

    def pad_end(self, length: int, blank: Callable[..., Array]) -> Array:
        out = blank((len(self.starts), length), self.values.dtype)
        _items.copy_rows(self.values, self.starts, self.lengths, out)
        return out

    def rows(self) -> list[Any]:
        runs = zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        return [self.values[start : start + length].copy() for start, length in runs]
