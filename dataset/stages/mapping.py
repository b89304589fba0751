"""Apply ops to some columns of each row."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from sporeform.core import rules
from sporeform.core.chain import TRANSFORMS, Chain, Function, OnColumn, flatten, leaves
from sporeform.core.operation import Values
from sporeform.core.streams import Stream, Streams
from sporeform.dataset import config
from sporeform.dataset._arguments import Names, column_names, positions
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.executor import computed_runs, settled
from sporeform.dataset._engine.rows import Rows, as_value, compute_all, each, values
from sporeform.dataset._engine.runs import Keys, Run

T = TypeVar("T")


def place(columns: Sequence[T], inputs: Sequence[int], outputs: Sequence[T]) -> list[T]:
    """Put outputs where the inputs stood or, if their numbers differ, before the other columns."""
    if len(outputs) != len(inputs):
        return [*outputs, *(column for i, column in enumerate(columns) if i not in inputs)]
    placed = list(columns)
    for position, output in zip(inputs, outputs, strict=True):
        placed[position] = output
    return placed


class _MapStep:
    def __init__(self, chain: Chain, inputs: list[int], outputs: Sequence[str], salt: int) -> None:
        self.chain, self.inputs, self.outputs, self.salt = chain, inputs, outputs, salt

    def __call__(self, rows: Rows, keys: Keys) -> Rows:
        rngs = Streams(keys).fork(self.salt)
        inputs = [rows.columns[i] for i in self.inputs]
        start = self.chain.run_blocks(inputs, rngs)
        if start == len(self.chain.links) and len(self.outputs) == len(inputs):
            return Rows(place(rows.columns, self.inputs, inputs), rows.size)
        arguments = zip(*map(values, inputs), strict=True)
        done = each(functools.partial(self._row, start), arguments, rngs.split())
        columns = place(rows.columns, self.inputs, done.columns) if done.size else []
        if done.failure:
            columns = [values(column)[: done.size] for column in columns]
        return done._replace(columns=columns)

    def _row(self, start: int, row: Values, rng: Stream) -> Values:
        out = self.chain.run(row, rng, start)
        if len(out) != len(self.outputs):
            raise RuntimeError(
                f"map: got {len(out)} column(s), but output_columns is {list(self.outputs)}"
            )
        return tuple(map(as_value, out))


class Map(Stage):
    """See `Dataset.map`."""

    def __init__(
        self,
        parent: Dataset,
        operations: Any,
        inputs: Names | None,
        outputs: Names | None,
        workers: int | None,
    ) -> None:
        super().__init__(parent)
        listed = operations if isinstance(operations, list | tuple) else [operations]
        self.operations = rules.require("map", "operations", listed, TRANSFORMS)
        # Later edits of a Pipeline must not change this dataset.
        self._ops = tuple(flatten(self.operations))
        self._inputs = None if inputs is None else column_names("map", "input_columns", inputs)
        self._outputs = None if outputs is None else column_names("map", "output_columns", outputs)
        self._workers = max(self._workers, config._worker_count("map", workers))
        # A function that was given one worker may keep state, so it must not run twice at once.
        self._in_order = (workers or config.get_num_parallel_workers()) == 1 and any(
            isinstance(op, Function) for op in leaves(self.operations)
        )

    def _columns(self) -> tuple[tuple[str, ...], tuple[str, ...], list[int], tuple[str, ...]]:
        """Return the parent's names, the inputs' names and positions, and the outputs' names."""
        names = self._parent._names()
        picks_columns = all(isinstance(op, OnColumn) for op in self._ops)
        inputs = self._inputs or (names if picks_columns else names[:1])
        return names, inputs, positions("map", inputs, names), self._outputs or inputs

    def _names(self) -> tuple[str, ...]:
        before, _, where, outputs = self._columns()
        names = tuple(place(before, where, outputs))
        if len(set(names)) < len(names):
            raise RuntimeError(f"map: output_columns {list(outputs)} would replace another column")
        return names

    def _chain(self) -> tuple[Chain, Counter[str]]:
        seen: Counter[str] = Counter()
        for name in self._columns()[1]:
            seen |= self._parent._ops_seen(name)
        return Chain(self._ops, seen, in_map=True, names=self._columns()[1]), seen

    def _ops_seen(self, column: str) -> Counter[str]:
        return self._chain()[1] if column in self._columns()[3] else super()._ops_seen(column)

    @functools.cached_property
    def _steps(self) -> dict[bool, _MapStep]:
        """With a seed, one op draws alike on different columns. Without, no two maps do."""
        _, _, where, outputs = self._columns()
        chain = self._chain()[0]
        return {
            seeded: _MapStep(chain, where, outputs, 0 if seeded else self._depth)
            for seeded in (True, False)
        }

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        step, runs = self._steps[epoch.seeded], self._parent._runs(epoch)
        if not self._in_order:
            yield from (run.then(step) for run in runs)
            return
        for run in computed_runs(runs, self._parent._workers):
            for row in range(len(run)):
                single = run[row : row + 1]
                yield from settled(single, single.then(step).then(compute_all).evaluate())
