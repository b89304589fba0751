"""Warp a PIL image in our own kernel, with Pillow's pixels. What that cannot do goes to Pillow."""

import numpy as np

from sporeform.core import libs
from sporeform.vision import _warp
from sporeform.vision._base import UINT8, Fill
from sporeform.vision._geometry import CUBIC, LINEAR, NEAREST, Complain, Matrix, fill_pixel
from sporeform.vision._lazy import LazyImage
from sporeform.vision._matrices import pillow_rotation
from sporeform.vision._pil_picture import PilPicture
from sporeform.vision.utils import Inter

_DEGREES = {NEAREST: 0, LINEAR: 1, CUBIC: 3}


def transform(
    picture: PilPicture, inverse: Matrix, method: Inter, fill: Fill | None, complain: Complain
) -> PilPicture:
    """Do as `PilPicture.transform`."""
    found = _by_kernel(picture, inverse, (picture.height, picture.width), method, fill)
    return found or picture.transform(inverse, method, fill, complain)


def rotate(
    picture: PilPicture,
    degrees: float,
    method: Inter,
    expand: bool,
    center: tuple[float, float] | None,
    fill: Fill,
    complain: Complain,
) -> PilPicture:
    """Do as `PilPicture.rotate`."""
    inverse, size = pillow_rotation(picture.height, picture.width, degrees % 360, center, expand)
    # Pillow moves pixels exactly for most quarter turns.
    found = _by_kernel(picture, inverse, size, method, fill) if degrees % 90 else None
    return found or picture.rotate(degrees, method, expand, center, fill, complain)


def _by_kernel(
    picture: PilPicture, inverse: Matrix, size: tuple[int, int], method: Inter, fill: Fill | None
) -> PilPicture | None:
    if (degree := _DEGREES.get(method)) is None:
        return None
    if picture.layout() or (image := picture.resolve()).mode in ("L", "RGB"):
        pixels = picture.array()
        pixel = fill_pixel(fill or 0, 3 if pixels.ndim == 3 else 1, UINT8)
        out = _warp.warp(pixels, 0, [inverse], *size, degree, pixel, True)
        return None if out is None else picture._become(LazyImage(out, False, True))
    if image.mode != "RGBA" or not degree:
        return None
    # Colours are interpolated in proportion to their alpha.
    pixel = bytes(4) if fill is None else fill_pixel(fill, 3, UINT8) + b"\xff"
    out = _warp.warp(np.asarray(image.convert("RGBa")), 0, [inverse], *size, degree, pixel, True)
    if out is None:
        return None
    warped = libs.Image.frombytes("RGBa", size[::-1], out.data).convert("RGBA")
    warped.info = dict(image.info)
    return picture._become(warped)
