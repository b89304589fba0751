"""Apply ops to some columns of each row."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from sporeform.core import rules
from sporeform.core.chain import TRANSFORMS, Chain, Function, OnColumn, flatten, leaves, takes_pil
from sporeform.core.deferred import resolved
from sporeform.core.operation import TensorOperation, Values
from sporeform.core.streams import Stream, Streams
from sporeform.dataset import config
from sporeform.dataset._arguments import Names, column_names, positions
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine._intake import owned
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.global_random import Borrower
from sporeform.dataset._engine.hosting import Host
from sporeform.dataset._engine.rows import Rows, as_value, each, viewed
from sporeform.dataset._engine.runs import Keys, Run, Step
from sporeform.dataset._engine.tolerance import tolerated

T = TypeVar("T")
#: A source's smaller rows are copied together, which spares functions a copy of each.
_VIEWED_BYTES = 1 << 14


def place(columns: Sequence[T], inputs: Sequence[int], outputs: Sequence[T]) -> list[T]:
    """Put outputs where the inputs stood or, if their numbers differ, before the other columns."""
    if len(outputs) != len(inputs):
        return [*outputs, *(column for i, column in enumerate(columns) if i not in inputs)]
    placed = list(columns)
    for position, output in zip(inputs, outputs, strict=True):
        placed[position] = output
    return placed


def placed_names(
    owner: str, names: Sequence[str], inputs: Sequence[str], outputs: Sequence[str]
) -> tuple[str, ...]:
    """Return the column names once `inputs` have become `outputs`."""
    placed = tuple(place(names, positions(owner, inputs, names), outputs))
    if len(set(placed)) < len(placed):
        raise RuntimeError(f"{owner}: output_columns {list(outputs)} would replace another column")
    return placed


class OnColumns(NamedTuple):
    """A step that sees only some columns.

    Its results take their place or, with `keep`, go before all columns.
    """

    step: Step
    inputs: Sequence[int]
    keep: bool = False

    def __call__(self, rows: Rows, keys: Keys) -> Rows:
        done = self.step(Rows([rows.columns[i] for i in self.inputs], rows.size), keys)
        if not done.size:
            return done
        others = rows.columns if done.size == rows.size else rows.head(done.size, None).columns
        columns = place(others, () if self.keep else self.inputs, done.columns)
        return Rows(columns, done.size, done.failure)


class UsersCode(TensorOperation):
    """An op that is, or holds, a user's function. It may draw globally, or reuse its arrays."""

    _random = True

    def __init__(self, op: TensorOperation, seeded: bool, salt: int) -> None:
        self.op, self.seeded, self.salt = op, seeded, salt
        inner = op.op if isinstance(op, OnColumn) else op
        # The first row need not reach a function inside a container, so it tells nothing.
        self.borrower = Borrower(None if isinstance(inner, Function) else True)

    def _run(self, values: Values, rng: Stream) -> Values:
        if not self.borrower.wants_seed(self.seeded):
            return owned(self.op._run(values, rng), values)
        if isinstance(self.op, Function):
            values = tuple(map(resolved, values))
        return owned(self.borrower.call(rng.fork(self.salt).key, self.op._run, values, rng), values)


class Apply(NamedTuple):
    """The step that runs a chain. Without `outputs`, it may give any number of columns."""

    chain: Chain
    outputs: Sequence[str] | None
    salt: int

    def __call__(self, rows: Rows, keys: Keys) -> Rows:
        links, start, failure = self.chain.links, 0, None
        while True:
            rngs, inputs = Streams(keys[: rows.size]).fork(self.salt), list(rows.columns)
            start = self.chain.run_blocks(inputs, rngs, start)
            if start == len(links) and len(self.outputs or inputs) == len(inputs):
                return Rows(inputs, rows.size, failure)
            arguments = viewed(Rows(inputs, rows.size), _VIEWED_BYTES).tuples()
            # After a link that only describes, rows may be alike, and go on as one block.
            if pauses := start + 1 < len(links) and rows.size > 1 and links[start][0]._describes:
                op, salt = links[start]
                rows, start = each(op._run, arguments, rngs.fork(salt).split()), start + 1
            else:
                rows = each(functools.partial(self._row, start), arguments, rngs.split())
            failure = rows.failure or failure
            if not (pauses and rows.size):
                return Rows(rows.columns, rows.size, failure)

    def _row(self, start: int, row: Values, rng: Stream) -> Values:
        out = self.chain.run(row, rng, start)
        if self.outputs and len(out) != len(self.outputs):
            raise RuntimeError(
                f"map: got {len(out)} column(s), but output_columns is {list(self.outputs)}"
            )
        return tuple(map(as_value, out))


