"""The base of the colour ops, and the three kinds of image that they work on.

All three have the same steps. `Retouched` holds uint8 arrays and PIL images of mode L or RGB, and
fuses its steps. The others hand each step to a library at once.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from sporeform.core import libs
from sporeform.core.deferred import Array, Deferred, as_array
from sporeform.core.operation import Block, Kind
from sporeform.core.streams import Stream, Streams
from sporeform.transforms._strides import copied, dense
from sporeform.vision._base import FLOAT32, UINT8, ImageTensorOperation
from sporeform.vision._pillow import from_pil
from sporeform.vision._retouched import Retouched

if TYPE_CHECKING:
    from PIL.Image import Image

ONLY_UINT8 = frozenset({UINT8})
#: What OpenCV converts between colour spaces, and what it filters.
COLOR_DTYPES = frozenset(map(np.dtype, ["u1", "u2", "f4"]))
FILTER_DTYPES = COLOR_DTYPES | set(map(np.dtype, ["?", "i2", "f8"]))

_NATIVE, _PYTHON = Kind.NATIVE, Kind.PYTHON
_SMOOTHING = np.array([[1, 1, 1], [1, 5, 1], [1, 1, 1]], np.float32) / np.float32(13)


def saturated(values: Array, dtype: np.dtype[Any]) -> Array:
    """Cast floats as OpenCV does: for integers, round half to even and clip."""
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return values.astype(dtype, copy=False)
    limits = np.iinfo(UINT8 if dtype.kind == "b" else dtype)
    return np.rint(values).clip(limits.min, limits.max).astype(dtype)


def for_filtering(image: Array) -> Array:
    """Return what OpenCV's filters see: booleans count as uint8, and no stride is 0."""
    image = copied(image) if 0 in image.strides else dense(image)
    return image.view(UINT8) if image.dtype.kind == "b" else image


class WideImage(Deferred):
    """An array of any type but uint8."""

    pillow = False

    def __init__(self, pixels: Array) -> None:
        self.given = self.pixels = pixels

    def array(self) -> Array:
        return self.given.copy() if self.pixels is self.given else self.pixels

    def _become(self, pixels: Array) -> "WideImage":
        self.pixels = np.ascontiguousarray(pixels).reshape(self.given.shape)
        return self

    def _as_floats(self) -> Array:
        return self.pixels.astype(np.promote_types(self.pixels.dtype, FLOAT32), copy=False)

    def _blend(self, base: Array, factor: float, fuse_pixel: bool) -> "WideImage":
        factor = float(np.float32(factor))
        own, other = (self.pixels, factor), (base, 1 - factor)
        first, second = (own, other) if fuse_pixel else (other, own)
        return self._become(libs.cv2.addWeighted(*first, *second, 0))

    def _grey(self) -> Array:
        return libs.cv2.cvtColor(self.pixels, libs.cv2.COLOR_RGB2GRAY)

    def brightness(self, factor: float) -> "WideImage":
        scaled = self._as_floats() * float(np.float32(factor))
        return self._become(saturated(scaled, self.pixels.dtype))

    def contrast(self, factor: float) -> "WideImage":
        mean = saturated(np.array(libs.cv2.mean(self._grey())[0]), self.pixels.dtype)
        return self._blend(np.full(self.pixels.shape, mean), factor, False)

    def saturation(self, factor: float, fuse_pixel: bool = False) -> "WideImage":
        grey = libs.cv2.cvtColor(self._grey(), libs.cv2.COLOR_GRAY2RGB)
        return self._blend(grey, factor, fuse_pixel)

    def sharpness(self, factor: float) -> "WideImage":
        self.pixels = pixels = for_filtering(self.pixels)
        smooth = libs.cv2.filter2D(pixels, -1, _SMOOTHING).reshape(pixels.shape)
        for edge in (0, -1):
            smooth[edge], smooth[:, edge] = pixels[edge], pixels[:, edge]
        return self._blend(smooth, factor, True)

    def invert(self) -> "WideImage":
        return self._become(saturated(255 - self._as_floats(), self.pixels.dtype))

    def solarize(self, low: float, high: float) -> "WideImage":
        before, values = self.pixels, self._as_floats()
        inside = (values >= low) & (values <= high)
        return self._become(np.where(inside, self.invert().pixels, before))

    def gamma(self, gamma: float, gain: float) -> "WideImage":
        values = np.maximum(saturated(self.pixels, FLOAT32), 0)
        with np.errstate(over="ignore", invalid="ignore"):
            values **= gamma
            values *= gain
        return self._become(values.clip(0, 1, out=values))


