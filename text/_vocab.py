"""Vocabularies, and the op that turns tokens into their ids."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np

from sporeform.core import dtypes, rules, textfiles
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, operation
from sporeform.text._base import TEXT, StringOperation
from sporeform.text._calls import shaped_like
from sporeform.text._conversions import to_str
from sporeform.text._strings import Strings, from_list
from sporeform.text._words import WordTable, numbered, translated

_ID = rules.Int(0)
_COUNT = rules.OrNone(rules.Int(1))
_FREQUENCIES = rules.Where(
    rules.Items(rules.OrNone(rules.Int(0, 2**63 - 1)), (2,), ValueError, (tuple,)),
    lambda ends: None in ends or ends[0] <= ends[1],
    "the smaller first",
)


def _first_lines(owner: str, path: str, most: int | None) -> list[str]:
    lines: list[str] = []
    for _, block in textfiles.blocks(owner, path):
        lines += block.decode().split("\n")[:-1]
        if most and len(lines) >= most and lines[-1]:
            break
    # Of the blank lines that end a file, keep only the first, which is a token in MindSpore.
    while lines[-2:] == ["", ""]:
        lines.pop()
    return lines[:most]


def column_texts(owner: str, dataset: Any, columns: Sequence[str] | None) -> Iterator[list[str]]:
    """Yield the strings of each row's value in each of these columns, or in all."""
    if not hasattr(dataset, "create_dict_iterator"):
        raise TypeError(f"{owner}: dataset must be a Dataset, got {type(dataset).__name__}")
    chosen = dataset.project(list(columns)) if columns else dataset
    for row in chosen.create_dict_iterator(num_epochs=1, output_numpy=True):
        for name, value in row.items():
            if not isinstance(value, np.ndarray) or (kind := value.dtype.kind) not in "SU":
                raise RuntimeError(f"{owner}: column {name!r} does not hold text")
            yield (to_str(value) if kind == "S" else value).ravel().tolist()


def _distinct_words(owner: str, name: str, words: Any) -> list[str]:
    rules.require(owner, name, words, rules.Instance(list))
    seen = set()
    for word in words:
        if rules.require(owner, f"each of {name}", word, TEXT) in seen:
            raise ValueError(f"{owner}: {name} holds {word!r} twice")
        seen.add(word)
    return words


def _special_tokens(owner: str, tokens: Any, first: Any) -> list[str]:
    rules.require(owner, "special_first", first, rules.FLAG)
    return [] if tokens is None else _distinct_words(owner, "special_tokens", tokens)


