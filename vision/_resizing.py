"""Resize an image, or a window of it."""

import math
from typing import Annotated

import numpy as np

from sporeform.core import rules
from sporeform.core.operation import Kind, operation
from sporeform.core.streams import Stream
from sporeform.vision import _geometry as geometry
from sporeform.vision._base import SIZE, LazyImageOperation, Picture, Size, pair
from sporeform.vision._crops import SharedWindow
from sporeform.vision._decoding import Decoding
from sporeform.vision._lazy import LazyImage
from sporeform.vision.utils import Inter

_POSITIVE = rules.Real(0, ends="(]")


def _nearest(value: float) -> int:
    return int(value + 0.5)


class _Interpolating(LazyImageOperation):
    interpolation: Inter

    def _takes_block(self, image: LazyImage) -> bool:
        return self.interpolation is Inter.LINEAR and image.can_resize


@operation
class Resize(_Interpolating):
    """Resize an image. Arrays are not antialiased, except by `Inter.AREA` and `Inter.PILCUBIC`.

    Args:
        size: (height, width), or the length of the shorter side.
        interpolation: How pixels are interpolated.

    Examples:
        >>> vision.Resize(4)(np.zeros((8, 12, 3), np.uint8)).shape
        (4, 6, 3)
    """

    size: Annotated[Size, SIZE]
    interpolation: Inter = Inter.LINEAR

    _kind = Kind.DUAL
    _max_rank = None

    def _target(self, image: Picture) -> tuple[int, int]:
        if not isinstance(self.size, int):
            return pair(self.size)
        height, width = image.height, image.width
        if isinstance(image, LazyImage):
            # MindSpore's float32 steps, which can lose a pixel; evaluation crops depend on them.
            ratio = np.float32(max(height, width) / min(height, width))
            longer = int(ratio * np.float32(self.size))
        elif min(height, width) == self.size:
            longer = max(height, width)
        else:
            aspect = width / height
            longer = int(self.size / aspect if width < height else self.size * aspect)
        return (longer, self.size) if width < height else (self.size, longer)

    def _apply(self, image: Picture) -> Picture:
        size = self._target(image)
        if size[0] > 1000 * image.height or size[1] > 1000 * image.width:
            raise self._error(f"{size} is over 1000 times {image.height} by {image.width} pixels")
        whole = (0, 0, image.height, image.width)
        return geometry.resize(image, whole, size, self.interpolation, self._error)


@operation
class RandomResizedCrop(SharedWindow, _Interpolating):
    """Cut out a window of random area and shape, and resize it. All columns get the same window.

    Args:
        size: The output's (height, width), or one number for a square.
        scale: The range of the window's share of the image's area.
        ratio: The range of the window's width divided by its height.
        interpolation: How pixels are interpolated.
        max_attempts: How many windows to try before taking the largest central one.

    Examples:
        >>> vision.RandomResizedCrop(16)(np.zeros((40, 60, 3), np.uint8)).shape
        (16, 16, 3)
    """

    size: Annotated[Size, SIZE]
    scale: Annotated[
        tuple[float, float],
        rules.Where(rules.OrderedPair(rules.Real(0)), lambda ends: ends[1], "not both 0"),
    ] = (0.08, 1.0)
    ratio: Annotated[tuple[float, float], rules.OrderedPair(_POSITIVE)] = (3.0 / 4.0, 4.0 / 3.0)
    interpolation: Inter = Inter.BILINEAR
    max_attempts: Annotated[int, rules.Int(1)] = 10

    def _prepare(self) -> None:
        self._size = pair(self.size)
        self._log_ratio = math.log(self.ratio[0]), math.log(self.ratio[1])

    def _draw(self, image: Picture, rng: Stream) -> geometry.Box:
        full_height, full_width = image.height, image.width
        to_int = _nearest if isinstance(image, LazyImage) else round
        for _ in range(self.max_attempts):
            area = full_height * full_width * rng.uniform(*self.scale)
            ratio = math.exp(rng.uniform(*self._log_ratio))
            width = to_int(math.sqrt(area * ratio)) or 1
            height = to_int(width / ratio) or 1
            if height <= full_height and width <= full_width:
                top = rng.integer(0, full_height - height)
                return top, rng.integer(0, full_width - width), height, width
        height = min(to_int(full_width / self.ratio[0]) or 1, full_height)
        width = min(to_int(full_height * self.ratio[1]) or 1, full_width)
        return to_int((full_height - height) / 2), to_int((full_width - width) / 2), height, width

    def _apply(self, image: Picture, box: geometry.Box) -> Picture:
        return geometry.resize(image, box, self._size, self.interpolation, self._error)


class RandomCropDecodeResize(Decoding, RandomResizedCrop):
    """`Decode`, then `RandomResizedCrop`, whose arguments it takes. EXIF orientation is ignored.

    Examples:
        >>> import io, PIL.Image
        >>> PIL.Image.new("RGB", (60, 40)).save(file := io.BytesIO(), "JPEG")
        >>> vision.RandomCropDecodeResize(16)(file.getvalue()).shape
        (16, 16, 3)
    """

    _kind = Kind.NATIVE
    _columns = 1
