"""Ops that run other ops."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, TypeVar

import numpy as np

from sporeform.core import libs, rules
from sporeform.core._calls import run_links, to_user
from sporeform.core.chain import (
    TRANSFORMS,
    Chain,
    Container,
    Function,
    Transform,
    flatten,
    takes_pil,
)
from sporeform.core.operation import Kind, Values, operation, shortcut
from sporeform.core.seeding import eager_stream
from sporeform.core.streams import Stream

_Marked = TypeVar("_Marked", bound=Transform)
_USUAL = frozenset({np.ndarray, str, bytes})
_PLAIN_DATA = (list, int, float, np.generic)


def not_random(function: _Marked) -> _Marked:
    """Mark a function as making no random draws, by setting its ``random`` attribute to False.

    MindSpore's cache asks for the mark. Here a marked function runs like any other.

    Args:
        function: The function, which is returned.

    Examples:
        >>> transforms.not_random(lambda x: x + 1)(1)
        2
    """
    function.random = False  # type: ignore[attr-defined]
    return function


@operation
class _Composite(Container):
    transforms: Annotated[Sequence[Transform], TRANSFORMS]

    def _members(self) -> Sequence[Transform]:
        return self.transforms

    def _separate_chains(self) -> list[Chain]:
        seen: Counter[str] = Counter()
        return [Chain([member], seen) for member in self.transforms]

    def _from_user(self, value: Any) -> Any:
        return self._as_array(value) if isinstance(value, _PLAIN_DATA) else value


class Compose(_Composite):
    """Run ops and functions one after another, fusing those that can be.

    As in MindSpore, a direct call returns a tuple, even of one item, when the input is a PIL image
    or a member works on PIL images only. Otherwise it returns an array.

    Args:
        transforms: The ops and functions, in order.

    Examples:
        >>> transforms.Compose([lambda x: x + 1, transforms.TypeCast(np.float32)])(np.arange(2))
        array([1., 2.], dtype=float32)
    """

    _transparent = True

    def _prepare(self) -> None:
        ops = list(flatten(self.transforms))
        self._first = ops[0] if ops else Container()
        self._gives_tuple = takes_pil(self)
        self._converts = not self._gives_tuple and any(type(op) is Function for op in ops)
        self._is_plain = type(self) is Compose and not (self._converts or self._gives_tuple)

    # The chains wait for a direct call: in `map`, a Pipeline among the members learns its names.
    @functools.cached_property
    def _chain(self) -> Chain:
        return Chain(self.transforms)

    @functools.cached_property
    def _array_chain(self) -> Chain:
        """Where the result is an array, so are the PIL images that functions hand to ops."""
        return Chain(self.transforms, in_map=True)

    def _from_user(self, value: Any) -> Any:
        if type(self._first) is Function and not self._gives_tuple:
            return super()._from_user(value)
        return self._first._from_user(value)

    def _run(self, values: Values, rng: Stream) -> Values:
        if not self._converts or any(map(libs.is_pil, values)):
            return self._chain.run(values, rng)
        return tuple(
            self._as_array(out) if isinstance(out, _PLAIN_DATA) or libs.is_pil(out) else out
            for out in self._array_chain.run(values, rng)
        )

    def _to_user(self, outputs: Values, inputs: Values) -> Any:
        result = super()._to_user(outputs, inputs)
        if len(outputs) == 1 and (self._gives_tuple or any(map(libs.is_pil, inputs))):
            return (result,)
        return result

    @shortcut
    def __call__(self, *inputs: Any) -> Any:
        """With only ops, and no PIL images, there is nothing to convert or to wrap."""
        if not self._is_plain or len(inputs) != 1 or type(inputs[0]) not in _USUAL:
            return super().__call__(*inputs)
        values = (self._first._from_user(inputs[0]),)
        return to_user(self, run_links(self._chain.links, values, eager_stream()), inputs)

    @staticmethod
    def decompose(operations: Iterable[Transform]) -> list[Transform]:
        """Return the ops and functions, with every Compose replaced by its members.

        Examples:
            >>> transforms.Compose.decompose([transforms.Compose([abs, transforms.Unique()])])
            [<built-in function abs>, Unique()]
        """
        return [op.function if isinstance(op, Function) else op for op in flatten(operations)]

    @classmethod
    def reduce(cls, operations: Iterable[Transform]) -> list[Transform]:
        """Return the ops, with each run of functions and PIL-only ops gathered into a Compose.

        Examples:
            >>> transforms.Compose.reduce([abs, round, transforms.Unique()])
            [Compose(transforms=(<built-in function abs>, <built-in function round>)), Unique()]
        """

        def is_python(member: Transform) -> bool:
            return all(type(op) is Function or takes_pil(op) for op in flatten([member]))

        reduced: list[Transform] = []
        for gather, run in itertools.groupby(operations, is_python):
            members = list(run)
            reduced += [cls(members)] if gather else members
        return reduced

    def release_resource(self) -> None:
        """Do nothing: a Compose holds no executor or worker that would need to be released."""


@operation
class RandomApply(_Composite):
    """Run a whole list of ops and functions, or none of them.

    Args:
        transforms: The ops and functions, in order.
        prob: The probability of running them.

    Examples:
        >>> transforms.RandomApply([transforms.Fill(0)], prob=1)([1, 2])
        array([0, 0])
    """

    prob: Annotated[float, rules.PROBABILITY] = 0.5

    def _prepare(self) -> None:
        self._chain = Chain(self.transforms)

    def _draw(self, values: Values, rng: Stream) -> bool:
        return rng.chance(self.prob)

    def _run(self, values: Values, rng: Stream) -> Values:
        return self._chain.run(values, rng) if rng.draw(self, values) else values


class RandomChoice(_Composite):
    """Run one of several ops or functions, each as likely as the others.

    Args:
        transforms: What to choose from.

    Examples:
        >>> int(transforms.RandomChoice([transforms.Fill(1), transforms.Fill(2)])(0)) in (1, 2)
        True
    """

    def _prepare(self) -> None:
        self._chains = self._separate_chains()

    def _draw(self, values: Values, rng: Stream) -> int:
        return rng.integer(0, len(self._chains) - 1)

    def _run(self, values: Values, rng: Stream) -> Values:
        return self._chains[rng.draw(self, values)].run(values, rng)


class RandomOrder(_Composite):
    """Run ops and functions in an order that is shuffled for each call.

    Args:
        transforms: What to run.

    Examples:
        >>> int(transforms.RandomOrder([lambda x: x + 1, lambda x: x * 2])(3)) in (7, 8)
        True
    """

    _kind = Kind.PYTHON

    def _prepare(self) -> None:
        self._chains = self._separate_chains()

    def _draw(self, values: Values, rng: Stream) -> list[int]:
        return rng.permutation(len(self._chains)).tolist()

    def _run(self, values: Values, rng: Stream) -> Values:
        for index in rng.draw(self, values):
            values = self._chains[index].run(values, rng)
        return values
