"""Whole legacy chains, and the legacy ops and functions that the vision suite does not reach.

MindSpore 2.10 has no legacy ops, so it runs their current spelling. It still has the functions of
``py_transforms_util``.
"""

import functools
import importlib
import io

import harness
import interfaces
import numpy as np
import torch
from harness import MINDSPORE, OURS, Row
from interfaces import Rival, Workload
from loaders import MEAN, STD, UNIT_MEAN, UNIT_STD, files_and_labels
from PIL import Image
from torchvision import io as torch_io
from torchvision.transforms import v2

from sporeform.transforms.py_transforms import OneHotOp
from sporeform.vision import Inter, c_transforms, py_transforms
from suites.vision import materialised, namespace, picture
from suites.vision_cases import as_float, as_pil

PHOTOS, SMALL_IMAGES, BATCH = 40, 1000, 20


def c_chain(v):
    crop = [v.Decode(), v.RandomResizedCrop(224), v.RandomHorizontalFlip()]
    return [*crop, v.Normalize(MEAN, STD), v.HWC2CHW()]


def py_chain(v, jitter=()):
    decode, layout = ((), ()) if v is py_transforms else ((True,), (False,))
    crop = [v.Decode(*decode), v.RandomResizedCrop(224), v.RandomHorizontalFlip()]
    colours = [v.RandomColorAdjust(*jitter)] if jitter else []
    return [*crop, *colours, v.ToTensor(), v.Normalize(UNIT_MEAN, UNIT_STD, *layout)]


def cifar_chain(v):
    crop = [v.RandomCrop(32, 4), v.RandomHorizontalFlip()]
    return [*crop, v.Rescale(1 / 255, 0), v.Normalize(UNIT_MEAN, UNIT_STD), v.HWC2CHW()]


def torch_chain(*first):
    finish = [v2.ToImage(), v2.ToDtype(torch.float32, True), v2.Normalize(UNIT_MEAN, UNIT_STD)]
    return v2.Compose([*first, v2.RandomHorizontalFlip(), *finish])


def to_tensor(file):
    return torch_io.decode_image(torch.from_numpy(file), mode="RGB")


def to_pil(file):
    return Image.open(io.BytesIO(file)).convert("RGB")


#: Each chain's legacy module, its ops, and torchvision's first steps.
CHAINS = {
    "c_transforms, training": (c_transforms, c_chain, [to_tensor, v2.RandomResizedCrop(224)]),
    "py_transforms, training": (py_transforms, py_chain, [to_pil, v2.RandomResizedCrop(224)]),
    "py_transforms, training with jitter": (
        py_transforms,
        functools.partial(py_chain, jitter=(0.4, 0.4, 0.4)),
        [to_pil, v2.RandomResizedCrop(224), v2.ColorJitter(0.4, 0.4, 0.4)],
    ),
    "c_transforms, CIFAR": (c_transforms, cifar_chain, [v2.ToImage(), v2.RandomCrop(32, 4)]),
}


def epoch(name, ops, photos, images):
    ds = interfaces.library(name)
    if photos:
        data = ds.ImageFolderDataset(photos, len(images), 1, shuffle=False)
    else:
        data = ds.NumpySlicesDataset({"image": images}, shuffle=False)
    data = data.map(ops, "image", num_parallel_workers=1).batch(BATCH)
    return lambda: interfaces.last(data.create_tuple_iterator(num_epochs=1, output_numpy=True))[0]


def torch_epoch(transform, photos, images):
    def collate(rows):
        return torch.stack([transform(np.fromfile(x, np.uint8) if photos else x) for x in rows])

    loader = torch.utils.data.DataLoader(images, BATCH, collate_fn=collate)
    return lambda: interfaces.last(loader)


def time_chain(module, chain, first, photos):
    if photos:
        images = [path for path, _ in files_and_labels(photos)[:PHOTOS]]
    else:
        images = picture(32 * SMALL_IMAGES, 32).reshape(-1, 32, 32, 3)
    calls = {OURS: epoch(OURS, chain(module), photos, images)}
    if harness.with_peers():
        calls[MINDSPORE] = epoch(MINDSPORE, chain(namespace(MINDSPORE)), photos, images)
        calls["torchvision"] = torch_epoch(torch_chain(*first), photos, images)
    # Each library makes its own draws.
    result = harness.contest(calls, len(images), "shape", rounds=2)
    ours = {OURS: calls[OURS], "current": epoch(OURS, chain(namespace(OURS)), photos, images)}
    times = harness.race(ours, rounds=8)
    result.figure = f"{times[OURS] / times['current']:.2f} of the current spelling's time"
    return result


def planar(image):
    return as_float(image).transpose(2, 0, 1).copy()


def encoded(image):
    as_pil(image).save(file := io.BytesIO(), "JPEG", quality=90)
    return np.frombuffer(file.getvalue(), np.uint8)


