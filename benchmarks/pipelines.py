"""Time whole image pipelines on all cores, beside MindSpore, DALI, albumentations and torchvision.

    python benchmarks/pipelines.py PHOTOS [--only train cifar] [--loaders sporeform dali]

PHOTOS holds one folder of JPEG files per class. Each loader runs in a process of its own, one after
another. A peer's figure is its best epoch, whether first or later.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import OURS, report
from loaders import LOADERS, files_and_labels
from photo_sets import large_photos, resaved

#: Each row's pipeline, and the input that it reads.
WORKLOADS = {
    "train": ("train", "photos"),
    "augment": ("augment", "photos"),
    "evaluate": ("evaluate", "photos"),
    "cifar": ("cifar", "cifar"),
    **{
        f"{pipeline}-{kind}": (pipeline, kind)
        for kind in ("12mp", "64x64")
        for pipeline in ("train", "augment", "evaluate")
    },
}
#: An epoch has at least this many photos, so that starting and ending it count for little.
MIN_PHOTOS = 1000
EPOCHS = 5


def write_copies(contents, count, folder):
    """Write `count` files in ten classes. A comment makes each copy a file of its own."""
    for index in range(count):
        content = contents[index % len(contents)]
        if content.startswith(b"\xff\xd8"):
            content = content[:2] + b"\xff\xfe\x00\x0a%08d" % index + content[2:]
        (folder / str(index % 10)).mkdir(exist_ok=True)
        (folder / str(index % 10) / f"{index}.jpg").write_bytes(content)


def photo_paths(source):
    return [path for path, _ in files_and_labels(source)]


def make_photos(source, folder):
    contents = [Path(path).read_bytes() for path in photo_paths(source)]
    write_copies(contents, max(MIN_PHOTOS, len(contents)), folder)


def make_large(source, folder):
    write_copies(large_photos(photo_paths(source), 8), 100, folder)


def make_small(source, folder):
    write_copies(resaved(photo_paths(source)[:200], (64, 64)), 3 * MIN_PHOTOS, folder)


def make_cifar(source, folder):
    """Write noise in CIFAR-10's format and size; these ops take the same time on any pixels."""
    for index in range(1, 6):
        records = np.random.default_rng(index).integers(0, 256, (10_000, 3073), np.uint8)
        records[:, 0] %= 10
        records.tofile(folder / f"data_batch_{index}.bin")


INPUTS = {"photos": make_photos, "12mp": make_large, "64x64": make_small, "cifar": make_cifar}


def time_epochs(loader, pipeline, folder, workers, epochs):
    """Print each epoch's seconds per image, and the process's peak memory after it."""
    import resource

    epoch = LOADERS[loader](pipeline, folder, int(workers))
    found = []
    for _ in range(int(epochs)):
        start = time.perf_counter()
        count = epoch()
        seconds = (time.perf_counter() - start) / count
        found.append((seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))
    print(json.dumps(found))


def measure(loader, pipeline, folder, workers, epochs=EPOCHS, **variables):
    """Return each epoch's seconds per image and peak megabytes, from a new process."""
    command = [sys.executable, __file__, "--child", loader, pipeline, folder, workers, epochs]
    environment = {**os.environ, "NO_ALBUMENTATIONS_UPDATE": "1", **variables}
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{loader} failed on {pipeline}:\n{done.stderr}")
    return np.array(json.loads(done.stdout.splitlines()[-1])).T


def import_seconds(module):
    script = (
        f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
    )
    # An installed package has its bytecode, even where Python is told to write none.
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-c", script]
        return min(float(subprocess.check_output(command, env=environment)) for _ in range(15))


def report_costs(folder, workers):
    """Print what has no peer: scaling, memory and import time."""
    turns = [[measure(OURS, "train", folder, count)[0].min() for count in (1, 2)] for _ in range(4)]
    one, two = np.min(turns, axis=0)
    print(f"\nTwo workers against one: {one / two:.2f} times")
    peaks = measure(OURS, "train", folder, workers, 20)[1]
    print(f"Peak memory after epochs 1, 5 and 20: {peaks[[0, 4, 19]].round().tolist()} MB")
    # With a real MindSpore installed, `mindspore.dataset` is not ours.
    ratio = import_seconds("sporeform.dataset") / import_seconds("numpy")
    print(f"Importing the datasets: {ratio:.2f} times importing NumPy")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos")
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--loaders", nargs="+", choices=LOADERS, default=list(LOADERS))
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--avx2", action="store_true", help="also our AVX2 variant")
    parser.add_argument("--costs", action="store_true", help="also scaling, memory and imports")
    arguments = parser.parse_args()
    results = {}
    with tempfile.TemporaryDirectory() as scratch:

        def folder(kind):
            path = Path(scratch, kind)
            if not path.exists():
                path.mkdir()
                INPUTS[kind](arguments.photos, path)
            return path

        for name in arguments.only:
            pipeline, kind = WORKLOADS[name]
            times = {
                loader: measure(loader, pipeline, folder(kind), arguments.workers)[0]
                for loader in arguments.loaders
            }
            best = {loader: epochs.min() for loader, epochs in times.items()}
            ours = {name: times[OURS]}
            if arguments.avx2:
                ours[f"{name}, AVX2"] = measure(
                    OURS, pipeline, folder(kind), arguments.workers, SPOREFORM_ISA="v3"
                )[0]
            for label, epochs in ours.items():
                results[f"{label}, later epochs"] = best | {OURS: epochs[1:].min()}
                if kind != "cifar":
                    results[f"{label}, first epoch"] = best | {OURS: epochs[0]}
        report(results)
        if arguments.costs:
            report_costs(folder("photos"), arguments.workers)


if __name__ == "__main__":
    time_epochs(*sys.argv[2:]) if sys.argv[1:2] == ["--child"] else main()
