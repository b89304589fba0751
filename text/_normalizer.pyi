from collections.abc import Callable

from sporeform.text._chars import CharTable
from sporeform.text._strings import Strings

class Composer:
    def __init__(self, triples: list[tuple[int, int, int]]) -> None: ...

class Normalizer:
    def __init__(
        self,
        describe: Callable[[str], tuple[str, str, bool]],
        classes: CharTable,
        composer: Composer | None,
    ) -> None: ...
    def apply(self, texts: Strings, keep_markers: bool = False) -> Strings: ...
