"""What the text ops share."""

from collections.abc import Callable
from typing import Any, TypeGuard

import numpy as np

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, TensorOperation, shortcut
from sporeform.core.streams import Streams
from sporeform.text._ragged import Ragged
from sporeform.text._strings import Strings, call_tokenizer, convert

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
    """An op whose `_apply` takes `Strings`."""

    def _from_user(self, value: Any) -> Any:
        # Making an array of Python strings would cost more than most ops do.
        if type(value) is str or type(value) is list and value and type(value[0]) is str:
            return value
        return super()._from_user(value)

    def _accept(self, value: Any) -> Any:
        try:
            strings = convert(value)
        except TypeError as error:
            raise self._error(str(error), TypeError) from None
        return self._accept_other(self._as_array(value)) if strings is None else strings

    def _accept_other(self, array: Array) -> Any:
        if array.dtype.kind == "U":
            return self._accept(np.asarray(array))
        hint = "; decode it with to_str" if array.dtype.kind == "S" else ""
        raise self._error(f"the input must be text, got an array of {array.dtype}{hint}")

    def _rank_error(self, wanted: str, shape: tuple[int, ...]) -> Exception:
        return self._error(f"the input must be {wanted}, got shape {shape}")


class Tokenizer(StringOperation):
    """An op that cuts one string into tokens. Its `_prepare` sets `_split`."""

    with_offsets: bool
    #: Cuts one string into a sequence, or a 1-D array of them into a block of sequences.
    _split: Callable[[Strings], Any]

    __call__ = shortcut(call_tokenizer)

    def _apply(self, text: Strings) -> Any:
        if text.shape:
            raise self._rank_error("one string", text.shape)
        return self._split(text).with_offsets() if self.with_offsets else self._split(text)

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        texts = self._accept(block)
        if self.with_offsets or len(texts.shape) != 1 or texts.row_ends is not None:
            return None
        return self._split(texts)


def is_ragged(block: Block) -> TypeGuard[Strings]:
    """Tell whether `block` holds a sequence of tokens for each row."""
    return isinstance(block, Strings) and block.row_ends is not None


def shaped_like(strings: Strings, values: Array) -> Block:
    """Give flat values, one for each string, the shape of `strings`."""
    if strings.row_ends is not None:
        return Ragged.ending_at(values, strings.row_ends)
    return values if len(strings.shape) == 1 else values.reshape(strings.shape)
