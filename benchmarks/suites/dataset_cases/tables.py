"""Rows in memory, as each library holds them."""

import functools

import numpy as np

import sporeform.dataset
from suites.dataset_cases import hugging_face, reused

WORDS = ["孢子", "菌丝体", "спора", "гриб", "σπόρος", "بوغ", "बीजाणु", "포자", "胞子嚢", "🍄"]


def sentences(count, rng):
    return [" ".join(rng.choice(WORDS, length)) for length in rng.integers(2, 24, count)]


class Table:
    """Columns of equal length. The last is ``label``, which counts the rows."""

    def __init__(self, count, make):
        self.count, self._make = count, make

    @functools.cached_property
    def columns(self):
        # MindSpore 2.10 fails on NumPy scalars, so every number has an axis.
        labels = np.arange(self.count)[:, None]
        return self._make(self.count, np.random.default_rng(0)) | {"label": labels}

    @functools.cached_property
    def rows(self):
        return list(zip(*self.columns.values(), strict=True))

    @functools.cached_property
    def _with_axes(self):
        """MindSpore 2.10 fails on bare strings too."""
        columns = {
            name: np.array(column)[:, None] if isinstance(column, list) else column
            for name, column in self.columns.items()
        }
        return Table(self.count, lambda count, rng: columns)

    def moved(self, output):
        """Return the bytes of an epoch, if its rows are so large that their copy is the work."""
        return self.columns["x"].nbytes if self is TABLES[LARGE] else 0

    def taken_by(self, ds):
        return self if ds is sporeform.dataset else self._with_axes

    @functools.cached_property
    def slices(self):
        """An unshuffled NumpySlicesDataset, from its module."""
        return reused(lambda ds: ds.NumpySlicesDataset(self.taken_by(ds).columns, shuffle=False))

    @functools.cached_property
    def torch(self):
        import torch

        if any(isinstance(column, list) for column in self.columns.values()):
            return self.rows
        return torch.utils.data.TensorDataset(*map(torch.from_numpy, self.columns.values()))

    @functools.cached_property
    def arrow(self):
        # Nested lists are far slower to read than flat ones.
        flat = {
            name: column if isinstance(column, list) else column.reshape(self.count, -1)
            for name, column in self.columns.items()
        }
        return hugging_face().Dataset.from_dict(flat)


TINY, LARGE, WIDE, TEXT = "5 floats", "200 KB images", "40 columns", "non-Latin text"
TABLES = {
    TINY: Table(3000, lambda n, rng: {"x": rng.random((n, 5), np.float32)}),
    LARGE: Table(768, lambda n, rng: {"x": rng.integers(0, 256, (n, 231, 289, 3), np.uint8)}),
    WIDE: Table(400, lambda n, rng: {f"x{i or ''}": rng.random((n, 1), "f") for i in range(39)}),
    TEXT: Table(3000, lambda n, rng: {"x": sentences(n, rng)}),
}
#: The batch size that goes with each.
BATCHES = {TINY: 48, LARGE: 16, WIDE: 100, TEXT: 64}
