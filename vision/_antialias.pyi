from sporeform.core.deferred import Array

def resize(src: Array, height: int, width: int, radius: int, height_first: bool) -> Array:
    """Resize an HW or HWC uint8 image.

    `radius` is 1 for bilinear, 2 for bicubic and 3 for Lanczos. Each pass rounds, so the order of
    the axes matters.
    """
