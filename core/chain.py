"""Run ops and users' functions one after another, each with a stream of its own."""

import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from sporeform.core import _calls, libs, limits, rules, seeding
from sporeform.core.deferred import Deferred, joined, resolved
from sporeform.core.operation import Kind, TensorOperation, Values
from sporeform.core.streams import Stream, Streams

Transform = Callable[..., Any]


class AnyTransform(rules.Rule):
    """An op or a function."""

    wanted = "an op or a function"

    def check(self, value: Any) -> Any:
        if not callable(value) or isinstance(value, type) and issubclass(value, TensorOperation):
            raise ValueError
        return value


TRANSFORMS = rules.Items(AnyTransform())


class Function(TensorOperation):
    """A user's function, as a link of a chain."""

    _columns = None
    _random = True

    def __init__(self, function: Transform) -> None:
        self.function = function

    @property
    def _name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def _from_user(self, value: Any) -> Any:
        return value

    def _run(self, values: Values, rng: Stream) -> Values:
        arguments = [_calls.writable(resolved(value)) for value in values]
        out = seeding.call_with(rng, self.function, arguments)
        return tuple(out) if isinstance(out, tuple) else (out,)


class Container(TensorOperation):
    """Base of ops that run other ops. A subclass defines `_members` and `_run`."""

    _columns = None
    _random = True
    #: Whether the op only runs all of its members in order, so that a chain can take its place.
    _transparent = False

    def _members(self) -> Iterable[Transform]:
        raise NotImplementedError

    def _derive(self) -> None:
        super()._derive()
        if _nesting(self) > limits.MAX_NESTING:
            raise self._error(f"ops may nest at most {limits.MAX_NESTING} deep", ValueError)

    def _from_user(self, value: Any) -> Any:
        return value


def _nesting(op: Transform) -> int:
    return 1 + max(map(_nesting, op._members()), default=0) if isinstance(op, Container) else 0


class OnColumn(Container):
    """An op that replaces one of several columns, given by index or by name."""

    def __init__(self, column: int | str, transform: Transform) -> None:
        self.column, self.op = column, as_operation(transform)

    def _members(self) -> Iterable[Transform]:
        return (self.op,)

    def among(self, names: Sequence[object]) -> "OnColumn":
        """Return this step with its column's name turned into an index."""
        if isinstance(self.column, int):
            return self
        if self.column not in names:
            known = f"the names are {list(names)}" if names else "these arrays have only indices"
            raise RuntimeError(f"Pipeline: no array is named {self.column!r}; {known}")
        return OnColumn(names.index(self.column), self.op)

    _run = _calls.run_on_column


def as_operation(transform: Transform) -> TensorOperation:
    """Wrap a function, or a user's op that defines its own ``__call__``."""
    call = type(transform).__call__
    if isinstance(transform, TensorOperation) and (call is _CALL or hasattr(call, "is_shortcut")):
        return transform
    return Function(transform)


def flatten(transforms: Iterable[Transform]) -> Iterator[TensorOperation]:
    """Yield the ops to run, with each Compose replaced by its members."""
    for op in map(as_operation, transforms):
        if isinstance(op, Container) and op._transparent:
            yield from flatten(op._members())
        else:
            yield op


def leaves(transforms: Iterable[Transform]) -> Iterator[TensorOperation]:
    """Yield every op that might run, however deeply it is nested."""
    for op in map(as_operation, transforms):
        yield from leaves(op._members()) if isinstance(op, Container) else (op,)


def takes_pil(op: TensorOperation) -> bool:
    """Tell whether `op` is, or holds, an op that works on PIL images only."""
    members = op._members() if isinstance(op, Container) else ()
    return op._kind is Kind.PYTHON or any(takes_pil(as_operation(member)) for member in members)


def describe_failure(error: Exception) -> str:
    """Word an exception for a pipeline's error. One from users' code comes with its traceback."""
    frames = traceback.walk_tb(error.__traceback__)
    if all(frame.f_globals.get("__name__", "").startswith("sporeform.") for frame, _ in frames):
        return str(error) or type(error).__name__
    return "".join(traceback.format_exception(error)).rstrip()


class _ToArrays(TensorOperation):
    """In `map`, a PIL image from a plain function takes the array path of the next op."""

    def _run(self, values: Values, rng: Stream) -> Values:
        return tuple(np.asarray(value) if libs.is_pil(value) else value for value in values)


class Chain:
    """Ops in a fixed order.

    Each op's stream is named by its class and by how many of that class came before it.

    Args:
        seen: Those counts so far, when this chain continues another. It is updated.
        in_map: Whether to follow ``map``'s rule for PIL images that come from plain functions.
        names: The names of the columns, for links that pick theirs by name.
    """

    def __init__(
        self,
        transforms: Iterable[Transform],
        seen: Counter[str] | None = None,
        in_map: bool = False,
        names: Sequence[object] = (),
    ) -> None:
        seen = Counter() if seen is None else seen
        self.links: list[tuple[TensorOperation, int]] = []
        after_function = False
        for op in flatten(transforms):
            if in_map and after_function and self._is_dual(op):
                self.links.append((_ToArrays(), 0))
            after_function = isinstance(op, Function)
            if isinstance(op, OnColumn):
                op = op.among(names)
            name = type(op.op if isinstance(op, OnColumn) else op).__name__
            self.links.append((op, seeding.salt(name, seen[name])))
            seen[name] += 1

    @staticmethod
    def _is_dual(op: TensorOperation) -> bool:
        return not takes_pil(op) and all(leaf._kind is Kind.DUAL for leaf in leaves([op]))

    def run(self, values: Values, rng: Stream, start: int = 0) -> Values:
        """Take one row through the links from `start` on."""
        return _calls.run_links(self.links, values, rng, start)

    def run_blocks(self, columns: list[Any], rngs: Streams, start: int = 0) -> int:
        """Take many rows through the links from `start` on that can, and return the next one.

        Each item of `columns` is replaced by its result. One that is a list holds separate rows.
        """
        for done, (op, salt) in enumerate(self.links[start:], start):
            index = 0 if len(columns) == 1 else len(columns)
            if isinstance(op, OnColumn):
                index, op = int(op.column), op.op
            if index >= len(columns) or isinstance(block := joined(columns[index]), list):
                return done
            try:
                out = op._run_block(block, rngs.fork(salt) if op._random else rngs)
            except Exception:
                # Running the rows singly finds the one at fault, and raises this again.
                out = None
            if not isinstance(out, np.ndarray | Deferred):
                # The op may have computed a joined block, in place, before it declined.
                if isinstance(block, Deferred) and not block.is_joined:
                    columns[index] = block
                return done
            columns[index] = out
        return len(self.links)


_CALL = TensorOperation.__call__
