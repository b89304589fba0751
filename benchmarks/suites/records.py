"""MindRecord and TFRecord files on one core, from the page cache. Times are for one row.

To read, each turn builds a dataset and takes one shuffled epoch.
"""

import functools
import tempfile

import harness
import numpy as np
import tfrecord_cases
from harness import MINDSPORE, OURS, Row

import sporeform.mindrecord
from suites.dataset_cases import contest, in_folder, label, libraries, pipeline_contest
from suites.dataset_cases.tables import TABLES, TEXT, TINY, Table, sentences

FILES = 4


def _tokens(rng):
    mask = (np.arange(128) < rng.integers(20, 128)).astype(np.int64)
    ids = rng.zipf(1.2, 128) % 30522 * mask
    return {"ids": ids, "mask": mask, "segments": mask * (np.arange(128) > 40), "label": 1}


def _encoded(least, most):
    return lambda rng: {"image": rng.bytes(rng.integers(least, most)), "label": 7}


#: For each kind of row: its maker, the number of rows, and the batch sizes.
KINDS = {
    "BERT tokens": (_tokens, 2000, [None, 32]),
    "110 KB photos": (_encoded(60_000, 160_000), 600, [None]),
    "3 KB thumbnails": (_encoded(2000, 4000), 4000, [None]),
    "80 × 200 features": (lambda rng: {"mel": rng.random(16000, "f"), "label": 3}, 600, [None, 16]),
    "8 numbers": (
        lambda rng: {f"x{i}": int(rng.integers(999)) for i in range(8)},
        4000,
        [None, 256],
    ),
    TEXT: (lambda rng: {"text": sentences(1, rng)[0], "label": 2}, 4000, [64]),
}


SAVED = {kind: TABLES[kind] for kind in (TINY, TEXT)} | {
    "12 KB images": Table(500, lambda n, rng: {"x": rng.integers(0, 256, (n, 64, 64, 3), "u1")})
}


@functools.lru_cache(1)
def _made(kind):
    make, count, _ = KINDS[kind]
    rng = np.random.default_rng(0)
    return [make(rng) for _ in range(count)]


def _field(value):
    if isinstance(value, np.ndarray):
        return {"type": value.dtype.name, "shape": [-1]}
    return {"type": {bytes: "bytes", str: "string", int: "int64"}[type(value)]}


def _modules():
    import mindspore.mindrecord

    return {OURS: sporeform.mindrecord, MINDSPORE: mindspore.mindrecord}


def _write(module, rows, path, files=FILES):
    writer = module.FileWriter(path, files)
    writer.add_schema({name: _field(value) for name, value in rows[0].items()})
    writer.write_raw_data(rows)
    writer.commit()


def _mindrecord(rows, folder):
    _write(sporeform.mindrecord, rows, f"{folder}/rows")
    return lambda ds: ds.MindDataset(f"{folder}/rows0", num_parallel_workers=1)


def _tfrecord(compression, rows, folder):
    def feature(value):
        value = value.encode() if isinstance(value, str) else value
        return [value] if isinstance(value, bytes) else np.atleast_1d(value)

    def build(ds):
        schema = None
        if "text" in rows[0]:
            (schema := ds.Schema()).add_column("text", "string")
        return ds.TFRecordDataset(
            paths, schema, num_parallel_workers=1, compression_type=compression
        )

    listed = [{name: feature(value) for name, value in row.items()} for row in rows]
    paths = [
        tfrecord_cases.write(folder / str(i), listed[i::FILES], compression) for i in range(FILES)
    ]
    return build


FORMATS = {
    "MindDataset": _mindrecord,
    "TFRecordDataset": functools.partial(_tfrecord, None),
    "TFRecordDataset, GZIP": functools.partial(_tfrecord, "GZIP"),
}


def _reading(write, kind, batch, folder):
    rows = _made(kind)
    return pipeline_contest(write(rows, folder), len(rows), batch, shuffled=True)


def _file_reader(kind, folder):
    def epoch(module):
        reader = module.FileReader(f"{folder}/rows")
        yield from ([row[name] for name in rows[0]] for row in reader.get_next())
        reader.close()

    _write(sporeform.mindrecord, rows := _made(kind), f"{folder}/rows", 1)
    return contest({k: functools.partial(epoch, each) for k, each in _modules().items()}, len(rows))


def _writing(writers, count, folder):
    """What each has written is read back, outside the timing, and compared."""

    def call(write):
        write(path := f"{tempfile.mkdtemp(dir=folder)}/rows")
        return path

    def stored(path):
        rows = sporeform.mindrecord.FileReader(path).get_next()
        return tuple(value for row in rows for value in row.values())

    calls = {name: functools.partial(call, write) for name, write in writers.items()}
    return harness.contest(calls, count, "equal", dict.fromkeys(calls, stored), rounds=1)


def _file_writer(kind, folder):
    rows = _made(kind)
    writers = {k: functools.partial(_write, each, rows, files=1) for k, each in _modules().items()}
    return _writing(writers, len(rows), folder)


def _save(table, folder):
    savers = {name: table.slices(ds).save for name, ds in libraries().items()}
    return _writing(savers, table.count, folder)


def rows(photos):
    def row(name, kind, interface, *arguments):
        return Row(name, kind, interface, functools.partial(in_folder, *arguments))

    if not harness.with_peers():
        return
    for kind, (_, _, batches) in KINDS.items():
        for name, write in FORMATS.items():
            for batch in batches:
                yield row(name, label(kind, batch), "source", _reading, write, kind, batch)
        if kind in ("BERT tokens", "110 KB photos", "8 numbers"):
            yield row("FileReader", kind, "records", _file_reader, kind)
            yield row("FileWriter", kind, "records", _file_writer, kind)
    for kind, table in SAVED.items():
        yield row("save", kind, "records", _save, table)
