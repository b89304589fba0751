"""Images, masks, boxes and points that take each geometric step together."""

from collections.abc import Sequence
from typing import Any

from sporeform.vision import _geometry as geometry
from sporeform.vision._base import Fill
from sporeform.vision._coordinates import Coordinates
from sporeform.vision._geometry import NEAREST, Box, Complain, Margins, Matrix
from sporeform.vision._lazy import LazyImage
from sporeform.vision.utils import Border, Inter


class Scene:
    """A picture with several layers. To an op it is one array, so there is one draw for all.

    Args:
        images: At least one. They and the masks are `LazyImage`s of one height and width.
        mask_fill: What masks hold where images get an op's fill.
    """

    __slots__ = ("coordinates", "height", "images", "mask_fill", "masks", "width")
    pillow = False

    def __init__(
        self,
        images: list[Any],
        coordinates: Sequence[Coordinates],
        masks: Sequence[Any] = (),
        mask_fill: int = 0,
    ) -> None:
        self.images, self.coordinates = images, coordinates
        self.masks, self.mask_fill = masks, mask_fill
        self.height: int = images[0].height
        self.width: int = images[0].width

    def ready(self) -> "Scene":
        """Make the images lazy again, after any colour op."""
        for i, image in enumerate(self.images):
            if type(image) is not LazyImage:
                self.images[i] = LazyImage(image)
        return self

    def _move(
        self, y_factor: float, x_factor: float, down: int, right: int, height: int, width: int
    ) -> "Scene":
        for coordinates in self.coordinates:
            coordinates.move(y_factor, x_factor, down, right, height, width)
        self.height, self.width = height, width
        return self

    def crop(self, top: int, left: int, height: int, width: int) -> "Scene":
        for layer in (*self.images, *self.masks):
            layer.crop(top, left, height, width)
        return self._move(1, 1, -top, -left, height, width)

    def flip(self, horizontally: bool, vertically: bool) -> "Scene":
        for layer in (*self.images, *self.masks):
            layer.flip(horizontally, vertically)
        down, right = self.height * vertically, self.width * horizontally
        return self._move(
            1 - 2 * vertically, 1 - 2 * horizontally, down, right, self.height, self.width
        )

    def pad(self, margins: Margins, fill: Fill, mode: Border) -> "Scene":
        self.images = [geometry.pad(image, margins, fill, mode) for image in self.images]
        self.masks = [geometry.pad(mask, margins, self.mask_fill, mode) for mask in self.masks]
        left, top, right, bottom = margins
        return self._move(1, 1, top, left, top + self.height + bottom, left + self.width + right)

    def resize(self, box: Box, size: tuple[int, int], method: Inter, complain: Complain) -> "Scene":
        for i, image in enumerate(self.images):
            self.images[i] = geometry.resize(image, box, size, method, complain)
        for mask in self.masks:
            # Interpolation aligns pixels' centres, where OpenCV's nearest aligns their corners.
            mask.resize(*box, *size, "nearest" if method is NEAREST else "central")
        top, left, height, width = box
        if height != self.height or width != self.width:
            self._move(1, 1, -top, -left, height, width)
        return self._move(size[0] / height, size[1] / width, 0, 0, *size)

    def warp(
        self, matrix: Matrix, size: tuple[int, int], method: Inter, fill: Fill, complain: Complain
    ) -> "Scene":
        def warped(layers: Sequence[LazyImage], method: Inter, fill: Fill) -> list[Any]:
            return [geometry.warp(one, [matrix], size, method, fill, complain) for one in layers]

        self.images = warped(self.images, method, fill)
        self.masks = warped(self.masks, NEAREST, self.mask_fill)
        for coordinates in self.coordinates:
            coordinates.warp(matrix, *size)
        self.height, self.width = size
        return self
