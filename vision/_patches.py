"""Cut one image into several."""

from typing import TYPE_CHECKING, Annotated, Any

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, Kind, Values, operation
from sporeform.core.streams import Streams
from sporeform.transforms._strides import copied
from sporeform.vision import _geometry as geometry
from sporeform.vision._base import SIZE, Size, call_on_pil, pair
from sporeform.vision._geometric import GeometricOperation
from sporeform.vision._lazy import LazyImage
from sporeform.vision._pil_picture import PilPicture
from sporeform.vision._pillow import mirrored
from sporeform.vision.utils import SliceMode

if TYPE_CHECKING:
    from PIL.Image import Image


class Splitting(GeometricOperation):
    """An op that gives several columns, all of them new."""

    def _to_user(self, outputs: Values, inputs: Values) -> Any:
        return outputs if len(outputs) > 1 else outputs[0]

    def _run_block(self, block: Block, rngs: Streams) -> None:
        return None


@operation
class FiveCrop(Splitting):
    """Cut five windows out of a PIL image.

    They are its top left, top right, bottom left and bottom right corners, and its middle.

    Args:
        size: Their (height, width), or one number for a square.

    Examples:
        >>> image = vision.ToPIL()(np.arange(9, dtype=np.uint8).reshape(3, 3))
        >>> [crop.getpixel((0, 0)) for crop in vision.FiveCrop(1)(image)]
        [0, 2, 6, 8, 4]
    """

    size: Annotated[Size, SIZE]

    _kind = Kind.PYTHON
    __call__ = call_on_pil

    def _prepare(self) -> None:
        self._size = pair(self.size)

    def _apply(self, picture: PilPicture) -> tuple["Image", ...]:
        return self._on_pil(picture.resolve())

    def _on_pil(self, image: "Image") -> tuple["Image", ...]:
        crop, (height, width), (full_width, full_height) = image.crop, self._size, image.size
        down, across = full_height - height, full_width - width
        if down < 0 or across < 0:
            raise self._size_error(self._accept(image), f"size {self.size} does not fit in")
        left, top = round(across / 2), round(down / 2)
        return (
            crop((0, 0, width, height)),
            crop((across, 0, full_width, height)),
            crop((0, down, width, full_height)),
            crop((across, down, full_width, full_height)),
            crop((left, top, left + width, top + height)),
        )


@operation
class TenCrop(FiveCrop):
    """Cut `FiveCrop`'s windows out of a PIL image, and then out of its mirror image.

    Args:
        size: Their (height, width), or one number for a square.
        use_vertical_flip: Whether to swap top and bottom, rather than left and right.

    Examples:
        >>> image = vision.ToPIL()(np.arange(9, dtype=np.uint8).reshape(3, 3))
        >>> [crop.getpixel((0, 0)) for crop in vision.TenCrop(1)(image)]
        [0, 2, 6, 8, 4, 2, 0, 8, 6, 4]
    """

    use_vertical_flip: bool = False

    def _on_pil(self, image: "Image") -> tuple["Image", ...]:
        other = mirrored(image, not self.use_vertical_flip)
        return FiveCrop._on_pil(self, image) + FiveCrop._on_pil(self, other)


@operation
class SlicePatches(Splitting):
    """Cut an image into a grid of equal patches, which come row by row.

    Args:
        num_height: The number of rows in the grid.
        num_width: The number of columns.
        slice_mode: What happens at the bottom and the right if the image does not divide evenly.
        fill_value: The value of any padding.

    Examples:
        >>> [patch.tolist() for patch in vision.SlicePatches(1, 2)(np.array([[1, 2, 3]], np.uint8))]
        [[[1, 2]], [[3, 0]]]
    """

    num_height: Annotated[int, rules.Int(1)] = 1
    num_width: Annotated[int, rules.Int(1)] = 1
    slice_mode: SliceMode = SliceMode.PAD
    fill_value: Annotated[int, rules.Int(0, 255)] = 0

    def _prepare(self) -> None:
        self._pads = self.slice_mode is SliceMode.PAD

    def _apply(self, image: LazyImage) -> tuple[Array, ...]:
        rows, columns = self.num_height, self.num_width
        if rows > image.height or columns > image.width:
            raise self._size_error(image, f"{rows} by {columns} patches are too many for")
        down, across = (-image.height % rows, -image.width % columns) if self._pads else (0, 0)
        height, width = (image.height + down) // rows, (image.width + across) // columns
        fill = geometry.fill_pixel(self.fill_value, image.channels, image.dtype)
        pixels, patches = image.pixels(), []
        for top in range(0, rows * height, height):
            for left in range(0, columns * width, width):
                patch = pixels[top : top + height, left : left + width]
                if patch.shape[:2] == (height, width):
                    patches.append(copied(patch))
                else:
                    padded = LazyImage(pixels).pad(0, 0, across, down, fill)
                    patches.append(padded.crop(top, left, height, width).array())
        return tuple(patches)
