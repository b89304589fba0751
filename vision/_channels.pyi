from sporeform.core.deferred import Array

def with_alpha(rgb: Array) -> Array:
    """Append a channel of 255 to an (H, W, 3) uint8 array."""

def to_grey(image: Array, blue_first: bool) -> Array:
    """Return OpenCV's (H, W) grey of a uint8 image with three or four channels."""
