"""Small datasets, and their rows as plain lists."""

import numpy as np

import sporeform.dataset as ds


def numbers(count=10, name="x", **options):
    """The rows 0, 1, 2 and so on, unshuffled unless the options choose an order."""
    if "sampler" not in options:
        options.setdefault("shuffle", False)
    return ds.NumpySlicesDataset(np.arange(count), [name], **options)


def iterate(data, **options):
    return data.create_tuple_iterator(output_numpy=True, **options)


def rows(data):
    """One epoch of a dataset or of an iterator."""
    source = iterate(data) if isinstance(data, ds.Dataset) else data
    return [[value.tolist() for value in row] for row in source]


def firsts(data):
    return [row[0] for row in rows(data)]


class Logged:
    """A random-access source that notes which rows were read, and fails at some."""

    def __init__(self, count=10, bad=()):
        self.count, self.bad, self.read = count, bad, []

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        self.read.append(int(index))
        if index in self.bad:
            raise ValueError(f"no row {index}")
        return index
