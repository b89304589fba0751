from typing import Any

import numpy as np
from typing_extensions import Self

from sporeform.core.deferred import Array, Deferred

class Painted(Deferred):
    """An image of three axes, or a block of them, with rectangles still to fill."""

    #: The row of a block that the next rectangles are for.
    row: int

    def __init__(
        self,
        source: Array | Deferred,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        is_block: bool = False,
    ) -> None: ...
    @property
    def source(self) -> Array | Deferred: ...
    @property
    def shape(self) -> tuple[int, ...]:
        """That of one image."""
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def paint(
        self,
        channels_last: bool,
        top: int,
        left: int,
        height: int,
        width: int,
        value: Array | None = None,
    ) -> Self:
        """Fill what lies inside the image with zeros, or with values of the image's type.

        Those have shape (1,), (C,) or (C, height, width).
        """
    def finish(self, out: Array) -> Array:
        """Fill the rectangles in `out`, which already holds the source's pixels."""
