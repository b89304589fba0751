"""Time reading MindRecord and TFRecord files against MindSpore: ``records.py [NAME_PART]``.

Each turn builds a dataset and reads one shuffled epoch as NumPy rows, from the page cache, on one
core. Times are CPU time for a row.
"""

import functools
import sys
import tempfile
from pathlib import Path

import harness

harness.one_core()
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests/support"))

import mindspore.dataset  # noqa: E402
import numpy as np  # noqa: E402
import tfrecord_cases  # noqa: E402

import sporeform  # noqa: E402

FILES = 4
rng = np.random.default_rng(0)


def tokens():
    mask = (np.arange(128) < rng.integers(20, 128)).astype(np.int64)
    ids = rng.zipf(1.2, 128) % 30522 * mask
    return {"ids": ids, "mask": mask, "segments": mask * (np.arange(128) > 40), "label": 1}


#: For each kind of row: its maker, the number of rows, and the batch size if rows can be stacked.
KINDS = {
    "BERT tokens": (tokens, 8000, 32),
    "110 KB photos": (lambda: {"image": rng.bytes(rng.integers(60, 160) << 10), "label": 7}, 1500),
    "3 KB thumbnails": (lambda: {"image": rng.bytes(rng.integers(2000, 4000)), "label": 7}, 8000),
    "80 x 200 features": (lambda: {"mel": rng.random(16000, np.float32), "label": 3}, 1500, 16),
    "table of numbers": (lambda: {f"x{i}": int(rng.integers(1000)) for i in range(8)}, 30000, 256),
}


def field(value):
    if isinstance(value, np.ndarray):
        return {"type": value.dtype.name, "shape": [-1]}
    return {"type": "bytes" if isinstance(value, bytes) else "int64"}


def write_mindrecord(path, rows):
    writer = sporeform.mindrecord.FileWriter(path, FILES)
    writer.add_schema({name: field(value) for name, value in rows[0].items()})
    writer.write_raw_data(rows)
    writer.commit()
    return lambda ds: ds.MindDataset(f"{path}0", num_parallel_workers=1)


def write_tfrecord(path, rows, compression=None):
    def listed(row):
        return {k: [v] if isinstance(v, bytes) else np.atleast_1d(v) for k, v in row.items()}

    paths = [
        tfrecord_cases.write(Path(f"{path}{i}"), map(listed, rows[i::FILES]), compression)
        for i in range(FILES)
    ]
    return lambda ds: ds.TFRecordDataset(
        paths, num_parallel_workers=1, compression_type=compression
    )


FORMATS = {
    "MindRecord": write_mindrecord,
    "TFRecord": write_tfrecord,
    "TFRecord GZIP": functools.partial(write_tfrecord, compression="GZIP"),
}


def epoch(ds, build, batch, count):
    data = build(ds).batch(batch) if batch else build(ds)
    rows = data.create_tuple_iterator(num_epochs=1, output_numpy=True)
    assert sum(len(row[0]) if batch else 1 for row in rows) == count


def main(wanted=""):
    results = {}
    for kind, (make, count, *batches) in KINDS.items():
        names = [name for name in FORMATS if wanted in f"{name}, {kind}"]
        rows = [make() for _ in range(count if names else 0)]
        for name in names:
            with tempfile.TemporaryDirectory() as folder:
                build = FORMATS[name](f"{folder}/rows", rows)
                for batch in (None, *batches):
                    libraries = {harness.OURS: sporeform.dataset, "MindSpore": mindspore.dataset}
                    rivals = {
                        rival: functools.partial(epoch, ds, build, batch, count)
                        for rival, ds in libraries.items()
                    }
                    times = harness.race(rivals, rounds=2)
                    title = f"{name}, {kind}" + (f", batches of {batch}" if batch else "")
                    results[title] = {rival: seconds / count for rival, seconds in times.items()}
    harness.report(results)


if __name__ == "__main__":
    main(*sys.argv[1:])
