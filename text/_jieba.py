"""Chinese word segmentation, and the files that it reads."""

import functools
import importlib.util
import os
import pickle
import re
from typing import Annotated, Any

import numpy as np

from sporeform.core import rules, textfiles
from sporeform.core.deferred import Array
from sporeform.core.enums import IntChoice
from sporeform.core.operation import operation
from sporeform.text import _parsing
from sporeform.text._base import TEXT, Tokenizer, required
from sporeform.text._segmenter import IMPOSSIBLE, Dictionary, Model, Segmenter
from sporeform.text._strings import Strings, concatenate, from_list

_OWNER = "JiebaTokenizer"
_STATES = "BEMS"
_FILE = rules.Where(rules.FilePath(), os.path.isfile, "of a file that exists")
_FREQUENCY = rules.OrNone(rules.Int(0, 2**32 - 1))
_USER_LINE = re.compile(r"(\S+)(?:\s+([0-9]{1,10}))?(?:\s+[A-Za-z]+)?")


class JiebaMode(IntChoice):
    """How `JiebaTokenizer` cuts: MP by the dictionary, HMM by the model, and MIX by both.

    Examples:
        >>> text.JiebaTokenizer(mode=text.JiebaMode.MP)("杭研大厦").tolist()
        ['杭', '研', '大厦']
    """

    MIX = 0
    MP = 1
    HMM = 2


def _packaged(*names: str) -> str:
    """Find a data file of the jieba package, without the cost of importing it."""
    spec = importlib.util.find_spec("jieba")
    if spec is None or spec.origin is None:
        raise ImportError(f"{_OWNER}: install the package jieba, or give hmm_path and mp_path")
    return os.path.join(os.path.dirname(spec.origin), *names)


@functools.cache
def _packaged_model() -> Model:
    def table(name: str) -> Any:
        with open(_packaged("finalseg", f"prob_{name}.p"), "rb") as file:
            found = pickle.load(file)
        return [found[state] for state in _STATES]

    moves = [[row.get(state, IMPOSSIBLE) for state in _STATES] for row in table("trans")]
    return Model(table("start"), moves, table("emit"))


def _read_model(path: str) -> Model:
    rows: list[Any] = []
    number = 0
    for number, line in textfiles.lines(_OWNER, path):
        if not (line := line.strip(" \t")) or line.startswith("#") or len(rows) == 9:
            continue
        try:
            if len(rows) < 5:
                b, e, m, s = map(float, line.split())
                rows.append([b, e, m, s])
            else:
                pairs = [pair.split(":") for pair in line.removesuffix(",").split(",")]
                rows.append({chr(ord(char)): float(value) for char, value in pairs})
        except (TypeError, ValueError):
            wanted = "four numbers" if len(rows) < 5 else "character:number pairs between commas"
            raise textfiles.error(_OWNER, path, number, f"expected {wanted}") from None
    if len(rows) < 9:
        message = f"the file ends after {len(rows)} of a model's 9 lines"
        raise textfiles.error(_OWNER, path, number, message)
    return Model(rows[0], rows[1:5], rows[5:])


def _read_dictionary(path: str) -> tuple[Strings, Array]:
    parts = []
    for first_line, block in textfiles.blocks(_OWNER, path):
        try:
            parts.append(_parsing.dictionary_rows(block))
        except _parsing.Malformed as error:
            raise textfiles.error(_OWNER, path, first_line + error.args[0], error.args[1]) from None
    if not any(words.count for words, _ in parts):
        raise RuntimeError(f"{_OWNER}: {path} holds no words")
    return concatenate([words for words, _ in parts]), np.concatenate([n for _, n in parts])


def _read_user_words(path: str) -> dict[str, int]:
    words = {}
    for number, line in textfiles.lines(_OWNER, path):
        if found := _USER_LINE.fullmatch(line.strip()):
            words[found[1]] = int(found[2] or 0)
        elif line.strip():
            message = f"expected a word, then perhaps a frequency and a tag, got {line[:80]!r}"
            raise textfiles.error(_OWNER, path, number, message)
    return words


@operation
class JiebaTokenizer(Tokenizer):
    """Cut Chinese text into words, by cppjieba's rules.

    Args:
        hmm_path: A hidden Markov model in cppjieba's format. By default, the jieba package's.
        mp_path: A dictionary of ``word frequency tag`` lines. By default, the jieba package's.
        mode: Which of the two to use.
        with_offsets: Whether to return where each token starts and ends too, in UTF-8 bytes.

    Examples:
        >>> text.JiebaTokenizer()("今天天气太好了").tolist()
        ['今天天气', '太好了']
    """

    hmm_path: Annotated[str | None, rules.OrNone(_FILE)] = None
    mp_path: Annotated[str | None, rules.OrNone(_FILE)] = None
    mode: JiebaMode = JiebaMode.MIX
    with_offsets: bool = False

    def __post_init__(self) -> None:
        #: The words that were added, with their frequencies; 0 stands for the median.
        self.user_words: dict[str, int] = {}
        super().__post_init__()

    def _prepare(self) -> None:
        self._dictionary = model = None
        if self.mode is not JiebaMode.MP:
            model = _read_model(self.hmm_path) if self.hmm_path else _packaged_model()
        if self.mode is not JiebaMode.HMM:
            words, frequencies = _read_dictionary(self.mp_path or _packaged("dict.txt"))
            self._median = float(np.partition(frequencies, words.count // 2)[words.count // 2])
            nodes = 3 * words.count // 2
            self._dictionary = Dictionary(frequencies.sum(), frequencies.min(), nodes)
            self._dictionary.add(words, frequencies)
            self._add(self.user_words)
        self._cut_with(Segmenter(self._dictionary, model))

    def _add(self, words: dict[str, int]) -> None:
        if self._dictionary is not None:
            frequencies = [frequency or self._median for frequency in words.values()]
            self._dictionary.add(from_list(list(words)), frequencies)

    def add_word(self, word: str, freq: int | None = None) -> None:
        """Add a word to the dictionary, or change its frequency.

        Args:
            word: The word.
            freq: The higher, the likelier the word is kept whole. None or 0 means the median.
        """
        self.add_dict({rules.require(_OWNER, "word", word, required(TEXT)): freq})

    def add_dict(self, user_dict: dict[str, int | None] | str) -> None:
        """Add many words, as `add_word` does.

        Args:
            user_dict: A dict from word to frequency, or a file of ``word [frequency] [tag]`` lines.
        """
        if isinstance(user_dict, dict):
            words = {
                rules.require(_OWNER, "word", word, TEXT): (
                    rules.require(_OWNER, "freq", frequency, _FREQUENCY) or 0
                )
                for word, frequency in user_dict.items()
            }
        else:
            words = _read_user_words(rules.require(_OWNER, "user_dict", user_dict, _FILE))
        self.user_words.update(words)
        self._add(words)
