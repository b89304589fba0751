from collections.abc import Callable

class CharTable:
    def __init__(self, describe: Callable[[str], int]) -> None: ...
