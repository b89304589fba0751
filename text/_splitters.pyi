from sporeform.text._chars import CharTable
from sporeform.text._strings import Strings

SPACE: int
ALONE: int
DIGIT: int
SCRIPT: int

class Splitter:
    def split(self, texts: Strings) -> Strings: ...
    def split_str(self, text: str) -> Strings | None: ...

class CharSplitter(Splitter): ...

class RunSplitter(Splitter):
    def __init__(
        self, table: CharTable, mask: int, keep_spaces: bool, markers: bool = False
    ) -> None: ...
