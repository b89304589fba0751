from typing import final

from sporeform.core.deferred import Array

@final
class Jpeg:
    @property
    def height(self) -> int: ...
    @property
    def width(self) -> int: ...
    @property
    def is_grey(self) -> bool: ...
    @property
    def data(self) -> Array: ...
    def decode(
        self,
        top: int,
        left: int,
        height: int,
        width: int,
        rows: bytes | None,
        index: bytes | None,
        index_bytes: int,
    ) -> tuple[Array, bytes] | None: ...

def parse(data: Array) -> Jpeg | None: ...
