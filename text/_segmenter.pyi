from sporeform.core.deferred import Array
from sporeform.text._splitters import Splitter
from sporeform.text._strings import Strings

IMPOSSIBLE: float

class Dictionary:
    def __init__(self, total: float, least: float, expected_nodes: int) -> None: ...
    def add(self, words: Strings, frequencies: Array | list[float]) -> None: ...

class Model:
    def __init__(
        self, starts: list[float], moves: list[list[float]], emissions: list[dict[str, float]]
    ) -> None: ...

class Segmenter(Splitter):
    def __init__(self, dictionary: Dictionary | None, model: Model | None) -> None: ...
