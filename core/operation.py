"""The base of every op: declared fields, an optional draw step and an apply step."""

import dataclasses
import enum
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from sporeform.core import _calls, rules
from sporeform.core.deferred import Array, Deferred, as_array, resolved
from sporeform.core.streams import Stream, Streams

Values = tuple[Any, ...]
Block = Array | Deferred
_Class = TypeVar("_Class", bound=type)
_Call = TypeVar("_Call", bound=Callable[..., Any])

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform

    @dataclass_transform(eq_default=False, field_specifiers=(dataclasses.field,))
    def operation(cls: _Class) -> _Class: ...
else:
    #: Decorates an op that has fields, which become its constructor's arguments.
    operation = dataclasses.dataclass(eq=False, repr=False)


class Kind(enum.Enum):
    """How an op treats PIL images."""

    NATIVE = "converts them to arrays"
    DUAL = "gives Pillow's pixels for them and OpenCV's for arrays"
    PYTHON = "takes them as they come"


def _declared_arguments(cls: type) -> dict[str, rules.Rule | None]:
    """Map a class's arguments to their rules. A bare bool, str or enum is its own rule."""
    found: dict[str, rules.Rule | None] = {}
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        declared: Any = field.type
        if not field.init:
            continue
        if declared in (bool, str) or isinstance(declared, enum.EnumMeta):
            found[field.name] = rules.Instance(declared)
        else:
            notes = getattr(declared, "__metadata__", ())
            found[field.name] = next((n for n in notes if isinstance(n, rules.Rule)), None)
    return found


arguments_of: Callable[[Any], dict[str, rules.Rule | None]] = functools.cache(_declared_arguments)


class TensorOperation:
    """Base class of all ops. Call one directly, or pass it to ``Compose`` or ``map``.

    A subclass declares its arguments as fields under ``@operation``, and defines ``_apply``. A
    random one also defines ``_draw``. Calls change neither the op nor its input. Users' subclasses
    may define ``__call__`` instead, and then count as plain functions.
    """

    _kind: ClassVar[Kind] = Kind.NATIVE
    #: How many columns the op takes; None for any number.
    _columns: ClassVar[int | None] = 1
    #: Whether `_apply` takes one column at a time, with one draw for all of them.
    _each_column: ClassVar[bool] = False
    #: The kinds of deferred value that `_accept` leaves for `_apply` to extend.
    _extends: ClassVar[tuple[type[Deferred], ...]] = ()
    #: Whether `_apply` on rows stacked along a new first axis equals `_apply` on each.
    _elementwise: ClassVar[bool] = False
    #: Whether the op mostly edits a deferred value, which may then join those of other rows.
    _describes: ClassVar[bool] = False
    #: Whether the op needs a stream. Defining `_draw` sets it.
    _random: ClassVar[bool] = False
    #: Whether a result depends on earlier calls, so that rows must come one at a time, in order.
    _remembers = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls._draw is not TensorOperation._draw:
            cls._random = True

    def __post_init__(self) -> None:
        for name, rule in arguments_of(type(self)).items():
            if rule is not None:
                setattr(self, name, rules.require(self._name, name, getattr(self, name), rule))
        self._derive()

    def _derive(self) -> None:
        before = set(vars(self))
        self._prepare()
        self._derived = vars(self).keys() - before

    def _prepare(self) -> None:
        """Check the arguments against each other, and compute what calls will need."""

    def _accept(self, value: Any) -> Any:
        """Check one column's value, and return it in the form that `_draw` and `_apply` take."""
        return value if isinstance(value, self._extends) else self._as_array(value)

    def _draw(self, *values_then_stream: Any, **unused: Any) -> Any:
        """Turn the inputs' shapes and a `Stream` into plain numbers, lists and strings."""
        raise NotImplementedError

    def _apply(self, *values_then_draw: Any, **unused: Any) -> Any:
        """Compute the output from the inputs and any draw. A tuple is several columns."""
        raise NotImplementedError(f"{self._name} defines neither __call__ nor _apply")

    _run = _calls.run

    def _run_columns(self, values: Values, rng: Stream) -> Values:
        """The part of `_run` for any number of columns but one."""
        if not values or self._columns not in (len(values), None):
            wanted = self._columns or "1 or more"
            raise self._error(f"takes {wanted} column(s), got {len(values)}")
        accepted = self._accept_columns(values)
        seen = accepted[:1] if self._each_column else accepted
        draw = (rng.draw(self, *seen),) if self._random else ()
        if self._each_column:
            return tuple(self._apply(value, *draw) for value in accepted)
        out = self._apply(*accepted, *draw)
        return out if type(out) is tuple else (out,)

    def _accept_columns(self, values: Values) -> Values:
        """Check several columns, for ops that treat them differently or need them to agree."""
        return tuple(self._accept(value) for value in values)

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        """Run one column of many rows at once, or return None, having changed nothing.

        The first axis counts rows. Row i must equal what `_run` gives with ``rngs.split()[i]``.
        An exception must also leave `block` as it was: the rows then run singly.
        """
        return self._apply(self._accept(block)) if self._elementwise else None

    __call__ = _calls.call

    def batch(self, *arrays: Any) -> Any:
        """Apply this op to each sample along the first axis, with its own draws, on all cores.

        Args:
            arrays: One array of samples for each of the op's inputs. A list may hold samples of
                different shapes, such as files' bytes, if their results agree.

        Examples:
            >>> vision.RandomCrop(4).batch(np.zeros((100, 8, 8, 3), np.uint8)).shape
            (100, 4, 4, 3)
        """
        from sporeform.dataset._samples import apply_to_each

        return apply_to_each(self, arrays)

    def _from_user(self, value: Any) -> Any:
        """Convert and check one argument of a direct call."""
        array = self._as_array(value)
        if not array.size:
            raise self._error(f"the input is empty, with shape {array.shape}")
        return array

    _to_user = _calls.to_user

    def _as_array(self, value: Any) -> Array:
        try:
            return as_array(value)
        except TypeError as error:
            raise self._error(str(error), TypeError) from None

    @property
    def _name(self) -> str:
        return type(self).__name__

    def _error(self, message: str, kind: type[Exception] = RuntimeError) -> Exception:
        """Return an exception that names this op. Bad data is a RuntimeError."""
        return kind(f"{self._name}: {message}")

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name, None)!r}" for name in arguments_of(type(self)))
        return f"{self._name}({', '.join(shown)})"

    def __getstate__(self) -> dict[str, Any]:
        """Leave out whatever `_prepare` or a cached property can compute again."""
        derived = vars(self).get("_derived", ())
        return {
            name: None if name == "_derived" else value
            for name, value in vars(self).items()
            if name not in derived
            and not isinstance(getattr(type(self), name, None), functools.cached_property)
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_derived" in state:
            self._derive()


def shortcut(call: _Call) -> _Call:
    """Mark a ``__call__`` that is only a quicker way to the usual result, so its op still fuses."""
    setattr(call, "is_shortcut", True)  # noqa: B010
    return call


class PyTensorOperation(TensorOperation):
    """Base class of ops that take Python objects, such as PIL images, as they come."""

    _kind = Kind.PYTHON

    def _from_user(self, value: Any) -> Any:
        return value

    def _accept(self, value: Any) -> Any:
        return value if isinstance(value, self._extends) else resolved(value)


# glibc hands freed memory back to the system, for the next call to fault in again, until it has
# once seen a larger block freed. A call that holds two images would take ten times as long.
np.empty(2**24, np.uint8)
