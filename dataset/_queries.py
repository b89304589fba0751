"""The methods of `Dataset` that describe its rows."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from sporeform.core import rules
from sporeform.core.operation import Values
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.global_random import without_loan
from sporeform.dataset._engine.hosting import computed
from sporeform.dataset._node import Node

_ESTIMATE_ROWS = 16


class Queries(Node):
    """Questions about a dataset. None of them uses up an epoch or a random draw."""

    children: Sequence["Queries"]

    def get_dataset_size(self) -> int:
        """Return the number of rows, or batches, in an epoch."""
        return without_loan(self._count)

    def __len__(self) -> int:
        return self.get_dataset_size()

    def get_batch_size(self) -> int:
        """Return the size of the last `batch`: 1 if there is none, -1 if a function decides."""
        return self.children[0].get_batch_size() if self.children else 1

    def get_repeat_count(self) -> int:
        """Return the count of the last `repeat`: 1 if there is none, -1 if it is endless."""
        return self.children[0].get_repeat_count() if self.children else 1

    def get_col_names(self) -> list[str]:
        """Return the names of the columns."""
        return list(self._names())

    def output_shapes(self, estimate: bool = False) -> list[list[int | None]]:
        """Return the shapes of the first row's columns.

        Args:
            estimate: Whether to look at a few more rows, and give None for extents that vary.

        Examples:
            >>> ds.NumpySlicesDataset([[1], [2, 3]]).output_shapes(estimate=True)
            [[None]]
        """
        if not rules.require("output_shapes", "estimate", estimate, rules.FLAG):
            return [list(shape) for shape, _ in self._first_layout]
        shapes = []
        for column in zip(*self._peek(_ESTIMATE_ROWS), strict=True):
            if len(set(map(np.ndim, column))) > 1:
                raise RuntimeError("output_shapes: the rows of a column differ in rank")
            extents = zip(*map(np.shape, column), strict=True)
            shapes.append([found[0] if len(set(found)) == 1 else None for found in extents])
        return shapes

    def output_types(self) -> list[np.dtype[Any]]:
        """Return the NumPy types of the first row's columns."""
        return [dtype for _, dtype in self._first_layout]

    def num_classes(self) -> int | None:
        """Return the source's number of classes, or None if it does not know it."""
        return self.children[0].num_classes() if self.children else None

    def get_class_indexing(self) -> dict[str, int]:
        """Return the source's label for each class name, if it has names."""
        return self.children[0].get_class_indexing() if self.children else {}

    def is_shuffled(self) -> bool:
        """Tell whether the order of rows may change from epoch to epoch."""
        return self._shuffles or any(child.is_shuffled() for child in self.children)

    def is_sharded(self) -> bool:
        """Tell whether the rows are shared out among several processes."""
        return any(child.is_sharded() for child in self.children)

    def _peek(self, count: int) -> list[Values]:
        """Return the first rows of an epoch that does not count."""
        self._names()
        epoch, found = Epoch.for_query(inline=True), []
        for _, rows in computed(self._runs(epoch), 1, epoch):
            found += rows.tuples()
            if len(found) == count:
                break
        return found

    @functools.cached_property
    def _first_layout(self) -> list[tuple[tuple[int, ...], np.dtype[Any]]]:
        arrays = (np.asarray(value) for row in self._peek(1) for value in row)
        return [
            (a.shape, np.dtype(a.dtype.kind) if a.dtype.kind in "SU" else a.dtype) for a in arrays
        ]
