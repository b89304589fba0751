from collections.abc import Callable
from typing import final

from sporeform.core.deferred import Array
from sporeform.vision._sources import Decoder

@final
class Jpeg(Decoder):
    @property
    def height(self) -> int: ...
    @property
    def width(self) -> int: ...
    @property
    def is_grey(self) -> bool: ...
    @property
    def data(self) -> Array: ...
    @property
    def index(self) -> bytes:
        """The seek points, once a window has been decoded."""
    def use_index(
        self, index: bytes | None, index_bytes: int, keep: Callable[[bytes], object] | None = None
    ) -> Jpeg:
        """Prepare for decoding, and return this file.

        Args:
            index: From an earlier decode. Without one, the whole scan is checked and one is built.
            index_bytes: The size that the index aims for; the same each time for one file.
            keep: Gets the index after the first window.
        """

def parse(data: Array) -> Jpeg | None: ...
