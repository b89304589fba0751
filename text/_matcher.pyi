from collections.abc import Callable, Iterator
from typing import Any

from sporeform.core.deferred import Array
from sporeform.text._chars import CharTable
from sporeform.text._splitters import Splitter
from sporeform.text._strings import Strings

ONE: int
RUN: int
HOLD: int
FORK: int
JUMP: int
SAVE: int
AGAIN: int
AHEAD: int
ATOMIC: int
BEHIND: int
BACK: int
BOUNDARY: int
START: int
END: int
ACCEPT: int
MOST_GROUPS: int

class Matcher:
    def __init__(
        self, steps: bytes, table: CharTable, groups: int, prefix: str, leading: int
    ) -> None: ...
    def if_plainly_absent(self, text: str) -> Array | None: ...
    def replace(self, literals: Strings, groups: bytes, every: bool, texts: Strings) -> Strings: ...

class PatternSplitter(Splitter):
    def __init__(self, delimiter: Matcher, keep: Matcher | None) -> None: ...

def between(
    texts: Strings, matches: Iterator[Any], keep: Callable[[str], Any] | None
) -> Strings: ...
