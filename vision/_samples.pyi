from sporeform.core.deferred import Array

def unfilter(stream: bytes, samples: Array, top: int) -> bool:
    """Undo PNG's prediction of the rows in `stream`, or return False if one names no filter.

    Args:
        samples: uint8 of shape (rows, pixels, bytes of a pixel), to fill from row `top` on. The
            row before that must be done.
    """

def add_up(samples: Array) -> None:
    """Undo TIFF's prediction in (H, W, C) uint8: each sample is stored less the one to its left."""

def weigh_by_alpha(samples: Array) -> None:
    """Multiply the colours of (H, W, 4) uint8 by their alpha, as libtiff does."""

def look_up(samples: Array, depth: int, table: bytes, channels: int, width: int) -> Array:
    """Replace each sample of `depth` bits with its pixel in `table`; one beyond it is black."""

def mix_inks(cmyk: Array, inverted: bool) -> Array:
    """Return the RGB of (H, W, 4) uint8 inks. If they are `inverted`, 255 is none."""
