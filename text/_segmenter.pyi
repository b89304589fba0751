from sporeform.core.deferred import Array
from sporeform.text._strings import Splitter, Strings

IMPOSSIBLE: float

class Dictionary:
    def __init__(self, lowest: float, expected_nodes: int) -> None: ...
    def add(self, words: Strings, weights: Array | list[float]) -> None: ...

class Model:
    def __init__(
        self, starts: list[float], moves: list[list[float]], emissions: list[dict[str, float]]
    ) -> None: ...

class Segmenter(Splitter):
    def __init__(self, dictionary: Dictionary | None, model: Model | None) -> None: ...
