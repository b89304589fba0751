"""``vision.py_transforms_util``: the Pillow and NumPy ops as functions, which give no warning.

Each takes the arguments of the class that it names. Interpolations go to Pillow as plain integers,
so ``Inter.AREA`` means its box filter. Padding modes are strings.

Examples:
    >>> from sporeform.vision import py_transforms_util as util
    >>> image = util.to_pil(np.zeros((4, 6, 3), np.uint8))
    >>> util.to_tensor(util.resize(image, 2), np.float32).shape
    (3, 2, 3)
"""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sporeform import transforms, vision
from sporeform.core import libs
from sporeform.core.chain import Transform
from sporeform.core.deferred import Array, as_array, resolved
from sporeform.core.seeding import eager_stream
from sporeform.legacy._adapting import defined_in
from sporeform.legacy.py_vision import _reversed_channels, _with_zero_plane
from sporeform.vision import Border, Inter
from sporeform.vision import _geometry as geometry
from sporeform.vision._base import Fill, Size, pair
from sporeform.vision._lazy import LazyImage
from sporeform.vision._numeric import divide_by_full_scale, standardize_as_is
from sporeform.vision._pillow import from_pil, grey_of, mirrored
from sporeform.vision._resizing import _resized

if TYPE_CHECKING:
    from PIL.Image import Image

_Range = tuple[float, float]
_Points = Sequence[Sequence[int]]


def _pil(img: Any) -> "Image":
    if not libs.is_pil(img):
        raise TypeError(f"py_transforms_util: img must be a PIL image, got {type(img).__name__}")
    return img


def _array(img: Any, *ranks: int) -> Array:
    if not isinstance(img, np.ndarray) or img.ndim not in (ranks or (img.ndim,)):
        axes = f" with {' or '.join(map(str, ranks))} axes" if ranks else ""
        found = getattr(img, "shape", type(img).__name__)
        raise TypeError(f"py_transforms_util: img must be an array{axes}, got {found}")
    return img


@functools.lru_cache(64, typed=True)
def _kept(kind: Any, *arguments: Any) -> Any:
    return kind(*arguments)


def _op(kind: Any, *arguments: Any) -> Any:
    """Build an op. That costs more than a call on a small image, so recent ones are kept."""
    try:
        return _kept(kind, *arguments)
    except TypeError:  # A list cannot be a key. A bad argument raises again.
        return kind(*arguments)


def is_pil(img: Any) -> bool:
    """Tell whether `img` is a PIL image."""
    return libs.is_pil(img)


def decode(img: Any) -> "Image":
    """Apply `Decode`."""
    return _op(vision.Decode, True)(img)


def to_pil(img: Any) -> "Image":
    """Apply `ToPIL`."""
    return _op(vision.ToPIL)(img)


def to_tensor(img: Any, output_type: Any) -> Array:
    """Apply `ToTensor`."""
    pixels = _array(from_pil(img) if libs.is_pil(img) else img, 2, 3)
    return as_array(divide_by_full_scale(LazyImage(as_array(pixels)), np.dtype(output_type)))


def to_type(img: Array, output_type: Any) -> Array:
    """Apply `ToType`."""
    return _op(transforms.TypeCast, output_type)._apply(as_array(_array(img)))


def hwc_to_chw(img: Array) -> Array:
    """Move the channels to the first axis, in a view. An (H, W) array stays as it is."""
    return img.transpose(2, 0, 1) if _array(img, 2, 3).ndim == 3 else img


def normalize(
    img: Array,
    mean: Sequence[float],
    std: Sequence[float],
    pad_channel: bool = False,
    dtype: str = "float32",
) -> Array:
    """Apply `Normalize`, or `NormalizePad` if `pad_channel`. Any mean and std are allowed."""
    if _array(img, 3).dtype.kind != "f":
        raise NotImplementedError(f"normalize: takes floats, got {img.dtype}")
    if len(mean) != len(std) or len(mean) not in (1, len(img)):
        raise ValueError(f"normalize: mean {mean} and std {std} do not suit shape {img.shape}")
    planes = standardize_as_is(img, mean, std)
    return _with_zero_plane(planes, dtype) if pad_channel else planes


