"""`vision.Joint`, beside albumentations and torchvision's `tv_tensors`. MindSpore lacks it."""

import functools
from typing import NamedTuple

import albumentations as A
import cv2
import harness
import numpy as np
import torch
from harness import OURS, Row
from torchvision import tv_tensors
from torchvision.transforms import v2 as T

from sporeform import vision as v
from suites.vision import picture

MEAN, STD = [124, 116, 104], [58, 57, 57]
EVERY_TARGET = ("image", "mask", "boxes", "keypoints")
#: The sizes for each op alone.
SIZES = [(17, 23), (301, 451), (1081, 1443)]
#: The sizes for the recipes, each with the side of the output.
RECIPE_SIZES = {(96, 128): 64, (480, 640): 416, (1080, 1920): 768}
BILINEAR = T.InterpolationMode.BILINEAR


class Work(NamedTuple):
    """Each library's list of ops. The image is compared, unless the libraries draw their own."""

    name: str
    ours: list
    albumentations: list
    torchvision: list
    required: str | dict = "shape"
    targets: tuple = EVERY_TARGET


def one(ours, by_albumentations, by_torchvision, required="shape"):
    return Work(type(ours).__name__, [ours], [by_albumentations], [by_torchvision], required)


def windows(height, width):
    size = height * 5 // 7, width * 5 // 7
    yield one(v.HorizontalFlip(), A.HorizontalFlip(p=1), T.RandomHorizontalFlip(1), "equal")
    yield one(v.VerticalFlip(), A.VerticalFlip(p=1), T.RandomVerticalFlip(1), "equal")
    yield one(v.RandomHorizontalFlip(), A.HorizontalFlip(), T.RandomHorizontalFlip())
    yield one(v.RandomVerticalFlip(), A.VerticalFlip(), T.RandomVerticalFlip())
    yield one(
        v.Crop((2, 3), size),
        A.Crop(3, 2, 3 + size[1], 2 + size[0]),
        each(T.functional.crop, 2, 3, *size),
        "equal",
    )
    middle = height - height // 8 * 2, width - width // 8 * 2
    yield one(v.CenterCrop(middle), A.CenterCrop(*middle), T.CenterCrop(middle), "equal")
    yield one(v.RandomCrop(size), A.RandomCrop(*size), T.RandomCrop(size))
    yield one(v.Pad(5), A.Pad(5), T.Pad(5), "equal")
    larger = height + 10, width + 10
    yield one(v.PadToSize(larger), A.PadIfNeeded(*larger), T.Pad(5), "equal")