class PillowImage(Deferred):
    """A PIL image of any mode but L and RGB. `complain` is the op's `_error`."""

    pillow = True

    def __init__(self, image: "Image", complain: Callable[[str], Exception]) -> None:
        self.image, self.complain = image, complain

    def array(self) -> Array:
        return np.array(self.image)

    def resolve(self) -> "Image":
        return self.image

    def plain(self) -> Deferred:
        return WideImage(self.array())

    def _become(self, change: Callable[["Image"], "Image"]) -> "PillowImage":
        try:
            self.image = change(self.image)
        except (OSError, ValueError, NotImplementedError):
            raise self._refusal() from None
        return self

    def _refusal(self) -> Exception:
        return self.complain(f"cannot take a PIL image of mode {self.image.mode}; make it RGB or L")

    def _as_rgb(self, step: Callable[[Retouched], Retouched]) -> "PillowImage":
        """Apply `step` to the colours, and keep the mode and any alpha."""

        def change(image: "Image") -> "Image":
            colours = Retouched(from_pil(image.convert("RGB")), False, True)
            changed = step(colours).resolve().convert(image.mode)
            if image.mode in ("LA", "RGBA"):
                changed.putalpha(image.getchannel("A"))
            return changed

        return self._become(change)

    def brightness(self, factor: float) -> "PillowImage":
        return self._become(lambda image: libs.ImageEnhance.Brightness(image).enhance(factor))

    def contrast(self, factor: float) -> "PillowImage":
        return self._become(lambda image: libs.ImageEnhance.Contrast(image).enhance(factor))

    def saturation(self, factor: float, fuse_pixel: bool = False) -> "PillowImage":
        return self._become(lambda image: libs.ImageEnhance.Color(image).enhance(factor))

    def sharpness(self, factor: float) -> "PillowImage":
        return self._become(lambda image: libs.ImageEnhance.Sharpness(image).enhance(factor))

    def hue(self, turns: float) -> "PillowImage":
        is_grey = libs.Image.getmodebase(self.image.mode) == "L"
        return self if is_grey else self._as_rgb(lambda colours: colours.hue(turns))

    def look_up(self, table: bytes) -> "PillowImage":
        if self.image.mode[0] in "IF":
            raise self._refusal()
        return self._as_rgb(lambda colours: colours.look_up(table))

    def invert(self) -> "PillowImage":
        return self._become(libs.ImageOps.invert)

    def equalize(self) -> "PillowImage":
        return self._become(libs.ImageOps.equalize)

    def auto_contrast(self, cutoff: float, ignored: bytes | None) -> "PillowImage":
        raise self._refusal()


#: A `Retouched`, `WideImage` or `PillowImage`. An op's `_dtypes` and `_kind` say which can come.
Colors: TypeAlias = Any


class ColorOperation(ImageTensorOperation):
    """An op whose `_apply` gets `Colors`, and adds steps to them.

    A subclass whose `_kind` is NATIVE converts PIL images, and one of kind PYTHON refuses arrays.
    """

    _kind: ClassVar[Kind] = Kind.DUAL

    def _accept(self, value: Any) -> Any:
        kind = self._kind
        picture = None if type(value) is np.ndarray or kind is _NATIVE else self._as_pil(value)
        if picture is not None:
            return picture
        if kind is _PYTHON:
            raise self._error("needs a PIL image, got an array; add ToPIL", TypeError)
        if type(value) is Retouched:
            self._check(value.shape, UINT8)
            return value.plain()
        value = super()._accept(value)
        return Retouched(value) if value.dtype == UINT8 else WideImage(dense(value))

    def _as_pil(self, value: Any) -> Colors | None:
        if isinstance(value, Deferred) and getattr(value, "pillow", False):
            if type(value) is Retouched:
                return value
            # Only the modes L and RGB are held as pixels; they need not pass through Pillow.
            if value.layout():
                return Retouched(value.array(), False, True)
            value = value.resolve()
        if not libs.is_pil(value):
            return None
        if 0 in value.size:
            raise self._error(f"takes a non-empty image, got one of size {value.size}")
        if value.mode in ("L", "RGB"):
            return Retouched(from_pil(value), False, True)
        return PillowImage(value, self._error)

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        if type(block) is not Retouched:
            layout = block.layout() if isinstance(block, Deferred) else (block.shape, block.dtype)
            if layout is None or layout[1] != UINT8 or getattr(block, "pillow", False):
                return None
            block = Retouched(as_array(block), True)
        image = self._accept(block)
        if not self._random:
            return self._apply(image)
        for image.row, rng in enumerate(rngs.split()):
            self._apply(image, self._draw(image, rng))
        image.row = -1
        return image


class Sometimes(ColorOperation):
    """Comes before a plain colour op among a class's bases, to apply it with probability `prob`."""

    prob: float

    _kind = Kind.NATIVE

    def _draw(self, image: Colors, rng: Stream) -> bool:
        return rng.chance(self.prob)

    def _apply(self, image: Colors, applied: bool = True) -> Colors:
        return super()._apply(image) if applied else image
