"""An editable list of steps, each for one of several arrays."""

import copy
import functools
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, overload

from sporeform.core import rules
from sporeform.core._calls import replace_each
from sporeform.core.chain import AnyTransform, Chain, Container, OnColumn, Transform, flatten
from sporeform.core.operation import Values, operation
from sporeform.core.streams import Stream

_Data = TypeVar("_Data", bound=Sequence[Any] | Mapping[Any, Any])

_TARGET = rules.Either(rules.Int(0), rules.Instance(str))
_CONTAINERS = list, tuple, dict


@operation
class Pipeline(Container):
    """Steps over a list of arrays. Each step replaces one array, picked by index or by name.

    It is also an op for ``map``, where the names are those of the input columns, which are all
    columns by default. Every step makes random draws of its own.

    Args:
        transforms: Ops and functions to start with, all for the first array.

    Examples:
        >>> pipeline = transforms.Pipeline(vision.ToTensor()).add("label", transforms.OneHot(3))
        >>> row = pipeline.transform({"image": np.zeros((4, 4, 3), np.uint8), "label": 2})
        >>> row["image"].shape, row["label"]
        ((3, 4, 4), array([0, 0, 1]))
    """

    #: Each step's index or name, and its op or function.
    steps: tuple[tuple[int | str, Transform], ...]

    _transparent = True

    def __init__(self, *transforms: Transform) -> None:
        self.steps = ()
        for transform in transforms:
            self.add(transform)

    @property
    def transforms(self) -> list[Transform]:
        """The steps' ops and functions, in order."""
        return [transform for _, transform in self.steps]

    @overload
    def add(self, transform: Transform, /) -> "Pipeline": ...
    @overload
    def add(self, target: int | str, transform: Transform, /) -> "Pipeline": ...
    def add(self, *step: Any) -> "Pipeline":
        """Append a step, and return this pipeline.

        Args:
            step: An op or a function, after the index or name of its array (by default, 0).
        """
        return self.insert(len(self.steps), *step)

    @overload
    def insert(self, position: int, transform: Transform, /) -> "Pipeline": ...
    @overload
    def insert(self, position: int, target: int | str, transform: Transform, /) -> "Pipeline": ...
    def insert(self, position: int, /, *step: Any) -> "Pipeline":
        """Insert a step, and return this pipeline.

        Args:
            position: How many steps come before it.
            step: As for `add`.
        """
        rules.require(self._name, "position", position, rules.Int())
        if not 0 <= position <= len(self.steps):
            raise self._error(
                f"position must be 0 to {len(self.steps)}, got {position}", IndexError
            )
        if len(step) not in (1, 2):
            raise self._error(f"a step is an op, after any index or name, got {step}", TypeError)
        target, transform = step[0] if len(step) == 2 else 0, step[-1]
        rules.require(self._name, "the array's index or name", target, _TARGET)
        rules.require(self._name, "the step", transform, AnyTransform())
        self.steps = (*self.steps[:position], (target, transform), *self.steps[position:])
        vars(self).pop("_chain_for", None)
        return self

    def transform(self, data: _Data) -> _Data:
        """Run the steps, and return a new container of the same kind. The input is not changed.

        Args:
            data: A list or tuple of arrays, or a dict or named tuple, which also names them.
        """
        given: Any = data
        if not isinstance(given, _CONTAINERS):
            rules.require(self._name, "data", given, rules.Instance(*_CONTAINERS))
        is_dict = isinstance(given, dict)
        names = tuple(given) if is_dict else getattr(given, "_fields", ())
        values = list(given.values() if is_dict else given)
        if values:
            replace_each(self._chain_for(names).links, values)
        if not is_dict:
            return given._make(values) if names else type(given)(values)
        result = copy.copy(given)
        result.update(zip(names, values, strict=True))
        return result

    @functools.cached_property
    def _chain_for(self) -> Any:
        @functools.lru_cache(maxsize=8)
        def chain(names: tuple[Hashable, ...]) -> Chain:
            return Chain([self], names=names)

        return chain

    def _members(self) -> Iterator[Transform]:
        for target, transform in self.steps:
            ops = list(flatten([transform]))
            # A Compose is taken apart so that its members run on blocks, unless it may hand
            # several columns from one member to the next.
            single = all(op._columns == 1 or op._each_column for op in ops[1:])
            yield from (OnColumn(target, op) for op in (ops if single else [transform]))

    def _run(self, values: Values, rng: Stream) -> Values:
        return self._chain_for(()).run(values, rng)

    def __repr__(self) -> str:
        return "Pipeline()" + "".join(f".add({target!r}, {op!r})" for target, op in self.steps)
