from sporeform.text._strings import Strings

def reframe(
    tokens: Strings, most: int, extra: Strings | None = None, first: bool = False
) -> Strings: ...
def ngrams(
    tokens: Strings, sizes: tuple[int, ...], glue: Strings, most_left: int, most_right: int
) -> Strings: ...
