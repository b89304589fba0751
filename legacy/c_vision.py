"""``vision.c_transforms``: the array path of the image ops, whatever the input is."""

from collections.abc import Sequence
from dataclasses import field
from typing import Annotated, Any

from sporeform import vision
from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation
from sporeform.legacy._adapting import Native, NativeContainer, OrNumPy, defined_in
from sporeform.transforms._strides import copied
from sporeform.vision import (
    AutoAugmentPolicy,
    Border,
    ConvertMode,
    ImageBatchFormat,
    ImageTensorOperation,
    Inter,
    SliceMode,
)
from sporeform.vision._base import CV_DTYPES
from sporeform.vision._decoding import Decoding

_ANTIALIAS = Inter.ANTIALIAS
_Means = Annotated[Sequence[float], rules.Items(OrNumPy(rules.Real(0, 255)))]
_Stds = Annotated[Sequence[float], rules.Items(OrNumPy(rules.Real(0, 255, "(]")))]


class _Vision(Native):
    _home = "vision.c_transforms"


@operation
class Decode(_Vision, vision.Decode, use="vision.Decode()"):
    """Decode a file to an (H, W, 3) uint8 RGB array. ``Decode(True)`` too gives an array.

    Args:
        rgb: Must be True by the time the op is called.

    Examples:
        >>> vision.c_transforms.Decode(True)(vision.encode_png(np.zeros((2, 4), np.uint8))).shape
        (2, 4, 3)
    """

    to_pil: bool = field(default=False, init=False)
    rgb: bool = True

    def _accept(self, value: Any) -> Any:
        if not self.rgb:
            raise self._error("rgb=False is not supported; decode to RGB, then use ConvertColor")
        return super()._accept(value)


@operation
class Normalize(_Vision, vision.Normalize):
    """Compute ``(image - mean) / std`` for each channel of an HWC image, as float32.

    Args:
        mean: One value per channel, or one for all, from 0 to 255.
        std: As many values, above 0 and up to 255.

    Examples:
        >>> vision.c_transforms.Normalize([1], [2])(np.array([[3]], np.uint8))
        array([[1.]], dtype=float32)
    """

    mean: _Means
    std: _Stds
    is_hwc: bool = field(default=True, init=False)


@operation
class NormalizePad(_Vision, vision.NormalizePad):
    """Apply `Normalize` to an HWC image, then append a channel of zeros.

    Args:
        mean: One value per channel, or one for all, from 0 to 255.
        std: As many values, above 0 and up to 255.
        dtype: "float32" or "float16".

    Examples:
        >>> vision.c_transforms.NormalizePad([1], [2])(np.array([[3]], np.uint8))
        array([[[1., 0.]]], dtype=float32)
    """

    mean: _Means
    std: _Stds
    is_hwc: bool = field(default=True, init=False)


@operation
class CutOut(_Vision, vision.CutOut):
    """Zero squares at random places of an HWC image. They may lie partly or wholly outside it.

    Args:
        length: The side of each square.
        num_patches: How many squares there are.

    Examples:
        >>> vision.c_transforms.CutOut(2)(np.ones((4, 4, 3), np.uint8)).shape
        (4, 4, 3)
    """

    is_hwc: bool = field(default=True, init=False)


@operation
class RgbToBgr(_Vision, vision.ConvertColor, use="vision.ConvertColor(ConvertMode.COLOR_RGB2BGR)"):
    """Reverse the channels of an (H, W, 3) image.

    Examples:
        >>> vision.c_transforms.RgbToBgr()(np.array([[[1, 2, 3]]], np.uint8))
        array([[[3, 2, 1]]], dtype=uint8)
    """

    convert_mode: ConvertMode = field(default=ConvertMode.COLOR_RGB2BGR, init=False)

    _dtypes = CV_DTYPES

    def _prepare(self) -> None:
        super()._prepare()
        self._channels = (3,)  # type: ignore[misc]

    def _apply(self, image: Array) -> Array:
        if image.dtype in vision.ConvertColor._dtypes:
            return super()._apply(image)
        return copied(image[..., ::-1])


class UniformAugment(_Vision, NativeContainer, vision.UniformAugment):
    """Pick some distinct ops, and apply each with probability one half, in the list's order.

    Args:
        transforms: The ops to pick from. Functions and Python ops are refused.
        num_ops: How many to pick.

    Examples:
        >>> augment = vision.c_transforms.UniformAugment([vision.Invert(), vision.Equalize()])
        >>> augment(np.zeros((4, 4, 3), np.uint8)).shape
        (4, 4, 3)
    """

    def _prepare(self) -> None:
        super()._prepare()
        if self._may_make_pil:
            raise self._error(f"takes only ops on arrays, got {self.transforms}", TypeError)


