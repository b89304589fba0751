"""The five steps that every geometric op is made of: crop, flip, pad, resize and warp.

Crop and flip are methods of every `Picture`. The functions here do the other three to arrays, with
OpenCV's pixels, and pass any other kind of picture on to its own method.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from sporeform.core import libs, limits
from sporeform.core.deferred import Array
from sporeform.transforms._strides import dense
from sporeform.vision import _antialias, _borders, _separable, _warp
from sporeform.vision._base import UINT8, Fill, Picture
from sporeform.vision._lazy import LazyImage
from sporeform.vision.utils import Border, Inter

#: top, left, height, width
Box = tuple[int, int, int, int]
#: left, top, right, bottom
Margins = tuple[int, int, int, int]
#: Six or nine numbers, row by row, that take an input pixel's (x, y) to its place in the output.
Matrix = tuple[float, ...]
#: An op's `_error`.
Complain = Callable[..., Exception]

# Looking a member up in its enum is slow.
NEAREST, LINEAR, CUBIC, AREA = Inter.NEAREST, Inter.LINEAR, Inter.CUBIC, Inter.AREA
CONSTANT = Border.CONSTANT
_OPENCV_FILTERS = {LINEAR: 1, CUBIC: 2, AREA: 3}
_DEGREES = {NEAREST: 0, LINEAR: 1, AREA: 1, CUBIC: 3}
_INTERPOLATED_DTYPES = frozenset(map(np.dtype, ["?", "u1", "u2", "i2", "f4", "f8"]))


@functools.lru_cache(256)
def fill_pixel(fill: Fill, channels: int, dtype: np.dtype[Any]) -> bytes:
    """Return one pixel. A number fills all channels; those beyond a triple get 0."""
    values = [fill] * channels if isinstance(fill, int) else [*fill, *[0] * channels][:channels]
    if dtype == np.int8:
        values = [min(value, 127) for value in values]
    return np.array(values, dtype).tobytes()


def pad(image: Picture, margins: Margins, fill: Fill, mode: Border) -> Picture:
    if not isinstance(image, LazyImage):
        return image.pad(margins, fill, mode)
    if mode is CONSTANT:
        return image.pad(*margins, fill_pixel(fill, image.channels, image.dtype))
    extended = _borders.extend(image.pixels(), image.row_axis, margins, mode._value_)
    return LazyImage(extended, image.is_block, True)


def resize(
    image: Picture, box: Box, size: tuple[int, int], method: Inter, complain: Complain
) -> Picture:
    """Resize the window `box` to `size`. Interpolation sees nothing outside the window."""
    if size[0] * size[1] > limits.MAX_SIZE:
        raise complain(limits.too_large(size))
    if not isinstance(image, LazyImage):
        return image.resize(box, size, method, complain)
    if method is LINEAR and image.can_resize:
        return image.resize(*box, *size)
    if method is NEAREST:
        return image.resize(*box, *size, "nearest")
    image.crop(*box)
    if method is Inter.PILCUBIC:
        if image.dtype != UINT8 or image.channels != 3:
            raise complain(f"{method!r} needs uint8 RGB, got {image.dtype} of shape {image.shape}")
        return _by_frame(image, size, lambda frame, _: _antialias.resize(frame, *size, 2, False))
    _check_interpolation(image, method, complain)
    code, pixels = _OPENCV_FILTERS[method], image.pixels()
    if not image.row_axis and (out := _separable.resize(pixels, *size, code)) is not None:
        return LazyImage(out, False, True)

    def resized(frame: Array, _: int) -> Array:
        out = _separable.resize(frame, *size, code)
        return _resized_by_opencv(frame, size, code, complain) if out is None else out

    return _by_frame(LazyImage(pixels), size, resized, 4 if method is AREA else 128)


def _resized_by_opencv(frame: Array, size: tuple[int, int], code: int, complain: Complain) -> Array:
    cv2 = libs.cv2
    # Intel's routines, which MindSpore lacks, round otherwise. The switch is this thread's own.
    used_ipp = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    try:
        return cv2.resize(dense(frame), size[::-1], interpolation=code)
    except cv2.error as error:
        raise complain(f"cannot resize shape {frame.shape} to {size}: {error.err}") from None
    finally:
        cv2.ipp.setUseIPP(used_ipp)


def warp(
    image: Picture,
    matrices: list[Matrix],
    size: tuple[int, int],
    method: Inter,
    fill: Fill,
    complain: Complain,
) -> Picture:
    """Warp by one matrix or, for a block, by one for each row. `size` is the output's."""
    if size[0] * size[1] > limits.MAX_SIZE:
        raise complain(limits.too_large(size))
    if not isinstance(image, LazyImage):
        return image.warp(matrices[0], size, method, fill, complain)
    if method is not NEAREST:
        _check_interpolation(image, method, complain)
    pixels, pixel = image.pixels(), fill_pixel(fill, image.channels, image.dtype)
    try:
        out = _warp.warp(pixels, image.row_axis, matrices, *size, _DEGREES[method], pixel)
    except ValueError as error:
        raise complain(str(error)) from None
    if out is not None:
        return LazyImage(out, image.is_block, True)
    # Given the same positions, OpenCV's versions agree on wider pixels.
    grids = (_warp.sample_grid(matrix, *size) for matrix in matrices)
    values, grid = np.frombuffer(pixel, image.dtype).tolist(), next(grids)

    def sample(frame: Array, first_channel: int) -> Array:
        nonlocal grid
        border = [float(value) for value in values[first_channel : first_channel + 4]]
        out = libs.cv2.remap(dense(frame), *grid, 2 if method is CUBIC else 1, borderValue=border)
        if first_channel + 4 >= len(values):
            grid = next(grids, grid)
        return out

    return _by_frame(LazyImage(pixels, image.is_block), size, sample)


def _check_interpolation(image: LazyImage, method: Inter, complain: Complain) -> None:
    if method not in _OPENCV_FILTERS:
        raise complain(f"cannot use {method!r} on an array; choose NEAREST, LINEAR, CUBIC or AREA")
    if image.dtype not in _INTERPOLATED_DTYPES:
        raise complain(f"{method!r} cannot interpolate {image.dtype} pixels; use Inter.NEAREST")


def _by_frame(
    image: LazyImage,
    size: tuple[int, int],
    compute: Callable[[Array, int], Array],
    most_channels: int = 4,
) -> LazyImage:
    """Call `compute` on each frame, a few channels at a time; it gets the first one's index."""
    pixels, axis, channels = image.pixels(), image.row_axis, image.channels
    shape, dtype = (*pixels.shape[:axis], *size, *pixels.shape[axis + 2 :]), pixels.dtype
    if dtype.kind == "b":
        pixels = pixels.view(UINT8)
    if not axis and channels <= most_channels:
        out = compute(pixels, 0)
    else:
        frames = pixels.reshape(-1, image.height, image.width, channels)
        out = np.empty((len(frames), *size, channels), pixels.dtype)
        for frame, target in zip(frames, out, strict=True):
            for first in range(0, channels, most_channels):
                some = slice(first, first + most_channels)
                target[..., some] = compute(frame[..., some], first).reshape(*size, -1)
    return LazyImage(out.astype(dtype, copy=False).reshape(shape), image.is_block, True)
