from sporeform.core.deferred import Array

def expand_strip(src: Array, out: Array, differenced: bool) -> bool:
    """Fill the (H, W, C) uint8 `out`, or return False if the codes do not give just so much.

    Args:
        differenced: Whether each sample is stored less the one to its left.
    """
