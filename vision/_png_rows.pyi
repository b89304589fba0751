from sporeform.core.deferred import Array

def unfilter(stream: bytes, start: int, rows: int, groups: int, step: int) -> Array | None:
    """Undo each row's prediction from the bytes `step` back.

    Return uint8 of shape (rows, groups, step), or None if a row names an unknown filter.
    """

def look_up(samples: Array, depth: int, table: bytes, channels: int, width: int) -> Array:
    """Replace each sample of `depth` bits with its pixel in `table`; one beyond it is black."""
