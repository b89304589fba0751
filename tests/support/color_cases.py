"""Calls of the colour, numeric and erasing ops, whose results are recorded from MindSpore."""

import zlib

import numpy as np
from PIL import Image


def photo(height=5, width=37, channels=3, seed=0):
    """Return noise with an uneven histogram. 37 pixels fill two wide vectors and leave a tail."""
    values = np.random.RandomState(seed).randint(0, 256, (2, height, width, channels))
    return (9 + values.min(axis=0) * 7 // 8).astype(np.uint8)


def _small():
    return photo(4, 5)


INPUTS = {
    "rgb": photo,
    "grey": lambda: photo()[..., 0],
    "grey1": lambda: photo(channels=1),
    "rgba": lambda: photo(4, 5, 4),
    "frames": lambda: photo(4, 5).reshape(2, 2, 5, 3),
    "chw": lambda: _small().transpose(2, 0, 1),
    "nchw": lambda: photo(4, 6).reshape(2, 3, 3, 4),
    "chw_unit": lambda: _small().transpose(2, 0, 1) / 255,
    "hwc_units": lambda: photo(4, 5).reshape(2, 2, 5, 3) // 64 / 3,
    "bool": lambda: _small() > 90,
    "int8": lambda: _small().astype(np.int8),
    "uint16": lambda: _small().astype(np.uint16) * 257,
    "int16": lambda: (_small().astype(np.int16) - 100) * 250,
    "int32": lambda: _small().astype(np.int32) * 1000,
    "int64": lambda: _small().astype(np.int64),
    "float16": lambda: (_small() / 255).astype(np.float16),
    "float32": lambda: (_small() / 255).astype(np.float32),
    "float64": lambda: _small() / 255,
    "levels": lambda: _small() * np.float32(1.25),
    "RGB": lambda: Image.fromarray(photo(9)),
    "L": lambda: Image.fromarray(photo(9)[..., 0]),
    "RGBA": lambda: Image.fromarray(photo(4, 5, 4)),
}

_ARRAYS = "rgb grey grey1"
_FILTERED = f"{_ARRAYS} rgba RGB bool uint16 int16 float32 float64"
_OPENCV = "bool int8 uint16 int16 int32 float16 float32 float64"
_MEAN_STD = "[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]"

# Random ops are here with arguments that leave them no choice.
OPS = {
    "AdjustBrightness(1.3)": f"{_ARRAYS} {_OPENCV} RGB L RGBA",
    "AdjustContrast(0.7)": "rgb uint16 float32 RGB L RGBA",
    "AdjustContrast(1.9)": "rgb RGB",
    "AdjustSaturation(0.3)": "rgb uint16 float32 RGB L RGBA",
    "AdjustSaturation(1.7)": "rgb RGB",
    "AdjustSharpness(1.7)": _FILTERED,
    "AdjustHue(0.21)": "rgb RGB L",
    "AdjustHue(-0.4)": "rgb",
    "AdjustGamma(0.6, 1.1)": f"{_ARRAYS} frames RGB L",
    "AdjustGamma(2.2)": "rgb float16 float32 float64 levels",
    "AutoContrast()": f"{_ARRAYS} RGB L",
    "AutoContrast(10, [9, 10, 30])": "rgb grey RGB",
    "Equalize()": f"{_ARRAYS} RGB L",
    "Invert()": "rgb int8 uint16 int16 int32 float32 float64 RGB L",
    "Solarize(100.5)": f"{_ARRAYS} RGB int8 uint16 levels",
    "Solarize((40, 120))": "rgb int8 levels",
    "Posterize(3)": f"{_ARRAYS} rgba RGB",
    "GaussianBlur(5)": _FILTERED,
    "GaussianBlur((3, 13), (0.7, 2.5))": "rgb float32",
    "Grayscale()": "RGB RGBA",
    "Grayscale(3)": "RGB L",
    "RgbToHsv()": "chw_unit",
    "RgbToHsv(True)": "hwc_units",
    "HsvToRgb()": "chw_unit",
    "HsvToRgb(True)": "hwc_units",
    "RandomAdjustSharpness(0.3, 1)": "rgb RGB",
    "RandomAutoContrast(2, 9, 1)": "rgb RGB",
    "RandomColor((0.3, 0.3))": "rgb uint16 float32 RGB",
    "RandomColor((0.999, 0.999))": "float32",
    "RandomColorAdjust(contrast=(1.3, 1.3))": "rgb float32",
    "RandomColorAdjust(hue=(0.1, 0.1))": "rgb RGB",
    "RandomColorAdjust()": "rgb RGB",
    "RandomEqualize(1)": "rgb RGB",
    "RandomGrayscale(1.0)": "RGB L RGBA",
    "RandomInvert(1)": "rgb RGB",
    "RandomLighting(0)": "rgb L RGBA",
    "RandomPosterize(2)": "rgb",
    "RandomSharpness((1.3, 1.3))": "rgb RGB L RGBA",
    "RandomSolarize((90, 90))": "rgb",
    "Rescale(0.0171, -2.1)": f"rgb grey frames RGB {_OPENCV}",
    f"Normalize({_MEAN_STD})": f"rgb frames {_OPENCV} int64",
    f"Normalize({_MEAN_STD}, False)": "chw nchw",
    "Normalize([0.4], [0.2])": "grey grey1 rgba L",
    f"NormalizePad({_MEAN_STD}, 'float32', False)": "chw chw_unit",
    "NormalizePad([100], [50], 'float16', False)": "chw",
    "ToTensor()": "rgb grey rgba L int8 int16 int32 float16 float32 float64",
    "ToTensor(np.float16)": "rgba",
    "ToTensor(np.uint8)": "levels",
    "HWC2CHW()": f"{_ARRAYS} rgba RGB bool int8 uint16 int32 float32 float64",
    "ToType(np.int32)": "levels RGBA",
    "ToNumpy()": "rgba RGBA",
    "ToPIL()": "rgb grey1 rgba L",
    "LinearTransformation(np.tri(60) / 7, np.arange(60) / 60)": "chw chw_unit",
    "Erase(1, 2, 4, 2, (1, 2.5, 200))": f"rgb RGB {_OPENCV}",
    "Erase(0, 4, 2, 3, 7)": "rgb float32",
    **{f"ConvertColor(ConvertMode({code}))": "rgb rgba uint16" for code in (0, 1, 2, 3, 4, 5)},
    **{f"ConvertColor(ConvertMode({code}))": "rgb rgba float32" for code in (6, 7, 10, 11)},
    **{f"ConvertColor(ConvertMode({code}))": "grey grey1" for code in (8, 9)},
}
CASES = [(op, name) for op, names in OPS.items() for name in names.split()]


def build(vision, op):
    return eval(op, {**vars(vision), "np": np})


def key(op, name, out):
    """Name a result. That of a PIL image also holds its mode."""
    return f"{op} {name} {getattr(out, 'mode', 'array')}".replace("/", "÷")


# Of each policy, the checksums of all the outputs that it can give for one image are recorded.
POLICIES = [
    "RandAugment(1)",
    "RandAugment(1, 30, 31, Inter.BILINEAR, 77)",
    "RandAugment(1, 5, 9)",
    "TrivialAugmentWide(7)",
    *(f"AutoAugment(AutoAugmentPolicy.{name})" for name in ("IMAGENET", "CIFAR10", "SVHN")),
]


def policy_image():
    return photo(22, 34)


def checksum(image):
    return zlib.crc32(image.tobytes())