def crop(img: "Image", top: int, left: int, height: int, width: int) -> "Image":
    """Cut out a window. Any part of it outside the image is black."""
    return _pil(img).crop((left, top, left + width, top + height))


def center_crop(img: "Image", size: Size) -> "Image":
    """Apply `CenterCrop`."""
    return _op(vision.CenterCrop, size)(_pil(img))


def five_crop(img: "Image", size: Size) -> tuple["Image", ...]:
    """Apply `FiveCrop`."""
    return _op(vision.FiveCrop, size)(img)


def ten_crop(img: "Image", size: Size, use_vertical_flip: bool = False) -> tuple["Image", ...]:
    """Apply `TenCrop`."""
    return _op(vision.TenCrop, size, use_vertical_flip)(img)


def random_crop(
    img: "Image", size: Size, padding: Any, pad_if_needed: bool, fill_value: Fill, padding_mode: str
) -> "Image":
    """Apply `RandomCrop`."""
    op = _op(vision.RandomCrop, size, padding, pad_if_needed, fill_value, Border(padding_mode))
    return op(_pil(img))


def pad(img: "Image", padding: Any, fill_value: Fill, padding_mode: str) -> "Image":
    """Apply `Pad`."""
    return _op(vision.Pad, padding, fill_value, Border(padding_mode))(_pil(img))


def resize(img: "Image", size: Size, interpolation: int = Inter.BILINEAR) -> "Image":
    """Apply `Resize`."""
    op = _op(vision.Resize, size)
    return resolved(_resized(op, op._accept(_pil(img)), op.size, Inter(interpolation)))


def random_resize_crop(
    img: "Image",
    size: Size,
    scale: _Range,
    ratio: _Range,
    interpolation: int = Inter.BILINEAR,
    max_attempts: int = 10,
) -> "Image":
    """Apply `RandomResizedCrop`."""
    op = _op(vision.RandomResizedCrop, size, scale, ratio, Inter.BILINEAR, max_attempts)
    box = op._draw(picture := op._accept(_pil(img)), eager_stream())
    return resolved(geometry.resize(picture, box, pair(size), Inter(interpolation), op._error))


def horizontal_flip(img: "Image") -> "Image":
    """Swap left and right."""
    return mirrored(_pil(img), True)


def vertical_flip(img: "Image") -> "Image":
    """Swap top and bottom."""
    return mirrored(_pil(img), False)


def random_horizontal_flip(img: "Image", prob: float) -> "Image":
    """Apply `RandomHorizontalFlip`."""
    drawn = eager_stream().draw(_op(vision.RandomHorizontalFlip, prob), _pil(img))
    return mirrored(img, True) if drawn else img


def random_vertical_flip(img: "Image", prob: float) -> "Image":
    """Apply `RandomVerticalFlip`."""
    drawn = eager_stream().draw(_op(vision.RandomVerticalFlip, prob), _pil(img))
    return mirrored(img, False) if drawn else img


def rotate(
    img: "Image", angle: float, resample: int, expand: bool, center: Any, fill_value: Fill | None
) -> "Image":
    """Turn an image counter-clockwise by `angle` degrees, as `RandomRotation` does."""
    return random_rotation(img, (angle, angle), resample, expand, center, fill_value)


def random_rotation(
    img: "Image", degrees: Any, resample: int, expand: bool, center: Any, fill_value: Fill | None
) -> "Image":
    """Apply `RandomRotation`."""
    op = _op(vision.RandomRotation, degrees, Inter(resample), expand, center, fill_value or 0)
    return op(_pil(img))


