"""Python code in worker processes, and a cached photo pipeline, by the wall clock on all cores."""

import functools
import os
import time

import harness
import loaders
import numpy as np
import photo_sets
from harness import OURS, Result, Row

import sporeform.dataset as ours
from suites.dataset_cases import TORCH, in_folder, numpy_rows, pipeline_contest, torch_rows

ROWS, BATCH = 1600, 16


class Busy:
    """Each row takes about a millisecond of pure Python."""

    def __init__(self, size):
        self.size = size

    def __len__(self):
        return ROWS

    def __getitem__(self, index):
        total = 0
        for step in range(30_000):
            total += step * step % 7
        return (np.full(self.size, total + int(index), np.float32),)


def _from_source(source, workers, ds):
    return ds.GeneratorDataset(source, ["x"], num_parallel_workers=workers)


def _from_map(source, workers, ds):
    data = ds.NumpySlicesDataset(np.arange(ROWS)[:, None], ["x"])
    return data.map(
        lambda x: source[x[0]], num_parallel_workers=workers, python_multiprocessing=True
    )


def _processes(build, size):
    """Two processes should be 1.8 times as fast as one worker."""
    source = Busy(size)
    peers = {TORCH: lambda: torch_rows(source, BATCH, shuffle=True, num_workers=2)}
    timing = {"rounds": 1, "clock": time.perf_counter}
    two = functools.partial(build, source, 2)
    result = pipeline_contest(two, ROWS, BATCH, peers, shuffled=True, **timing)
    alone = {OURS: lambda: sum(1 for _ in numpy_rows(build(source, 1, ours), BATCH))}
    one = harness.race(alone, **timing)[OURS] / ROWS
    result.figure = f"{one / result.seconds[OURS]:.2f} times one worker"
    return result


def _cached(photos, folder):
    """It should be 5 times as fast as the peers, which do not cache. The crops are random."""

    def cached(workload, folder, workers):
        vision = ours.vision
        ops = [vision.RandomResizedCrop(224), vision.RandomHorizontalFlip()]
        ops += [vision.Normalize(loaders.MEAN, loaders.STD), vision.HWC2CHW()]
        data = ours.ImageFolderDataset(folder).map(vision.Decode()).cache().map(ops)
        iterator = data.batch(loaders.batch_size(workload)).create_tuple_iterator(output_numpy=True)
        return lambda: (images for images, _ in iterator)

    photo_sets.make_photos(photos, folder)
    result, means = Result({}), {}
    # One at a time, since a loader that is kept prefetches during the others' turns.
    for name, load in (loaders.LOADERS | {OURS: cached}).items():
        epoch = load("train", str(folder), len(os.sched_getaffinity(0)))
        count = loaders.count(epoch)
        timed = {OURS: functools.partial(loaders.count, epoch)}
        result.seconds[name] = harness.race(timed, 2, clock=time.perf_counter)[OURS] / count
        means[name] = loaders.mean_image(epoch, "train")
        del epoch, timed
    for name in means.keys() - {OURS}:
        result.judge(name, means[OURS], means[name], "shape")
    return result


def rows(photos):
    if not harness.with_peers():
        return
    for kind, size in ("64 B rows", 16), ("600 KB rows", 150_000):
        for interface, build in ("source", _from_source), ("map", _from_map):
            measure = functools.partial(_processes, build, size)
            yield Row("1 ms of Python, two processes", kind, interface, measure)
    if photos:
        measure = functools.partial(in_folder, _cached, photos)
        yield Row("cache, then the training ops", "photos", "stage", measure)
