from collections.abc import Callable
from typing import Any

from sporeform.core.deferred import Array
from sporeform.text._strings import Strings

def numbered(words: list[str]) -> dict[str, int] | None: ...
def translated(
    keys: list[Any], kind: type, mapping: dict[Any, Any], otherwise: Callable[[Any], Any]
) -> list[Any]: ...

class WordTable:
    def __init__(self, words: Strings, ids: Array | None = None, prefix: bytes = b"") -> None: ...
    def ids(self, tokens: Strings, unknown: int, strict: bool = False) -> Array: ...

class WordPiece:
    def __init__(
        self, table: WordTable, ids: Array, prefix: bytes, most_bytes: int, unknown: Strings
    ) -> None: ...
    def split(self, words: Strings, absolute: bool) -> Strings: ...
