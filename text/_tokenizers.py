"""Tokenizers that need no vocabulary, and BERT's."""

import json
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, operation
from sporeform.core.streams import Streams
from sporeform.text import _unicode
from sporeform.text._base import (
    TEXT,
    SequenceOperation,
    TextTensorOperation,
    Tokenizer,
    required,
)
from sporeform.text._normalizing import NormalizeForm, form_name
from sporeform.text._splitters import ALONE, SCRIPT, SPACE, CharSplitter, RunSplitter
from sporeform.text._strings import Strings, characters, convert, from_list
from sporeform.text._vocab import Vocab
from sporeform.text._words import WordPiece

_VOCAB = required(rules.Instance(Vocab))
_BYTE_COUNT = rules.Int(0, 2**32 - 1)


@operation
class UnicodeCharTokenizer(Tokenizer):
    """Make a token of each code point, spaces included.

    Args:
        with_offsets: Whether to return where each token starts and ends too, in UTF-8 bytes.

    Examples:
        >>> text.UnicodeCharTokenizer()("a 北京").tolist()
        ['a', ' ', '北', '京']
    """

    with_offsets: bool = False

    def _prepare(self) -> None:
        self._split = CharSplitter().split
        if not self.with_offsets:
            self._apply_to_str = characters


@operation
class WhitespaceTokenizer(Tokenizer):
    """Cut at Unicode white space.

    Args:
        with_offsets: Whether to return where each token starts and ends too, in UTF-8 bytes.

    Examples:
        >>> [part.tolist() for part in text.WhitespaceTokenizer(True)("é  ok")]
        [['é', 'ok'], [0, 4], [2, 6]]
    """

    with_offsets: bool = False

    def _prepare(self) -> None:
        self._cut_with(RunSplitter(_unicode.classes(), SPACE, False))


@operation
class UnicodeScriptTokenizer(Tokenizer):
    """Cut wherever the script changes, and at white space.

    Digits and punctuation share the script Common.

    Args:
        keep_whitespace: Whether runs of white space are tokens.
        with_offsets: Whether to return where each token starts and ends too, in UTF-8 bytes.

    Examples:
        >>> text.UnicodeScriptTokenizer()("ab12, 北京").tolist()
        ['ab', '12,', '北京']
    """

    keep_whitespace: bool = False
    with_offsets: bool = False

    def _prepare(self) -> None:
        mask = SPACE | 1023 * SCRIPT
        self._cut_with(RunSplitter(_unicode.scripts(), mask, self.keep_whitespace))


def _word_splitter(op: "BasicTokenizer | BertTokenizer") -> Callable[[Strings], Strings]:
    form = "bert" if op.lower_case else form_name(op.normalization_form)
    normalize = _unicode.normalizer(form, blank_controls=True).apply
    markers = op.preserve_unused_token
    spare_markers = markers and op.lower_case
    split = RunSplitter(_unicode.classes(), SPACE | ALONE, op.keep_whitespace, markers).split
    return lambda texts: split(normalize(texts, spare_markers))


def _word_piece(op: "WordpieceTokenizer | BertTokenizer") -> WordPiece:
    table, ids = op.vocab._index(op._name)
    unknown = from_list([op.unknown_token])
    return WordPiece(table, ids, op.suffix_indicator.encode(), op.max_bytes_per_token, unknown)


@operation
class BasicTokenizer(Tokenizer):
    """Normalise, then cut at white space and around punctuation and Chinese characters.

    Control and format characters count as spaces. Offsets refer to the normalised text.

    Args:
        lower_case: Whether to fold case and remove accents, instead of `normalization_form`.
        keep_whitespace: Whether runs of white space are tokens.
        normalization_form: The Unicode form to apply.
        preserve_unused_token: Whether [CLS], [SEP], [UNK], [PAD], [MASK] and [unused1] and its
            like stay whole.
        with_offsets: Whether to return where each token starts and ends too, in UTF-8 bytes.

    Examples:
        >>> text.BasicTokenizer(lower_case=True)("[CLS] Café, 北京").tolist()
        ['[CLS]', 'cafe', ',', '北', '京']
    """

    lower_case: bool = False
    keep_whitespace: bool = False
    normalization_form: NormalizeForm = NormalizeForm.NONE
    preserve_unused_token: bool = True
    with_offsets: bool = False

    def _prepare(self) -> None:
        self._split = _word_splitter(self)


