"""What the text ops share."""

from collections.abc import Callable
from typing import Any, ClassVar

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, TensorOperation, shortcut
from sporeform.core.streams import Streams
from sporeform.text import _calls
from sporeform.text._splitters import Splitter
from sporeform.text._strings import Strings

#: A string that has a UTF-8 form, which one with a lone surrogate lacks.
TEXT = rules.Where(rules.Instance(str), lambda text: text.encode() or True, "of valid Unicode")


def required(rule: rules.Rule) -> rules.Rule:
    """Return `rule`, except that None is a ValueError, as it is in MindSpore for some arguments."""
    strict = rules.Where(rules.OrNone(rule), lambda value: value is not None, "")
    strict.wanted = rule.wanted
    return strict


class TextTensorOperation(TensorOperation):
    """Base class of the text ops."""


class StringOperation(TextTensorOperation):
    """An op that draws nothing, and whose `_apply` takes `Strings` and returns no view."""

    #: For an op that only moves items about: the kinds of array that it takes. `_apply` gets those
    #: as they are, except for text that is not a 1-D array.
    _moves: ClassVar[str] = ""
    #: Quicker ways to the result of `_apply`: for a 1-D array of those kinds, and for a str, where
    #: the answer None declines.
    _apply_to_array: Callable[[Array], Array] | None = None
    _apply_to_str: Callable[[str], Any] | None = None

    __call__ = shortcut(_calls.call)
    _from_user = _calls.from_user
    _accept = _calls.accept
    _run = _calls.run

    def _rank_error(self, wanted: str, shape: tuple[int, ...]) -> Exception:
        return self._error(f"the input must be {wanted}, got shape {shape}")


class Tokenizer(StringOperation):
    """An op that cuts one string into tokens. Its `_prepare` sets `_split`."""

    with_offsets: bool
    #: Cuts one string into a sequence, or a 1-D array of them into a block of sequences.
    _split: Callable[[Strings], Any]

    _apply = _calls.tokenize

    def _cut_with(self, splitter: Splitter) -> None:
        self._split = splitter.split
        self._apply_to_str = None if self.with_offsets else splitter.split_str

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        texts = self._accept(block)
        if self.with_offsets or len(texts.shape) != 1 or texts.row_ends is not None:
            return None
        return self._split(texts)


class SequenceOperation(StringOperation):
    """An op whose `_apply` takes a sequence of tokens, or a block of such sequences."""

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        tokens = self._accept(block)
        if not isinstance(tokens, Strings):
            return None
        tokens = tokens.in_rows() if len(tokens.shape) == 2 else tokens
        return None if tokens.row_ends is None else self._apply(tokens)
