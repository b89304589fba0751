from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporeform.core.deferred import Array

def text_array(text: str) -> Array: ...
def row_views(block: Array, indices: NDArray[np.int64]) -> list[Array]: ...
def by_column(
    function: Callable[..., Any], arguments: Iterable[tuple[Any, ...]]
) -> tuple[list[Any], int, Exception | None]:
    """Make a row from each set of arguments. Return the columns, their length and any failure."""

def writables(values: list[Any]) -> list[Any]: ...
def stacked(rows: Iterable[Any], length: int = -1, fill: Any = None) -> Array | None:
    """Stack contiguous arrays that are alike, or else return None.

    Args:
        length: Unless negative, the extent to cut or pad their first axis to; 0 for the longest.
        fill: What to pad with. By default, zeros.
    """

def slide(
    integer: Callable[[int, int], int], size: int, count: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Let `count` rows each take a random one's place among `size`. Return who stays and leaves."""
