from typing import Any, TypeAlias

from sporeform.core.operation import TensorOperation, Values
from sporeform.core.streams import Stream

_Links: TypeAlias = list[tuple[TensorOperation, int]]

def call(op: Any, /, *inputs: Any) -> Any:
    """Make a direct call: `_from_user` for each input, then `_run`, then `_to_user`."""

def run(op: Any, /, values: Values, rng: Stream) -> Values:
    """Take one row's columns through accept, draw and apply. Outputs may be deferred."""

def to_user(op: Any, /, outputs: Values, inputs: Values) -> Any:
    """Turn `_run`'s outputs into a direct call's result, which is never the caller's array."""

def run_links(links: _Links, values: Values, rng: Stream, start: int = 0) -> Values:
    """Take one row through ops, each with the salt that names its stream, from `start` on."""

def run_on_column(step: Any, /, values: Values, rng: Stream) -> Values:
    """Replace the value at `step.column` by what `step.op` makes of it."""

def replace_each(links: _Links, values: list[Any]) -> None:
    """Put in the list what the links make of its values, and change none of its arrays."""

def writable(value: Any) -> Any:
    """Copy a read-only array. Sources mark what they keep as read-only, so no one can change it."""

def read_only(value: Any) -> Any:
    """Turn an array into a view that functions and in-place ops copy before they change it."""
