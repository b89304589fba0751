"""Facts about characters, from `unicodedata` and `regex`, in the tables that the kernels read."""

import functools
import itertools
import unicodedata
from collections.abc import Callable
from typing import Any, Literal

from sporeform.text._chars import CharTable
from sporeform.text._normalizer import COMPOSES, VANISHES, Composer, Normalizer
from sporeform.text._splitters import ALONE, DIGIT, SCRIPT, SPACE

Form = Literal["NONE", "NFC", "NFKC", "NFD", "NFKD", "fold", "bert"]

# The planes from here up hold only ideographs, tags and private use.
_CASED_OR_COMPOSED = 0x20000
# What BERT counts as punctuation, and as Chinese.
_STANDS_ALONE = (
    r"[!-/:-@\[-`{-~\p{P}\u3400-\u4DBF\u4E00-\u9FFF\uF900-\uFAFF"
    r"\U00020000-\U0002A6DF\U0002A700-\U0002CEAF\U0002F800-\U0002FA1F]"
)


@functools.cache
def compiled(pattern: str) -> Any:
    """Compile one of our own patterns. The package takes a while to import, so this waits."""
    import regex

    return regex.compile(pattern)


def flags_table(flags: dict[str, int]) -> CharTable:
    """Return the table that gives each character the flags of the patterns that match it."""
    tests = [(compiled(pattern).match, flag) for pattern, flag in flags.items()]
    return CharTable(lambda char: sum([flag for matches, flag in tests if matches(char)]))


@functools.cache
def classes() -> CharTable:
    return flags_table({r"\p{White_Space}": SPACE, _STANDS_ALONE: ALONE, r"\p{Nd}": DIGIT})


@functools.cache
def scripts() -> CharTable:
    # The package has no public list of the scripts that it knows.
    from regex._regex import get_properties

    names = {number: name for name, number in get_properties()["SCRIPT"][1].items()}
    script = compiled("|".join(rf"(\p{{Script={name}}})" for name in names.values())).match
    space = compiled(r"\p{White_Space}").match
    return CharTable(lambda char: script(char).lastindex * SCRIPT | (SPACE if space(char) else 0))


@functools.cache
def unfoldings() -> dict[str, str]:
    """Map each result of case folding to the other characters that fold to it."""
    found: dict[str, str] = {}
    for char in map(chr, range(_CASED_OR_COMPOSED)):
        if (folded := char.casefold()) != char:
            found[folded] = found.get(folded, "") + char
    return found


@functools.cache
def _composition() -> tuple[Composer, frozenset[str]]:
    """Return the pairs that compose, and the characters that can be second in one."""
    triples = []
    chars = map(chr, range(_CASED_OR_COMPOSED))
    for code, spelled in enumerate(map(unicodedata.decomposition, chars)):
        if " " in spelled and spelled[0] != "<" and unicodedata.is_normalized("NFC", chr(code)):
            first, second = (int(part, 16) for part in spelled.split())
            triples.append((first, second, code))
    hangul_vowels_and_tails = [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]
    seconds = [*(second for _, second, _ in triples), *hangul_vowels_and_tails]
    return Composer(sorted(triples)), frozenset(map(chr, seconds))


def _is_mark(char: str) -> bool:
    """Prefer Python's older tables: Unicode 16 took a character out of Mn, which changes ids."""
    category = unicodedata.category(char)
    return bool(compiled(r"\p{Mn}").match(char)) if category == "Cn" else category == "Mn"


def _remover(pattern: str, replacement: str = "") -> Callable[[str], str]:
    return functools.partial(compiled(pattern).sub, replacement)


@functools.cache
def normalizer(form: Form, blank_controls: bool = False) -> Normalizer:
    """Return a standard form, "fold" (NFKC_Casefold) or "bert" (that in NFD, without marks)."""
    composer, seconds = _composition() if form in ("NFC", "NFKC", "fold") else (None, frozenset())
    normalize, combining = unicodedata.normalize, unicodedata.combining
    drop_ignorable = _remover(r"\p{Default_Ignorable_Code_Point}")
    blank = _remover(r"[\p{Cc}\p{Cf}]", " ")

    def decomposed(char: str) -> tuple[str, int, int]:
        if form in ("fold", "bert"):
            parts = normalize("NFKD", drop_ignorable(normalize("NFKC", char).casefold()))
        else:
            parts = char if form == "NONE" else normalize("NFKD" if "K" in form else "NFD", char)
        return parts, combining(char), 0

    def alone(char: str) -> tuple[str, int, int]:
        parts = decomposed(char)[0]
        result = normalize("NFC", parts) if composer else parts
        result = "".join(itertools.filterfalse(_is_mark, result)) if form == "bert" else result
        result = blank(result) if blank_controls else result
        if not result or form == "NONE":
            return result, 0 if result else VANISHES, 0
        if parts[0] in seconds or combining(parts[0]) and not seconds.isdisjoint(parts):
            return result, COMPOSES, 0
        return result, combining(result[0]), combining(result[-1])

    return Normalizer(alone, decomposed, composer)
