"""The image pipelines of the pipelines suite, as each library's users would write them.

Each loader takes a workload, a folder and a worker count, and returns a function that iterates over
one epoch's batches of images, which are float32 NCHW.
"""

from pathlib import Path

import numpy as np
from harness import MINDSPORE, OURS

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
UNIT_MEAN, UNIT_STD = [m / 255 for m in MEAN], [s / 255 for s in STD]


def batch_size(workload):
    return 128 if workload == "cifar" else 50


def files_and_labels(folder):
    classes = sorted(Path(folder).iterdir())
    return [(str(f), label) for label, c in enumerate(classes) for f in sorted(c.iterdir())]


def cifar_arrays(folder):
    records = np.fromfile(Path(folder, "data_batch_1.bin"), np.uint8)
    for index in range(2, 6):
        records = np.append(records, np.fromfile(Path(folder, f"data_batch_{index}.bin"), np.uint8))
    records = records.reshape(-1, 3073)
    return records[:, 1:].reshape(-1, 3, 32, 32), records[:, 0].astype(np.int64)


def _mindspore_style(ds, workload, folder, workers):
    v = ds.vision
    finish = [v.Normalize(MEAN, STD), v.HWC2CHW()]
    if workload == "cifar":
        data = ds.Cifar10Dataset(folder, "train", shuffle=True, num_parallel_workers=workers)
        ops = [v.RandomCrop(32, 4), v.RandomHorizontalFlip(), v.Rescale(1 / 255, 0)]
        finish[0] = v.Normalize(UNIT_MEAN, UNIT_STD)
    else:
        data = ds.ImageFolderDataset(folder, shuffle=True, num_parallel_workers=workers)
        ops = [v.RandomCropDecodeResize(224), v.RandomHorizontalFlip()]
        if workload == "augment":
            ops += [v.RandomColorAdjust(0.4, 0.4, 0.4), v.RandAugment()]
        if workload == "evaluate":
            ops = [v.Decode(), v.Resize(256), v.CenterCrop(224)]
    data = data.map(ops + finish, "image", num_parallel_workers=workers).batch(batch_size(workload))
    iterator = data.create_tuple_iterator(output_numpy=True)
    return lambda: (images for images, _ in iterator)


def sporeform(workload, folder, workers):
    import sporeform.dataset as ds

    return _mindspore_style(ds, workload, folder, workers)


def mindspore(workload, folder, workers):
    import mindspore.dataset as ds

    return _mindspore_style(ds, workload, folder, workers)


def _torch_loader(samples, transform, workload, workers):
    import torch

    class Samples(torch.utils.data.Dataset):
        def __len__(self):
            return len(samples)

        def __getitem__(self, index):
            source, label = samples[index]
            return transform(source), label

    loader = torch.utils.data.DataLoader(
        Samples(), batch_size(workload), shuffle=True, num_workers=workers, persistent_workers=True
    )
    return lambda: (images for images, _ in loader)


def torchvision(workload, folder, workers):
    import torch
    from torchvision.io import decode_image
    from torchvision.transforms import v2

    if workload == "cifar":
        images, labels = cifar_arrays(folder)
        samples = list(zip(torch.from_numpy(images.copy()), labels.tolist(), strict=True))
        ops = [v2.RandomCrop(32, 4), v2.RandomHorizontalFlip()]
    else:
        samples = files_and_labels(folder)
        ops = [v2.RandomResizedCrop(224, antialias=False), v2.RandomHorizontalFlip()]
        if workload == "augment":
            ops += [v2.ColorJitter(0.4, 0.4, 0.4), v2.RandAugment()]
        if workload == "evaluate":
            ops = [v2.Resize(256, antialias=False), v2.CenterCrop(224)]
        ops.insert(0, lambda path: decode_image(path, mode="RGB"))
    ops += [v2.ToDtype(torch.float32), v2.Normalize(MEAN, STD, inplace=True)]
    return _torch_loader(samples, v2.Compose(ops), workload, workers)


