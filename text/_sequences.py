"""Ops on sequences of tokens or numbers."""

from typing import Annotated, Any

import numpy as np

from sporeform.core import limits, rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, operation
from sporeform.core.streams import Streams
from sporeform.text import _grams
from sporeform.text._base import TEXT, StringOperation, is_ragged
from sporeform.text._ragged import Ragged
from sporeform.text._strings import Strings, from_list

Pad = tuple[str, int]


class _Sizes(rules.Rule):
    wanted = "a positive integer, or a list of them that is not empty"

    def check(self, value: Any) -> Any:
        sizes = [value] if isinstance(value, int) else value
        if not isinstance(sizes, list) or not sizes:
            raise ValueError
        return [rules.Int(1).check(size) for size in sizes]


class _Padding(rules.Rule):
    wanted = "a tuple of a string and a count that is not negative"

    def check(self, value: Any) -> Any:
        match value:
            case tuple([str(token), int(count)]) if 0 <= count <= rules.INT32_MAX:
                return TEXT.check(token), count
        raise ValueError


class _SequenceOperation(StringOperation):
    """An op whose `_apply` also takes a block of sequences of tokens."""

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        return self._apply(block) if is_ragged(block) else None


@operation
class Ngram(_SequenceOperation):
    """Join each run of `n` neighbouring tokens.

    Args:
        n: The length of the runs, or a list of lengths whose results follow each other. A length
            that the padded sequence cannot fill gives one empty string.
        left_pad: A token, and how many copies to put before the sequence, up to ``n - 1``.
        right_pad: The same, after the sequence.
        separator: What goes between the tokens of a run.

    Examples:
        >>> text.Ngram(2, left_pad=("^", 1), separator="-")(["a", "b"]).tolist()
        ['^-a', 'a-b']
    """

    n: Annotated[Any, _Sizes()]
    left_pad: Annotated[Pad, _Padding()] = ("", 0)
    right_pad: Annotated[Pad, _Padding()] = ("", 0)
    separator: Annotated[str, TEXT] = " "

    def _prepare(self) -> None:
        self._sizes, self._span = tuple(self.n), sum(self.n)
        self._padding = sum(min(pad[1], max(self.n) - 1) for pad in (self.left_pad, self.right_pad))
        self._glue = from_list([self.left_pad[0], self.right_pad[0], self.separator])

    def _apply(self, tokens: Strings) -> Strings:
        if len(tokens.shape) != 1:
            raise self._rank_error("a sequence of tokens", tokens.shape)
        if self._span * (tokens.count + self._padding) > limits.MAX_SIZE:
            # Only runs that the padded sequence can fill take any room.
            length = tokens.count + self._padding
            limits.bounded(self._name, (sum(n * max(length - n + 1, 0) for n in self._sizes),))
        return _grams.ngrams(tokens, self._sizes, self._glue, self.left_pad[1], self.right_pad[1])


@operation
class AddToken(_SequenceOperation):
    """Add a token to a sequence, or to each row of a 2-D array.

    Args:
        token: The token, which is not empty.
        begin: Whether it goes first, or last.

    Examples:
        >>> text.AddToken("[CLS]")(["a", "b"]).tolist()
        ['[CLS]', 'a', 'b']
    """

    token: Annotated[str, TEXT]
    begin: bool = True

    def _prepare(self) -> None:
        self._extra = from_list([self.token])

    def _apply(self, tokens: Strings) -> Strings:
        if not self.token:
            raise self._error("token must not be empty")
        if not 1 <= len(tokens.shape) <= 2:
            raise self._rank_error("1-D or 2-D", tokens.shape)
        return _grams.reframe(tokens, tokens.count, self._extra, self.begin)


def _head(sequence: Strings | Array, length: int) -> Block:
    if isinstance(sequence, Strings):
        return _grams.reframe(sequence, length)
    return _narrowed(sequence[..., :length])


def _narrowed(array: Array) -> Array:
    """Return a copy, which for bytes has the least width."""
    return np.array(array.tolist(), "S") if array.dtype.kind == "S" else array.copy()


@operation
class Truncate(_SequenceOperation):
    """Keep the start of a sequence of tokens or numbers, or of each row of a 2-D array.

    Args:
        max_seq_len: How many items to keep at most.

    Examples:
        >>> text.Truncate(2)(["a", "b", "c"]).tolist()
        ['a', 'b']
    """

    max_seq_len: Annotated[int, rules.Int(1)]

    def _accept_other(self, array: Array) -> Any:
        return super()._accept_other(array) if array.dtype.kind in "SU" else array

    def _apply(self, sequence: Strings | Array) -> Block:
        if not 1 <= len(sequence.shape) <= 2:
            raise self._rank_error("1-D or 2-D", sequence.shape)
        return _head(sequence, self.max_seq_len)

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        if isinstance(block, Ragged):
            return Ragged(block.values, block.starts, np.minimum(block.lengths, self.max_seq_len))
        return super()._run_block(block, rngs)


class _AnyItems(StringOperation):
    """An op that takes a 1-D sequence of strings, bytes or numbers."""

    def _accept(self, value: Any) -> Any:
        sequence = super()._accept(value)
        if len(sequence.shape) != 1:
            raise self._rank_error("1-D", sequence.shape)
        return sequence

    def _accept_other(self, array: Array) -> Any:
        return super()._accept_other(array) if array.dtype.kind == "U" else array


@operation
class TruncateSequencePair(_AnyItems):
    """Shorten two sequences, always at the end of the longer one, and the second on ties.

    Args:
        max_length: How many items both may hold together.

    Examples:
        >>> [part.tolist() for part in text.TruncateSequencePair(3)([1, 2, 3], [4, 5])]
        [[1, 2], [4]]
    """

    max_length: Annotated[int, rules.Int()]

    _columns = 2

    def _apply(self, first: Strings | Array, second: Strings | Array) -> tuple[Block, Block]:
        most = self.max_length
        if most < 0:
            raise self._error(f"max_length must not be negative, got {most}")
        kept = min(first.shape[0], max((most + 1) // 2, most - second.shape[0]))
        return _head(first, kept), _head(second, most - kept)


@operation
class SlidingWindow(_AnyItems):
    """Make a row of each run of `width` neighbouring items. Too short a sequence gives shape (0,).

    Args:
        width: The length of the runs.
        axis: 0 or -1, which mean the same.

    Examples:
        >>> text.SlidingWindow(2)([1, 2, 3]).tolist()
        [[1, 2], [2, 3]]
    """

    width: Annotated[int, rules.Int(1)]
    axis: Annotated[int, rules.Int()] = 0

    def _apply(self, sequence: Strings | Array) -> Array:
        if self.axis not in (0, -1):
            raise self._error(f"axis must be 0 or -1, got {self.axis}")
        items = sequence.array() if isinstance(sequence, Strings) else _narrowed(sequence)
        if len(items) < self.width:
            return np.empty(0, items.dtype.kind + "1" if items.dtype.kind in "SU" else items.dtype)
        shape = limits.bounded(self._name, (len(items) - self.width + 1, self.width))
        return np.ndarray(shape, items.dtype, items, 0, 2 * items.strides).copy()
