"""Every source but the record files. Those that read files are opened anew for each epoch."""

import csv
import functools
import itertools
import os
from pathlib import Path

import numpy as np
import torchvision
from harness import OURS, Row

import sporeform.dataset as ours
from suites.dataset_cases import (
    HUGGING_FACE,
    TORCH,
    contest,
    hugging_face,
    hugging_face_rows,
    in_folder,
    label,
    libraries,
    numpy_rows,
    pipeline_contest,
    reused,
    torch_rows,
)
from suites.dataset_cases.tables import BATCHES, TABLES, TINY, Table, sentences

ONE = {"num_parallel_workers": 1}
#: These must run 3 times as fast as the faster peer.
SMALL_ROWS = {
    ("16 floats", 32): Table(8000, lambda n, rng: {"x": rng.random((n, 16), np.float32)}),
    ("28 × 28 bytes", 256): Table(
        8000, lambda n, rng: {"x": rng.integers(0, 99, (n, 28, 28), "u1")}
    ),
}


class Indexed:
    """A user's own class."""

    def __init__(self, rows):
        self.rows = rows

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        return self.rows[index]


def _slices(table, batch):
    peers = {
        TORCH: lambda: torch_rows(table.torch, batch),
        HUGGING_FACE: lambda: hugging_face_rows(table.arrow, batch),
    }
    return pipeline_contest(table.slices, table.count, batch, peers, copied_bytes=table.moved)


def _generator(indexed, table, batch):
    def source(rows):
        return Indexed(rows) if indexed else lambda: (row for row in rows)

    return pipeline_contest(
        lambda ds: ds.GeneratorDataset(source(table.taken_by(ds).rows), list(table.columns)),
        table.count,
        batch,
        {TORCH: lambda: torch_rows(source(table.rows), batch, shuffle=indexed)},
        shuffled=indexed,
        copied_bytes=table.moved,
    )


def _padded():
    table = TABLES[TINY]
    samples = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
    made = reused(lambda ds: ds.PaddedDataset(samples))
    return pipeline_contest(made, table.count, peers={TORCH: lambda: torch_rows(samples)})


def _random(count, shape):
    def build(ds):
        schema = ds.Schema()
        schema.add_column("image", "uint8", shape)
        schema.add_column("label", "int32", [1])
        return ds.RandomDataset(count, schema, **ONE)

    return pipeline_contest(build, count, 16, required="shape")  # The values are random.


def _write_idx(folder, count):
    images = np.random.default_rng(0).integers(0, 256, (count, 28, 28), np.uint8)
    for name, array in ("images-idx3", images), ("labels-idx1", images[:, 0, 0] % 10):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (folder / f"train-{name}-ubyte").write_bytes(header + array.tobytes())
    return images


def _mnist(name, folder):
    _write_idx(folder, 10_000)
    return pipeline_contest(
        lambda ds: getattr(ds, name)(str(folder), "train", shuffle=False, **ONE), 10_000, 100
    )


def _cifar(name, file, labels, folder):
    records = np.random.default_rng(0).integers(0, 256, (10_000, 3072 + labels), np.uint8)
    records[:, :labels] %= 10
    records.tofile(folder / file)
    return pipeline_contest(
        lambda ds: getattr(ds, name)(str(folder), "test", shuffle=False, **ONE), 10_000, 100
    )


def _get_batch(convert, folder):
    """It must be within twice the time of a bare gather of the same images and labels."""
    images, rng = _write_idx(folder, 60_000), np.random.default_rng(0)
    labels = (images[:, 0, 0] % 10).astype(np.uint32)
    data = ours.MapDataset(ours.MnistDataset(folder), ours.Stack())
    picks = [convert(indices) for indices in rng.integers(0, len(images), (200, 256))]
    epochs = {
        OURS: lambda: map(data.get_batch, picks),
        "numpy.take": lambda: ((images.take(i, 0), labels.take(i)) for i in picks),
    }
    return contest(epochs, len(picks), rounds=9)


def _link_files(folder, classes, each, size):
    for number in range(classes):
        (folder / f"类{number}").mkdir()
        first = folder / f"类{number}" / "0.jpg"
        first.write_bytes(np.random.default_rng(number).bytes(size))
        for index in range(1, each):
            os.link(first, f"{folder}/类{number}/{index}.jpg")


