"""The images that `Retouched` cannot hold. They have its steps, and compute each one at once."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from sporeform.core import libs
from sporeform.core.deferred import Array, Deferred
from sporeform.transforms._strides import copied, dense
from sporeform.vision import _float_colors
from sporeform.vision._base import FLOAT32, UINT8
from sporeform.vision._pillow import colours_of, from_pil, to_pil
from sporeform.vision._retouched import Retouched

if TYPE_CHECKING:
    from PIL.Image import Image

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
    """An array of any type but uint8, whose steps go to NumPy and OpenCV."""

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
        self.pixels = _float_colors.gamma(saturated(self.pixels, FLOAT32), gamma, gain)
        return self


class FloatImage(WideImage):
    """A float32 array, for which each step has a kernel."""

    def _run(self, kernel: Callable[..., Array], *amounts: float) -> WideImage:
        self.pixels = kernel(self.pixels, *amounts)
        return self

    def brightness(self, factor: float) -> WideImage:
        return self._run(_float_colors.brightness, factor)

    def contrast(self, factor: float) -> WideImage:
        return self._run(_float_colors.contrast, factor)

    def saturation(self, factor: float, fuse_pixel: bool = False) -> WideImage:
        return self._run(_float_colors.saturation, factor)

    def sharpness(self, factor: float) -> WideImage:
        return self._run(_float_colors.sharpness, factor)

    def invert(self) -> WideImage:
        return self._run(_float_colors.invert)

    def solarize(self, low: float, high: float) -> WideImage:
        return self._run(_float_colors.solarize, low, high)


class PillowImage(Deferred):
    """A PIL image of any mode but L and RGB. `complain` is the op's `_error`."""

    pillow = True

    def __init__(self, image: "Image", complain: Callable[[str], Exception]) -> None:
        self.image, self.complain = image, complain

    def array(self) -> Array:
        return from_pil(self.image)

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
            colours = step(Retouched(colours_of(image), False, True, True)).array()
            if image.mode == "RGBA":
                return to_pil(colours, image)
            changed = to_pil(colours).convert(image.mode)
            if image.mode == "LA":
                changed.putalpha(image.getchannel("A"))
            return changed

        return self._become(change)

    def _enhance(self, step: Callable[..., Retouched], name: str, factor: float) -> "PillowImage":
        if self.image.mode == "RGBA":
            return self._as_rgb(lambda colours: step(colours, factor))
        return self._become(lambda image: getattr(libs.ImageEnhance, name)(image).enhance(factor))

    def brightness(self, factor: float) -> "PillowImage":
        return self._enhance(Retouched.brightness, "Brightness", factor)

    def contrast(self, factor: float) -> "PillowImage":
        return self._enhance(Retouched.contrast, "Contrast", factor)

    def saturation(self, factor: float, fuse_pixel: bool = False) -> "PillowImage":
        return self._enhance(Retouched.saturation, "Color", factor)

    def sharpness(self, factor: float) -> "PillowImage":
        return self._enhance(Retouched.sharpness, "Sharpness", factor)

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