def random_affine(
    img: "Image",
    angle: Any,
    translations: Any,
    scale: Any,
    shear: Any,
    resample: int,
    fill_value: Fill = 0,
) -> "Image":
    """Apply `RandomAffine`."""
    op = _op(vision.RandomAffine, angle, translations, scale, shear, Inter(resample), fill_value)
    return op(_pil(img))


def get_perspective_params(img: "Image", distortion_scale: float) -> tuple[_Points, _Points]:
    """Return the image's corners as (x, y), and where `RandomPerspective` would move them."""
    op = _op(vision.RandomPerspective, distortion_scale, 1)
    picture = op._accept(img)
    return list(op._corners(picture)), op._draw(picture, eager_stream()) or []


def perspective(
    img: "Image", start_points: _Points, end_points: _Points, interpolation: int = Inter.BICUBIC
) -> "Image":
    """Apply `vision.Perspective`."""
    return _op(vision.Perspective, start_points, end_points, Inter(interpolation))(_pil(img))


def adjust_brightness(img: "Image", brightness_factor: float) -> "Image":
    """Apply `vision.AdjustBrightness`."""
    return _op(vision.AdjustBrightness, float(brightness_factor))(_pil(img))


def adjust_contrast(img: "Image", contrast_factor: float) -> "Image":
    """Apply `vision.AdjustContrast`."""
    return _op(vision.AdjustContrast, float(contrast_factor))(_pil(img))


def adjust_saturation(img: "Image", saturation_factor: float) -> "Image":
    """Apply `vision.AdjustSaturation`."""
    return _op(vision.AdjustSaturation, float(saturation_factor))(_pil(img))


def adjust_hue(img: "Image", hue_factor: float) -> "Image":
    """Apply `vision.AdjustHue`."""
    return _op(vision.AdjustHue, float(hue_factor))(_pil(img))


def adjust_gamma(img: "Image", gamma: float, gain: float) -> "Image":
    """Apply `AdjustGamma`."""
    return _op(vision.AdjustGamma, float(gamma), float(gain))(_pil(img))


def auto_contrast(img: "Image", cutoff: float, ignore: Any) -> "Image":
    """Apply `AutoContrast`."""
    return _op(vision.AutoContrast, cutoff, ignore)(_pil(img))


def equalize(img: "Image") -> "Image":
    """Apply `Equalize`."""
    return _op(vision.Equalize)(_pil(img))


def invert_color(img: "Image") -> "Image":
    """Apply `Invert`."""
    return _op(vision.Invert)(_pil(img))


def grayscale(img: "Image", num_output_channels: int) -> "Image":
    """Apply `Grayscale`."""
    return grey_of(_pil(img), _op(vision.Grayscale, num_output_channels).num_output_channels)


def random_color(img: "Image", degrees: _Range) -> "Image":
    """Apply `RandomColor`."""
    return _op(vision.RandomColor, degrees)(_pil(img))


def random_sharpness(img: "Image", degrees: _Range) -> "Image":
    """Apply `RandomSharpness`."""
    return _op(vision.RandomSharpness, degrees)(_pil(img))


def random_lighting(img: "Image", alpha: float) -> "Image":
    """Apply `RandomLighting`."""
    return _op(vision.RandomLighting, alpha)(_pil(img))


def random_color_adjust(
    img: "Image", brightness: Any, contrast: Any, saturation: Any, hue: Any
) -> "Image":
    """Apply `RandomColorAdjust`."""
    return _op(vision.RandomColorAdjust, brightness, contrast, saturation, hue)(_pil(img))


def uniform_augment(img: Any, transforms: Sequence[Transform], num_ops: int) -> Any:
    """Apply `UniformAugment`."""
    return vision.UniformAugment(transforms, num_ops)(img)


def rgb_to_bgr(np_rgb_img: Array, is_hwc: bool) -> Array:
    """Apply `RgbToBgr`."""
    return _reversed_channels("rgb_to_bgr", _array(np_rgb_img), is_hwc)


