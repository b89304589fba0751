"""Crops at a fixed size."""

from typing import TYPE_CHECKING, Annotated, ClassVar

from sporeform.core import limits, rules
from sporeform.core.operation import Kind, Values, operation
from sporeform.core.streams import Stream
from sporeform.vision import _geometry as geometry
from sporeform.vision._base import FILL, SIZE, Fill, Picture, Size, call_on_pil, pair
from sporeform.vision._geometric import GeometricOperation
from sporeform.vision._padding import OFFSET, PADDING, margins
from sporeform.vision.utils import Border

if TYPE_CHECKING:
    from PIL.Image import Image


def check_window(op: GeometricOperation, image: Picture, box: geometry.Box) -> None:
    top, left, height, width = box
    if top + height > image.height or left + width > image.width:
        raise op._size_error(image, f"{height} by {width} pixels at {top, left} do not fit in")


class SharedWindow(GeometricOperation):
    """A random crop, which cuts one window out of all of its columns."""

    _kind = Kind.DUAL
    _max_rank = None
    _columns: ClassVar[int | None] = None
    _each_column = True

    def _accept_columns(self, values: Values) -> Values:
        images = super()._accept_columns(values)
        sizes = [(image.height, image.width) for image in images]
        if len(set(sizes)) > 1:
            raise self._error(f"all columns must have one height and width, got {sizes}")
        return images


@operation
class Crop(GeometricOperation):
    """Cut out a window, which must lie inside the image.

    Args:
        coordinates: Its (top, left) corner.
        size: Its (height, width), or one number for a square.

    Examples:
        >>> vision.Crop((1, 2), (1, 2))(np.arange(12, dtype=np.uint8).reshape(3, 4))
        array([[6, 7]], dtype=uint8)
    """

    coordinates: Annotated[tuple[int, int], rules.Items(OFFSET, (2,))]
    size: Annotated[Size, SIZE]

    def _prepare(self) -> None:
        self._box = (*self.coordinates, *pair(self.size))

    def _apply(self, image: Picture) -> Picture:
        check_window(self, image, self._box)
        return image.crop(*self._box)


@operation
class CenterCrop(GeometricOperation):
    """Cut out the middle of an image, padding it with zeros where it is too small.

    Args:
        size: (height, width), or one number for a square.

    Examples:
        >>> vision.CenterCrop((1, 2))(np.arange(12, dtype=np.uint8).reshape(3, 4))
        array([[5, 6]], dtype=uint8)
    """

    size: Annotated[Size, SIZE]

    _kind = Kind.DUAL
    _max_rank = None
    __call__ = call_on_pil

    def _prepare(self) -> None:
        self._size = pair(self.size)

    def _pillow_corner(self, full_width: int, full_height: int) -> tuple[int, int]:
        height, width = limits.bounded(self._name, self._size)
        return round((full_height - height) / 2), round((full_width - width) / 2)

    def _on_pil(self, image: "Image") -> "Image":
        (top, left), (height, width) = self._pillow_corner(*image.size), self._size
        return image.crop((left, top, left + width, top + height))

    def _apply(self, image: Picture) -> Picture:
        height, width = self._size
        if image.pillow:
            return image.crop(*self._pillow_corner(image.width, image.height), height, width)
        top, left = image.height - height, image.width - width
        if top < 0 or left < 0:
            if height >= 4 * image.height or width >= 4 * image.width:
                raise self._size_error(image, f"size {self.size} must be under 4 times that of")
            down, across = max(-top, 0), max(-left, 0)
            around = (across - across // 2, down - down // 2, across // 2, down // 2)
            image = geometry.pad(image, around, 0, Border.CONSTANT)
            top, left = top + down, left + across
        return image.crop(top // 2, left // 2, height, width)


@operation
class RandomCrop(SharedWindow):
    """Pad an image, then cut out a window at a random place. All columns get the same window.

    Args:
        size: (height, width), or one number for a square.
        padding: One number, (left and right, top and bottom), or (left, top, right, bottom).
        pad_if_needed: Whether an image that is still too small gets the shortfall on both sides.
        fill_value: The value, or RGB triple, of constant padding.
        padding_mode: What the padding holds.

    Examples:
        >>> vision.RandomCrop(32, padding=4)(np.zeros((32, 32, 3), np.uint8)).shape
        (32, 32, 3)
    """

    size: Annotated[Size, SIZE]
    padding: Annotated[int | tuple[int, ...] | None, rules.OrNone(PADDING)] = None
    pad_if_needed: bool = False
    fill_value: Annotated[Fill, FILL] = 0
    padding_mode: Border = Border.CONSTANT

    _channels = (1, 3)
    _draws_in_bulk = True

    def _prepare(self) -> None:
        self._height, self._width = pair(self.size)
        self._margins = left, top, right, bottom = margins(self.padding or 0)
        self._added = top + bottom, left + right
        self._widest = max(top, bottom), max(left, right)

    def _draw(self, image: Picture, rng: Stream) -> tuple[int, int]:
        height, width = image.height, image.width
        if (self._widest[0] >= 3 * height or self._widest[1] >= 3 * width) and not image.pillow:
            raise self._size_error(image, f"padding {self.padding} must be under 3 times")
        down, across = height + self._added[0] - self._height, width + self._added[1] - self._width
        if (down < 0 or across < 0) and not self.pad_if_needed:
            raise self._size_error(image, f"size {self.size} needs pad_if_needed to fit in")
        # A shortfall that is added on both sides leaves as much room to move.
        return rng.integer(0, abs(down)), rng.integer(0, abs(across))

    def _apply(self, image: Picture, corner: tuple[int, int]) -> Picture:
        if self.padding:
            image = self._padded(image, self._margins, self.fill_value, self.padding_mode)
        if self.pad_if_needed:
            down, across = max(self._height - image.height, 0), max(self._width - image.width, 0)
            if down or across:
                shortfall = across, down, across, down
                image = self._padded(image, shortfall, self.fill_value, self.padding_mode)
        return image.crop(*corner, self._height, self._width)
