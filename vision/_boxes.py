"""Ops on an image and its bounding boxes.

Boxes are float32 rows of x, y, width and height. Any further columns are carried along.
"""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar

import numpy as np

from sporeform.core import rules
from sporeform.core.chain import Chain, Container, Transform, takes_pil
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, Kind, TensorOperation, Values, operation
from sporeform.core.streams import Stream, Streams
from sporeform.transforms._strides import copied
from sporeform.vision import _geometry as geometry
from sporeform.vision._base import FLOAT32, ImageTensorOperation
from sporeform.vision._coordinates import Coordinates
from sporeform.vision._crops import RandomCrop
from sporeform.vision._flips import RandomHorizontalFlip, RandomVerticalFlip
from sporeform.vision._geometric import GeometricOperation
from sporeform.vision._lazy import LazyImage
from sporeform.vision._resizing import RandomResize, RandomResizedCrop, Resize
from sporeform.vision._scene import Scene


def _checked(op: TensorOperation, boxes: Array, height: int, width: int) -> Coordinates:
    if boxes.dtype != FLOAT32:
        raise op._error(f"boxes must be float32, got {boxes.dtype}")
    try:
        coordinates = Coordinates(boxes, "xywh", height, width)
    except ValueError as error:
        raise op._error(f"boxes {error}") from None
    if (row := coordinates.first_outside()) is not None:
        found = f"box {row}, whose x, y, width and height are {boxes[row, :4].tolist()},"
        raise op._error(f"{found} reaches outside an image {width} wide and {height} high")
    return coordinates


class _WithBoxes(GeometricOperation):
    """Comes before a geometric op among a class's bases, to make it take boxes too."""

    _kind = Kind.NATIVE
    _columns: ClassVar[int | None] = 2

    def _run(self, values: Values, rng: Stream) -> Values:
        if len(values) != 2:
            raise self._error(f"takes 2 column(s), got {len(values)}")
        image = self._accept(values[0])
        boxes = _checked(self, self._as_array(values[1]), image.height, image.width)
        scene = Scene([image], (boxes,))
        scene = self._apply(scene, rng.draw(self, scene)) if self._random else self._apply(scene)
        return scene.images[0], boxes.array()

    def _to_user(self, outputs: Values, inputs: Values) -> Any:
        return outputs[0].array(), outputs[1]

    def _run_block(self, block: Block, rngs: Streams) -> None:
        return None


class RandomHorizontalFlipWithBBox(_WithBoxes, RandomHorizontalFlip):
    """Swap left and right in an image and its (x, y, width, height) float32 boxes, or not.

    Args:
        prob: The probability of flipping.

    Examples:
        >>> image, boxes = np.zeros((4, 6), np.uint8), np.array([[0, 1, 2, 3]], np.float32)
        >>> vision.RandomHorizontalFlipWithBBox(1)(image, boxes)[1].tolist()
        [[4.0, 1.0, 2.0, 3.0]]
    """


class RandomVerticalFlipWithBBox(_WithBoxes, RandomVerticalFlip):
    """Swap top and bottom in an image and its (x, y, width, height) float32 boxes, or not.

    Args:
        prob: The probability of flipping.

    Examples:
        >>> image, boxes = np.zeros((4, 6), np.uint8), np.array([[0, 1, 2, 3]], np.float32)
        >>> vision.RandomVerticalFlipWithBBox(1)(image, boxes)[1].tolist()
        [[0.0, 0.0, 2.0, 3.0]]
    """


class RandomCropWithBBox(_WithBoxes, RandomCrop):
    """`RandomCrop` for an image and its (x, y, width, height) float32 boxes.

    Boxes are clipped to the window, and those outside it are dropped.

    Args:
        size: (height, width), or one number for a square.
        padding: One number, (left and right, top and bottom), or (left, top, right, bottom).
        pad_if_needed: Whether an image that is still too small gets the shortfall on both sides.
        fill_value: The value, or RGB triple, of constant padding.
        padding_mode: What the padding holds.

    Examples:
        >>> image, boxes = np.zeros((4, 6), np.uint8), np.array([[0, 0, 6, 4]], np.float32)
        >>> vision.RandomCropWithBBox(2)(image, boxes)[1].tolist()
        [[0.0, 0.0, 2.0, 2.0]]
    """


