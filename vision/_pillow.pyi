from PIL.Image import Image

from sporeform.core.deferred import Array

def from_pil(image: Image) -> Array:
    """Return what ``np.array(image)`` does."""

def to_pil(array: Array) -> Image:
    """Return what ``Image.fromarray(array)`` does."""

def with_alpha(rgb: Array) -> Array:
    """Append a channel of 255 to an (H, W, 3) uint8 array."""

def to_grey(rgb: Array) -> Array:
    """Return the pixels that converting an RGB image to mode L gives."""
