from sporeform.core.deferred import Array

def expand(src: Array, out: Array) -> bool:
    """Fill the 1-D uint8 `out`, or return False if the codes do not give just so much."""