def _functions(ops: Sequence[TensorOperation]) -> list[Any]:
    return [op.function for op in leaves(ops) if isinstance(op, Function)]


class Map(Stage):
    """See `Dataset.map`."""

    _stride = 1

    def __init__(
        self,
        parent: Dataset,
        operations: Any,
        inputs: Names | None,
        outputs: Names | None,
        workers: int | None,
        processes: bool,
    ) -> None:
        super().__init__(parent)
        listed = operations if isinstance(operations, list | tuple) else [operations]
        self.operations = rules.require("map", "operations", listed, TRANSFORMS)
        # Later edits of a Pipeline must not change this dataset.
        self._ops = tuple(flatten(self.operations))
        self._inputs = None if inputs is None else column_names("map", "input_columns", inputs)
        self._outputs = None if outputs is None else column_names("map", "output_columns", outputs)
        python = _functions(self._ops) or [op for op in self._ops if processes and takes_pil(op)]
        if stateful := [op for op in leaves(self._ops) if op._remembers]:
            python, workers = stateful, 1
        self._host = Host("map", python[0] if python else None, workers, processes)
        self._workers = max(self._workers, self._host.threads)

    def _settings(self) -> object:
        return self._ops, self._inputs, self._outputs

    def _columns(self) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
        """Return the names of the parent's columns, of the inputs and of the outputs."""
        names = self._parent._names()
        picks_columns = all(isinstance(op, OnColumn) for op in self._ops)
        inputs = self._inputs or (names if picks_columns else names[:1])
        return names, inputs, self._outputs or inputs

    def _names(self) -> tuple[str, ...]:
        return placed_names("map", *self._columns())

    @functools.cached_property
    def _seen(self) -> Counter[str]:
        seen: Counter[str] = Counter()
        self._chain(seen)
        return seen

    def _chain(self, seen: Counter[str]) -> Chain:
        inputs = self._columns()[1]
        for name in inputs:
            seen |= self._parent._ops_seen(name)
        return Chain(self._ops, seen, in_map=True, names=inputs)

    def _ops_seen(self, column: str) -> Counter[str]:
        return self._seen if column in self._columns()[2] else super()._ops_seen(column)

    def _apply(self, seeded: bool) -> Apply:
        """With a seed, one op draws alike on different columns. Without, no two maps do."""
        chain = self._chain(Counter())
        chain.links = [
            (UsersCode(op, seeded, self._depth) if _functions([op]) else op, salt)
            for op, salt in chain.links
        ]
        return Apply(chain, self._columns()[2], 0 if seeded else self._depth)

    @functools.cached_property
    def _steps(self) -> dict[bool, Apply]:
        return {seeded: self._apply(seeded) for seeded in (True, False)}

    def _start(self, epoch: Epoch) -> None:
        self._host.start(self._steps[epoch.seeded], epoch.scope)

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        names, inputs, _ = self._columns()
        work = self._host.hosted(self._steps[epoch.seeded], epoch.scope)
        step = OnColumns(work, positions("map", inputs, names))
        runs = (run.then(step) for run in self._parent._runs(epoch))
        if mode := config.get_error_samples_mode():
            replace = mode is config.ErrorSamplesMode.REPLACE
            return tolerated(runs, self._workers, epoch, None, replace)
        return runs
