"""Paint over rectangles of an image."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from sporeform.core import libs, limits, rules
from sporeform.core.deferred import Deferred, as_array
from sporeform.core.operation import Block, Kind, operation
from sporeform.core.streams import Stream, Streams
from sporeform.vision._base import CV_DTYPES, EXTENT, NUMERIC_DTYPES, ImageTensorOperation
from sporeform.vision._floats import normal_noise
from sporeform.vision._painted import Painted
from sporeform.vision._rectangles import draw_erasure
from sporeform.vision._stepwise import saturated

_POSITION = rules.Int(0)
_VALUE = rules.Real(0, 255)
_LEVEL = rules.Int(0, 255)


class _Erasing(ImageTensorOperation):
    """An op whose `_apply` gets a `Painted`, and adds patches to it."""

    _min_rank = 3
    _dtypes = NUMERIC_DTYPES

    def _accept(self, value: Any, is_block: bool = False) -> Painted:
        layout = value.layout() if isinstance(value, Deferred) else None
        if layout is None:
            value = value if type(value) is np.ndarray else self._as_array(value)
            image = Painted(value, value.shape, value.dtype, is_block)
        else:
            image = Painted(value, *layout, is_block)
        self._check(image.shape, image.dtype)
        return image

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        if getattr(self, "inplace", False) or not self._random:
            return None
        if isinstance(block, Deferred) and block.is_joined:
            return None
        image = self._accept(block, True)
        for row, rng in enumerate(rngs.split()):
            image.row = row
            self._apply(image, self._draw(image, rng))
        return image


def _in_place(image: Painted) -> Block:
    """Paint on the input itself, unless it is read-only."""
    source = image.source
    is_writable = isinstance(source, np.ndarray) and source.flags.writeable
    return image.finish(as_array(source)) if is_writable else image


@operation
class CutOut(_Erasing):
    """Zero squares at random places. A square may lie partly or wholly outside the image.

    Args:
        length: The side of each square, which must fit in the image.
        num_patches: How many squares.
        is_hwc: Whether channels are the last axis. Otherwise they are the first.

    Examples:
        >>> vision.CutOut(4, num_patches=2)(np.ones((8, 8, 3), np.uint8)).shape
        (8, 8, 3)
    """

    length: Annotated[int, EXTENT]
    num_patches: Annotated[int, limits.REPEATS] = 1
    is_hwc: bool = True

    def _draw(self, image: Painted, rng: Stream) -> list[list[int]]:
        height, width = image.shape[:2] if self.is_hwc else image.shape[1:]
        length = self.length
        if length > height or length > width:
            raise self._error(
                f"length {length} does not fit in shape {image.shape} with is_hwc={self.is_hwc}"
            )
        return [
            [rng.integer(-length, height), rng.integer(-length, width)]
            for _ in range(self.num_patches)
        ]

    def _apply(self, image: Painted, corners: list[list[int]]) -> Painted:
        for top, left in corners:
            image.paint(self.is_hwc, top, left, self.length, self.length)
        return image


@operation
class Erase(_Erasing):
    """Fill a rectangle of an (H, W, 3) image. It is clipped at the image's edge.

    Args:
        top: The rectangle's first row.
        left: Its first column.
        height: Its height, at most the image's.
        width: Its width, at most the image's.
        value: One number from 0 to 255, or a tuple with one per channel.
        inplace: Whether to change the input array, if it is writable.

    Examples:
        >>> vision.Erase(0, 1, 1, 1, value=(7, 8, 9))(np.zeros((1, 2, 3), np.uint8))
        array([[[0, 0, 0],
                [7, 8, 9]]], dtype=uint8)
    """

    top: Annotated[int, _POSITION]
    left: Annotated[int, _POSITION]
    height: Annotated[int, rules.Int(1)]
    width: Annotated[int, rules.Int(1)]
    value: Annotated[
        float | tuple[float, float, float],
        rules.Either(_VALUE, rules.Items(_VALUE, (3,), kinds=(tuple,))),
    ] = 0
    inplace: bool = False

    _channels = (3,)
    _dtypes = CV_DTYPES

    def _prepare(self) -> None:
        colour = np.full(3, self.value, np.float32)
        self._colours = {dtype: saturated(colour, dtype) for dtype in CV_DTYPES}

    def _apply(self, image: Painted) -> Block:
        box = self.top, self.left, self.height, self.width
        height, width, _ = image.shape
        if max(self.top, self.height) > height or max(self.left, self.width) > width:
            raise self._error(f"the box {box} does not fit in {height} by {width} pixels")
        image.paint(True, *box, self._colours[image.dtype])
        return _in_place(image) if self.inplace else image


@operation
class RandomErasing(_Erasing):
    """Fill a random rectangle of a (C, H, W) array, or not (Zhong et al., 2017).

    Args:
        prob: The probability of erasing.
        scale: The range of the rectangle's share of the image's area.
        ratio: The range of its width divided by its height.
        value: An integer from 0 to 255, three for three channels, or "random" for standard normal
            noise.
        inplace: Whether to change the input array, if it is writable.
        max_attempts: How many rectangles to try before leaving the image as it is.

    Examples:
        >>> erased = vision.RandomErasing(prob=1)(np.ones((3, 32, 32), np.float32))
        >>> np.unique(erased)
        array([0., 1.], dtype=float32)
    """

    prob: Annotated[float, rules.PROBABILITY] = 0.5
    scale: Annotated[
        tuple[float, float],
        rules.Where(rules.OrderedPair(rules.Real(0)), lambda ends: ends[1], "not both 0"),
    ] = (0.02, 0.33)
    ratio: Annotated[tuple[float, float], rules.OrderedPair(rules.Real(0, ends="(]"))] = (0.3, 3.3)
    value: Annotated[
        int | str | Sequence[int],
        rules.Either(_LEVEL, rules.OneOf("random"), rules.Items(_LEVEL, (3,), ValueError)),
    ] = 0
    inplace: bool = False
    max_attempts: Annotated[int, limits.REPEATS] = 10

    _kind = Kind.PYTHON

    def _accept(self, value: Any, is_block: bool = False) -> Painted:
        if type(value) is not np.ndarray and (
            libs.is_pil(value) or getattr(value, "pillow", False)
        ):
            raise self._error("takes a (C, H, W) array, got a PIL image; add ToTensor", TypeError)
        return _Erasing._accept(self, value, is_block)

    def _check(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        if len(shape) != 3 or dtype not in NUMERIC_DTYPES:
            found = f"{dtype} of shape {shape}"
            raise self._error(f"takes a (C, H, W) array of numbers, got {found}", ValueError)
        if shape[0] != 3 and type(self.value) is tuple:
            raise self._error(f"value has 3 numbers, but the shape is {shape}", ValueError)

    def _draw(self, image: Painted, rng: Stream) -> list[int]:
        attempts = self.max_attempts if rng.chance(self.prob) else 0
        return draw_erasure(rng, image.shape, self.scale, self.ratio, attempts)

    def _apply(self, image: Painted, draw: list[int]) -> Block:
        if draw:
            top, left, height, width, seed = draw
            value = None
            if self.value == "random":
                shape = image.shape[0], height, width
                value = normal_noise(seed, math.prod(shape)).reshape(shape)
            elif self.value:
                value = np.array(self.value, ndmin=1)
            value = None if value is None else value.astype(image.dtype, copy=False)
            image.paint(False, top, left, height, width, value)
        return _in_place(image) if self.inplace else image