def _image_folder(count, size, folder):
    def torch():
        return torch_rows(torchvision.datasets.ImageFolder(folder, loader=torchvision.io.read_file))

    _link_files(folder, 10, count // 10, size)
    return pipeline_contest(
        lambda ds: ds.ImageFolderDataset(str(folder), shuffle=False, **ONE),
        count,
        peers={TORCH: torch},
    )


def _pk_sampler(folder):
    _link_files(folder, 100, 50, 100)
    return pipeline_contest(
        lambda ds: ds.ImageFolderDataset(str(folder), sampler=ds.PKSampler(20), **ONE), 2000, 20
    )


def _first_row(folder):
    def epoch(ds):
        data = ds.ImageFolderDataset(str(folder), shuffle=False, **ONE)
        return itertools.islice(numpy_rows(data), 1)

    _link_files(folder, 1000, 1000, 1)
    return contest({k: functools.partial(epoch, ds) for k, ds in libraries().items()}, 1, rounds=1)


#: For each kind of file: its number of lines, and a maker of its columns.
CSV_FILES = {
    "number, score, quoted name": (
        20_000,
        lambda n, rng: [range(n), rng.random(n).round(4), [f"name {i}, more" for i in range(n)]],
    ),
    "60 numbers": (3000, lambda n, rng: rng.normal(size=(60, n)).round(3)),
    "non-Latin text": (10_000, lambda n, rng: [range(n), sentences(n, rng)]),
}


def _csv(kind, batch, folder):
    count, make = CSV_FILES[kind]
    columns = [np.asarray(column).tolist() for column in make(count, np.random.default_rng(0))]
    with open(path := f"{folder}/table.csv", "w", newline="", encoding="utf-8") as file:
        lines = [[f"c{i}" for i in range(len(columns))], *zip(*columns, strict=True)]
        csv.writer(file, lineterminator="\n").writerows(lines)
    defaults = [type(column[0])() for column in columns]

    def arrow():
        data = hugging_face().IterableDataset.from_csv(path, cache_dir=str(folder))
        return hugging_face_rows(data, batch)

    return pipeline_contest(
        lambda ds: ds.CSVDataset(path, column_defaults=defaults, **ONE),
        count,
        batch,
        {HUGGING_FACE: arrow},
        shuffled=True,
    )


def _text_file(batch, folder):
    lines = sentences(10_000, np.random.default_rng(0))
    Path(path := f"{folder}/lines.txt").write_text("\n".join(lines), encoding="utf-8")

    def arrow():
        data = hugging_face().IterableDataset.from_text(path, cache_dir=str(folder))
        return hugging_face_rows(data, batch)

    return pipeline_contest(
        lambda ds: ds.TextFileDataset(path, shuffle=False, **ONE),
        len(lines),
        batch,
        {HUGGING_FACE: arrow},
    )


def rows():
    def row(name, kind, measure, *arguments, interface="source"):
        return Row(name, kind, interface, functools.partial(measure, *arguments))

    def filed(name, kind, measure, *arguments, **options):
        return row(name, kind, in_folder, measure, *arguments, **options)

    tables = {(kind, batch): TABLES[kind] for kind in TABLES for batch in (None, BATCHES[kind])}
    for (kind, batch), table in tables.items():
        yield row("NumpySlicesDataset", label(kind, batch), _slices, table, batch)
    for (kind, batch), table in (tables | SMALL_ROWS).items():
        for name, indexed in ("indexed", True), ("generator", False):
            name = f"GeneratorDataset, {name}"
            yield row(name, label(kind, batch), _generator, indexed, table, batch)
    yield row("PaddedDataset", TINY, _padded)
    yield row("RandomDataset", "4 bytes, batch 16", _random, 4000, [4])
    yield row("RandomDataset", "150 KB, batch 16", _random, 128, [224, 224, 3])
    for name in "MnistDataset", "FashionMnistDataset", "KMnistDataset":
        yield filed(name, "10,000 images, batch 100", _mnist, name)
    for case in ("Cifar10Dataset", "test_batch.bin", 1), ("Cifar100Dataset", "test.bin", 2):
        yield filed(case[0], "10,000 images, batch 100", _cifar, *case)
    for kind, convert in ("list", np.ndarray.tolist), ("array", np.array):
        yield filed("MapDataset.get_batch", f"256 of MNIST, by {kind}", _get_batch, convert)
    yield filed("ImageFolderDataset", "2 KB files", _image_folder, 4000, 2000)
    yield filed("ImageFolderDataset", "300 KB files", _image_folder, 1000, 300_000)
    yield filed("ImageFolderDataset", "first row of a million files", _first_row)
    yield filed("PKSampler", "100 class folders, batch 20", _pk_sampler, interface="sampler")
    for kind, batch in [*((kind, 64) for kind in CSV_FILES), ("non-Latin text", None)]:
        yield filed("CSVDataset, shuffled", label(kind, batch), _csv, kind, batch)
    for batch in None, 64:
        yield filed("TextFileDataset", label("non-Latin text", batch), _text_file, batch)
