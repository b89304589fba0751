"""The geometric steps on a PIL image, with Pillow's pixels."""

from typing import TYPE_CHECKING, Any

import numpy as np

from sporeform.core import libs
from sporeform.core.deferred import Array, Deferred, as_array
from sporeform.vision import _antialias, _borders
from sporeform.vision._base import UINT8, Fill
from sporeform.vision._geometry import CONSTANT, Box, Complain, Margins, Matrix, fill_pixel
from sporeform.vision._lazy import LazyImage
from sporeform.vision._pillow import from_pil, mirrored, pillow_version, to_pil
from sporeform.vision.utils import Border, Inter

if TYPE_CHECKING:
    from PIL.Image import Image

#: `Inter`'s first four members have the numbers of Pillow's filters. These three are smooth.
_RADII = {Inter.LINEAR: 1, Inter.CUBIC: 2, Inter.ANTIALIAS: 3}
#: Pillow resizes fewer pixels than this, in and out, sooner than they are converted and back.
_WORTH_CONVERTING = 1000


def _height_first(height: int, width: int, new_height: int, new_width: int) -> bool:
    """Tell whether the installed Pillow would resize the height before the width."""
    if pillow_version() >= 1300:
        return height - new_height > max(2 * (width - new_width), 0)
    return pillow_version() >= 1202 and height > 100 * width and new_height < height


class PilPicture(Deferred):
    """A PIL image, held either as itself or as the lazy pixels of an RGB or L image.

    Steps on lazy pixels fuse, with each other and with a decoder before or ToTensor after.

    Args:
        info: For lazy pixels, the image's `info`.
    """

    __slots__ = ("_image", "_info", "height", "width")
    pillow = True

    def __init__(self, image: "Image | LazyImage", info: dict[Any, Any] | None = None) -> None:
        self._image, self._info = image, info
        self.width, self.height = (
            (image.width, image.height) if isinstance(image, LazyImage) else image.size
        )

    def layout(self) -> tuple[tuple[int, ...], np.dtype[Any]] | None:
        return self._image.layout() if isinstance(self._image, LazyImage) else None

    def array(self) -> Array:
        return self._image.array() if isinstance(self._image, LazyImage) else from_pil(self._image)

    def plain(self) -> Deferred:
        return (
            self._image
            if isinstance(self._image, LazyImage)
            else LazyImage(as_array(self.array()), False, True)
        )

    def resolve(self) -> "Image":
        if isinstance(self._image, LazyImage):
            self._image = to_pil(self._image.pixels())
            self._image.info = dict(self._info or {})
        return self._image

    def _become(self, image: "Image | LazyImage") -> "PilPicture":
        if not isinstance(self._image, LazyImage):
            self._info = self._image.info
        self._image, self.height, self.width = image, image.height, image.width
        return self

    def _colour(self, fill: Fill) -> Any:
        """Return `fill` as Pillow takes it. Alpha is opaque, and a palette is searched."""
        triple = (fill,) * 3 if isinstance(fill, int) else fill
        return triple[0] if libs.Image.getmodebase(self.resolve().mode) == "L" else triple

    def crop(self, top: int, left: int, height: int, width: int) -> "PilPicture":
        """Cut out a window, which is black where it lies outside the image."""
        if isinstance(self._image, LazyImage) and (
            0 <= top <= self.height - height and 0 <= left <= self.width - width
        ):
            self._image.crop(top, left, height, width)
        else:
            self._image = self.resolve().crop((left, top, left + width, top + height))
        self.height, self.width = height, width
        return self

    def flip(self, horizontally: bool, vertically: bool) -> "PilPicture":
        if isinstance(self._image, LazyImage):
            return self._become(self._image.flip(horizontally, vertically))
        if horizontally:
            self._image = mirrored(self._image, True)
        if vertically:
            self._image = mirrored(self._image, False)
        return self

    def pad(self, margins: Margins, fill: Fill, mode: Border) -> "PilPicture":
        image = self._image
        if mode is CONSTANT and isinstance(image, LazyImage):
            if pillow_version() < 1301:
                self._info = None  # as in Pillow
            return self._become(image.pad(*margins, fill_pixel(fill, image.channels, UINT8)))
        if mode is CONSTANT:
            return self._become(libs.ImageOps.expand(self.resolve(), margins, self._colour(fill)))
        pixels = _borders.extend(self.array(), 0, margins, mode.value)
        if isinstance(image, LazyImage) or image.mode in ("L", "RGB"):
            return self._become(LazyImage(pixels, False, True))
        # A crop has the image's mode and palette, which an array does not carry.
        padded = image.crop((0, 0, pixels.shape[1], pixels.shape[0]))
        padded.frombytes(pixels.tobytes(), "raw", "1;8" if image.mode == "1" else image.mode)
        return self._become(padded)

    def resize(
        self, box: Box, size: tuple[int, int], method: Inter, complain: Complain
    ) -> "PilPicture":
        if tuple(box) != (0, 0, self.height, self.width):
            self.crop(*box)
        image = self._image
        if method in _RADII and (
            isinstance(image, LazyImage)
            or image.mode in ("L", "RGB")
            and box[2] * box[3] + size[0] * size[1] > _WORTH_CONVERTING
        ):
            pixels = image.pixels() if isinstance(image, LazyImage) else from_pil(image)
            order = _height_first(*box[2:], *size)
            resized = _antialias.resize(pixels, *size, _RADII[method], order)
            return self._become(LazyImage(resized, False, True))
        try:
            return self._become(self.resolve().resize(size[::-1], int(method)))
        except ValueError as error:
            raise complain(f"cannot resize this PIL image: {error}", ValueError) from None

    def transform(
        self, inverse: Matrix, method: Inter, fill: Fill | None, complain: Complain
    ) -> "PilPicture":
        """Warp by Pillow's six or eight coefficients, which take the output to the input."""
        kinds, image = libs.Image.Transform, self.resolve()
        kind = kinds.AFFINE if len(inverse) == 6 else kinds.PERSPECTIVE
        colour = None if fill is None else self._colour(fill)
        try:
            return self._become(
                image.transform(image.size, kind, inverse, int(method), fillcolor=colour)
            )
        except ValueError as error:
            raise complain(f"cannot warp this PIL image: {error}", ValueError) from None

    def warp(
        self, matrix: Matrix, size: tuple[int, int], method: Inter, fill: Fill, complain: Complain
    ) -> "PilPicture":
        """Move pixels where an array's would go. The matrix is affine, and the size stays."""
        a, b, c, d, e, f = matrix
        scale = 1 / (a * e - b * d) if a * e != b * d else 0
        a, b, d, e = e * scale, -b * scale, -d * scale, a * scale
        # Pillow counts from the image's corner, and the matrix from the first pixel's centre.
        c, f = c + 0.5, f + 0.5
        inverse = a, b, 0.5 - a * c - b * f, d, e, 0.5 - d * c - e * f
        return self.transform(inverse, method, fill, complain)

    def rotate(
        self,
        degrees: float,
        method: Inter,
        expand: bool,
        center: tuple[float, float] | None,
        fill: Fill,
        complain: Complain,
    ) -> "PilPicture":
        image, resample = self.resolve(), libs.Image.Resampling(int(method))
        try:
            return self._become(
                image.rotate(degrees, resample, expand, center, fillcolor=self._colour(fill))
            )
        except ValueError as error:
            raise complain(f"cannot rotate this PIL image: {error}", ValueError) from None
