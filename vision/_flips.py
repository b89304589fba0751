"""Mirror images."""

from typing import Annotated

from sporeform.core import rules
from sporeform.core.operation import Kind, operation
from sporeform.core.streams import Stream
from sporeform.vision import _geometry as geometry
from sporeform.vision._base import LazyImageOperation, Picture


@operation
class RandomHorizontalFlip(LazyImageOperation):
    """Swap left and right, or not. All columns get the same choice.

    Args:
        prob: The probability of flipping.

    Examples:
        >>> vision.RandomHorizontalFlip(1)(np.array([[1, 2, 3]], np.uint8))
        array([[3, 2, 1]], dtype=uint8)
    """

    prob: Annotated[float, rules.PROBABILITY] = 0.5

    _kind = Kind.DUAL
    _max_rank = None
    _columns = None
    _each_column = True
    _draws_in_bulk = True

    def _draw(self, image: Picture, rng: Stream) -> bool:
        return rng.chance(self.prob)

    def _apply(self, image: Picture, flipped: bool) -> Picture:
        return geometry.flip(image, flipped, False)
