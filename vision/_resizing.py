"""Resize an image, or a window of it."""

from typing import Annotated, Any, ClassVar

from sporeform.core import limits, rules
from sporeform.core.operation import Kind, operation
from sporeform.core.streams import Stream
from sporeform.vision import _geometry as geometry
from sporeform.vision._base import SIZE, Picture, Size, call_on_pil, pair
from sporeform.vision._crops import SharedWindow, check_window
from sporeform.vision._decoding import Decoding
from sporeform.vision._geometric import GeometricOperation, Interpolating
from sporeform.vision._geometry import AREA, CUBIC, LINEAR, NEAREST
from sporeform.vision._lazy import LazyImage
from sporeform.vision._matrices import as_float32
from sporeform.vision._padding import OFFSET
from sporeform.vision._rectangles import draw_window
from sporeform.vision.utils import Inter

_POSITIVE = rules.Real(0, ends="(]")


def _new_size(size: Size, height: int, width: int, pillow: bool) -> tuple[int, int]:
    """Return (height, width), where one number is the length of the shorter side."""
    if not isinstance(size, int):
        return size[0], size[1]
    if not pillow:
        # MindSpore's float32 steps, which can lose a pixel; evaluation crops depend on them.
        ratio = as_float32(height / width if width < height else width / height)
        longer = int(as_float32(ratio * size))
    elif min(height, width) == size:
        longer = max(height, width)
    else:
        longer = int(size / (width / height) if width < height else size * (width / height))
    return (longer, size) if width < height else (size, longer)


def _resized(op: GeometricOperation, image: Picture, size: Size, method: Inter) -> Picture:
    height, width = image.height, image.width
    new = _new_size(size, height, width, image.pillow)
    if new[0] > 1000 * height or new[1] > 1000 * width:
        raise op._size_error(image, f"size {new} is over 1000 times that of")
    return geometry.resize(image, (0, 0, height, width), new, method, op._error)


class _Resizing(Interpolating):
    interpolation: Inter

    def _prepare(self) -> None:
        self._use(self.interpolation)

    def _takes_block(self, image: LazyImage) -> bool:
        return self._method is NEAREST or self._method is LINEAR and image.can_resize


@operation
class Resize(_Resizing):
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
    __call__ = call_on_pil

    def _on_pil(self, image: Any) -> Any:
        width, height = image.size
        rows, columns = _new_size(self.size, height, width, True)
        # Pillow resizes a thumbnail sooner than it is wrapped, and none breaks a limit.
        if height * width + rows * columns <= 1000 and image.mode in ("L", "RGB"):
            return image.resize((columns, rows), int(self._method))
        return super()._on_pil(image)

    def _apply(self, image: Picture) -> Picture:
        return _resized(self, image, self.size, self._method)


@operation
class RandomResize(GeometricOperation):
    """Resize an image by LINEAR, NEAREST, CUBIC or AREA, at random. All columns get the same one.

    Args:
        size: (height, width), or the length of the shorter side.

    Examples:
        >>> vision.RandomResize(4)(np.zeros((8, 12, 3), np.uint8)).shape
        (4, 6, 3)
    """

    size: Annotated[Size, SIZE]

    _max_rank = None
    _columns: ClassVar[int | None] = None
    _each_column = True
    _METHODS = (LINEAR, NEAREST, CUBIC, AREA)

    def _takes_block(self, image: LazyImage) -> bool:
        return False

    def _draw(self, image: Picture, rng: Stream) -> int:
        return rng.integer(0, 3)

    def _apply(self, image: Picture, choice: int) -> Picture:
        return _resized(self, image, self.size, self._METHODS[choice])


@operation
class ResizedCrop(_Resizing):
    """Cut out a window, which must lie inside the image, and resize it.

    Args:
        top: The window's first row.
        left: Its first column.
        height: Its number of rows.
        width: Its number of columns.
        size: The output's (height, width), or one number for a square.
        interpolation: How pixels are interpolated.

    Examples:
        >>> vision.ResizedCrop(0, 1, 1, 2, (1, 4))(np.array([[99, 0, 40]], np.uint8))
        array([[ 0, 10, 30, 40]], dtype=uint8)
    """

    top: Annotated[int, OFFSET]
    left: Annotated[int, OFFSET]
    height: Annotated[int, rules.Int(1)]
    width: Annotated[int, rules.Int(1)]
    size: Annotated[Size, SIZE]
    interpolation: Inter = Inter.BILINEAR

    def _prepare(self) -> None:
        super()._prepare()
        self._box, self._size = (self.top, self.left, self.height, self.width), pair(self.size)

    def _apply(self, image: Picture) -> Picture:
        check_window(self, image, self._box)
        return geometry.resize(image, self._box, self._size, self._method, self._error)


@operation
class RandomResizedCrop(SharedWindow, _Resizing):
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
    max_attempts: Annotated[int, limits.REPEATS] = 10

    __call__ = call_on_pil

    def _prepare(self) -> None:
        super()._prepare()
        self._size = pair(self.size)

    def _draw(self, image: Picture, rng: Stream) -> geometry.Box:
        return draw_window(rng, image, self.scale, self.ratio, self.max_attempts)

    def _apply(self, image: Picture, box: geometry.Box) -> Picture:
        return geometry.resize(image, box, self._size, self._method, self._error)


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
