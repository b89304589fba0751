"""Ops on sequences of tokens or numbers."""

import functools
from typing import Annotated, Any

import numpy as np

from sporeform.core import limits, rules
from sporeform.core.deferred import Array, resolved
from sporeform.core.operation import Block, operation
from sporeform.core.streams import Streams
from sporeform.text import _grams, _items
from sporeform.text._base import TEXT, SequenceOperation, StringOperation
from sporeform.text._ragged import Ragged
from sporeform.text._strings import Strings, from_list

Pad = tuple[str, int]

_NUMBERS = "biuf"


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


@operation
class Ngram(SequenceOperation):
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
class AddToken(SequenceOperation):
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

    _moves = "U"

    def _prepare(self) -> None:
        self._extra = from_list([self.token])
        self._array = self._extra.array()
        if self.token and self.begin:
            self._apply_to_array = functools.partial(_items.joined, self._array)

    def _apply(self, tokens: Strings | Array) -> Block:
        if not self.token:
            raise self._error("token must not be empty")
        if isinstance(tokens, np.ndarray):
            return _items.joined(*(self._array, tokens) if self.begin else (tokens, self._array))
        if not 1 <= len(tokens.shape) <= 2:
            raise self._rank_error("1-D or 2-D", tokens.shape)
        return _grams.reframe(tokens, tokens.count, self._extra, self.begin)


def _head(sequence: Strings | Array, length: int) -> Block:
    if isinstance(sequence, Strings):
        return _grams.reframe(sequence, length)
    return _items.head(length, sequence) if sequence.ndim == 1 else sequence[:, :length].copy()


@operation
class Truncate(SequenceOperation):
    """Keep the start of a sequence of tokens or numbers, or of each row of a 2-D array.

    Args:
        max_seq_len: How many items to keep at most.

    Examples:
        >>> text.Truncate(2)(["a", "b", "c"]).tolist()
        ['a', 'b']
    """

    max_seq_len: Annotated[int, rules.Int(1)]

    _moves = _NUMBERS + "U"

    def _prepare(self) -> None:
        self._apply_to_array = functools.partial(_items.head, self.max_seq_len)

    def _apply(self, sequence: Strings | Array) -> Block:
        if not 1 <= len(sequence.shape) <= 2:
            raise self._rank_error("1-D or 2-D", sequence.shape)
        return _head(sequence, self.max_seq_len)

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        if isinstance(block, Ragged):
            return Ragged(block.values, block.starts, np.minimum(block.lengths, self.max_seq_len))
        if isinstance(block, np.ndarray) and block.ndim == 2 and block.dtype.kind in _NUMBERS:
            return self._apply(block)
        return super()._run_block(block, rngs)


@operation
class TruncateSequencePair(StringOperation):
    """Shorten two sequences, always at the end of the longer one, and the second on ties.

    Args:
        max_length: How many items both may hold together.

    Examples:
        >>> [part.tolist() for part in text.TruncateSequencePair(3)([1, 2, 3], [4, 5])]
        [[1, 2], [4]]
    """

    max_length: Annotated[int, rules.Int()]

    _columns = 2
    _moves = _NUMBERS + "SU"

    def _apply(self, first: Strings | Array, second: Strings | Array) -> tuple[Block, Block]:
        for sequence in first, second:
            if len(sequence.shape) != 1:
                raise self._rank_error("1-D", sequence.shape)
        most = self.max_length
        if most < 0:
            raise self._error(f"max_length must not be negative, got {most}")
        kept = min(first.shape[0], max((most + 1) // 2, most - second.shape[0]))
        return _head(first, kept), _head(second, most - kept)


@operation
class SlidingWindow(StringOperation):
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

    _moves = _NUMBERS + "SU"

    def _prepare(self) -> None:
        self._windows = functools.partial(_items.windows, self._name, self.width)
        if self.axis in (0, -1):
            self._apply_to_array = self._windows

    def _apply(self, sequence: Strings | Array) -> Array:
        if len(sequence.shape) != 1:
            raise self._rank_error("1-D", sequence.shape)
        if self.axis not in (0, -1):
            raise self._error(f"axis must be 0 or -1, got {self.axis}")
        return self._windows(resolved(sequence))
