"""Whole image pipelines on all cores, beside MindSpore, DALI, albumentations and torchvision.

Each loader runs in a process of its own, one after another. A peer's figure is its best epoch,
whether first or later. Training pipelines are random, so only their images' shapes are compared.
"""

import functools
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
import loaders
import numpy as np
import photo_sets
from harness import OURS, Result, Row

INPUTS = {
    "photos": photo_sets.make_photos,
    "12 megapixels": photo_sets.make_large,
    "64×64": photo_sets.make_small,
    "CIFAR-10": photo_sets.make_cifar,
}
PIPELINES = ("train", "augment", "evaluate")
CORES = len(os.sched_getaffinity(0))
#: A peer gets this many epochs. We get as many processes, since each has only one first epoch.
EPOCHS = 3
#: The GIL's share is sampled for this much CPU time, which is thousands of ticks.
PROBED_SECONDS = 10
SCRATCH = tempfile.TemporaryDirectory()


def time_epochs(loader, pipeline, folder, workers, epochs):
    """Return each epoch's seconds per image and peak megabytes, and the mean image."""
    epoch, seconds, peaks = loaders.LOADERS[loader](pipeline, folder, workers), [], []
    for _ in range(epochs):
        start = time.perf_counter()
        count = loaders.count(epoch)
        seconds.append((time.perf_counter() - start) / count)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    return seconds, peaks, loaders.mean_image(epoch, pipeline)


def gil_share(pipeline, folder):
    import pyximport

    importers = pyximport.install(build_dir=SCRATCH.name, language_level=3)
    import gil_probe

    pyximport.uninstall(*importers)
    loaders.count(epoch := loaders.sporeform(pipeline, folder, CORES))

    def epochs():
        start = time.process_time()
        while time.process_time() - start < PROBED_SECONDS:
            loaders.count(epoch)

    return gil_probe.share(epochs)


def apart(function, *arguments):
    """Return the result of a call in a new process."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(pickle.dumps((function.__name__, arguments)))
        command = [sys.executable, "-m", __name__, file.name]
        done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        return pickle.load(file)


@functools.cache
def folder_of(kind, photos):
    (path := Path(SCRATCH.name, kind)).mkdir()
    INPUTS[kind](photos, path)
    return str(path)


@functools.cache
def runs(pipeline, kind, photos):
    """Return each loader's seconds by process and epoch, and its mean image."""

    def of(name, processes):
        given = name, pipeline, folder_of(kind, photos), CORES, EPOCHS
        seconds, _, images = zip(
            *(apart(time_epochs, *given) for _ in range(processes)), strict=True
        )
        return np.array(seconds), images[0]

    peers = [name for name in loaders.LOADERS if name != OURS and harness.with_peers()]
    return {OURS: of(OURS, EPOCHS)} | {name: of(name, 1) for name in peers}


def race(pipeline, kind, photos, epochs):
    found = runs(pipeline, kind, photos)
    result = Result({name: seconds.min() for name, (seconds, _) in found.items()})
    result.seconds[OURS] = found[OURS][0][:, epochs].min()
    for name in found.keys() - {OURS}:
        # DALI's central crop of the mosaics, which are 341 pixels wide by then, is a pixel off.
        is_exact = pipeline == "evaluate" and (name, kind) != ("DALI", "12 megapixels")
        required = "close" if is_exact else "shape"
        result.judge(name, found[OURS][1], found[name][1], required)
    return result


def import_seconds(module):
    script = (
        f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
    )
    # An installed package has its bytecode, even where Python is told to write none.
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-c", script]
        return min(float(subprocess.check_output(command, env=environment)) for _ in range(15))


def costs(photos):
    """Yield the rows that have no peer."""

    def train(workers, epochs):
        return apart(time_epochs, OURS, "train", folder_of("photos", photos), workers, epochs)

    def scaling():
        one, two = np.min([[min(train(n, 5)[0]) for n in (1, 2)] for _ in range(3)], axis=0)
        return f"{one / two:.2f} times"

    def memory():
        peaks = train(CORES, 20)[1]
        return f"{peaks[4]:.0f} MB after 5 epochs, {peaks[19]:.0f} MB after 20"

    def importing():
        # With a real MindSpore installed, `mindspore.dataset` is not ours.
        return f"{import_seconds('sporeform.dataset') / import_seconds('numpy'):.2f} times"

    def gil(pipeline):
        return f"{apart(gil_share, pipeline, folder_of('photos', photos)):.1%}"

    figures = {f"{name}, share under the GIL": functools.partial(gil, name) for name in PIPELINES}
    figures["train, two workers against one"] = scaling
    figures["train, peak memory"] = memory
    figures["import, against NumPy's"] = importing
    for name, figure in figures.items():
        yield Row(name, "photos", "map", lambda figure=figure: Result({}, figure=figure()))


def rows(photos):
    later = slice(1, None)
    yield Row("cifar", "CIFAR-10", "map", functools.partial(race, "cifar", "CIFAR-10", "", later))
    for kind in ("photos", "12 megapixels", "64×64") if photos else ():
        for pipeline in PIPELINES:
            for label, epochs in ("first epoch", slice(1)), ("later epochs", later):
                measure = functools.partial(race, pipeline, kind, photos, epochs)
                yield Row(f"{pipeline}, {label}", kind, "map", measure)
    if photos and harness.with_peers():
        yield from costs(photos)


if __name__ == "__main__":
    name, arguments = pickle.loads((exchange := Path(sys.argv[1])).read_bytes())
    exchange.write_bytes(pickle.dumps(globals()[name](*arguments)))
