from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from sporeform.core.deferred import Array, Deferred
from sporeform.vision._encoded import EncodedImage, EncodedPil

class LazyImage(Deferred):
    """An HW or ...HWC image with steps still to apply. Each step changes it and returns it.

    A step that cannot join the earlier ones computes them first, so results never depend on what
    fused. In a block the first axis counts rows, `shape` and `ndim` describe one row, and positions
    and flags may be arrays with one value per row. Geometry steps need an image that is not planar.
    With `owns_source`, nothing else refers to the source, so `array` may return it without a copy.
    """

    pillow: Literal[False]

    def __init__(
        self,
        source: Array | Deferred | EncodedImage | EncodedPil,
        is_block: bool = False,
        owns_source: bool = False,
    ) -> None: ...
    @property
    def is_block(self) -> bool: ...
    @property
    def height(self) -> int: ...
    @property
    def width(self) -> int: ...
    @property
    def channels(self) -> int: ...
    @property
    def planar(self) -> bool: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def row_axis(self) -> int:
        """The axis of `pixels()` that runs down the image."""
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def can_resize(self) -> bool: ...
    def pixels(self) -> Array:
        """Like `array`, but only to be read: it is a view of the source where one will do."""
    def settle(self) -> Self: ...
    def crop(self, top: int, left: int, height: int, width: int) -> Self: ...
    def pad(self, left: int, top: int, right: int, bottom: int, fill: bytes) -> Self: ...
    def flip(self, horizontally: bool, vertically: bool) -> Self: ...
    def resize(
        self,
        top: int,
        left: int,
        height: int,
        width: int,
        new_height: int,
        new_width: int,
        how: str = "linear",
    ) -> Self:
        """Resize a window. `how` is "nearest", "central" or, if `can_resize`, "linear"."""
    def scale(self, factor: float, shift: float = 0, divide: bool = False) -> Self: ...
    def standardize(self, mean: NDArray[np.float32], std: NDArray[np.float32]) -> Self: ...
    def to_planar(self) -> Self: ...
