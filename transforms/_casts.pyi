from sporeform.core.deferred import Array

def to_float16(array: Array) -> Array:
    """Cast float32 values; those that are too large become infinite."""

def bytes_to_float32(array: Array) -> Array:
    """Cast uint8 values."""