def ops(c, py, v):
    """Yield a legacy op, the same work in the namespace `v`, its input, and if it is random."""
    to_bgr = v.ConvertColor(v.ConvertMode.COLOR_RGB2BGR)
    yield c.RgbToBgr(), to_bgr, np.copy, False
    yield c.SoftDvppDecodeResizeJpeg(16), v.Compose([v.Decode(), v.Resize(16)]), encoded, False
    yield c.SoftDvppDecodeRandomCropResizeJpeg(16), v.RandomCropDecodeResize(16), encoded, True
    yield py.Decode(), v.Decode(True), encoded, False
    yield py.ToTensor(), v.ToTensor(), as_pil, False
    yield py.ToType(np.float32), v.ToType(np.float32), np.copy, False
    yield py.HWC2CHW(), v.HWC2CHW(), np.copy, False
    yield py.RgbToBgr(True), to_bgr, np.copy, False
    yield py.Cutout(8), v.CutOut(8, is_hwc=False), planar, True
    yield py.Normalize(UNIT_MEAN, UNIT_STD), v.Normalize(UNIT_MEAN, UNIT_STD, False), planar, False
    padding = py.NormalizePad(UNIT_MEAN, UNIT_STD)
    yield padding, v.NormalizePad(UNIT_MEAN, UNIT_STD, is_hwc=False), planar, False
    yield OneHotOp(256), v.OneHot(256), lambda image: image[0, :, 0].astype(np.int64), False


def functions(height, width):
    """Yield a function's name, its input, and its other arguments. Batch forms are aliases."""
    half, near = (height // 2, width // 2), Inter.NEAREST
    corners = [(0, 0), (width - 1, 0), (width - 1, height - 1), (0, height - 1)]
    scale, ratio = (0.08, 1.0), (0.75, 1.33)
    yield from [("decode", encoded), ("to_pil", np.copy), ("to_type", np.copy, np.float32)]
    yield from [("normalize", planar, UNIT_MEAN, UNIT_STD), ("erase", planar, 2, 3, *half, 0)]
    yield from [("rgb_to_bgr", planar, False), ("rgb_to_hsv", planar, False)]
    yield "hsv_to_rgb", planar, False
    for name, *arguments in [
        ("to_tensor", np.float32),
        ("crop", 2, 3, *half),
        ("center_crop", half),
        ("five_crop", half),
        ("ten_crop", half),
        ("random_crop", half, None, False, (0, 0, 0), "constant"),
        ("pad", 4, (0, 0, 0), "constant"),
        ("resize", half),
        ("random_resize_crop", half, scale, ratio),
        ("horizontal_flip",),
        ("vertical_flip",),
        ("random_horizontal_flip", 1.0),
        ("random_vertical_flip", 1.0),
        ("rotate", 20, near, False, None, (0, 0, 0)),
        ("random_rotation", 20, near, False, None, (0, 0, 0)),
        ("random_affine", (-20, 20), (0.1, 0.1), None, None, near),
        ("perspective", corners, [(3, 2), *corners[1:]]),
        ("adjust_brightness", 1.3),
        ("adjust_contrast", 1.3),
        ("adjust_saturation", 1.3),
        ("adjust_hue", 0.1),
        ("adjust_gamma", 0.8, 1.0),
        ("auto_contrast", 0.0, None),
        ("equalize",),
        ("invert_color",),
        ("grayscale", 1),
        ("random_color", (0.1, 1.9)),
        ("random_sharpness", (0.1, 1.9)),
        ("random_lighting", 0.1),
        ("random_color_adjust", 0.4, 0.4, 0.4, 0.0),
    ]:
        yield name, as_pil, *arguments


def both(ours, theirs, make_input, pixels):
    given = [(make_input(pixels),) for _ in range(2)]
    rivals = {OURS: Rival(ours, given[0])}
    if harness.with_peers():
        rivals[MINDSPORE] = Rival(materialised(theirs(), given[1]), given[1])
    return rivals


def function(root, name, arguments):
    found = getattr(importlib.import_module(f"{root}.vision.py_transforms_util"), name)
    return lambda image: found(image, *arguments)


@functools.cache
def current_ops():
    return [each[1] for each in ops(c_transforms, py_transforms, namespace(MINDSPORE))]


def workloads(height, width):
    pixels, label = picture(height, width), f"{height}×{width}"
    legacy = ops(c_transforms, py_transforms, namespace(OURS))
    for index, (op, _, make_input, is_random) in enumerate(legacy):
        rivals = functools.partial(both, op, lambda i=index: current_ops()[i], make_input, pixels)
        name = f"{op._home.split('.')[1]}.{type(op).__name__}"
        yield Workload(name, label, rivals, "shape" if is_random else "close")
    for name, make_input, *arguments in functions(height, width):
        theirs = functools.partial(function, "mindspore.dataset", name, arguments)
        ours = function("sporeform", name, arguments)
        rivals = functools.partial(both, ours, theirs, make_input, pixels)
        required = "shape" if name.startswith("random") else "close"
        yield Workload(f"py_transforms_util.{name}", label, rivals, required)


def rows(photos):
    torch.set_num_threads(1)
    for name, (module, chain, first) in CHAINS.items():
        label, source = ("32×32", None) if chain is cifar_chain else ("photos", photos)
        if source or chain is cifar_chain:
            yield Row(
                name, label, "map", functools.partial(time_chain, module, chain, first, source)
            )
    for size in (17, 23), (301, 451):
        for workload in workloads(*size):
            yield from (
                row._replace(interface="legacy") for row in interfaces.rows(workload, ["eager"])
            )
