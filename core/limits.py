"""Limits that hold for all ops. ``docs/limits.md`` states these, and each family's own."""

import math

from sporeform.core import rules

#: The pixels of an image, or the values of another result. Far above any camera's: 3 GiB as RGB.
MAX_SIZE = 2**30
#: How many ops may lie inside one another. Python's stack, and a saved file, can hold that many.
MAX_NESTING = 48
#: How often an op may repeat a step in one call.
MAX_REPEATS = 2**16
REPEATS = rules.Int(1, MAX_REPEATS)


def bounded(owner: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return the shape of a result whose size an argument sets, unless it is over the limit."""
    if math.prod(shape) > MAX_SIZE:
        raise RuntimeError(f"{owner}: {too_large(shape)}")
    return shape


def too_large(shape: tuple[int, ...]) -> str:
    return f"a result of size {' by '.join(map(str, shape))} is over the limit of {MAX_SIZE}"
