"""Keep computed rows in memory.

The stages before a cache still choose the order of each epoch. They run with keys that say which
stored row each row is, and the cache finds its rows by those.
"""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from sporeform.core import forking, rules
from sporeform.core.chain import Container, Function, as_operation
from sporeform.core.deferred import Array
from sporeform.core.memory import memory_bytes
from sporeform.core.operation import TensorOperation, Values
from sporeform.core.streams import Stream
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.nesting import Nested, packed
from sporeform.dataset._engine.rows import Rows, compute_all, from_tuples, lent, size_in_bytes
from sporeform.dataset._engine.runs import Reader, Run
from sporeform.dataset._node import Node
from sporeform.dataset.stages.batching import Batch
from sporeform.dataset.stages.bucketing import Buckets
from sporeform.dataset.stages.combining import Zip
from sporeform.dataset.stages.mapping import Map

_MAX_DEFAULT_BYTES = 4 << 30


def _compact(value: Any) -> Any:
    """Return a value to keep. A view would keep all of its block alive, beyond the budget."""
    if not isinstance(value, np.ndarray):
        return lent(value)
    kept = value if value.base is None else value.copy()
    kept.flags.writeable = False
    return kept


class _Store(Reader):
    """The rows by identity. Once it is full it stays as it is: each epoch needs every row once."""

    def __init__(self, budget: int) -> None:
        self.budget, self.used, self.full = budget, 0, False
        self.rows: dict[int, tuple[Values, str]] = {}
        #: The identities of a whole epoch, if their order never changes.
        self.order: Array | None = None
        self._lock = forking.lock()
        #: Whether all values are read-only arrays, which can be handed out as they are.
        self._plain = True

    def __reduce__(self) -> tuple[Any, ...]:
        return _Store, (self.budget,)

    def add(self, identity: int, row: Values, origin: str) -> Values:
        """Keep the row if it fits, and return what to pass on."""
        entry = tuple(map(_compact, row)), origin
        size = size_in_bytes(entry)
        if not all(isinstance(value, np.ndarray) for value in row):
            self._plain = False
        with self._lock:
            if identity not in self.rows:
                if self.used + size > self.budget:
                    self.full = True
                    return row
                self.rows[identity], self.used = entry, self.used + size
        return self.get(identity)

    def get(self, identity: int) -> Values:
        row = self.rows[identity][0]
        return row if self._plain else tuple(map(lent, row))

    def _read(self, items: Array) -> Rows:
        return from_tuples(list(map(self.get, items.tolist())))

    def _origin(self, item: Any) -> str:
        return self.rows[int(item)][1]


@dataclasses.dataclass(frozen=True)
class _Through(Nested):
    """Takes rows from the store, and computes those that it lacks."""

    store: _Store

    def _read(self, items: Array) -> Rows:
        store, identities = self.store, items["key"].tolist()
        missing = [at for at, identity in enumerate(identities) if identity not in store.rows]
        if not missing:
            return store._read(items["key"])
        run, keeping = self.run(items[missing]), not store.full
        # Rows that will not be kept stay deferred, and can still fuse with later ops.
        rows = (run.then(compute_all) if keeping else run).evaluate()
        fresh = dict(zip(missing, rows.tuples(), strict=False))
        for at, row in fresh.items() if keeping else ():
            fresh[at] = store.add(identities[at], row, self._origin(items[at]))
        size = missing[rows.size] if rows.failure else len(items)
        found = [fresh.get(at) or store.get(identities[at]) for at in range(size)]
        return from_tuples(found, rows.failure)


def _random_op(op: TensorOperation) -> TensorOperation | None:
    """Return an op that draws, from `op` and its members. Functions are taken on trust."""
    if isinstance(op, Function):
        return None
    if not isinstance(op, Container):
        return op if op._random else None
    if type(op)._draw is not TensorOperation._draw:
        return op
    return next(filter(None, (_random_op(as_operation(m)) for m in op._members())), None)


def _obstacle(node: Node) -> str | None:
    """Say why this stage's rows would not be the same in each epoch."""
    if isinstance(node, Map) and (op := next(filter(None, map(_random_op, node._ops)), None)):
        return f"{op._name} is random, and its draws would freeze"
    if isinstance(node, Batch | Buckets | Zip) and node.is_shuffled():
        return "batch or zip combines shuffled rows, which would freeze"
    if isinstance(node, Batch) and node.get_batch_size() < 0:
        return "a function chooses the batch size"
    return "the rows repeat without end" if node._endless else None


class Cache(Stage):
    """See `Dataset.cache`."""

    def __init__(self, parent: Dataset, max_bytes: int | None) -> None:
        super().__init__(parent)
        rules.require("cache", "max_bytes", max_bytes, rules.OrNone(rules.Int(0, 2**63 - 1)))
        if max_bytes is None:
            max_bytes = min(memory_bytes() // 4, _MAX_DEFAULT_BYTES)
        self._store = _Store(max_bytes)
        self._samplers = self._check()

    def _check(self) -> list[Any]:
        """Refuse what cannot be cached, and return the samplers, which can change later."""
        for node in self._parent._nodes():
            if reason := _obstacle(node):
                raise ValueError(f"cache: {reason}; put cache() before that stage")
        return [vars(node).get("sampler") or vars(node).get("_sampler") for node in self._nodes()]

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        store = self._store
        if (samplers := self._check()) != self._samplers:
            self._samplers, store.order = samplers, None
        fixed = not self.is_shuffled()
        order = store.order
        if fixed and order is not None and all(map(store.rows.__contains__, order.tolist())):
            yield Run(store, order, epoch.row_keys(order.view(np.int64)))
            return
        seen, position = [], 0
        for run in self._parent._runs(epoch._replace(draws=Stream(0), by_identity=True)):
            keys = epoch.row_keys(run.keys.view(np.int64), position)
            position += len(run)
            seen += [run.keys] if fixed and not store.full else []
            yield Run(_Through(*run.recipe, store), packed(run), keys)
        # A pass whose iterator has gone may have ended early.
        if seen and not store.full and not epoch.scope.closed:
            store.order = np.concatenate(seen)
