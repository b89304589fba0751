from sporeform.core.deferred import Array

def dense(array: Array) -> Array:
    """Return `array` if it is aligned and in C order, and otherwise such a copy."""

def copied(array: Array) -> Array:
    """Return a copy in C order."""

def copy_into(src: Array, out: Array) -> None:
    """Copy numbers into a separate, contiguous array of the same shape and type."""
