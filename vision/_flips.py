"""Mirror images."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from sporeform.core import rules, seeding
from sporeform.core.operation import Kind, operation
from sporeform.core.streams import Stream
from sporeform.vision._base import Picture, call_on_pil
from sporeform.vision._geometric import GeometricOperation

if TYPE_CHECKING:
    from PIL.Image import Image

#: The numbers of Pillow's `Transpose` methods, which are quicker to pass than its members.
LEFT_RIGHT: Any = 0
TOP_BOTTOM: Any = 1


class HorizontalFlip(GeometricOperation):
    """Swap left and right.

    Examples:
        >>> vision.HorizontalFlip()(np.array([[1, 2, 3]], np.uint8))
        array([[3, 2, 1]], dtype=uint8)
    """

    _max_rank = None

    def _apply(self, image: Picture) -> Picture:
        return image.flip(True, False)


class VerticalFlip(GeometricOperation):
    """Swap top and bottom.

    Examples:
        >>> vision.VerticalFlip()(np.array([[1], [2]], np.uint8)).tolist()
        [[2], [1]]
    """

    _max_rank = None

    def _apply(self, image: Picture) -> Picture:
        return image.flip(False, True)


@operation
class _RandomFlip(GeometricOperation):
    prob: Annotated[float, rules.PROBABILITY] = 0.5

    _kind = Kind.DUAL
    _columns: ClassVar[int | None] = None
    _each_column = True
    _draws_in_bulk = True
    _way: ClassVar[Any]
    __call__ = call_on_pil

    def _draw(self, image: Picture, rng: Stream) -> bool:
        return rng.chance(self.prob)

    def _on_pil(self, image: "Image") -> "Image":
        return image.transpose(self._way) if seeding.eager_stream().draw(self, image) else image


class RandomHorizontalFlip(_RandomFlip):
    """Swap left and right, or not. All columns get the same choice.

    Args:
        prob: The probability of flipping.

    Examples:
        >>> vision.RandomHorizontalFlip(1)(np.array([[1, 2, 3]], np.uint8))
        array([[3, 2, 1]], dtype=uint8)
    """

    _max_rank = None
    _way = LEFT_RIGHT

    def _apply(self, image: Picture, flipped: bool) -> Picture:
        return image.flip(flipped, False)


class RandomVerticalFlip(_RandomFlip):
    """Swap top and bottom, or not. All columns get the same choice.

    Args:
        prob: The probability of flipping.

    Examples:
        >>> vision.RandomVerticalFlip(1)(np.array([[1], [2]], np.uint8)).tolist()
        [[2], [1]]
    """

    _way = TOP_BOTTOM

    def _apply(self, image: Picture, flipped: bool) -> Picture:
        return image.flip(False, flipped)
