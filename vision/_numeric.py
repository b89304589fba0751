"""Scale, normalise and reorder pixel values for a model."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from sporeform.core import rules
from sporeform.core.operation import Block, operation
from sporeform.vision._base import FLOAT32, NUMERIC_DTYPES, LazyImageOperation
from sporeform.vision._lazy import LazyImage, standardize_planes

_FULL_SCALE = {np.dtype(np.bool_): 1, np.dtype(np.uint16): 65535}


@operation
class Rescale(LazyImageOperation):
    """Compute ``image * rescale + shift``, as float32.

    Args:
        rescale: The factor.
        shift: What is added after it.

    Examples:
        >>> vision.Rescale(0.5, -1)(np.array([[0, 3]], np.uint8))
        array([[-1. ,  0.5]], dtype=float32)
    """

    rescale: Annotated[float, rules.Real()]
    shift: Annotated[float, rules.Real()]

    _max_rank = None
    _takes_planar = True

    def _apply(self, image: LazyImage) -> LazyImage:
        return image.scale(self.rescale, self.shift)


@operation
class Normalize(LazyImageOperation):
    """Compute ``(image - mean) / std`` for each channel, as float32.

    Args:
        mean: One value per channel, or one for all, from 0 to 255.
        std: As many values, above 0 and up to 255.
        is_hwc: Whether channels are the last axis. Otherwise they come before height.

    Examples:
        >>> vision.Normalize([1, 2], [2, 4])(np.array([[[3, 4]]], np.uint8))
        array([[[1. , 0.5]]], dtype=float32)
    """

    mean: Annotated[Sequence[float], rules.Items(rules.Real(0, 255))]
    std: Annotated[Sequence[float], rules.Items(rules.Real(0, 255, "(]"))]
    is_hwc: bool = True

    _max_rank = None
    _dtypes = NUMERIC_DTYPES
    _takes_planar = True

    def _prepare(self) -> None:
        if len(self.mean) != len(self.std):
            raise self._error(f"mean {self.mean} and std {self.std} differ in length", ValueError)
        self._mean, self._std = np.array([self.mean, self.std], np.float32)

    def _apply(self, image: LazyImage) -> Block:
        shape = image.shape
        channels = shape[-1 if self.is_hwc else -3] if len(shape) > 2 else 1
        mean, std = self._mean, self._std
        if len(mean) != channels:
            if len(mean) != 1:
                raise self._error(
                    f"mean has {len(mean)} values, but with is_hwc={self.is_hwc} an image of shape "
                    f"{shape} has {channels} channel(s)"
                )
            mean, std = mean.repeat(channels), std.repeat(channels)
        if len(shape) == 2 or image.planar != self.is_hwc:
            return image.standardize(mean, std)
        if self.is_hwc:
            return image.settle().standardize(mean, std)
        return standardize_planes(image.pixels(), shape[-2] * shape[-1], mean, std)


class HWC2CHW(LazyImageOperation):
    """Move the channels to the first axis. An (H, W) image stays as it is.

    Examples:
        >>> vision.HWC2CHW()(np.zeros((4, 6, 3), np.uint8)).shape
        (3, 4, 6)
    """

    def _apply(self, image: LazyImage) -> LazyImage:
        return image.to_planar() if image.ndim == 3 else image


@operation
class ToTensor(LazyImageOperation):
    """Scale an image by 1/255 and move its channels first; (H, W) becomes (1, H, W).

    Floats are scaled too, as in MindSpore. uint16 is scaled by 1/65535, and True becomes 1.

    Args:
        output_type: A MindSpore or NumPy type, to which the float32 result is cast.

    Examples:
        >>> vision.ToTensor()(np.array([[0, 255]], np.uint8))
        array([[[0., 1.]]], dtype=float32)
    """

    output_type: Annotated[
        Any, rules.Where(rules.ElementType(), lambda kind: kind.dtype.kind != "U", "but not text")
    ] = np.float32

    def _apply(self, image: LazyImage) -> Block:
        image.scale(1 / _FULL_SCALE.get(image.dtype, 255)).to_planar()
        dtype = self.output_type.dtype
        return image if dtype == FLOAT32 else image.array().astype(dtype)