def albumentations(workload, folder, workers):
    import albumentations as a
    import cv2

    cv2.setNumThreads(0)
    if workload == "cifar":
        images, labels = cifar_arrays(folder)
        samples = list(zip(images.transpose(0, 2, 3, 1).copy(), labels.tolist(), strict=True))
        ops = [a.Pad(4), a.RandomCrop(32, 32), a.HorizontalFlip()]
    else:
        samples = files_and_labels(folder)
        ops = [a.RandomResizedCrop((224, 224)), a.HorizontalFlip()]
        if workload == "augment":
            # It has no RandAugment; these are the same 14 ops at the same strength.
            warps = [{"shear": {axis: (-5, 5)}} for axis in "xy"] + [{"rotate": (-9, 9)}]
            warps += [{"translate_percent": {axis: (-0.14, 0.14)}} for axis in "xy"]
            choices = [a.Affine(**warp, interpolation=0, p=1) for warp in warps]
            choices += [a.RandomBrightnessContrast(*s, p=1) for s in ((0.27, 0), (0, 0.27))]
            choices += [a.ColorJitter(0, 0, 0.27, 0, p=1), a.Sharpen(p=1), a.Posterize(7, p=1)]
            choices += [a.Solarize((0.7, 0.7), p=1), a.AutoContrast(p=1), a.Equalize(p=1), a.NoOp()]
            ops += [a.ColorJitter(0.4, 0.4, 0.4, 0, p=1), a.SomeOf(choices, 2, replace=True)]
        if workload == "evaluate":
            ops = [a.SmallestMaxSize(256), a.CenterCrop(224, 224)]
    pipeline = a.Compose([*ops, a.Normalize(UNIT_MEAN, UNIT_STD), a.ToTensorV2()])

    def transform(source):
        if isinstance(source, str):
            source = cv2.imread(source, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
        return pipeline(image=source)["image"]

    return _torch_loader(samples, transform, workload, workers)


def dali(workload, folder, workers):
    from nvidia.dali import fn, pipeline_def, types
    from nvidia.dali.auto_aug import rand_augment

    size = batch_size(workload)
    if workload == "cifar":
        pixels, classes = cifar_arrays(folder)
        pixels, rng = pixels.transpose(0, 2, 3, 1).copy(), np.random.default_rng()

        def cifar_batches():
            for rows in np.resize(rng.permutation(len(pixels)), (batches, size)):
                yield pixels[rows], classes[rows]

    batches = -(-len(pixels if workload == "cifar" else files_and_labels(folder)) // size)

    @pipeline_def(
        batch_size=size,
        num_threads=workers,
        device_id=None,
        enable_conditionals=workload == "augment",
    )
    def graph():
        finish = {"mean": MEAN, "std": STD, "output_layout": "CHW"}
        if workload == "cifar":
            images, labels = fn.external_source(cifar_batches, 2, cycle="quiet", layout=["HWC", ""])
            corner = fn.random.uniform(values=list(range(-4, 5)), shape=2, dtype=types.INT32)
            images = fn.slice(
                images, start=corner, shape=[32, 32], axes=[0, 1], out_of_bounds_policy="pad"
            )
            return fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), **finish), labels
        files, labels = fn.readers.file(file_root=folder, shuffle_after_epoch=True)
        if workload == "evaluate":
            images = fn.decoders.image(files, adjust_orientation=False)
            images = fn.resize(images, resize_shorter=256, antialias=False)
            return fn.crop_mirror_normalize(images, crop=(224, 224), **finish), labels
        images = fn.decoders.image_random_crop(files, adjust_orientation=False)
        images = fn.resize(images, size=(224, 224), antialias=False)
        if workload == "augment":
            names = ("brightness", "contrast", "saturation")
            factors = {name: fn.random.uniform(range=(0.6, 1.4)) for name in names}
            images = fn.color_twist(images, **factors)
            images = rand_augment.rand_augment(images, 2, 9, shape=(224, 224))
        return fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), **finish), labels

    pipeline = graph()
    pipeline.build()
    return lambda: (pipeline.run()[0] for _ in range(batches))


def count(epoch):
    """Go through an epoch, and return its number of images."""
    return sum(map(len, epoch()))


def mean_image(epoch, workload):
    """Return the mean image in pixel levels, on which libraries should agree in any order."""
    total, images = 0, 0
    for batch in epoch():
        array = np.asarray(batch.as_array() if hasattr(batch, "as_array") else batch)
        total, images = total + array.sum(0, np.float64), images + len(array)
        if workload != "evaluate":
            break
    return (total / images).transpose(1, 2, 0) * STD + MEAN


LOADERS = {
    OURS: sporeform,
    MINDSPORE: mindspore,
    "DALI": dali,
    "albumentations": albumentations,
    "torchvision": torchvision,
}
