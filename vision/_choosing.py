"""Policies that choose among the user's own ops."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

from sporeform.core import libs, rules
from sporeform.core.chain import TRANSFORMS, AnyTransform, Chain, Container, Transform
from sporeform.core.operation import Kind, Values, operation
from sporeform.core.streams import Stream
from sporeform.vision._conversions import without_pillow


class _Step(rules.Rule):
    wanted = "a tuple of an op and its probability"

    def check(self, value: Any) -> Any:
        if not isinstance(value, tuple) or len(value) != 2:
            raise ValueError
        if not callable(value[0]):
            raise TypeError
        return AnyTransform().check(value[0]), rules.PROBABILITY.check(value[1])


class _Choosing(Container):
    """Its `_draw` gives the places, in `_members`, of the ops to run."""

    def _prepare(self) -> None:
        seen: Counter[str] = Counter()
        self._chains = [Chain([member], seen) for member in self._members()]

    def _from_user(self, value: Any) -> Any:
        return self._chains[0].links[0][0]._from_user(value)

    def _run(self, values: Values, rng: Stream) -> Values:
        for index in rng.draw(self, values):
            values = self._chains[index].run(values, rng)
        return values


@operation
class UniformAugment(_Choosing):
    """Pick some distinct ops, and apply each of them with probability one half.

    They run in the list's order on arrays, and in random order on PIL images.

    Args:
        transforms: The ops and functions to pick from.
        num_ops: How many to pick.

    Examples:
        >>> augment = vision.UniformAugment([vision.Invert(), vision.Equalize()], num_ops=1)
        >>> augment(np.zeros((4, 6, 3), np.uint8)).shape
        (4, 6, 3)
    """

    transforms: Annotated[Sequence[Transform], TRANSFORMS]
    num_ops: Annotated[int, rules.Int(1)] = 2

    def _prepare(self) -> None:
        if self.num_ops > len(self.transforms):
            message = f"num_ops is {self.num_ops}, but there are only {len(self.transforms)} ops"
            raise self._error(message, ValueError)
        super()._prepare()

    def _members(self) -> Sequence[Transform]:
        return self.transforms

    def _draw(self, values: Values, rng: Stream) -> list[int]:
        picked = rng.permutation(len(self._chains)).tolist()[: self.num_ops]
        applied = [index for index in picked if rng.chance(0.5)]
        is_pil = any(libs.is_pil(value) or getattr(value, "pillow", False) for value in values)
        return applied if is_pil or self._kind is Kind.PYTHON else sorted(applied)


@operation
class RandomSelectSubpolicy(_Choosing):
    """Pick one sub-policy, and apply each of its ops with that op's probability.

    A PIL image becomes an array first.

    Args:
        policy: A list of sub-policies, each a list of (op, probability) tuples.

    Examples:
        >>> policy = [[(vision.Invert(), 1), (vision.Posterize(1), 0)]]
        >>> vision.RandomSelectSubpolicy(policy)(np.array([[[0, 1, 2]]], np.uint8))
        array([[[255, 254, 253]]], dtype=uint8)
    """

    policy: Annotated[
        Sequence[Sequence[tuple[Transform, float]]], rules.Items(rules.Items(_Step()))
    ]

    def _prepare(self) -> None:
        super()._prepare()
        places = iter(range(len(self._chains)))
        self._steps = [[(next(places), prob) for _, prob in steps] for steps in self.policy]

    def _members(self) -> Sequence[Transform]:
        return [member for steps in self.policy for member, _ in steps]

    def _draw(self, values: Values, rng: Stream) -> list[int]:
        steps = self._steps[rng.integer(0, len(self._steps) - 1)]
        return [index for index, prob in steps if rng.chance(prob)]

    def _run(self, values: Values, rng: Stream) -> Values:
        return super()._run(tuple(map(without_pillow, values)), rng)
