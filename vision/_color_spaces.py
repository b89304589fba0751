"""Convert between RGB, grey, HSV and other orders of channels."""

from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from sporeform.core import libs, rules
from sporeform.core.deferred import Array, resolved
from sporeform.core.operation import PyTensorOperation, operation, shortcut
from sporeform.core.streams import Stream
from sporeform.transforms._strides import copied, dense
from sporeform.vision._base import UINT8, ImageTensorOperation
from sporeform.vision._channels import to_grey
from sporeform.vision._float_colors import convert_hsv
from sporeform.vision._pillow import grey_of
from sporeform.vision._retouching import COLOR_DTYPES
from sporeform.vision.utils import ConvertMode

if TYPE_CHECKING:
    from PIL.Image import Image


@operation
class ConvertColor(ImageTensorOperation):
    """Reorder channels, add or drop alpha, or convert to or from grey. Grey comes as (H, W).

    Args:
        convert_mode: The conversion, which gives what OpenCV's of the same name does.

    Examples:
        >>> vision.ConvertColor(vision.ConvertMode.COLOR_RGB2BGR)(np.array([[[1, 2, 3]]], np.uint8))
        array([[[3, 2, 1]]], dtype=uint8)
    """

    convert_mode: ConvertMode

    _dtypes = COLOR_DTYPES

    def _prepare(self) -> None:
        before, _, after = self.convert_mode.name.removeprefix("COLOR_").partition("2")
        self._channels = (1,) if before == "GRAY" else (3, 4)  # type: ignore[misc]
        self._to_grey, self._blue_first = after == "GRAY", before[0] == "B"
        self._reverses = before == after[::-1]

    def _apply(self, image: Array) -> Array:
        if self._to_grey and image.dtype == UINT8:
            return to_grey(image, self._blue_first)
        if self._reverses and image.dtype == UINT8 and image.shape[2] == 3:
            return copied(image[..., ::-1])
        return libs.cv2.cvtColor(dense(image), self.convert_mode)


class _OnPil(PyTensorOperation):
    def _accept(self, value: Any) -> "Image":
        image = resolved(value)
        if not libs.is_pil(image):
            raise self._error(f"takes a PIL image, got {type(image).__name__}", TypeError)
        return image


@operation
class Grayscale(_OnPil):
    """Turn a PIL image grey.

    Args:
        num_output_channels: 1 for mode L, or 3 for RGB with equal channels.

    Examples:
        >>> vision.Grayscale()(vision.ToPIL()(np.array([[[255, 0, 0]]], np.uint8))).getpixel((0, 0))
        76
    """

    num_output_channels: Annotated[int, rules.OneOf(1, 3)] = 1

    def _apply(self, image: "Image") -> "Image":
        return grey_of(image, self.num_output_channels)

    @shortcut
    def __call__(self, *inputs: Any) -> Any:
        if len(inputs) == 1 and libs.is_pil(inputs[0]):
            return grey_of(inputs[0], self.num_output_channels)
        return super().__call__(*inputs)


@operation
class RandomGrayscale(_OnPil):
    """Turn a PIL image grey, or not. A grey result is RGB, unless the input has mode L.

    Args:
        prob: The probability of turning it grey.

    Examples:
        >>> red = vision.ToPIL()(np.array([[[255, 0, 0]]], np.uint8))
        >>> vision.RandomGrayscale(1)(red).getpixel((0, 0))
        (76, 76, 76)
    """

    prob: Annotated[float, rules.PROBABILITY] = 0.1

    def _draw(self, image: "Image", rng: Stream) -> bool:
        return rng.chance(self.prob)

    def _apply(self, image: "Image", applied: bool) -> "Image":
        return grey_of(image, 1 if image.mode == "L" else 3) if applied else image


class OnArrays(PyTensorOperation):
    """Base class of the ops that take NumPy arrays of numbers, and refuse PIL images."""

    def _accept(self, value: Any) -> Any:
        array = resolved(value)
        if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf":
            found = getattr(array, "dtype", type(array).__name__)
            raise self._error(f"takes an array of numbers, got {found}", TypeError)
        return array


@operation
class _HsvConversion(OnArrays):
    is_hwc: bool = False

    _from_hsv = False

    def _apply(self, image: Array) -> Array:
        axis = -1 if self.is_hwc else -3
        if image.ndim not in (3, 4) or image.shape[axis] != 3:
            wanted = "(H, W, 3)" if self.is_hwc else "(3, H, W)"
            raise self._error(f"takes {wanted} or a batch of them, got {image.shape}", TypeError)
        # MindSpore computes on NumPy scalars, which NumPy 1 widens and NumPy 2 does not.
        dtype = (image.dtype.type(1) / 6.0).dtype
        gap = 1 if self.is_hwc else image.shape[-2] * image.shape[-1]
        out = convert_hsv(image, gap, self._from_hsv, dtype.itemsize > 4)
        return out.astype(dtype, copy=False)


class RgbToHsv(_HsvConversion):
    """Convert an RGB array, or a batch of them, to HSV as `colorsys` does. Hue runs from 0 to 1.

    Args:
        is_hwc: Whether channels are the last axis. Otherwise they come before height.

    Examples:
        >>> vision.RgbToHsv(is_hwc=True)(np.array([[[0.0, 0.5, 0.5]]]))
        array([[[0.5, 1. , 0.5]]])
    """


class HsvToRgb(_HsvConversion):
    """Convert an HSV array, or a batch of them, to RGB as `colorsys` does. Hue runs from 0 to 1.

    Args:
        is_hwc: Whether channels are the last axis. Otherwise they come before height.

    Examples:
        >>> vision.HsvToRgb(is_hwc=True)(np.array([[[0.5, 1.0, 0.5]]]))
        array([[[0. , 0.5, 0.5]]])
    """

    _from_hsv = True
