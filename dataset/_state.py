"""The stored form of an iterator's position.

Users keep it in checkpoints. A change to its fields, to `fingerprint`, or to the order and draws
that they lead to, needs a new `VERSION`.
"""

import enum
import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from sporeform.core import dtypes, rules
from sporeform.core.chain import Function, OnColumn
from sporeform.core.operation import TensorOperation, arguments_of
from sporeform.dataset._engine.epoch import Position
from sporeform.dataset._node import Node
from sporeform.dataset.samplers import BuiltinSampler, IterSampler, Sampler

VERSION = 1
_COUNT = rules.Int(0, 2**63 - 1)
_FIELDS = {
    "seed": rules.OrNone(rules.Int(0, 2**32 - 1)),
    # JSON readers may round larger numbers.
    "key": rules.Int(0, 2**53 - 1),
    "epoch": rules.Int(0, 2**32 - 1),
    "finished": _COUNT,
    "rows": _COUNT,
}


def _plain(value: Any) -> Any:
    """Describe a setting as JSON data that is the same in every process."""
    if isinstance(value, enum.Enum | dtypes.Type):
        return value.name
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return hashlib.sha256(np.asarray(value, "<f8").tobytes()).hexdigest()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return _plain(list(value.items()))
    if isinstance(value, Function):
        return _plain(value.function)
    if isinstance(value, OnColumn):
        return _plain([value.column, value.op])
    settings: Any = None
    if isinstance(value, TensorOperation):
        settings = [getattr(value, name, None) for name in arguments_of(type(value))]
    elif isinstance(value, Sampler):
        # The rest of a user's sampler is state, which changes as it runs.
        settings = value.num_samples, isinstance(value, IterSampler) and value.sampler
    elif isinstance(value, BuiltinSampler):
        settings = sorted(pair for pair in vars(value).items() if not pair[0].startswith("_"))
    return [getattr(value, "__qualname__", type(value).__name__), _plain(settings)]


def fingerprint(dataset: Node) -> str:
    """Sum up the stages and their arguments, but not the number or kind of their workers."""
    nodes = [(type(n).__name__, len(n.children), n._settings()) for n in dataset._nodes()]
    return hashlib.sha256(json.dumps(_plain(nodes)).encode()).hexdigest()[:16]


def stored(pipeline: str, position: Position) -> dict[str, Any]:
    return {"version": VERSION, "pipeline": pipeline, **position._asdict()}


def parsed(pipeline: str, state: Mapping[str, Any]) -> Position:
    owner = "load_state_dict"
    rules.require(owner, "state", state, rules.Instance(Mapping))
    if state.get("version") != VERSION:
        raise ValueError(
            f"{owner}: this release reads states of version {VERSION}, got {state.get('version')!r}"
        )
    if missing := [name for name in ("pipeline", *_FIELDS) if name not in state]:
        raise ValueError(f"{owner}: the state lacks {missing}")
    if state["pipeline"] != pipeline:
        raise ValueError(
            f"{owner}: the state is from another pipeline; the source, its shard, the stages and "
            "their arguments must be the same"
        )
    return Position(**{n: rules.require(owner, n, state[n], rule) for n, rule in _FIELDS.items()})
