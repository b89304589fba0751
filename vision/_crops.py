"""Crops at a fixed size."""

from typing import Annotated, ClassVar

from sporeform.core import rules
from sporeform.core.operation import Kind, Values, operation
from sporeform.core.streams import Stream
from sporeform.vision import _geometry as geometry
from sporeform.vision._base import FILL, SIZE, Fill, LazyImageOperation, Picture, Size, pair
from sporeform.vision._encoded import EncodedPil
from sporeform.vision._lazy import LazyImage
from sporeform.vision.utils import Border

_MARGIN = rules.Int(0)
PADDING = rules.Either(_MARGIN, rules.Items(_MARGIN, (2, 4), ValueError))


def margins(padding: int | tuple[int, ...]) -> geometry.Margins:
    """Expand one number, (sides, top and bottom) or (left, top, right, bottom)."""
    left, top, right, bottom = ((padding,) * 4 if isinstance(padding, int) else padding * 2)[:4]
    return left, top, right, bottom


class SharedWindow(LazyImageOperation):
    """A random crop, which cuts one window out of all of its columns."""

    _kind = Kind.DUAL
    _extends = (EncodedPil,)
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
class CenterCrop(LazyImageOperation):
    """Cut out the middle of an image, padding it with zeros where it is too small.

    Args:
        size: (height, width), or one number for a square.

    Examples:
        >>> vision.CenterCrop((1, 2))(np.arange(12, dtype=np.uint8).reshape(3, 4))
        array([[5, 6]], dtype=uint8)
    """

    size: Annotated[Size, SIZE]

    _kind = Kind.DUAL
    _extends = (EncodedPil,)
    _max_rank = None

    def _apply(self, image: Picture) -> Picture:
        height, width = pair(self.size)
        top, left = image.height - height, image.width - width
        if not isinstance(image, LazyImage):
            return geometry.crop(image, round(top / 2), round(left / 2), height, width)
        if top < 0 or left < 0:
            if height >= 4 * image.height or width >= 4 * image.width:
                raise self._error(f"size {self.size} is 4 times the image's {image.shape} or more")
            down, across = max(-top, 0), max(-left, 0)
            around = (across - across // 2, down - down // 2, across // 2, down // 2)
            geometry.pad(image, around, 0, Border.CONSTANT)
        return image.crop(max(top, 0) // 2, max(left, 0) // 2, height, width)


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

    _draws_in_bulk = True

    def _prepare(self) -> None:
        self._height, self._width = pair(self.size)
        self._margins = margins(self.padding or 0)

    def _paddings(self, image: Picture) -> list[geometry.Margins]:
        """Return the margins to add, in order."""
        left, top, right, bottom = self._margins
        paddings = [self._margins] if self.padding else []
        if self.pad_if_needed:
            down = max(self._height - image.height - top - bottom, 0)
            across = max(self._width - image.width - left - right, 0)
            if down or across:
                paddings.append((across, down, across, down))
        return paddings

    def _draw(self, image: Picture, rng: Stream) -> tuple[int, int]:
        height, width = image.height, image.width
        for left, top, right, bottom in self._paddings(image):
            height += top + bottom
            width += left + right
        left, top, right, bottom = self._margins
        if isinstance(image, LazyImage) and (
            max(top, bottom) >= 3 * image.height or max(left, right) >= 3 * image.width
        ):
            raise self._error(
                f"padding {self.padding} is 3 times the image's {image.shape} or more"
            )
        if self._height > height or self._width > width:
            raise self._error(
                f"size {self.size} does not fit in {height} by {width} pixels; set pad_if_needed",
                RuntimeError if isinstance(image, LazyImage) else ValueError,
            )
        return rng.integer(0, height - self._height), rng.integer(0, width - self._width)

    def _apply(self, image: Picture, corner: tuple[int, int]) -> Picture:
        for padding in self._paddings(image):
            image = geometry.pad(image, padding, self.fill_value, self.padding_mode)
        return geometry.crop(image, *corner, self._height, self._width)
