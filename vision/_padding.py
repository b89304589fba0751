"""Add margins around an image."""

from typing import TYPE_CHECKING, Annotated, Any

from sporeform.core import rules
from sporeform.core.operation import Kind, operation
from sporeform.vision import _geometry as geometry
from sporeform.vision._base import EXTENT, FILL, Fill, Picture, Size, call_on_pil, pair
from sporeform.vision._geometric import GeometricOperation
from sporeform.vision._pil_picture import PilPicture
from sporeform.vision.utils import Border

if TYPE_CHECKING:
    from PIL.Image import Image

OFFSET = rules.Int(0)
PADDING = rules.Either(OFFSET, rules.Items(OFFSET, (2, 4), ValueError))


def margins(padding: int | tuple[int, ...]) -> geometry.Margins:
    """Expand one number, (sides, top and bottom) or (left, top, right, bottom)."""
    left, top, right, bottom = ((padding,) * 4 if isinstance(padding, int) else padding * 2)[:4]
    return left, top, right, bottom


@operation
class Pad(GeometricOperation):
    """Add margins to an image.

    Args:
        padding: One number, (left and right, top and bottom), or (left, top, right, bottom).
        fill_value: The value, or RGB triple, of constant padding.
        padding_mode: What the padding holds.

    Examples:
        >>> vision.Pad((2, 0), padding_mode=vision.Border.REFLECT)(np.array([[1, 2, 3]], np.uint8))
        array([[3, 2, 1, 2, 3, 2, 1]], dtype=uint8)
    """

    padding: Annotated[int | tuple[int, ...], PADDING]
    fill_value: Annotated[Fill, FILL] = 0
    padding_mode: Border = Border.CONSTANT

    _kind = Kind.DUAL
    _channels = (1, 3)
    __call__ = call_on_pil

    def _prepare(self) -> None:
        self._margins = margins(self.padding)

    def _on_pil(self, image: "Image") -> "Image":
        picture: Any = self._apply(PilPicture(image))
        return picture.resolve()

    def _apply(self, image: Picture) -> Picture:
        return self._padded(image, self._margins, self.fill_value, self.padding_mode)


@operation
class PadToSize(GeometricOperation):
    """Pad an image to a given size.

    Args:
        size: (height, width), or one number for a square.
        offset: The (top, left) margins, or one number for both. By default the image is centred.
        fill_value: The value, or RGB triple, of constant padding.
        padding_mode: What the padding holds.

    Examples:
        >>> vision.PadToSize((1, 5))(np.array([[1, 2]], np.uint8))
        array([[0, 1, 2, 0, 0]], dtype=uint8)
    """

    size: Annotated[Size, rules.Either(EXTENT, rules.Items(EXTENT, (2,), ValueError))]
    offset: Annotated[
        Size | None, rules.OrNone(rules.Either(OFFSET, rules.Items(OFFSET, (0, 2), ValueError)))
    ] = None
    fill_value: Annotated[Fill, FILL] = 0
    padding_mode: Border = Border.CONSTANT

    _channels = (1, 3)

    def _prepare(self) -> None:
        self._size = pair(self.size)
        self._offset = None if self.offset is None or self.offset == () else pair(self.offset)

    def _apply(self, image: Picture) -> Picture:
        down, across = self._size[0] - image.height, self._size[1] - image.width
        top, left = self._offset or (down // 2, across // 2)
        if not (0 <= top <= down and 0 <= left <= across):
            raise self._size_error(image, f"size {self.size} with offset {self.offset} cannot hold")
        around = left, top, across - left, down - top
        return self._padded(image, around, self.fill_value, self.padding_mode)
