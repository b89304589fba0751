"""Limits on arguments, declared as data. `require` words every rejection."""

import enum
import math
import os
import reprlib
from collections.abc import Callable, Collection
from typing import Any

from sporeform.core import dtypes

INT32_MAX = 2**31 - 1
# Every integer up to here is exact in float32; MindSpore bounds most arguments by it.
FLOAT_EXACT = 2**24


class Rule:
    """What one argument may be."""

    wanted: str

    def check(self, value: Any) -> Any:
        """Return the value to keep, which passes again, or raise a bare TypeError or ValueError."""
        raise NotImplementedError


def require(owner: str, name: str, value: Any, rule: Rule) -> Any:
    """Return the value to keep for the argument `name` of `owner`, or raise."""
    try:
        return rule.check(value)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        got = repr(value) if isinstance(value, str | os.PathLike) else reprlib.repr(value)
        note = f" ({type(value).__name__})" if kind is TypeError else ""
        raise kind(f"{owner}: {name} must be {rule.wanted}, got {got}{note}") from None


class Int(Rule):
    """A Python integer between inclusive limits."""

    def __init__(self, low: int = -INT32_MAX - 1, high: int = INT32_MAX) -> None:
        self.low, self.high = low, high
        self.wanted = f"an integer from {low} to {high}"

    def check(self, value: Any) -> Any:
        if not isinstance(value, int) or isinstance(value, bool):
            raise TypeError
        if not self.low <= value <= self.high:
            raise ValueError
        return value


class Real(Rule):
    """A Python integer or float within limits; `ends` says which of them are included."""

    def __init__(
        self, low: float = -FLOAT_EXACT, high: float = FLOAT_EXACT, ends: str = "[]"
    ) -> None:
        self.low = math.nextafter(low, high) if ends[0] == "(" else low
        self.high = math.nextafter(high, low) if ends[1] == ")" else high
        self.wanted = f"a number in {ends[0]}{low}, {high}{ends[1]}"

    def check(self, value: Any) -> Any:
        if not isinstance(value, int | float) or isinstance(value, bool):
            raise TypeError
        if not self.low <= value <= self.high:
            raise ValueError
        return value


class Instance(Rule):
    """An instance of one of the given classes."""

    def __init__(self, *kinds: type) -> None:
        self.kinds = kinds
        self.wanted = " or ".join(
            f"a member of {kind.__name__}" if issubclass(kind, enum.Enum) else f"a {kind.__name__}"
            for kind in kinds
        )

    def check(self, value: Any) -> Any:
        if not isinstance(value, self.kinds):
            raise TypeError
        return value


class OneOf(Rule):
    """One of a few values."""

    def __init__(self, *choices: Any) -> None:
        self.choices = choices
        self.wanted = "one of " + ", ".join(map(repr, choices))

    def check(self, value: Any) -> Any:
        if not any(type(value) is type(choice) for choice in self.choices):
            raise TypeError
        if value not in self.choices:
            raise ValueError
        return value


class Items(Rule):
    """A list or tuple whose items all pass `item`. It is kept as a tuple.

    Args:
        lengths: The allowed lengths. By default, any but 0.
        length_error: The exception for another length. MindSpore mostly raises TypeError.
        kinds: The allowed containers, which must include tuple.
    """

    def __init__(
        self,
        item: Rule,
        lengths: Collection[int] | None = None,
        length_error: type[Exception] = TypeError,
        kinds: tuple[type, ...] = (list, tuple),
    ) -> None:
        self.item, self.lengths, self.kinds = item, lengths, kinds
        self.length_error = ValueError if lengths is None else length_error
        count = "1 or more" if lengths is None else " or ".join(map(str, lengths))
        container = " or ".join(kind.__name__ for kind in kinds)
        self.wanted = f"a {container} of {count} items, each {item.wanted}"

    def check(self, value: Any) -> Any:
        if not isinstance(value, self.kinds) or not isinstance(value, Collection):
            raise TypeError
        if not (len(value) if self.lengths is None else len(value) in self.lengths):
            raise self.length_error
        return tuple(self.item.check(item) for item in value)


class Either(Rule):
    """The first of several rules that takes the value's type."""

    def __init__(self, *rules: Rule) -> None:
        self.rules = rules
        self.wanted = ", or ".join(rule.wanted for rule in rules)

    def check(self, value: Any) -> Any:
        for rule in self.rules:
            try:
                return rule.check(value)
            except TypeError:
                continue
        raise TypeError


class OrNone(Rule):
    """None, or a value that passes `rule`."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.wanted = f"None or {rule.wanted}"

    def check(self, value: Any) -> Any:
        return None if value is None else self.rule.check(value)


class Where(Rule):
    """A value that passes `rule`, then `test` (else ValueError), which `detail` describes."""

    def __init__(self, rule: Rule, test: Callable[[Any], object], detail: str) -> None:
        self.rule, self.test = rule, test
        self.wanted = f"{rule.wanted}, {detail}"

    def check(self, value: Any) -> Any:
        value = self.rule.check(value)
        if not self.test(value):
            raise ValueError
        return value


class OrderedPair(Where):
    """A (low, high) pair."""

    def __init__(self, item: Rule, length_error: type[Exception] = TypeError) -> None:
        pair = Items(item, (2,), length_error)
        super().__init__(pair, lambda ends: ends[0] <= ends[1], "the smaller first")


class ElementType(Rule):
    """A MindSpore type, a NumPy type or the name of one. It is kept as a `dtypes.Type`."""

    wanted = "a MindSpore or NumPy type for booleans, real numbers or text"

    def check(self, value: Any) -> Any:
        return dtypes.from_numpy(dtypes.as_numpy(value))


class MindSporeType(Rule):
    """A MindSpore type, ours or the real package's. It is kept as a `dtypes.Type`."""

    wanted = "a MindSpore type, such as mindspore.int32"

    def check(self, value: Any) -> Any:
        if (found := dtypes.as_mindspore(value)) is None:
            raise TypeError
        return found


class FilePath(Rule):
    """A string or a path object. It is kept as a string."""

    wanted = "a path"

    def check(self, value: Any) -> Any:
        return os.fsdecode(value)


class _Callable(Rule):
    wanted = "a function"

    def check(self, value: Any) -> Any:
        if not callable(value):
            raise TypeError
        return value


FUNCTION = _Callable()
PROBABILITY = Real(0, 1)
FLAG = Instance(bool)
