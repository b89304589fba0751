from sporeform.core.deferred import Array

def resize(src: Array, height: int, width: int, method: int) -> Array | None:
    """Resize an HW or HWC image by the method that OpenCV so numbers, or leave it to OpenCV."""
