"""Mix the images of a batch, and their labels with them."""

from typing import Annotated, Any

import numpy as np

from sporeform.core import forking, rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Values, operation
from sporeform.core.streams import Stream
from sporeform.vision._base import CV_DTYPES, EXTENT, FLOAT32, UINT8, ImageTensorOperation
from sporeform.vision._color_spaces import OnArrays
from sporeform.vision._floats import mix_rows
from sporeform.vision._rectangles import draw_patches, paste_patches
from sporeform.vision._stepwise import saturated
from sporeform.vision.utils import ImageBatchFormat

_ALPHA = rules.Real(0, ends="(]")
_FLOAT64 = np.dtype(np.float64)


class _BatchMixing(ImageTensorOperation):
    """Takes a batch of images and their one-hot labels."""

    _columns = 2
    _channel_axes: tuple[int, ...] = (3, 1)

    def _to_user(self, outputs: Values, inputs: Values) -> Values:
        return outputs

    def _accept_columns(self, values: Values) -> Values:
        images, labels = self._as_array(values[0]), self._as_array(values[1])
        axes, shape = self._channel_axes, images.shape
        if (
            len(shape) != 4
            or 0 in shape
            or not (shape[axes[0]] in (1, 3) or shape[axes[-1]] in (1, 3))
        ):
            wanted = " or ".join("(N, C, H, W)" if i == 1 else "(N, H, W, C)" for i in axes)
            raise self._error(f"takes {wanted} with 1 or 3 channels, got shape {images.shape}")
        if labels.ndim not in (2, 3) or len(labels) != len(images):
            raise self._error(
                f"takes one-hot labels of shape ({len(images)}, C) or ({len(images)}, L, C), got "
                f"{labels.shape}; apply OneHot, and batch first"
            )
        if images.dtype not in self._dtypes or labels.dtype.kind not in "biuf":
            raise self._error(f"cannot mix images of {images.dtype} with labels of {labels.dtype}")
        return images, labels


@operation
class MixUpBatch(_BatchMixing):
    """Blend each image and label with another of the batch (Zhang et al., 2018).

    The whole batch shares one weight. Images keep their type, and labels become float32.

    Args:
        alpha: The weight is drawn from Beta(alpha, alpha).

    Examples:
        >>> images, labels = vision.MixUpBatch()(np.zeros((2, 4, 4, 3), np.uint8), np.eye(2))
        >>> labels.sum(axis=1).round(3)
        array([1., 1.], dtype=float32)
    """

    alpha: Annotated[float, _ALPHA] = 1.0

    _dtypes = CV_DTYPES

    def _draw(self, images: Array, labels: Array, rng: Stream) -> list[Any]:
        """Return the weight of each image itself, and the partners."""
        return [rng.beta(self.alpha), rng.permutation(len(images)).tolist()]

    def _apply(self, images: Array, labels: Array, draw: list[Any]) -> tuple[Array, Array]:
        weights, partners, dtype = [draw[0]] * len(images), draw[1], images.dtype
        working = dtype if dtype == UINT8 else np.promote_types(dtype, FLOAT32)
        mixed = mix_rows(images, images, partners, weights, working)
        labels = mix_rows(labels, labels, partners, weights, FLOAT32)
        return mixed if working == dtype else saturated(mixed, dtype), labels


@operation
class CutMixBatch(_BatchMixing):
    """Paste a random rectangle from another image of the batch into each (Yun et al., 2019).

    Labels are mixed in proportion to the areas, and become float32.

    Args:
        image_batch_format: The order of the batch's axes.
        alpha: The share of the area to keep is drawn from Beta(alpha, alpha).
        prob: The probability that an image gets a rectangle.

    Examples:
        >>> mix = vision.CutMixBatch(vision.ImageBatchFormat.NHWC)
        >>> images, labels = mix(np.zeros((2, 4, 4, 3), np.uint8), np.eye(2))
        >>> labels.sum(axis=1).round(3)
        array([1., 1.], dtype=float32)
    """

    image_batch_format: ImageBatchFormat
    alpha: Annotated[float, _ALPHA] = 1.0
    prob: Annotated[float, rules.PROBABILITY] = 1.0

    def _prepare(self) -> None:
        is_nhwc = self.image_batch_format is ImageBatchFormat.NHWC
        self._channel_axes, self._row_axis = ((3,), 1) if is_nhwc else ((1,), 2)

    def _draw(self, images: Array, labels: Array, rng: Stream) -> list[list[int]]:
        shape, axis = images.shape, self._row_axis
        return draw_patches(rng, shape[0], shape[axis], shape[axis + 1], self.alpha, self.prob)

    def _apply(self, images: Array, labels: Array, patches: list[list[int]]) -> tuple[Array, Array]:
        mixed, partners, weights = paste_patches(images, self._row_axis, patches)
        return mixed, mix_rows(labels, labels, partners, weights, FLOAT32)


@operation
class MixUp(OnArrays):
    """Blend each image and label of a batch with another, by a weight of its own, as float64.

    Args:
        batch_size: The length of every batch.
        alpha: The weights are drawn from Beta(alpha, alpha).
        is_single: Whether the partner is the next row of the batch. Otherwise it is the same row of
            this op's previous result, so the output depends on the order of the calls, and the
            first batch is left as it is.

    Examples:
        >>> images, labels = vision.MixUp(2, alpha=1)(np.zeros((2, 3, 4, 4)), np.eye(2))
        >>> labels.sum(axis=1).round(3)
        array([1., 1.])
    """

    batch_size: Annotated[int, EXTENT]
    alpha: Annotated[float, _ALPHA]
    is_single: bool = True

    _columns = 2

    def _prepare(self) -> None:
        self._previous: tuple[Array, ...] | None = None
        self._partners = (np.arange(self.batch_size) + self.is_single) % self.batch_size
        self._lock, self._remembers = forking.lock(), not self.is_single

    def _draw(self, images: Array, labels: Array, rng: Stream) -> list[float]:
        if not (images.size and images.shape[:1] == labels.shape[:1] == (self.batch_size,)):
            found = f"images of shape {images.shape} and labels of shape {labels.shape}"
            raise self._error(f"takes batches of {self.batch_size}, got {found}", ValueError)
        return [rng.beta(self.alpha) for _ in range(self.batch_size)]

    def _apply(self, images: Array, labels: Array, weights: list[float]) -> tuple[Array, ...]:
        partners = self._partners
        if self.is_single:
            mixed = mix_rows(images, images, partners, weights, _FLOAT64)
            return mixed, mix_rows(labels, labels, partners, weights, _FLOAT64)
        with self._lock:
            previous = self._previous or (images, labels)
            if (previous[0].shape, previous[1].shape) != (images.shape, labels.shape):
                shapes = f"{images.shape} and {labels.shape}"
                raise self._error(f"the shapes {shapes} differ from the last batch's", ValueError)
            if self._previous is None:
                weights = [1.0] * self.batch_size
            self._previous = tuple(
                mix_rows(own, other, partners, weights, _FLOAT64)
                for own, other in zip((images, labels), previous, strict=True)
            )
            return tuple(part.copy() for part in self._previous)
