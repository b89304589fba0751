from PIL.Image import Image

from sporeform.core.deferred import Array

def from_pil(image: Image) -> Array:
    """Return what ``np.array(image)`` does."""

def colours_of(image: Image) -> Array:
    """Return the pixels of ``image.convert("RGB")``."""

def to_pil(array: Array, alpha_of: Image | None = None) -> Image:
    """Return what ``Image.fromarray(array)`` does, but never share the memory of uint8 grey.

    With `alpha_of`, an RGBA image of the same size, RGB pixels become RGBA with its alpha.
    """

def grey_of(image: Image, channels: int) -> Image:
    """Return ``image.convert("L")``; for three channels, converted on to RGB."""

def mirrored(image: Image, horizontally: bool) -> Image:
    """Return the image with left and right swapped, or else top and bottom."""

def pillow_version() -> int:
    """Return 1202 for Pillow 12.2."""

def loaded(image: Image) -> Image:
    """Decode an image that was only opened, which may change its size, and return it."""
