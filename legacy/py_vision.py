"""``vision.py_transforms``: ops on PIL images, and on channels-first arrays."""

from collections.abc import Sequence
from dataclasses import field
from typing import Annotated, Any, ClassVar

import numpy as np

from sporeform import transforms, vision
from sporeform.core import rules
from sporeform.core.deferred import Array, Deferred, as_array
from sporeform.core.operation import Block, PyTensorOperation, operation
from sporeform.core.streams import Stream
from sporeform.legacy._adapting import OrNumPy, Python, defined_in, is_pil
from sporeform.transforms import not_random
from sporeform.transforms._strides import copied
from sporeform.vision import Border, Inter
from sporeform.vision._base import FLOAT32, NUMERIC_DTYPES
from sporeform.vision._color_spaces import OnArrays
from sporeform.vision._conversions import without_pillow
from sporeform.vision._lazy import LazyImage
from sporeform.vision._numeric import divide_by_full_scale, standardize_as_is
from sporeform.vision._painted import Painted
from sporeform.vision._warping import _either_way

_TO_FLOAT16 = transforms.TypeCast(np.float16)
_EXAMPLE = """It takes only PIL images.

Examples:
    >>> image = vision.ToPIL()(np.zeros((8, 8, 3), np.uint8))
    >>> vision.py_transforms.{op}(image).size
    {size}
"""


class _Vision(Python):
    _home = "vision.py_transforms"


class _OnPil(_Vision):
    """Refuses arrays, so its docstring's example is made from the class keywords instead."""

    def __init_subclass__(cls, example: str = "", size: tuple[int, int] = (8, 8)) -> None:
        super().__init_subclass__()
        if cls.__module__ == __name__ and cls.__name__[0] != "_":
            text = (cls.__doc__ or "").partition("Examples:")[0]
            cls.__doc__ = text + _EXAMPLE.format(op=f"{cls.__name__}({example})", size=size)


class _Color(_OnPil):
    """The geometric ops make this check themselves."""

    def _accept(self, value: Any) -> Any:
        if not is_pil(value):
            raise self._error("takes a PIL image; put Decode or ToPIL before it", TypeError)
        return super()._accept(value)


