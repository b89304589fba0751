from sporeform.core.deferred import Array

def to_grey(image: Array, blue_first: bool) -> Array:
    """Return OpenCV's (H, W) grey of a uint8 image with three or four channels."""