class Vocab:
    """A mapping from tokens to ids. Build one with a ``from_`` method; it never changes.

    Examples:
        >>> vocab = text.Vocab.from_list(["a", "b"], special_tokens=["<pad>"])
        >>> vocab.tokens_to_ids(["b", "z"]), vocab.ids_to_tokens(0)
        ([2, -1], '<pad>')
    """

    def __init__(self) -> None:
        self._ids: dict[str, int] | None = None

    @classmethod
    def _of(cls, ids: dict[str, int] | None) -> "Vocab":
        vocab = cls()
        vocab._ids = ids
        return vocab

    @classmethod
    def _numbered(cls, words: list[str], special: list[str], special_first: bool) -> "Vocab":
        """Number words. If they are not all valid and different, the result is not built."""
        return cls._of(numbered([*special, *words] if special_first else [*words, *special]))

    @classmethod
    def from_list(
        cls,
        word_list: list[str],
        special_tokens: list[str] | None = None,
        special_first: bool = True,
    ) -> "Vocab":
        """Number words in order.

        Args:
            word_list: The words, all different.
            special_tokens: Further tokens, such as "<pad>".
            special_first: Whether those take the first ids, or the last.
        """
        owner = "Vocab.from_list"
        words = rules.require(owner, "word_list", word_list, rules.Instance(list))
        special = _special_tokens(owner, special_tokens, special_first)
        vocab = cls._numbered(words, special, special_first)
        if vocab._ids is None:
            shared = set(special).intersection(_distinct_words(owner, "word_list", words))
            raise ValueError(f"{owner}: word_list holds the special token {min(shared)!r}")
        return vocab

    @classmethod
    def from_file(
        cls,
        file_path: str,
        delimiter: str = "",
        vocab_size: int | None = None,
        special_tokens: list[str] | None = None,
        special_first: bool = True,
    ) -> "Vocab":
        """Number the lines of a UTF-8 file. Nothing is trimmed, so a blank line is a token too.

        Args:
            file_path: The file.
            delimiter: Characters, the first of which in a line ends its token.
            vocab_size: How many lines to read. By default, all.
            special_tokens: Further tokens, such as "<pad>".
            special_first: Whether those take the first ids, or the last.
        """
        owner = "Vocab.from_file"
        path = rules.require(owner, "file_path", file_path, rules.FilePath())
        rules.require(owner, "delimiter", delimiter, TEXT)
        rules.require(owner, "vocab_size", vocab_size, _COUNT)
        special = _special_tokens(owner, special_tokens, special_first)
        words = _first_lines(owner, path, vocab_size)
        if delimiter:
            cut = re.compile(f"[{re.escape(delimiter)}]").split
            words = [cut(line, 1)[0] for line in words]
        vocab = cls._numbered(words, special, special_first)
        lines = dict.fromkeys(special, 0)
        for number, word in enumerate(words if vocab._ids is None else (), 1):
            if (earlier := lines.setdefault(word, number)) != number:
                where = f"in line {earlier}" if earlier else "a special token"
                raise textfiles.error(owner, path, number, f"{word!r} is already {where}")
        return vocab

    @classmethod
    def from_dict(cls, word_dict: dict[str, int]) -> "Vocab":
        """Take the ids in `word_dict`, which may have gaps and repeats."""
        owner = "Vocab.from_dict"
        for word, number in rules.require(
            owner, "word_dict", word_dict, rules.Instance(dict)
        ).items():
            rules.require(owner, "each word", word, TEXT)
            rules.require(owner, "each id", number, _ID)
        return cls._of(dict(word_dict))

    @classmethod
    def from_dataset(
        cls,
        dataset: Any,
        columns: str | list[str] | None = None,
        freq_range: tuple[int | None, int | None] | None = None,
        top_k: int | None = None,
        special_tokens: list[str] | None = None,
        special_first: bool = True,
    ) -> "Vocab":
        """Number a dataset's tokens from the most frequent down, and ties in code point order.

        Args:
            dataset: Its values are arrays of tokens.
            columns: The columns to count. By default, all.
            freq_range: The least and the greatest count to keep, either of which may be None.
            top_k: How many of those words to keep. By default, all.
            special_tokens: Further tokens, such as "<pad>".
            special_first: Whether those take the first ids, or the last.
        """
        owner = "Vocab.from_dataset"
        names = [columns] if isinstance(columns, str) else columns
        names = None if names is None else _distinct_words(owner, "columns", names)
        ends = rules.require(owner, "freq_range", freq_range, rules.OrNone(_FREQUENCIES))
        low, high = ends or (None, None)
        rules.require(owner, "top_k", top_k, _COUNT)
        special = _special_tokens(owner, special_tokens, special_first)
        counts = Counter(itertools.chain.from_iterable(column_texts(owner, dataset, names)))
        words = [w for w, n in counts.items() if (low or 0) <= n and (high is None or n <= high)]
        if shared := set(special).intersection(words):
            raise RuntimeError(f"{owner}: the dataset holds the special token {min(shared)!r}")
        words.sort()
        words.sort(key=counts.__getitem__, reverse=True)
        vocab = cls._numbered(words[:top_k], special, special_first)
        if vocab._ids is None:
            raise TypeError(f"{owner}: the dataset holds a lone surrogate, which is no character")
        return vocab

    def vocab(self) -> dict[str, int]:
        """Return a dict from token to id."""
        return dict(self._built("Vocab.vocab"))

    def tokens_to_ids(self, tokens: str | list[str] | Array) -> int | list[int]:
        """Return the ids of tokens, with -1 for unknown ones. A single id comes without a list."""
        owner = "Vocab.tokens_to_ids"
        return _translate(owner, "tokens", tokens, self._built(owner), str)

    def ids_to_tokens(self, ids: int | list[int] | Array) -> str | list[str]:
        """Return the tokens of ids, with '' for unknown ones. A single one comes without a list."""
        return _translate("Vocab.ids_to_tokens", "ids", ids, self._tokens, int)

    def _built(self, owner: str) -> dict[str, int]:
        if self._ids is None:
            raise RuntimeError(f"{owner}: the Vocab is not built; use one of its from_ methods")
        return self._ids

    @functools.cached_property
    def _tokens(self) -> dict[int, str]:
        return {number: word for word, number in self._built("Vocab.ids_to_tokens").items()}

    def _index(self, owner: str) -> tuple[WordTable, Array]:
        """Return the table that kernels search, and the ids of its words."""
        self._built(owner)
        return self._table

    @functools.cached_property
    def _table(self) -> tuple[WordTable, Array]:
        words = self._built("Vocab")
        ids = np.fromiter(words.values(), np.int32, len(words))
        return WordTable(from_list(list(words)), ids), ids

    def __getstate__(self) -> dict[str, Any]:
        return {"_ids": self._ids}

    def __repr__(self) -> str:
        return f"<Vocab of {len(self._ids or ())} tokens>"