@operation
class WordpieceTokenizer(SequenceOperation):
    """Cut each word into the longest pieces that a vocabulary holds.

    Args:
        vocab: The vocabulary.
        suffix_indicator: What marks the pieces that do not start a word.
        max_bytes_per_token: Longer words are unknown.
        unknown_token: What replaces a word that cannot be cut. If empty, the word stays.
        with_offsets: Whether to return where in its word each piece starts and ends too, in bytes.

    Examples:
        >>> vocab = text.Vocab.from_list(["play", "##ing"])
        >>> text.WordpieceTokenizer(vocab)(["playing", "plays"]).tolist()
        ['play', '##ing', '[UNK]']
    """

    vocab: Annotated[Vocab, _VOCAB]
    suffix_indicator: Annotated[str, TEXT] = "##"
    max_bytes_per_token: Annotated[int, _BYTE_COUNT] = 100
    unknown_token: Annotated[str, TEXT] = "[UNK]"
    with_offsets: bool = False

    def _prepare(self) -> None:
        self._pieces = _word_piece(self)

    def _apply(self, words: Strings) -> Any:
        if len(words.shape) > 1:
            raise self._rank_error("one word or a sequence of words", words.shape)
        pieces = self._pieces.split(words, False)
        return pieces.with_offsets() if self.with_offsets else pieces

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        return None if self.with_offsets else super()._run_block(block, rngs)


@operation
class BertTokenizer(Tokenizer):
    """Apply `BasicTokenizer` and then `WordpieceTokenizer`, whose arguments it shares.

    It adds no [CLS] or [SEP]. Offsets refer to the normalised text.

    Args:
        vocab: The vocabulary.
        suffix_indicator: What marks the pieces that do not start a word.
        max_bytes_per_token: Longer words are unknown.
        unknown_token: What replaces a word that cannot be cut. If empty, the word stays.
        lower_case: Whether to fold case and remove accents, instead of `normalization_form`.
        keep_whitespace: Whether runs of white space are tokens.
        normalization_form: The Unicode form to apply.
        preserve_unused_token: Whether [CLS] and its like stay whole.
        with_offsets: Whether to return where each token starts and ends too, in UTF-8 bytes.

    Examples:
        >>> vocab = text.Vocab.from_list(["play", "##ing", "!"])
        >>> text.BertTokenizer(vocab, lower_case=True)("Playing!").tolist()
        ['play', '##ing', '!']
    """

    vocab: Annotated[Vocab, _VOCAB]
    suffix_indicator: Annotated[str, TEXT] = "##"
    max_bytes_per_token: Annotated[int, _BYTE_COUNT] = 100
    unknown_token: Annotated[str, TEXT] = "[UNK]"
    lower_case: bool = False
    keep_whitespace: bool = False
    normalization_form: NormalizeForm = NormalizeForm.NONE
    preserve_unused_token: bool = True
    with_offsets: bool = False

    def _prepare(self) -> None:
        words, pieces = _word_splitter(self), _word_piece(self).split
        self._split = lambda texts: pieces(words(texts), True)


@operation
class PythonTokenizer(TextTensorOperation):
    """Cut each string of an array with your own function. The tokens form a new last axis.

    Args:
        tokenizer: Takes a str and returns its tokens, as many for each string of one array.

    Examples:
        >>> text.PythonTokenizer(str.split)(np.array("a b")).tolist()
        ['a', 'b']
    """

    tokenizer: Annotated[Callable[[str], Any], rules.FUNCTION]

    # Defining this makes a pipeline treat the op as a plain function, which may keep state.
    def __call__(self, in_array: Array) -> Array:
        if not isinstance(in_array, np.ndarray):
            found = type(in_array).__name__
            raise self._error(f"the input must be a NumPy array, got {found}", TypeError)
        if not in_array.ndim:
            return self._tokens(in_array.item())
        rows = [self._tokens(text) for text in in_array.ravel().tolist()]
        if len(lengths := {len(row) for row in rows}) != 1:
            raise self._error(f"all strings must give as many tokens, got {sorted(lengths)}")
        return np.stack(rows).reshape(*in_array.shape, len(rows[0]))

    def _tokens(self, text: str | bytes) -> Array:
        try:
            found = self.tokenizer(text.decode() if isinstance(text, bytes) else text)
            if type(found) is list and (strings := convert(found)) is not None:
                return strings.array()
            tokens = self._as_array(found)
        except Exception as error:
            raise self._error(f"{self._function_name} failed: {error!r}") from error
        if tokens.ndim != 1:
            raise self._error(f"{self._function_name} must return a sequence of tokens")
        return tokens if tokens.size else tokens.astype("U1")

    @property
    def _function_name(self) -> str:
        return getattr(self.tokenizer, "__name__", type(self.tokenizer).__name__)

    def to_json(self) -> str:
        """Name the function, as JSON. The function itself is not saved."""
        module = "mindspore.dataset.text.transforms"
        return json.dumps({"tensor_op_name": self._function_name, "python_module": module})
