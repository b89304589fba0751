"""Calls of every legacy name, whose results are recorded from MindSpore.

Random ops get arguments that leave few possible results, and all of those are recorded.
"""

import importlib
from functools import partial
from types import SimpleNamespace

import numpy as np
from image_files import noise, saved
from PIL import Image

MODULES = {
    "c": "vision.c_transforms",
    "py": "vision.py_transforms",
    "util": "vision.py_transforms_util",
    "general_c": "transforms.c_transforms",
    "general_py": "transforms.py_transforms",
}
RGB = noise(6, 8, 3)
PIL = Image.fromarray(RGB)
CHW = (RGB.transpose(2, 0, 1) / 255).astype(np.float32, order="C")
JPEG = np.frombuffer(saved(RGB, "JPEG", subsampling=0), np.uint8)
BOXES = np.array([[1, 2, 4, 3, 7]], np.float32)
TWINS, LABELS = np.stack([RGB[:2, :2]] * 2), np.array([[0, 1], [0, 1]], np.float32)
MEAN, STD = [0.4, 0.5, 0.6], [0.2, 0.25, 0.3]
#: A crop of 6 by 6 pixels, at one of three places.
SQUARE = (0.75, 0.75), (1.0, 1.0)
ALWAYS = 1.0


def modules(root):
    found = {key: importlib.import_module(f"{root}.{path}") for key, path in MODULES.items()}
    return SimpleNamespace(**found)


def c_vision(c):
    for op in (
        c.AdjustGamma(2, 0.9),
        c.AutoAugment(),
        c.AutoContrast(10.0),
        c.CenterCrop(3),
        c.ConvertColor(c.ConvertMode.COLOR_RGB2GRAY),
        c.Crop((1, 2), 3),
        c.Equalize(),
        c.GaussianBlur(3),
        c.HorizontalFlip(),
        c.HWC2CHW(),
        c.Invert(),
        c.Normalize([np.float32(100), 110, 120], [50, 60, 70]),
        c.Pad((1, 2), padding_mode=c.Border.REFLECT),
        c.RandomAdjustSharpness(2.0),
        c.RandomAffine((20, 20), (0.25, 0.25)),
        c.RandomAutoContrast(),
        c.RandomColor((0.4, 0.4)),
        c.RandomColorAdjust((1.2, 1.2), (0.7, 0.7)),
        c.RandomCrop((6, 7)),
        c.RandomEqualize(),
        c.RandomHorizontalFlip(),
        c.RandomInvert(),
        c.RandomLighting(0.0),
        c.RandomPosterize((2, 3)),
        c.RandomResize((3, 4)),
        c.RandomResizedCrop(4, *SQUARE),
        c.RandomRotation((25, 25)),
        c.RandomSelectSubpolicy([[(c.Invert(), 0.5)], [(c.Equalize(), ALWAYS)]]),
        c.RandomSharpness((1.5, 1.5)),
        c.RandomSolarize((100, 100)),
        c.RandomVerticalFlip(),
        c.Rescale(0.1, -1.0),
        c.Resize(4),
        c.RgbToBgr(),
        c.Rotate(25),
        c.SlicePatches(1, 2),
        c.UniformAugment([c.Invert(), c.RandomPosterize((2, 2))]),
        c.VerticalFlip(),
    ):
        yield op, PIL
    yield c.RgbToBgr(), RGB.astype(np.float64)
    yield c.CutOut(1), RGB[:2, :2]
    # MindSpore scrambles the new channel into all images but those of one pixel.
    yield c.NormalizePad([100, 110, 120], [50, 60, 70], "float16"), RGB[:1, :1]
    yield c.Decode(True), JPEG
    yield c.RandomCropDecodeResize(4, *SQUARE), JPEG
    yield c.CutMixBatch(c.ImageBatchFormat.NHWC), TWINS, LABELS
    yield c.MixUpBatch(), TWINS, LABELS
    for op in (
        c.BoundingBoxAugment(c.Invert(), 0.5),
        c.RandomCropWithBBox((6, 7)),
        c.RandomHorizontalFlipWithBBox(),
        c.RandomResizedCropWithBBox(4, *SQUARE),
        c.RandomResizeWithBBox((3, 4)),
        c.RandomVerticalFlipWithBBox(),
        c.ResizeWithBBox(4),
    ):
        yield op, RGB, BOXES


