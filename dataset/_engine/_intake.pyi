from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporeform.core.streams import Stream
from sporeform.dataset._engine.rows import Column

def owned(outputs: tuple[Any, ...], inputs: tuple[Any, ...]) -> tuple[Any, ...]: ...
def checked_indices(indices: Iterable[Any], size: int) -> NDArray[np.int64]: ...

class Collector:
    """Converts and copies up to `capacity` rows of a Python source. It stops at a `failure`.

    Args:
        lasting: Whether the source never changes its arrays, so that read-only views will do.
        batched: Whether a batch follows, so that large rows may share a block too.
    """

    def __init__(
        self, names: tuple[str, ...], capacity: int, lasting: bool = False, batched: bool = False
    ) -> None: ...
    @property
    def size(self) -> int: ...
    @property
    def failure(self) -> Exception | None: ...
    def fetch(
        self, get: Callable[[Any], Any], indices: Iterable[Any], streams: list[Stream], holder: Any
    ) -> None:
        """Add ``get(index)`` for each index, with ``holder.stream`` set to that row's stream."""
    def pull(self, rows: Iterator[Any], seconds: float) -> bool:
        """Add rows for about `seconds`, and tell whether they ended. Their own errors pass."""
    def columns(self) -> list[Column]: ...
