"""A training pipeline on a local Ray instance, beside the local engine and torchvision on Ray.

Times are CPU time per image, summed over the driver, the workers and Ray's own processes. The
driver takes every batch as a NumPy array. The crops are random, so only shapes are compared.
"""

import contextlib
import functools
import logging
import os
import tempfile
import time
from pathlib import Path

import harness
import local_ray
import numpy as np
import photo_sets
import psutil
from harness import OURS, Result, Row
from loaders import MEAN, STD, files_and_labels

import sporeform.dataset as ds
from sporeform import vision

PEER, LOCAL, BARE = "torchvision on Ray", "local engine", "Ray alone"
BATCH, IMAGES = 50, 4000
#: Enough images to start every worker, and to touch the pages of Ray's object store.
WARM_UP = 2000


def pipeline(folder, cores):
    ops = [
        vision.RandomCropDecodeResize(224),
        vision.RandomHorizontalFlip(),
        vision.Normalize(MEAN, STD),
        vision.HWC2CHW(),
    ]
    data = ds.ImageFolderDataset(folder, num_parallel_workers=cores)
    return data.map(ops, "image", num_parallel_workers=cores)


def locally(folder, cores):
    batches = pipeline(folder, cores).batch(BATCH)
    return lambda: batches.create_dict_iterator(num_epochs=1, output_numpy=True)


def on_ray(folder, cores):
    data = pipeline(folder, cores)
    return lambda: data.to_ray().iter_batches(batch_size=None)


def torchvision_on_ray(folder, cores):
    """Workers read their own files, and keep pixels as uint8 tensors for as long as they can."""
    import ray

    paths, labels = map(np.array, zip(*files_and_labels(folder), strict=True))

    def transform(batch):
        import torch
        from torchvision import io
        from torchvision.transforms import v2

        geometry = v2.Compose(
            [v2.RandomResizedCrop(224, antialias=False), v2.RandomHorizontalFlip()]
        )
        normalize = v2.Normalize(MEAN, STD, inplace=True)
        images = torch.empty(len(batch["path"]), 3, 224, 224)
        for image, path in zip(images, batch["path"], strict=True):
            normalize(image.copy_(geometry(io.decode_image(str(path), "RGB"))))
        return {"image": images.numpy(), "label": batch["label"]}

    def epoch():
        import pyarrow

        parts = np.array_split(
            np.random.permutation(len(paths)), max(2 * cores, len(paths) // 2048)
        )
        tables = [pyarrow.table({"path": paths[part], "label": labels[part]}) for part in parts]
        mapped = ray.data.from_arrow(tables).map_batches(transform, batch_size=BATCH)
        return mapped.iter_batches(batch_size=None)

    return epoch


def ray_alone(folder, cores):
    """Pass on as many bytes, with no work: what any pipeline on Ray costs at least."""
    import ray

    rows = 250  # Just over Ray's block size, so that it joins none.
    blocks = len(files_and_labels(folder)) // rows

    def emit(batches):
        images = np.zeros((rows, 3, 224, 224), np.float32)  # Untouched, so it is one shared page.
        return {"image": images}

    tasks = functools.partial(ray.data.range, blocks, override_num_blocks=2 * cores)
    return lambda: tasks().map_batches(emit, batch_size=1).iter_batches(batch_size=None)


def cpu_seconds():
    """Return the CPU time of this process, and of each that it has started."""
    found = {os.getpid(): time.process_time()}
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            found[process.pid] = sum(process.cpu_times()[:2])
    return found


def measure(rival, epochs, warm_up, folder, cores):
    """Return each epoch's seconds per image, and one image."""
    image = [batch["image"][0].copy() for batch in rival(warm_up, cores)()][0]
    epoch, times = rival(folder, cores), []
    for _ in range(epochs):
        before = cpu_seconds()
        count = sum(len(batch["image"]) for batch in epoch())
        spent = sum(seconds - before.get(pid, 0) for pid, seconds in cpu_seconds().items())
        times.append(spent / count)
    return times, image


@functools.cache
def runs(photos):
    contents = [Path(path).read_bytes() for path in photo_sets.photo_paths(photos)]
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as warm_up, tempfile.TemporaryDirectory() as folder:
        # Other bytes, so that the first epoch meets only files that are new.
        photo_sets.write_copies([content + b"\0" for content in contents], WARM_UP, Path(warm_up))
        photo_sets.write_copies(contents, IMAGES, Path(folder))
        setting = warm_up, folder, cores
        found = {LOCAL: measure(locally, 5, *setting)}
        with local_ray.started(cores, store_bytes=2 << 30):
            import ray.data  # noqa: F401

            logging.getLogger("ray.data").setLevel(logging.ERROR)
            found[BARE] = measure(ray_alone, 3, *setting)
            found[OURS] = measure(on_ray, 5, *setting)
            found[PEER] = measure(torchvision_on_ray, 2, *setting)
    return found


def race(photos, epochs):
    """It should have 70% of the local engine's speed, and 1.3 times the peer's."""
    found = runs(photos)
    ours, local = (min(found[name][0][epochs]) for name in (OURS, LOCAL))
    result = Result({OURS: ours, PEER: min(found[PEER][0])})
    result.judge(PEER, found[OURS][1], found[PEER][1], "shape")
    result.figure = f"{local / ours:.0%} of the {LOCAL}'s speed; {BARE} takes "
    result.figure += f"{min(found[BARE][0]) * 1e6:.0f} µs"
    return result


def rows(photos):
    if photos and harness.with_peers():
        for name, epochs in ("first epoch", slice(1)), ("later epochs", slice(1, None)):
            yield Row(
                f"to_ray, {name}", "photos", "bridge", functools.partial(race, photos, epochs)
            )