def _translate(owner: str, name: str, keys: Any, mapping: dict[Any, Any], kind: type) -> Any:
    def checked(key: Any) -> Any:
        rule, missing = (TEXT, -1) if kind is str else (_ID, "")
        key = key.item() if isinstance(key, np.generic) else key
        return mapping.get(rules.require(owner, f"each of {name}", key, rule), missing)

    keys = keys.tolist() if isinstance(keys, np.ndarray) else keys
    found = translated(list(keys) if isinstance(keys, list) else [keys], kind, mapping, checked)
    return found[0] if len(found) == 1 else found


@operation
class Lookup(StringOperation):
    """Replace each token by its id.

    Args:
        vocab: The vocabulary.
        unknown_token: The token whose id stands for unknown ones. Without it they are an error.
        data_type: The MindSpore type of the result, which must be able to hold the ids.

    Examples:
        >>> text.Lookup(text.Vocab.from_list(["?", "a", "b"]), "?")(["b", "z", "a"])
        array([2, 0, 1], dtype=int32)
    """

    vocab: Annotated[Vocab, rules.Instance(Vocab)]
    unknown_token: Annotated[str | None, rules.OrNone(TEXT)] = None
    data_type: Annotated[Any, rules.MindSporeType()] = dtypes.int32

    _elementwise = True

    @functools.cached_property
    def _search(self) -> tuple[WordTable, int]:
        ids = self.vocab._built(self._name)
        unknown = -1 if self.unknown_token is None else ids.get(self.unknown_token, -1)
        if unknown < 0 and self.unknown_token is not None:
            raise self._error(f"unknown_token {self.unknown_token!r} is not in the vocabulary")
        if self.data_type is dtypes.string:
            raise self._error("data_type must be numeric, got String")
        return self.vocab._index(self._name)[0], unknown

    def _apply(self, tokens: Strings) -> Block:
        table, unknown = self._search
        try:
            ids = table.ids(tokens, unknown, unknown < 0)
        except KeyError as word:
            raise self._error(f"{word} is not in the vocabulary; set unknown_token") from None
        return shaped_like(tokens, ids if self.data_type is dtypes.int32 else self._cast(ids))

    def _cast(self, ids: Array) -> Array:
        dtype = self.data_type.dtype
        if dtype.kind == "b" or dtype.itemsize == 8 or dtype == np.uint32:
            return ids.astype(dtype)
        with np.errstate(over="ignore"):
            out = ids.astype(dtype)
        if (lost := ids[out != ids]).size:
            raise self._error(f"id {lost[0]} does not fit in {self.data_type}")
        return out