class ResizeWithBBox(_WithBoxes, Resize):
    """`Resize` for an image and its (x, y, width, height) float32 boxes.

    Args:
        size: (height, width), or the length of the shorter side.
        interpolation: How pixels are interpolated.

    Examples:
        >>> image, boxes = np.zeros((4, 6), np.uint8), np.array([[0, 1, 2, 3]], np.float32)
        >>> vision.ResizeWithBBox(8)(image, boxes)[1].tolist()
        [[0.0, 2.0, 4.0, 6.0]]
    """


class RandomResizeWithBBox(_WithBoxes, RandomResize):
    """`RandomResize` for an image and its (x, y, width, height) float32 boxes.

    Args:
        size: (height, width), or the length of the shorter side.

    Examples:
        >>> image, boxes = np.zeros((4, 6), np.uint8), np.array([[0, 1, 2, 3]], np.float32)
        >>> vision.RandomResizeWithBBox(8)(image, boxes)[1].tolist()
        [[0.0, 2.0, 4.0, 6.0]]
    """


class RandomResizedCropWithBBox(_WithBoxes, RandomResizedCrop):
    """`RandomResizedCrop` for an image and its (x, y, width, height) float32 boxes.

    Boxes are clipped to the window, and those outside it are dropped.

    Args:
        size: The output's (height, width), or one number for a square.
        scale: The range of the window's share of the image's area.
        ratio: The range of the window's width divided by its height.
        interpolation: How pixels are interpolated.
        max_attempts: How many windows to try before taking the largest central one.

    Examples:
        >>> image, boxes = np.zeros((4, 6), np.uint8), np.array([[0, 0, 6, 4]], np.float32)
        >>> vision.RandomResizedCropWithBBox(8)(image, boxes)[1].tolist()
        [[0.0, 0.0, 8.0, 8.0]]
    """


class _ArrayOperation(rules.Rule):
    wanted = "an op that works on arrays"

    def check(self, value: Any) -> Any:
        if not isinstance(value, TensorOperation) or takes_pil(value):
            raise TypeError
        return value


@operation
class BoundingBoxAugment(Container, ImageTensorOperation):
    """Apply an op to the insides of some of an image's (x, y, width, height) float32 boxes.

    Where the op changes the size, its result is resized to fit. The boxes stay as they are.

    Args:
        transform: The op, which must keep the element type and the channels.
        ratio: The probability that a box is chosen.

    Examples:
        >>> image, boxes = np.array([[1, 2, 3, 4]], np.uint8), np.array([[1, 0, 3, 1]], np.float32)
        >>> vision.BoundingBoxAugment(vision.HorizontalFlip(), 1)(image, boxes)[0]
        array([[1, 4, 3, 2]], dtype=uint8)
    """

    transform: Annotated[Transform, _ArrayOperation()]
    ratio: Annotated[float, rules.PROBABILITY] = 0.3

    _from_user = ImageTensorOperation._from_user

    def _prepare(self) -> None:
        self._chain = Chain([self.transform])

    def _members(self) -> Iterable[Transform]:
        return (self.transform,)

    def _draw(self, boxes: Array, rng: Stream) -> list[int]:
        return [row for row in range(len(boxes)) if rng.chance(self.ratio)]

    def _run(self, values: Values, rng: Stream) -> Values:
        if len(values) != 2:
            raise self._error(f"takes 2 column(s), got {len(values)}")
        image, boxes = self._accept(values[0]), self._as_array(values[1])
        _checked(self, boxes, *image.shape[:2])
        if image is values[0] or image.base is not None:
            image = copied(image)
        places = boxes[:, :4].astype(np.int64).tolist()
        for row in rng.draw(self, boxes):
            left, top, width, height = places[row]
            inside = image[top : top + height, left : left + width]
            if inside.size:
                inside[...] = self._changed(inside, rng.fork(row))
        return image, boxes

    def _changed(self, inside: Array, rng: Stream) -> Array:
        out = self._as_array(self._chain.run((inside,), rng)[0])
        if (out.ndim, out.shape[2:], out.dtype) != (inside.ndim, inside.shape[2:], inside.dtype):
            raise self._error(
                f"{self.transform!r} turned {inside.dtype} of shape {inside.shape} into "
                f"{out.dtype} of shape {out.shape}, which does not go back into the image"
            )
        if out.shape == inside.shape:
            return out
        whole, size = (0, 0, out.shape[0], out.shape[1]), (inside.shape[0], inside.shape[1])
        resized = geometry.resize(LazyImage(out), whole, size, geometry.LINEAR, self._error)
        return self._as_array(resized)
