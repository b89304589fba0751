"""Time a training pipeline on a local Ray instance, beside the local engine and torchvision on Ray.

    python benchmarks/ray_data.py PHOTOS [--count 8000] [--cores 2]

PHOTOS holds one folder of JPEG files per class. The figures are CPU time per image, summed over the
driver, the workers and Ray's own processes. The driver takes every batch as a NumPy array.
"""

import argparse
import contextlib
import logging
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from loaders import files_and_labels
from pipelines import photo_paths, write_copies

import sporeform.dataset as ds
from sporeform import vision

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests" / "support"))
import local_ray

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
BATCH, EPOCHS = 50, 5
#: Enough images to start every worker, and to touch the pages of Ray's object store.
WARM_UP = 4000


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


def cpu_seconds():
    """Return the CPU time of this process, and of each that it has started."""
    found = {os.getpid(): time.process_time()}
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            found[process.pid] = sum(process.cpu_times()[:2])
    return found


def measure(rival, warm_up, folder, cores):
    """Return the microseconds per image of the first epoch, and of the best later one."""
    for _ in rival(warm_up, cores)():
        pass
    epoch, times = rival(folder, cores), []
    for _ in range(EPOCHS):
        before = cpu_seconds()
        count = sum(len(batch["image"]) for batch in epoch())
        spent = sum(seconds - before.get(pid, 0) for pid, seconds in cpu_seconds().items())
        times.append(spent / count * 1e6)
    return np.array([times[0], min(times[1:])])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos")
    parser.add_argument("--count", type=int, default=8000, help="images per epoch")
    parser.add_argument("--cores", type=int, default=len(psutil.Process().cpu_affinity()))
    arguments = parser.parse_args()
    contents = [Path(path).read_bytes() for path in photo_paths(arguments.photos)]
    with tempfile.TemporaryDirectory() as warm_up, tempfile.TemporaryDirectory() as folder:
        # Other bytes, so that the first epoch meets only files that are new.
        write_copies([content + b"\0" for content in contents], WARM_UP, Path(warm_up))
        write_copies(contents, arguments.count, Path(folder))
        setting = warm_up, folder, arguments.cores
        local = measure(locally, *setting)
        with local_ray.started(arguments.cores, store_bytes=2 << 30):
            import ray.data  # noqa: F401

            logging.getLogger("ray.data").setLevel(logging.ERROR)
            ours, peer = measure(on_ray, *setting), measure(torchvision_on_ray, *setting)
    print("| | First epoch | Later epochs |\n| --- | --- | --- |")
    for name, figures, form in [
        ("Local engine, µs", local, ",.0f"),
        ("to_ray, µs", ours, ",.0f"),
        ("torchvision on Ray, µs", peer, ",.0f"),
        ("Share of the local engine's speed", local / ours, ".0%"),
        ("× torchvision on Ray", peer / ours, ".2f"),
    ]:
        print(f"| {name} | {figures[0]:{form}} | {figures[1]:{form}} |")


if __name__ == "__main__":
    main()