def py_vision(py):
    for op in (
        py.AdjustGamma(2, 0.9),
        py.AutoContrast(10.0),
        py.CenterCrop(3),
        py.Equalize(),
        py.FiveCrop(2),
        py.Grayscale(3),
        py.Invert(),
        py.Pad((1, 2), (1, 2, 3)),
        py.RandomAffine(0, (0.125, 0)),
        py.RandomColor((0.4, 0.4)),
        py.RandomColorAdjust((1.2, 1.2)),
        py.RandomCrop((6, 7)),
        py.RandomGrayscale(0.5),
        py.RandomHorizontalFlip(),
        py.RandomLighting(0.0),
        py.RandomPerspective(0.0, 0.5),
        py.RandomResizedCrop(4, *SQUARE),
        py.RandomResizedCrop(4, *SQUARE, py.Inter.PILCUBIC),
        py.RandomRotation((385, 385)),
        py.RandomSharpness((1.5, 1.5)),
        py.RandomVerticalFlip(),
        py.Resize(4),
        py.Resize(4, py.Inter.AREA),
        py.TenCrop(2),
        py.ToTensor(),
        py.ToTensor(np.float64),
        py.UniformAugment([py.Invert(), py.AdjustGamma(2)]),
    ):
        yield op, PIL
    for op in (
        py.HsvToRgb(),
        py.LinearTransformation(np.eye(CHW.size)[::-1], np.full(CHW.size, 0.5)),
        py.Normalize(MEAN, STD),
        py.NormalizePad(MEAN, STD),
        py.NormalizePad([0.5], [0.5], "float16"),
        py.RandomErasing(0.5, (0.5, 0.5), (1.0, 1.0)),
        py.RgbToBgr(),
        py.ToType(np.float16),
    ):
        yield op, CHW.astype(np.float64) if type(op).__name__ == "HsvToRgb" else CHW
    yield py.Normalize(MEAN, STD), CHW.astype(np.float16)
    yield py.NormalizePad(MEAN, STD), CHW.astype(np.float64)
    yield py.RgbToHsv(), CHW.astype(np.float64)
    yield py.RgbToBgr(True), TWINS
    yield py.Cutout(3), CHW[:1, :4, :4]
    yield py.ToTensor(), RGB[..., 0].astype(np.int64)
    yield py.HWC2CHW(), RGB.astype(np.int64)
    yield py.ToPIL(), RGB
    yield py.Decode(), JPEG
    yield py.MixUp(2, 0.5), TWINS, LABELS
    yield py.UniformAugment([np.negative, np.square]), np.array([3])


def general_c(c, types):
    numbers = np.array([2, 0, 2])
    for op in (
        c.Compose([lambda x: x + 1, c.OneHot(4)]),
        c.Concatenate(append=numbers),
        c.Fill(3),
        c.Mask(c.Relational.GE, 1, types.uint8),
        c.OneHot(3),
        c.PadEnd([4], 9),
        c.RandomApply([c.Fill(1)]),
        c.RandomChoice([c.Fill(1), c.Fill(2)]),
        c.Slice([1, 2]),
        c.TypeCast(types.float32),
    ):
        yield op, numbers
    yield c.Unique(), numbers[None]
    yield c.Duplicate(), np.array(["é".encode()])


def general_py(py):
    labels, steps = np.array([[2], [0]]), [np.negative, np.square]
    yield py.OneHotOp(3), labels
    yield py.OneHotOp(3, 0.3), labels
    yield py.Compose([lambda x: (x, x + 1), np.add]), labels
    for op in (py.RandomApply(steps), py.RandomChoice(steps), py.RandomOrder(steps)):
        yield op, labels


