from collections.abc import Callable
from typing import Any

from PIL.Image import Image
from typing_extensions import Self

from sporeform.core.deferred import Array, Deferred

class Retouched(Deferred):
    """A uint8 image with colour steps still to apply. Each step changes it and returns it.

    Results never depend on what fused. Any axes before height count as more rows of pixels, except
    for the first axis of a block, where each row has steps and statistics of its own.
    """

    #: Whether it stands for a PIL image, so that the next steps round as Pillow does.
    pillow: bool
    #: The row of a block that the next steps are for; -1 for all.
    row: int

    def __init__(
        self,
        source: Array | Image,
        is_block: bool = False,
        pillow: bool = False,
        owns_source: bool = False,
    ) -> None:
        """A PIL image must have mode L or RGB. A source that it owns is changed in place."""
    @property
    def is_block(self) -> bool: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    def pixels(self) -> Array:
        """Like `array`, but only to be read: it is the source itself if there are no steps."""
    def brightness(self, factor: float) -> Self: ...
    def contrast(self, factor: float) -> Self: ...
    def saturation(self, factor: float, fuse_pixel: bool = False) -> Self:
        """Blend with grey. `fuse_pixel` picks the other of MindSpore's two roundings."""
    def sharpness(self, factor: float) -> Self: ...
    def hue(self, turns: float) -> Self: ...
    def invert(self) -> Self: ...
    def solarize(self, low: float, high: float) -> Self: ...
    def posterize(self, bits: int) -> Self: ...
    def look_up(self, table: bytes) -> Self: ...
    def shift(self, red: float, green: float, blue: float) -> Self: ...
    def auto_contrast(self, cutoff: float = 0, ignored: bytes | None = None) -> Self:
        """Stretch each channel. `ignored` has a nonzero byte for each level to leave uncounted."""
    def equalize(self) -> Self: ...
    def redraw(self, change: Callable[..., Array], *arguments: Any) -> Self:
        """Go on from ``change(pixels, *arguments)``, a new array of the same shape."""
