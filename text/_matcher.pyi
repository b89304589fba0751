from collections.abc import Callable, Iterator
from typing import Any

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
        self, steps: bytes, table: CharTable, groups: int, prefix: bytes, leading: int
    ) -> None: ...
    def replace(self, texts: Strings, literals: Strings, groups: bytes, every: bool) -> Strings: ...

class PatternSplitter(Splitter):
    def __init__(self, delimiter: Matcher, keep: Matcher | None) -> None: ...

def between(
    texts: Strings, matches: Iterator[Any], keep: Callable[[str], Any] | None
) -> Strings: ...
