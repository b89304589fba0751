"""Write down the draws of a call, and repeat them."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from sporeform.core import seeding
from sporeform.core.operation import TensorOperation, Values
from sporeform.core.streams import Stream

Draws = list[dict[str, Any]]


def record(op: Callable[..., Any], *inputs: Any) -> tuple[Any, Draws]:
    """Call an op, and return its result and every random choice that it made.

    The draws are JSON data: one ``{"op": name, "draw": value}`` for each random op that ran, nested
    ones included, in order. What your own functions take from `random` or NumPy is not among them.

    Examples:
        >>> sporeform.record(vision.RandomHorizontalFlip(1), np.array([[1, 2]], np.uint8))
        (array([[2, 1]], dtype=uint8), [{'op': 'RandomHorizontalFlip', 'draw': True}])
    """
    draws: Draws = []

    def tape(member: TensorOperation, values: Values, rng: Stream) -> Any:
        # Using the JSON form now guarantees that a replay computes the same.
        draw = json.loads(json.dumps(member._draw(*values, rng)))
        draws.append({"op": member._name, "draw": draw})
        return draw

    return seeding.call_with(Stream(seeding.eager_stream().key, tape), op, inputs), draws


def replay(op: Callable[..., Any], draws: Sequence[dict[str, Any]], *inputs: Any) -> Any:
    """Call an op with the draws that `record` gave, in place of new ones.

    Positions are in pixels or samples, so the inputs should have the recorded inputs' sizes.

    Examples:
        >>> draws = [{"op": "RandomCrop", "draw": [0, 2]}]
        >>> sporeform.replay(vision.RandomCrop(1), draws, np.array([[1, 2, 3]], np.uint8))
        array([[3]], dtype=uint8)
    """
    if not isinstance(draws, list | tuple) or not all(
        isinstance(entry, dict) and entry.keys() == {"op", "draw"} for entry in draws
    ):
        raise TypeError(f"replay: draws must be the list that record gave, got {draws!r:.200}")
    waiting = list(reversed(draws))

    def tape(member: TensorOperation, values: Values, rng: Stream) -> Any:
        if not waiting or waiting[-1]["op"] != member._name:
            found = f"one for {waiting[-1]['op']}" if waiting else "none"
            raise ValueError(f"replay: {member._name} needs a draw, but there is {found}")
        return waiting.pop()["draw"]

    outputs = seeding.call_with(Stream(0, tape), op, inputs)
    if waiting:
        raise ValueError(f"replay: no op used the draw for {waiting[-1]['op']}")
    return outputs