def rgb_to_hsv(np_rgb_img: Array, is_hwc: bool) -> Array:
    """Apply `RgbToHsv`."""
    return _op(vision.RgbToHsv, is_hwc)(np_rgb_img)


def hsv_to_rgb(np_hsv_img: Array, is_hwc: bool) -> Array:
    """Apply `HsvToRgb`."""
    return _op(vision.HsvToRgb, is_hwc)(np_hsv_img)


def rgb_to_bgrs(np_rgb_imgs: Array, is_hwc: bool) -> Array:
    """Apply `RgbToBgr` to a batch."""
    return rgb_to_bgr(np_rgb_imgs, is_hwc)


def rgb_to_hsvs(np_rgb_imgs: Array, is_hwc: bool) -> Array:
    """Apply `RgbToHsv` to a batch."""
    return rgb_to_hsv(np_rgb_imgs, is_hwc)


def hsv_to_rgbs(np_hsv_imgs: Array, is_hwc: bool) -> Array:
    """Apply `HsvToRgb` to a batch."""
    return hsv_to_rgb(np_hsv_imgs, is_hwc)


def get_erase_params(
    np_img: Array, scale: _Range, ratio: _Range, value: Any, bounded: bool, max_attempts: int
) -> tuple[int, int, int, int, Any]:
    """Draw top, left, height, width and value for `erase`, as `RandomErasing` does.

    Unless `bounded`, the box is centred on any point and clipped. If no box fits, the result covers
    the image with itself.
    """
    number = isinstance(value, int | float)
    op = vision.RandomErasing(1, scale, ratio, 0 if number else value, max_attempts=max_attempts)
    rng, (channels, full_height, full_width) = eager_stream(), _array(np_img, 3).shape
    if not (drawn := op._draw(op._accept(np_img), rng)):
        return 0, 0, full_height, full_width, np_img
    top, left, height, width = drawn[:4]
    if not bounded:
        y, x = rng.integer(0, full_height), rng.integer(0, full_width)
        top, left = max(y - height // 2, 0), max(x - width // 2, 0)
        height = min(y + height // 2, full_height) - top
        width = min(x + width // 2, full_width) - left
    if isinstance(value, str):
        value = rng.numpy().normal(size=(channels, height, width))
    elif not number:
        value = np.full((channels, height, width), np.reshape(value, (-1, 1, 1)), np.float64)
    return top, left, height, width, value


def erase(
    np_img: Array, i: int, j: int, height: int, width: int, erase_value: Any, inplace: bool = False
) -> Array:
    """Set the box whose top is `i` and left is `j` of a (C, H, W) array."""
    out = _array(np_img, 3) if inplace else _array(np_img, 3).copy()
    out[:, i : i + height, j : j + width] = erase_value
    return out


def linear_transform(np_img: Array, transformation_matrix: Array, mean_vector: Array) -> Array:
    """Apply `LinearTransformation`."""
    return vision.LinearTransformation(transformation_matrix, mean_vector)(np_img)


def mix_up_single(
    batch_size: int, img: Array, label: Array, alpha: float = 0.2
) -> tuple[Array, Array]:
    """Apply `MixUp` within one batch."""
    return vision.MixUp(batch_size, alpha)(img, label)


def mix_up_muti(
    tmp: Any, batch_size: int, img: Array, label: Array, alpha: float = 0.2
) -> tuple[Array, Array]:
    """Apply `MixUp` with the last result, which `tmp` keeps as `image`, `label` and `is_first`."""
    op = vision.MixUp(batch_size, alpha, is_single=False)
    op._previous = None if tmp.is_first else (tmp.image, tmp.label)
    tmp.image, tmp.label = mixed = op(img, label)
    tmp.is_first = False
    return mixed


__all__ = defined_in(globals())