@operation
class SoftDvppDecodeResizeJpeg(
    _Vision, Decoding, vision.Resize, use="[vision.Decode(), vision.Resize(size)]"
):
    """Decode a file, and resize it with linear interpolation.

    Args:
        size: (height, width), or the length of the shorter side.

    Examples:
        >>> file = vision.encode_jpeg(np.zeros((8, 16, 3), np.uint8))
        >>> vision.c_transforms.SoftDvppDecodeResizeJpeg(4)(file).shape
        (4, 8, 3)
    """

    interpolation: Inter = field(default=Inter.LINEAR, init=False)


@operation
class SoftDvppDecodeRandomCropResizeJpeg(
    _Vision, vision.RandomCropDecodeResize, use="vision.RandomCropDecodeResize"
):
    """Decode a window of random area and shape, and resize it with linear interpolation.

    Args:
        size: The output's (height, width), or one number for a square.
        scale: The range of the window's share of the image's area.
        ratio: The range of the window's width divided by its height.
        max_attempts: How many windows to try before taking the largest central one.

    Examples:
        >>> file = vision.encode_jpeg(np.zeros((8, 16, 3), np.uint8))
        >>> vision.c_transforms.SoftDvppDecodeRandomCropResizeJpeg(4)(file).shape
        (4, 4, 3)
    """

    interpolation: Inter = field(default=Inter.LINEAR, init=False)


class AdjustGamma(_Vision, vision.AdjustGamma): ...


class AutoAugment(_Vision, vision.AutoAugment): ...


class AutoContrast(_Vision, vision.AutoContrast): ...


class BoundingBoxAugment(_Vision, vision.BoundingBoxAugment): ...


class CenterCrop(_Vision, vision.CenterCrop): ...


class ConvertColor(_Vision, vision.ConvertColor): ...


class Crop(_Vision, vision.Crop): ...


class CutMixBatch(_Vision, vision.CutMixBatch): ...


@operation
class Equalize(_Vision, vision.Equalize): ...


class GaussianBlur(_Vision, vision.GaussianBlur): ...


@operation
class HorizontalFlip(_Vision, vision.HorizontalFlip): ...


@operation
class HWC2CHW(_Vision, vision.HWC2CHW): ...


@operation
class Invert(_Vision, vision.Invert): ...


class MixUpBatch(_Vision, vision.MixUpBatch): ...


class Pad(_Vision, vision.Pad): ...


class RandomAdjustSharpness(_Vision, vision.RandomAdjustSharpness): ...


class RandomAffine(_Vision, vision.RandomAffine): ...


class RandomAutoContrast(_Vision, vision.RandomAutoContrast): ...


class RandomColor(_Vision, vision.RandomColor): ...


class RandomColorAdjust(_Vision, vision.RandomColorAdjust): ...


class RandomCrop(_Vision, vision.RandomCrop): ...


class RandomCropDecodeResize(_Vision, vision.RandomCropDecodeResize): ...


class RandomCropWithBBox(_Vision, vision.RandomCropWithBBox): ...


class RandomEqualize(_Vision, vision.RandomEqualize): ...


class RandomHorizontalFlip(_Vision, vision.RandomHorizontalFlip): ...


class RandomHorizontalFlipWithBBox(_Vision, vision.RandomHorizontalFlipWithBBox): ...


class RandomInvert(_Vision, vision.RandomInvert): ...


class RandomLighting(_Vision, vision.RandomLighting): ...


class RandomPosterize(_Vision, vision.RandomPosterize): ...


class RandomResize(_Vision, vision.RandomResize): ...


class RandomResizedCrop(_Vision, vision.RandomResizedCrop): ...


class RandomResizedCropWithBBox(_Vision, vision.RandomResizedCropWithBBox): ...


class RandomResizeWithBBox(_Vision, vision.RandomResizeWithBBox): ...


class RandomRotation(_Vision, vision.RandomRotation): ...


class RandomSelectSubpolicy(_Vision, vision.RandomSelectSubpolicy): ...


class RandomSharpness(_Vision, vision.RandomSharpness): ...


class RandomSolarize(_Vision, vision.RandomSolarize): ...


class RandomVerticalFlip(_Vision, vision.RandomVerticalFlip): ...


class RandomVerticalFlipWithBBox(_Vision, vision.RandomVerticalFlipWithBBox): ...


class Rescale(_Vision, vision.Rescale): ...


class Resize(_Vision, vision.Resize):
    def _from_user(self, value: Any) -> Any:
        if self._method is _ANTIALIAS:
            raise self._error(f"{_ANTIALIAS!r} is for py_transforms.Resize", TypeError)
        return super()._from_user(value)


class ResizeWithBBox(_Vision, vision.ResizeWithBBox): ...


class Rotate(_Vision, vision.Rotate): ...


class SlicePatches(_Vision, vision.SlicePatches): ...


@operation
class VerticalFlip(_Vision, vision.VerticalFlip): ...


__all__ = [
    "AutoAugmentPolicy",
    "Border",
    "ConvertMode",
    "ImageBatchFormat",
    "ImageTensorOperation",
    "Inter",
    "SliceMode",
]
__all__ += defined_in(globals())
