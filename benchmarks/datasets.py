"""Time the dataset layer beside MindSpore and PyTorch's DataLoader.

    python benchmarks/datasets.py [--only rows processes get_batch files cache] [--photos FOLDER]

"cache" needs FOLDER, which holds one folder of JPEG files per class. Pipelines are timed by the
wall clock, on all cores; with --cpu, by the CPU time of this process and its children,
which can miss MindSpore's.
"""

import argparse
import os
import resource
import tempfile
import time
from pathlib import Path

import loaders
import numpy as np
from harness import OURS, race, report
from pipelines import make_photos

import sporeform.dataset as ours

CORES = os.cpu_count()


def cpu_time():
    import psutil

    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    running = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(True))
    return time.process_time() + ended.ru_utime + ended.ru_stime + running


def libraries():
    import mindspore.dataset

    return {OURS: ours, "mindspore": mindspore.dataset}


def epoch_of(data):
    """Like a DataLoader without persistent workers, each epoch starts its own."""
    return lambda: sum(1 for _ in data.create_tuple_iterator(num_epochs=1, output_numpy=True))


def torch_epoch(source, batch, workers):
    from torch.utils import data

    class Streamed(data.IterableDataset):
        __iter__ = staticmethod(source) if callable(source) else None

    streams = callable(source)
    loader = data.DataLoader(
        Streamed() if streams else source, batch, not streams, num_workers=workers
    )
    return lambda: sum(1 for _ in loader)


def per_row(rivals, count, clock, rounds=3):
    return {name: seconds / count for name, seconds in race(rivals, rounds, 0, clock).items()}


class Table:
    """Small rows. MindSpore 2.10 fails on NumPy scalars, so each label is an array."""

    def __init__(self, count, shape, dtype):
        self.values = np.random.default_rng(0).integers(0, 99, (count, *shape)).astype(dtype)
        self.labels = list(map(np.array, range(count)))

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        return self.values[index], self.labels[index]

    def stream(self):
        yield from zip(self.values, self.labels, strict=True)


def rows(options):
    count, results = 20_000, {}
    for shape, dtype, batch in ((16,), "f4", 32), ((28, 28), "u1", 256), ((16,), "f4", None):
        table = Table(count, shape, dtype)
        for kind, source in ("indexed", table), ("generator", table.stream):
            rivals = {"torch": torch_epoch(source, batch, 0)}
            for name, ds in libraries().items():
                data = ds.GeneratorDataset(source, ["x", "y"])
                rivals[name] = epoch_of(data.batch(batch) if batch else data)
            results[f"{kind} {dtype}{shape}, batch {batch}"] = per_row(rivals, count, options.clock)
    return results


class Busy:
    """Each row takes about a millisecond of pure Python."""

    def __init__(self, count, size):
        self.count, self.size = count, size

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        total = 0
        for step in range(30_000):
            total += step * step % 7
        return np.full(self.size, total + int(index), np.float32)


def processes(options):
    count, results = options.busy_rows, {}
    for label, size in ("64 B", 16), ("600 KB", 150_000):
        source = Busy(count, size)

        def from_source(ds, workers, source=source):
            return ds.GeneratorDataset(source, ["x"], num_parallel_workers=workers)

        def from_map(ds, workers, source=source):
            data = ds.NumpySlicesDataset(np.arange(count)[:, None], ["x"])
            return data.map(
                lambda x: source[x[0]], num_parallel_workers=workers, python_multiprocessing=True
            )

        for kind, make in ("source", from_source), ("map", from_map):
            rivals = {name: epoch_of(make(ds, 2).batch(16)) for name, ds in libraries().items()}
            rivals["torch"] = torch_epoch(source, 16, 2)
            rivals["our one worker"] = epoch_of(make(ours, 1).batch(16))
            results[f"2 processes, {kind}, {label}"] = per_row(rivals, count, options.clock, 1)
    return results


def get_batch(options):
    rng = np.random.default_rng(0)
    images = rng.integers(0, 255, (60_000, 28, 28), np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        for name, array in ("images-idx3", images), ("labels-idx1", images[:, 0, 0]):
            header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            Path(folder, f"train-{name}-ubyte").write_bytes(header + array.tobytes())
        data = ours.MapDataset(ours.MnistDataset(folder), ours.Stack())
        data.size()
    picks = rng.integers(0, len(images), (200, 256))
    results = {}
    for kind, batches in ("list", picks.tolist()), ("array", list(picks)):
        rivals = {
            OURS: lambda batches=batches: [data.get_batch(i).data.size for i in batches],
            "numpy.take": lambda batches=batches: [images.take(i, 0).size for i in batches],
        }
        results[f"MNIST get_batch of 256, by {kind}"] = per_row(rivals, 200, time.process_time, 9)
    return results


def files(options):
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for label in range(1000):
            Path(folder, str(label)).mkdir()
            Path(first := f"{folder}/{label}/0.jpg").write_bytes(b"x")
            for index in range(1, 1000):
                os.link(first, f"{folder}/{label}/{index}.jpg")
        rivals = {
            name: lambda ds=ds: next(ds.ImageFolderDataset(folder).create_tuple_iterator(None, 1))
            for name, ds in libraries().items()
        }
        results["first row of a million files"] = per_row(rivals, 1, options.clock, 1)
        count, table = 50_000, f"{folder}/table.csv"
        lines = (f'{i},{i / 7:.4f},"name {i}, and more"\n' for i in range(count))
        Path(table).write_text("id,score,name\n" + "".join(lines))
        rivals = {
            name: epoch_of(ds.CSVDataset(table, column_defaults=[0, 0.0, ""]).batch(64))
            for name, ds in libraries().items()
        }
        results["CSV, shuffled, batch 64"] = per_row(rivals, count, options.clock)
    return results


def cache(options):
    vision = ours.vision
    ops = [vision.RandomResizedCrop(224), vision.RandomHorizontalFlip()]
    ops += [vision.Normalize(loaders.MEAN, loaders.STD), vision.HWC2CHW()]
    with tempfile.TemporaryDirectory() as folder:
        make_photos(options.photos, Path(folder))
        count, times = len(loaders.files_and_labels(folder)), {}
        data = ours.ImageFolderDataset(folder).map(vision.Decode()).cache().map(ops).batch(50)
        times |= per_row({OURS: epoch_of(data)}, count, options.clock)
        # One at a time, since a loader that is kept prefetches during the others' turns.
        for name, load in loaders.LOADERS.items():
            label = "ours uncached" if name == OURS else name
            times |= per_row({label: load("train", folder, CORES)}, count, options.clock, 1)
    print(f"Ours without the cache: {times.pop('ours uncached') * 1e6:,.1f} µs per photo")
    return {"cached training photos, peers uncached": times}


GROUPS = {group.__name__: group for group in (rows, processes, get_batch, files, cache)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--photos")
    parser.add_argument("--busy-rows", type=int, default=1600)
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    options.clock = cpu_time if options.cpu else time.perf_counter
    for name in options.only:
        if name == "cache" and not options.photos:
            print("Skipping cache, which needs --photos.")
        else:
            report(GROUPS[name](options))
        print(flush=True)


if __name__ == "__main__":
    main()