def resizes(height, width):
    size, box = (height * 5 // 7, width * 5 // 7), (2, 3, height * 3 // 4, width * 3 // 4)
    yield one(v.Resize(size), A.Resize(*size), T.Resize(size, antialias=False), "close")
    yield Work(
        "RandomResize",
        [v.RandomResize(size)],
        [A.OneOf([A.Resize(*size, method) for method in range(4)], p=1)],
        None,
    )
    yield Work(
        "ResizedCrop",
        [v.ResizedCrop(*box, size)],
        [A.Crop(3, 2, 3 + box[3], 2 + box[2]), A.Resize(*size)],
        [each(T.functional.resized_crop, *box, size, antialias=False)],
        "close",
    )
    yield one(
        v.RandomResizedCrop(size),
        A.RandomResizedCrop(size),
        T.RandomResizedCrop(size, antialias=False),
    )


def warps(height, width):
    linear = v.Inter.LINEAR
    start = [[0, 0], [width, 0], [width, height], [0, height]]
    end = [[width // 9, height // 7], [width, 0], [width * 7 // 8, height * 8 // 9], [0, height]]
    # torchvision darkens the picture's outline, which is much of a tiny one.
    outline = {"torchvision": "shape" if height < 100 else "close"}
    yield one(
        v.Rotate(25, linear), A.Rotate((25, 25), p=1), T.RandomRotation((25, 25), BILINEAR), outline
    )
    yield one(v.RandomRotation(30, linear), A.Rotate(30, p=1), T.RandomRotation(30, BILINEAR))
    yield one(
        v.Affine(0, (0, 0), 1.25, 0, linear),
        A.Affine(1.25, p=1),
        T.RandomAffine(0, None, (1.25, 1.25), None, BILINEAR),
        "close",
    )
    yield one(
        v.RandomAffine(15, (-0.1, 0.1, -0.1, 0.1), (0.9, 1.1), 5, linear),
        A.Affine((0.9, 1.1), (-0.1, 0.1), None, (-15, 15), (-5, 5), p=1),
        T.RandomAffine(15, (0.1, 0.1), (0.9, 1.1), 5, BILINEAR),
    )
    # Albumentations only draws its corners, and torchvision counts from a pixel's corner.
    yield one(
        v.Perspective(start, end), A.Perspective(p=1), each(T.functional.perspective, start, end)
    )
    yield one(v.RandomPerspective(0.2, 1, linear), A.Perspective(p=1), T.RandomPerspective(0.2, 1))


def single_ops(height, width):
    for family in (windows, resizes, warps):
        yield from family(height, width)
    yield one(v.Invert(), A.InvertImg(p=1), T.RandomInvert(1), "equal")


def recipes(side):
    size = side, side
    normalize = v.Normalize(MEAN, STD), A.Normalize(MEAN, STD, max_pixel_value=1)
    as_floats = T.ToDtype({tv_tensors.Image: torch.float32, "others": None})
    standardise = [as_floats, T.Normalize(MEAN, STD)]
    crop = (
        v.RandomResizedCrop(side, (0.3, 1)),
        A.RandomResizedCrop(size, (0.3, 1)),
        T.RandomResizedCrop(side, (0.3, 1), antialias=False),
    )
    flip = v.RandomHorizontalFlip(), A.HorizontalFlip(), T.RandomHorizontalFlip()
    jitter = 0.3, 0.3, 0.3, 0.05
    yield Work(
        "segmentation",
        [crop[0], flip[0], normalize[0]],
        [crop[1], flip[1], normalize[1]],
        [crop[2], flip[2], *standardise],
        targets=("image", "mask"),
    )
    yield Work(
        "detection",
        [v.RandomCrop(side), flip[0], v.RandomColorAdjust(*jitter), normalize[0]],
        [A.RandomCrop(*size), flip[1], A.ColorJitter(*jitter, p=1), normalize[1]],
        [T.RandomCrop(side), flip[2], T.ColorJitter(*jitter), *standardise],
        targets=("image", "boxes"),
    )
    yield Work(
        "pose",
        [v.RandomAffine(30, None, (0.8, 1.2), None, v.Inter.LINEAR), v.Resize(size)],
        [A.Affine((0.8, 1.2), rotate=(-30, 30), keep_ratio=True, p=1), A.Resize(*size)],
        [T.RandomAffine(30, None, (0.8, 1.2), None, BILINEAR), T.Resize(size, antialias=False)],
        targets=("image", "keypoints"),
    )
    yield Work(
        "all targets",
        [crop[0], flip[0], v.RandomRotation(20, v.Inter.LINEAR)],
        [crop[1], flip[1], A.Rotate(20, p=1)],
        [crop[2], flip[2], T.RandomRotation(20, BILINEAR)],
    )


def each(function, *arguments, **options):
    """Apply one of torchvision's functions to every target."""
    return lambda *targets: [function(target, *arguments, **options) for target in targets]


@functools.lru_cache(1)
def sample(height, width):
    rng, image = np.random.default_rng(0), picture(height, width)
    boxes = rng.uniform(0.1, 0.45, (10, 5)) * (width, height, width, height, 100)
    return {
        "image": image,
        "mask": image[..., 0] // 16,
        "boxes": boxes.astype(np.float32),
        "keypoints": (rng.uniform(0.1, 0.9, (17, 2)) * (width, height)).astype(np.float32),
    }


def own(outputs, data):
    """Copy whichever outputs are the caller's arrays, or views of them. Ours never are."""
    pairs = zip(outputs, data.values(), strict=True)
    return [out.copy() if np.may_share_memory(out, given) else out for out, given in pairs]


def by_albumentations(work, data):
    composed = A.Compose(
        work.albumentations,
        A.BboxParams("coco", min_width=1, min_height=1) if "boxes" in data else None,
        A.KeypointParams("xy", remove_invisible=False) if "keypoints" in data else None,
    )
    named = {kind.replace("boxes", "bboxes"): value for kind, value in data.items()}

    def call():
        found = composed(**named)
        return own([found[kind] for kind in named], data)

    return call


def by_torchvision(work, data):
    canvas = {"canvas_size": data["image"].shape[:2]}
    wrappers = {
        "image": lambda x: tv_tensors.Image(x.permute(2, 0, 1)),
        "mask": tv_tensors.Mask,
        "boxes": lambda x: tv_tensors.BoundingBoxes(x[:, :4], format="XYWH", **canvas),
        "keypoints": lambda x: tv_tensors.KeyPoints(x, **canvas),
    }
    inputs = [wrappers[kind](torch.from_numpy(value)) for kind, value in data.items()]
    composed = T.Compose(work.torchvision)

    def call():
        image, *others = (out.numpy() for out in composed(*inputs))
        return own([image.transpose(1, 2, 0), *others], data)

    return call


def measure(work, height, width):
    data = {kind: sample(height, width)[kind] for kind in work.targets}
    calls = {OURS: functools.partial(v.Joint(work.ours, work.targets), *data.values())}
    if harness.with_peers():
        calls["albumentations"] = by_albumentations(work, data)
        if work.torchvision:
            calls["torchvision"] = by_torchvision(work, data)
    # Where the cost depends much on the draw, each timing spans several.
    count = 6 if work.name.endswith("Flip") or work.name == "RandomResize" else 1
    calls = {name: functools.partial(repeat, call, count) for name, call in calls.items()}
    return harness.contest(calls, count, work.required, rounds=3)


def repeat(call, count):
    """Return the last image. Libraries clip and drop boxes by rules of their own."""
    for _ in range(count):
        outputs = call()
    return outputs[0]


def rows(photos):
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    works = [(work, size) for size in SIZES for work in single_ops(*size)]
    works += [(work, size) for size, side in RECIPE_SIZES.items() for work in recipes(side)]
    for work, size in works:
        label = "{}×{}".format(*size)
        yield Row(work.name, label, "Joint", functools.partial(measure, work, *size))
