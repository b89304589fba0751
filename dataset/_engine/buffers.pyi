from typing import Any

import numpy as np

from sporeform.core.deferred import Array

class Buffers:
    """Keeps the memory of large arrays that are gone, with all their views, for later ones.

    Fresh pages cost a fault each, which takes longer than filling them. All instances share the
    idle memory, of which at most 64 MB outlasts the last of them.
    """

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        """Like `np.empty`."""
    def serve_this_thread(self) -> None:
        """Supply every array that this thread makes from now on."""