def util(u, inter):
    corners, hsv = [(0, 0), (7, 0), (7, 5), (0, 5)], CHW.astype(np.float64)
    mixed = SimpleNamespace(is_first=False, image=TWINS, label=LABELS)
    yield from [
        (u.adjust_brightness, PIL, 1.2),
        (u.adjust_contrast, PIL, 0.7),
        (u.adjust_gamma, PIL, 2, 0.9),
        (u.adjust_hue, PIL, 0.1),
        (u.adjust_saturation, PIL, 1.5),
        (u.auto_contrast, PIL, 10, None),
        (u.center_crop, PIL, 3),
        (u.crop, PIL, -1, 2, 3, 4),
        (u.decode, JPEG),
        (u.equalize, PIL),
        (u.erase, CHW, 1, 2, 3, 4, 7),
        (u.five_crop, PIL, 2),
        (u.get_erase_params, CHW, (0.5, 0.5), (1, 1), (1, 2, 3), True, 10),
        (u.get_erase_params, CHW[:, :3, :3], (0.4, 0.4), (1, 1), 7, False, 10),
        (u.get_erase_params, CHW, (2, 2), (1, 1), 0, True, 10),
        (u.get_perspective_params, PIL, 0.3),
        (u.grayscale, PIL, 1),
        (u.horizontal_flip, PIL),
        (u.hsv_to_rgb, hsv, False),
        (u.hsv_to_rgbs, hsv[None], False),
        (u.hwc_to_chw, RGB),
        (u.invert_color, PIL),
        (u.is_pil, PIL),
        (u.linear_transform, CHW[:1, :1, :2], np.eye(2)[::-1], np.ones(2)),
        (partial(u.mix_up_muti, mixed), 2, TWINS, LABELS),
        (u.mix_up_single, 2, TWINS, LABELS),
        (u.normalize, CHW, [-100], [2], True, "float16"),
        (u.pad, PIL, (1, 2), 0, "edge"),
        (u.perspective, PIL, corners, [(1, 0), (7, 1), (6, 5), (0, 4)]),
        (u.random_affine, PIL, (0, 0), (0.125, 0), None, None, inter.NEAREST),
        (u.random_color, PIL, (0.4, 0.4)),
        (u.random_color_adjust, PIL, (1.2, 1.2), 0, 0, 0),
        (u.random_crop, PIL, (6, 7), None, False, 0, "constant"),
        (u.random_horizontal_flip, PIL, 0.5),
        (u.random_lighting, PIL, 0),
        (u.random_resize_crop, PIL, 4, *SQUARE, inter.PILCUBIC),
        (u.random_rotation, PIL, (25, 25), inter.BILINEAR, True, None, (1, 2, 3)),
        (u.random_sharpness, PIL, (1.5, 1.5)),
        (u.random_vertical_flip, PIL, 0.5),
        (u.resize, PIL, 4, inter.AREA),
        (u.rgb_to_bgr, RGB, True),
        (u.rgb_to_bgrs, CHW[None], False),
        (u.rgb_to_hsv, hsv, False),
        (u.rgb_to_hsvs, hsv[None], False),
        (u.rotate, PIL, -25, inter.NEAREST, False, (2, 3), 0),
        (u.ten_crop, PIL, 2, True),
        (u.to_pil, RGB),
        (u.to_tensor, PIL, np.float32),
        (u.to_type, RGB, np.int8),
        (u.uniform_augment, PIL, [u.invert_color, u.vertical_flip], 1),
        (u.vertical_flip, PIL),
    ]


def cases(m, types):
    """Yield a unique label such as "py.Resize.1", the op or function, and its inputs."""
    tables = {
        "c": c_vision(m.c),
        "py": py_vision(m.py),
        "util": util(m.util, m.py.Inter),
        "general_c": general_c(m.general_c, types),
        "general_py": general_py(m.general_py),
    }
    for key, table in tables.items():
        names = []
        for op, *inputs in table:
            names.append(getattr(getattr(op, "func", op), "__name__", type(op).__name__))
            yield f"{key}.{names[-1]}.{names.count(names[-1])}", op, inputs


def outcome(op, inputs):
    """Call `op`. Return the kinds, types and shapes of its results, and all values in one row."""
    result = op(*(x.copy() if isinstance(x, np.ndarray) else x for x in inputs))
    parts = result if isinstance(result, tuple) else [result]
    arrays = [np.asarray(part) for part in parts]
    kinds = [isinstance(part, Image.Image) for part in parts]
    layout = repr((isinstance(result, tuple), kinds, [(a.dtype.str, a.shape) for a in arrays]))
    numbers = [a.ravel().view(np.uint32) if a.dtype.kind == "U" else a.ravel() for a in arrays]
    return layout, np.concatenate(numbers)
