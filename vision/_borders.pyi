from sporeform.core.deferred import Array

def extend(src: Array, row_axis: int, margins: tuple[int, int, int, int], mode: str) -> Array:
    """Add (left, top, right, bottom) margins to each frame, as that mode of `numpy.pad` would."""