class _OnArrays(_Vision):
    """Refuses PIL images, and arrays of the wrong rank."""

    _ranks: ClassVar[Sequence[int]] = (3,)
    _dtypes = NUMERIC_DTYPES

    def _from_user(self, value: Any) -> Any:
        return value

    def _accept(self, value: Any, *more: Any) -> Any:
        if is_pil(value) or not isinstance(value, np.ndarray | Deferred):
            found = "a PIL image; put ToTensor before it" if is_pil(value) else type(value).__name__
            raise self._error(f"takes an array, got {found}", TypeError)
        return super()._accept(value, *more)

    def _check(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        if len(shape) not in self._ranks or 0 in shape or dtype not in self._dtypes:
            ranks = " or ".join(map(str, self._ranks))
            found = f"{dtype} of shape {shape}"
            raise self._error(f"takes numbers with {ranks} axes, got {found}", TypeError)


@operation
class Decode(_Vision, vision.Decode, use="vision.Decode(to_pil=True)"):
    """Decode a file to an RGB PIL image.

    Examples:
        >>> vision.py_transforms.Decode()(vision.encode_png(np.zeros((2, 4), np.uint8))).size
        (4, 2)
    """

    to_pil: bool = field(default=True, init=False)


class ToTensor(_OnArrays, vision.ToTensor):
    """Divide an image by 255 and move its channels first; (H, W) becomes (1, H, W).

    `vision.ToTensor` multiplies by 1/255 instead, which can differ in the last bit.

    Args:
        output_type: The NumPy type of the result.

    Examples:
        >>> vision.py_transforms.ToTensor()(np.array([[0, 255]], np.uint8))
        array([[[0., 1.]]], dtype=float32)
    """

    _ranks = (2, 3)

    def _accept(self, value: Any) -> Any:
        return super()._accept(without_pillow(value))

    def _apply(self, image: LazyImage) -> Block:
        return divide_by_full_scale(image, self.output_type.dtype)


@operation
class ToType(_OnArrays, transforms.TypeCast, use="transforms.TypeCast"):
    """Cast an array.

    Args:
        output_type: The NumPy type of the result.

    Examples:
        >>> vision.py_transforms.ToType(np.uint8)(np.array([1.5]))
        array([1], dtype=uint8)
    """

    data_type: Any = field(init=False)
    output_type: Annotated[Any, rules.ElementType()]

    def _prepare(self) -> None:
        self.data_type = self.output_type


@operation
class HWC2CHW(_OnArrays, vision.HWC2CHW):
    _ranks = (2, 3)


@operation
class Normalize(_OnArrays, vision.Normalize, use="vision.Normalize(mean, std, is_hwc=False)"):
    """Compute ``(image - mean) / std`` for each channel of a (C, H, W) array of floats.

    The result has the input's type.

    Args:
        mean: One value per channel, or one for all, from 0 to 1.
        std: As many values, above 0 and up to 1.

    Examples:
        >>> vision.py_transforms.Normalize([0.5, 0], [0.25, 1])(np.ones((2, 1, 1))).ravel()
        array([2., 1.])
    """

    mean: Annotated[Sequence[float], rules.Items(OrNumPy(rules.Real(0, 1)))]
    std: Annotated[Sequence[float], rules.Items(OrNumPy(rules.Real(0, 1, "(]")))]
    is_hwc: bool = field(default=False, init=False)

    def _apply(self, image: LazyImage) -> Block:
        if image.dtype.kind != "f":
            message = f"takes floats, got {image.dtype}; put ToTensor before it"
            raise self._error(message, NotImplementedError)
        if image.dtype == FLOAT32:
            return super()._apply(image)
        self._per_channel(image.shape)
        return standardize_as_is(image.pixels(), self.mean, self.std)


@operation
class NormalizePad(Normalize, use="vision.NormalizePad(mean, std, dtype, is_hwc=False)"):
    """Apply this module's `Normalize`, then append a plane of zeros.

    Args:
        mean: One value per channel, or one for all, from 0 to 1.
        std: As many values, above 0 and up to 1.
        dtype: "float16", or "float32", which leaves float64 as it is.

    Examples:
        >>> vision.py_transforms.NormalizePad([0.5], [0.25])(np.ones((1, 1, 1))).ravel()
        array([2., 0.])
    """

    dtype: Annotated[str, rules.OneOf("float32", "float16")] = "float32"

    def _takes_block(self, image: LazyImage) -> bool:
        return False

    def _apply(self, image: LazyImage) -> Block:
        return _with_zero_plane(as_array(super()._apply(image)), self.dtype)


def _with_zero_plane(planes: Array, dtype: str) -> Array:
    padded = np.concatenate([planes, np.zeros((1, *planes.shape[1:]), FLOAT32)])
    return _TO_FLOAT16(padded) if dtype == "float16" else padded


@operation
class Cutout(_OnArrays, vision.CutOut, use="vision.CutOut(length, num_patches, is_hwc=False)"):
    """Zero squares of a (C, H, W) array, each centred on a random point of it.

    Args:
        length: The side of each square, which is rounded down to an even number.
        num_patches: How many squares there are.

    Examples:
        >>> bool(vision.py_transforms.Cutout(4)(np.ones((1, 4, 4))).all())
        False
    """

    is_hwc: bool = field(default=False, init=False)

    def _draw(self, image: Painted, rng: Stream) -> list[list[int]]:
        _, height, width = image.shape
        if self.length > min(height, width):
            raise self._error(f"length {self.length} does not fit in shape {image.shape}")
        return [[rng.integer(0, height), rng.integer(0, width)] for _ in range(self.num_patches)]

    def _apply(self, image: Painted, centres: list[list[int]]) -> Painted:
        reach = self.length // 2
        for y, x in centres:
            image.paint(False, y - reach, x - reach, 2 * reach, 2 * reach)
        return image


@operation
class RgbToBgr(
    _Vision, OnArrays, use="vision.ConvertColor(ConvertMode.COLOR_RGB2BGR) on HWC images"
):
    """Reverse the three channels of an array, or of a batch of them.

    Args:
        is_hwc: Whether channels are the last axis. Otherwise they come before height.

    Examples:
        >>> vision.py_transforms.RgbToBgr()(np.arange(3).reshape(3, 1, 1)).ravel()
        array([2, 1, 0])
    """

    is_hwc: bool = False

    def _apply(self, image: Array) -> Array:
        return _reversed_channels(self._name, image, self.is_hwc)


def _reversed_channels(owner: str, image: Array, is_hwc: bool) -> Array:
    axis = -1 if is_hwc else -3
    if image.ndim not in (3, 4) or image.shape[axis] != 3:
        wanted = "(H, W, 3)" if is_hwc else "(3, H, W)"
        raise TypeError(f"{owner}: takes {wanted} or a batch of them, got {image.shape}")
    return copied(image[..., ::-1] if is_hwc else image[..., ::-1, :, :])


class _WithPillowFilter(_OnPil):
    interpolation: Inter

    def _prepare(self) -> None:
        if self.interpolation in (Inter.AREA, Inter.PILCUBIC):
            self.interpolation = Inter.BICUBIC
        super()._prepare()


class Resize(_WithPillowFilter, vision.Resize, example="4", size=(4, 4)):
    """Resize a PIL image.

    Args:
        size: (height, width), or the length of the shorter side.
        interpolation: How pixels are interpolated. AREA and PILCUBIC mean BICUBIC.
    """


class RandomResizedCrop(_WithPillowFilter, vision.RandomResizedCrop, example="4", size=(4, 4)): ...


class RandomAffine(_OnPil, vision.RandomAffine, example="10, (0.1, 0.1)"): ...


@operation
class RandomColorAdjust(_Color, vision.RandomColorAdjust, example="0.4, 0.4, 0.4"):
    hue: Annotated[
        float | tuple[float, float],
        rules.Either(rules.Real(0), rules.OrderedPair(rules.Real(-0.5, 0.5))),
    ] = (0, 0)

    def _apply(self, image: Any, steps: list[list[Any]]) -> Any:
        for name, amount in steps:
            if name == "hue" and abs(amount) > 0.5:
                raise self._error(f"hue={self.hue} drew {amount:.2f}, which is beyond ±0.5")
        return super()._apply(image, steps)


class UniformAugment(_Vision, vision.UniformAugment):
    """Pick some distinct ops, and apply each with probability one half, in a random order.

    Args:
        transforms: The ops and functions to pick from.
        num_ops: How many to pick.

    Examples:
        >>> vision.py_transforms.UniformAugment([abs, round], 2)(3)
        3
    """


class AdjustGamma(_Color, vision.AdjustGamma, example="2"): ...


class AutoContrast(_Color, vision.AutoContrast): ...


class CenterCrop(_OnPil, vision.CenterCrop, example="4", size=(4, 4)): ...


@operation
class Equalize(_Color, vision.Equalize): ...


@operation
class Invert(_Color, vision.Invert): ...


class Pad(_OnPil, vision.Pad, example="1", size=(10, 10)): ...


class RandomColor(_Color, vision.RandomColor): ...


class RandomCrop(_OnPil, vision.RandomCrop, example="4", size=(4, 4)): ...


class RandomHorizontalFlip(_OnPil, vision.RandomHorizontalFlip): ...


class RandomLighting(_Color, vision.RandomLighting): ...


class RandomRotation(_OnPil, vision.RandomRotation, example="30"):
    def _prepare(self) -> None:
        super()._prepare()
        self._angles = _either_way(self.degrees)


class RandomSharpness(_Color, vision.RandomSharpness): ...


class RandomVerticalFlip(_OnPil, vision.RandomVerticalFlip): ...


class FiveCrop(_Vision, vision.FiveCrop): ...


class Grayscale(_Vision, vision.Grayscale): ...


class HsvToRgb(_Vision, vision.HsvToRgb): ...


class LinearTransformation(_Vision, vision.LinearTransformation): ...


class MixUp(_Vision, vision.MixUp): ...


class RandomErasing(_Vision, vision.RandomErasing): ...


class RandomGrayscale(_Vision, vision.RandomGrayscale): ...


class RandomPerspective(_Vision, vision.RandomPerspective): ...


class RgbToHsv(_Vision, vision.RgbToHsv): ...


class TenCrop(_Vision, vision.TenCrop): ...


@operation
class ToPIL(_Vision, vision.ToPIL): ...


__all__ = ["Border", "Inter", "PyTensorOperation", "not_random"]
__all__ += defined_in(globals())
