"""Scale, normalise and reorder pixel values for a model."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, operation
from sporeform.transforms._casting import converted
from sporeform.vision._base import FLOAT32, NUMERIC_DTYPES, UINT8, LazyImageOperation
from sporeform.vision._color_spaces import OnArrays
from sporeform.vision._lazy import LazyImage
from sporeform.vision._values import standardize

_Means = Annotated[Sequence[float], rules.Items(rules.Real(0, 255))]
_Stds = Annotated[Sequence[float], rules.Items(rules.Real(0, 255, "(]"))]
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


class _Standardizing(LazyImageOperation):
    mean: Sequence[float]
    std: Sequence[float]
    is_hwc: bool

    _dtypes = NUMERIC_DTYPES
    _takes_planar = True

    def _prepare(self) -> None:
        if len(self.mean) != len(self.std):
            raise self._error(f"mean {self.mean} and std {self.std} differ in length", ValueError)
        self._mean, self._std = np.array([self.mean, self.std], np.float32)

    def _per_channel(self, shape: tuple[int, ...]) -> tuple[Array, Array]:
        """Return the mean and the std of each channel of such an image."""
        channels = shape[-1 if self.is_hwc else -3] if len(shape) > 2 else 1
        mean, std = self._mean, self._std
        if len(mean) != channels:
            if len(mean) != 1:
                raise self._error(
                    f"mean has {len(mean)} values, but with is_hwc={self.is_hwc} an image of shape "
                    f"{shape} has {channels} channel(s)"
                )
            return mean.repeat(channels), std.repeat(channels)
        return mean, std

    def _apply(self, image: LazyImage) -> Block:
        shape = image.shape
        mean, std = self._per_channel(shape)
        if len(shape) == 2 or image.planar != self.is_hwc:
            return image.standardize(mean, std)
        if self.is_hwc:
            return image.settle().standardize(mean, std)
        return standardize(image.pixels(), False, mean, std)


@operation
class Normalize(_Standardizing):
    """Compute ``(image - mean) / std`` for each channel, as float32.

    Args:
        mean: One value per channel, or one for all, from 0 to 255.
        std: As many values, above 0 and up to 255.
        is_hwc: Whether channels are the last axis. Otherwise they come before height.

    Examples:
        >>> vision.Normalize([1, 2], [2, 4])(np.array([[[3, 4]]], np.uint8))
        array([[[1. , 0.5]]], dtype=float32)
    """

    mean: _Means
    std: _Stds
    is_hwc: bool = True

    _max_rank = None


@operation
class NormalizePad(_Standardizing):
    """Apply `Normalize`, then append a channel of zeros. (H, W) counts as one channel.

    Args:
        mean: One value per channel, or one for all, from 0 to 255.
        std: As many values, above 0 and up to 255.
        dtype: "float32" or "float16".
        is_hwc: Whether channels are the last axis. Otherwise they are the first.

    Examples:
        >>> vision.NormalizePad([1], [2])(np.array([[[3, 5, 7]]], np.uint8))
        array([[[1., 2., 3., 0.]]], dtype=float32)
    """

    mean: _Means
    std: _Stds
    dtype: Annotated[str, rules.OneOf("float32", "float16")] = "float32"
    is_hwc: bool = True

    def _takes_block(self, image: LazyImage) -> bool:
        return False

    def _apply(self, image: LazyImage) -> Block:
        pixels = image.pixels()
        mean, std = self._per_channel(pixels.shape)
        if pixels.ndim == 2:
            pixels = pixels[..., None] if self.is_hwc else pixels[None]
        return standardize(pixels, self.is_hwc, mean, std, True, self.dtype == "float16")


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
        return image if dtype == FLOAT32 else converted(image.array(), dtype)


def divide_by_full_scale(image: LazyImage, dtype: np.dtype[Any]) -> Block:
    """Do as `ToTensor`, but by a division, in float64 for integers."""
    full_scale = _FULL_SCALE.get(image.dtype, 255)
    # A quotient that is rounded to float64 and then to float32 equals the float32 quotient.
    if dtype == FLOAT32 and image.dtype in (UINT8, FLOAT32):
        return image.scale(full_scale, divide=True).to_planar()
    return (image.to_planar().array() / full_scale).astype(dtype, copy=False)


def standardize_as_is(planes: Array, mean: Sequence[float], std: Sequence[float]) -> Array:
    """Do as `Normalize` on (..., C, H, W) floats, but in their own precision."""
    means, stds = np.array([mean, std], planes.dtype)[..., None, None]
    return (planes - means) / stds


@operation
class LinearTransformation(OnArrays):
    """Flatten an array, compute ``(values - mean_vector) @ transformation_matrix``, and reshape it.

    This whitens images. The result's type follows NumPy's rules.

    Args:
        transformation_matrix: A (D, D) array, where D is the number of values in an image.
        mean_vector: A (D,) array.

    Examples:
        >>> vision.LinearTransformation(2 * np.eye(2), np.ones(2))(np.array([[[3, 4]]]))
        array([[[4., 6.]]])
    """

    transformation_matrix: Annotated[Array, rules.Instance(np.ndarray)]
    mean_vector: Annotated[Array, rules.Instance(np.ndarray)]

    def _prepare(self) -> None:
        for array in self.transformation_matrix, self.mean_vector:
            if array.dtype.kind not in "biuf":
                raise self._error(f"takes arrays of real numbers, got {array.dtype}", TypeError)
        matrix, mean = self.transformation_matrix.shape, self.mean_vector.shape
        if len(mean) != 1 or matrix != mean * 2:
            found = f"shapes {matrix} and {mean}"
            raise self._error(f"takes a (D, D) matrix and a (D,) mean, got {found}", ValueError)

    def _apply(self, image: Array) -> Array:
        if image.size != len(self.mean_vector):
            wanted = f"{len(self.mean_vector)} values"
            raise self._error(f"takes an image of {wanted}, got shape {image.shape}", ValueError)
        centred = image.reshape(-1) - self.mean_vector
        return np.dot(centred, self.transformation_matrix).reshape(image.shape)
