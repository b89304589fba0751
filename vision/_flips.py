"""Mirror images."""

from typing import TYPE_CHECKING, Annotated, ClassVar

from sporeform.core import rules, seeding
from sporeform.core.operation import Kind, operation
from sporeform.core.streams import Stream
from sporeform.vision._base import Picture, call_on_pil
from sporeform.vision._geometric import GeometricOperation
from sporeform.vision._pillow import mirrored

if TYPE_CHECKING:
    from PIL.Image import Image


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
    _horizontally: ClassVar[bool]
    __call__ = call_on_pil

    def _draw(self, image: Picture, rng: Stream) -> bool:
        return rng.chance(self.prob)

    def _on_pil(self, image: "Image") -> "Image":
        drawn = seeding.eager_stream().draw(self, image)
        return mirrored(image, self._horizontally) if drawn else image


class RandomHorizontalFlip(_RandomFlip):
    """Swap left and right, or not. All columns get the same choice.

    Args:
        prob: The probability of flipping.

    Examples:
        >>> vision.RandomHorizontalFlip(1)(np.array([[1, 2, 3]], np.uint8))
        array([[3, 2, 1]], dtype=uint8)
    """

    _max_rank = None
    _horizontally = True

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

    _horizontally = False

    def _apply(self, image: Picture, flipped: bool) -> Picture:
        return image.flip(False, flipped)
