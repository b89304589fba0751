"""Crop, pad, flip and resize a picture: an array as OpenCV does, a PIL image as Pillow does."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sporeform.core import libs
from sporeform.core.deferred import Array, resolved
from sporeform.vision._base import UINT8, Fill, Picture
from sporeform.vision._lazy import LazyImage
from sporeform.vision.utils import Border, Inter

#: top, left, height, width
Box = tuple[int, int, int, int]
#: left, top, right, bottom
Margins = tuple[int, int, int, int]
#: An op's `_error`.
Complain = Callable[..., Exception]

PILLOW_FILTERS = {Inter.NEAREST: 0, Inter.ANTIALIAS: 1, Inter.LINEAR: 2, Inter.CUBIC: 3}
_OPENCV_FILTERS = {Inter.NEAREST: 0, Inter.LINEAR: 1, Inter.CUBIC: 2, Inter.AREA: 3}


def crop(image: Picture, top: int, left: int, height: int, width: int) -> Picture:
    """Cut out a window, which must lie inside an array."""
    if isinstance(image, LazyImage):
        return image.crop(top, left, height, width)
    return image.crop((left, top, left + width, top + height))


def flip(image: Picture, horizontally: bool, vertically: bool) -> Picture:
    if isinstance(image, LazyImage):
        return image.flip(horizontally, vertically)
    turns = libs.Image.Transpose
    if horizontally:
        image = image.transpose(turns.FLIP_LEFT_RIGHT)
    return image.transpose(turns.FLIP_TOP_BOTTOM) if vertically else image


def fill_pixel(fill: Fill, channels: int) -> tuple[int, ...]:
    """Return one value per channel. A number fills all; channels beyond a triple get 0."""
    return (fill,) * channels if isinstance(fill, int) else (*fill, *[0] * channels)[:channels]


def pad(image: Picture, margins: Margins, fill: Fill, mode: Border) -> Picture:
    left, top, right, bottom = margins
    if isinstance(image, LazyImage):
        if mode is Border.CONSTANT:
            return image.pad(left, top, right, bottom, fill_pixel(fill, image.channels))
        pixels = image.pixels()
        widths = [(top, bottom), (left, right), (0, 0)][: image.ndim]
        widths = [(0, 0)] * (pixels.ndim - len(widths)) + widths
        return LazyImage(np.pad(pixels, widths, mode.value), image.is_block)
    image = resolved(image)
    if mode is Border.CONSTANT:
        colour = fill_pixel(fill, len(image.getbands()))
        return libs.ImageOps.expand(image, margins, colour if len(colour) > 1 else colour[0])
    padded = pad(LazyImage(np.asarray(image)), margins, fill, mode)
    assert isinstance(padded, LazyImage)
    return libs.Image.fromarray(padded.array())


def resize(
    image: Picture, box: Box, size: tuple[int, int], method: Inter, complain: Complain
) -> Picture:
    """Resize the window `box` to `size`. Interpolation sees nothing outside the window."""
    if not isinstance(image, LazyImage):
        if method not in PILLOW_FILTERS:
            raise complain(f"{method!r} needs an array, got a PIL image", TypeError)
        if tuple(box[2:]) != (image.height, image.width):
            image = image.crop((box[1], box[0], box[1] + box[3], box[0] + box[2]))
        return resolved(image).resize(size[::-1], PILLOW_FILTERS[method])
    if method is Inter.LINEAR and image.can_resize:
        return image.resize(*box, *size)
    if method is Inter.ANTIALIAS:
        raise complain(f"{method!r} needs a PIL image, got an array", TypeError)
    if method is Inter.PILCUBIC and (image.dtype != UINT8 or image.channels != 3):
        raise complain(f"{method!r} needs uint8 RGB, got {image.dtype} of shape {image.shape}")
    pixels = image.crop(*box).pixels()
    frames = pixels.reshape(-1, image.height, image.width, image.channels)
    try:
        out = np.stack([_resize_by_library(frame, size, method) for frame in frames])
    except libs.cv2.error:
        raise complain(f"cannot resize {image.dtype} pixels with {method!r}") from None
    shape = size if image.ndim == 2 else (*pixels.shape[:-3], *size, image.channels)
    return LazyImage(out.reshape(shape))


def _resize_by_library(frame: Array, size: tuple[int, int], method: Inter) -> Any:
    if method is Inter.PILCUBIC:
        return libs.Image.fromarray(frame).resize(size[::-1], PILLOW_FILTERS[Inter.CUBIC])
    return libs.cv2.resize(frame, size[::-1], interpolation=_OPENCV_FILTERS[method])
