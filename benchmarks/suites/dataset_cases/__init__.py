"""Time whole epochs of datasets, and check that all rivals gave the same rows."""

import collections
import copy
import functools
import os
import tempfile
import zlib
from pathlib import Path

import harness
import numpy as np
from harness import MINDSPORE, OURS

import sporeform.dataset

TORCH, HUGGING_FACE = "PyTorch", "Hugging Face"
#: Of a large value, about this many elements are compared.
_SAMPLED = 512


def libraries():
    """Return the modules that have MindSpore's interface."""
    import mindspore.dataset

    return {OURS: sporeform.dataset, MINDSPORE: mindspore.dataset}


@functools.cache
def hugging_face():
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
    import datasets

    datasets.disable_progress_bars()
    datasets.disable_caching()
    return datasets


def reused(build):
    """Return a function from a module to its dataset, which is built only once."""
    built = functools.cache(build)

    def get(ds):
        # In MindSpore, a dataset that has fed one stage can feed no other.
        data = copy.copy(built(ds))
        data.parent = []
        return data

    return get


def numpy_rows(data, batch=None):
    data = data.batch(batch) if batch else data
    return data.create_tuple_iterator(num_epochs=1, output_numpy=True)


def torch_rows(data, batch=None, **options):
    """Iterate over a DataLoader. `data` is a map-style dataset, or a function that gives rows."""
    from torch.utils.data import DataLoader, IterableDataset

    class Streamed(IterableDataset):
        def __iter__(self):
            return iter(data())

    return DataLoader(Streamed() if callable(data) else data, batch, **options)


def hugging_face_rows(data, batch=None):
    data = data.with_format("numpy")
    return data.iter(batch) if batch else data


def _checksum(value, start):
    array = np.asarray(value.asnumpy() if hasattr(value, "asnumpy") else value)
    if array.dtype.kind == "S":  # MindSpore's form of a bytes field.
        array = np.frombuffer(array.tobytes(), np.uint8)
    if array.dtype.kind in "UO":
        return zlib.crc32("\n".join(array.ravel().tolist()).encode(), start)
    sample = array.ravel()[:: array.size // _SAMPLED * 2 + 1].astype(np.float32)
    return zlib.crc32(sample, start + array.size)


def _checksums(rows, shuffled, batched):
    """Return a number for each row. It depends on the values, and not on their types."""
    found = []
    for row in rows:
        columns = list(row.values()) if isinstance(row, dict) else row
        for values in zip(*columns, strict=True) if shuffled and batched else [columns]:
            found.append(functools.reduce(lambda start, x: _checksum(x, start), values, 0))
    return np.array(sorted(found) if shuffled else found)


def contest(epochs, count, shuffled=False, batched=False, required="equal", rounds=2, **options):
    """Like `harness.contest`. Only the first epoch is checked; the timed ones drop their rows.

    Args:
        epochs: Each rival's function that returns an iterable of rows, which are lists or dicts.
        count: How many of the source's rows an epoch takes.
        shuffled: Whether to ignore the order of the rows, which may be `batched`.
    """

    def calls(epoch):
        yield _checksums(epoch(), shuffled, batched)
        while True:
            yield collections.deque(epoch(), 0)

    rivals = {name: calls(epoch).__next__ for name, epoch in epochs.items()}
    return harness.contest(rivals, count, required, rounds=rounds, **options)


def pipeline_contest(build, count, batch=None, peers=None, **options):
    """Time ``build(ds)`` in both `libraries`, beside the epochs of other `peers`."""
    epochs = {name: lambda ds=ds: numpy_rows(build(ds), batch) for name, ds in libraries().items()}
    return contest(epochs | (peers or {}), count, batched=bool(batch), **options)


def label(kind, batch):
    return f"{kind}, batch {batch}" if batch else kind


def in_folder(measure, *arguments):
    """Call `measure`, with a temporary folder as its last argument."""
    with tempfile.TemporaryDirectory() as folder:
        return measure(*arguments, Path(folder))
