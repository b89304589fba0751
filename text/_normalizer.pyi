from collections.abc import Callable

from sporeform.core.deferred import Array
from sporeform.text._strings import Strings

VANISHES: int
COMPOSES: int

class Composer:
    def __init__(self, triples: list[tuple[int, int, int]]) -> None: ...

class Normalizer:
    def __init__(
        self,
        alone: Callable[[str], tuple[str, int, int]],
        decomposed: Callable[[str], tuple[str, int, int]],
        composer: Composer | None,
    ) -> None: ...
    def apply(self, texts: Strings, keep_markers: bool = False) -> Strings: ...
    def apply_to_str(self, text: str) -> Array | None: ...
