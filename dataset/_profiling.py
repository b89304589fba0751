"""Time each stage and op of a pipeline, on one thread.

A copy of the pipeline gets a probe after each stage and a timer around each op. Each of them
charges the time since the last one to its own entry. Ops that fuse do their work together, in
whatever computes their deferred value, so they share a line of the report.
"""

import copy
import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sporeform.core import seeding
from sporeform.core.chain import Container, OnColumn
from sporeform.core.deferred import Deferred
from sporeform.core.operation import Block, TensorOperation, Values
from sporeform.core.streams import Stream, Streams
from sporeform.dataset import stages
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.global_random import Borrower
from sporeform.dataset._engine.rows import Rows, compute_all, undeferred
from sporeform.dataset._engine.runs import Keys, Run
from sporeform.dataset.stages.mapping import OnColumns, UsersCode

_TASK_ROWS = 64
_LABELS = {"ListBatch": "batch", "Buckets": "bucket_batch_by_length"}
_LABELS |= {"FlatMap": "flat_map", "SkipErrors": "skip_errors", "Part": "split"}
#: The stages that need the values of their input.
_COMPUTING = stages.ListBatch, stages.Buckets, stages.Filter, stages.FlatMap, stages.SkipErrors


class _Entry:
    def __init__(self, label: str) -> None:
        self.label, self.seconds = label, 0.0
        self.fused = {self}

    def fuse(self, other: "_Entry") -> None:
        together = self.fused | other.fused
        for entry in together:
            entry.fused = together


class _Clock:
    def __init__(self) -> None:
        self.entries: list[_Entry] = []
        #: Who last made each kind of deferred value.
        self.makers: dict[type, _Entry] = {}
        self.last = time.perf_counter()

    def entry(self, label: str) -> _Entry:
        self.entries.append(_Entry(label))
        return self.entries[-1]

    def lap(self, entry: _Entry) -> None:
        before, self.last = self.last, time.perf_counter()
        entry.seconds += self.last - before

    def maker(self, value: Any) -> _Entry | None:
        return self.makers.get(type(value))

    def made(self, entry: _Entry, outputs: Iterable[Any]) -> None:
        self.makers |= {type(value): entry for value in outputs if isinstance(value, Deferred)}
        self.lap(entry)


def _samples(rows: Rows) -> list[Any]:
    return [column[0] if isinstance(column, list) else column for column in rows.columns]


class _Timed(TensorOperation):
    _random = True

    def __init__(self, op: TensorOperation, clock: _Clock) -> None:
        self.op, self.clock = op, clock
        self.entry = clock.entry((op.op if isinstance(op, UsersCode) else op)._name)
        #: Whether the op is known to begin by computing its input, which is its maker's work.
        self.computes = False

    def _note(self, inputs: Values, outputs: Values) -> None:
        stays_deferred = any(isinstance(out, Deferred) for out in outputs)
        for value in inputs:
            if maker := self.clock.maker(value):
                if stays_deferred or isinstance(value, self.op._extends):
                    self.entry.fuse(maker)
                else:
                    self.computes = not isinstance(self.op, Container)
        self.clock.made(self.entry, outputs)

    def _computed(self, value: Any) -> Any:
        if maker := self.clock.maker(value):
            value = value.resolve()
            self.clock.lap(maker)
        return value

    def _run(self, values: Values, rng: Stream) -> Values:
        if self.computes:
            values = tuple(map(self._computed, values))
        outputs = self.op._run(values, rng)
        self._note(values, outputs)
        return outputs

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        out = self.op._run_block(block, rngs)
        if out is not None:
            self._note((block,), (out,))
        return out


class _Probe(Stage):
    """Stands between a stage and its consumer."""

    def __init__(self, stage: Dataset, entry: _Entry, clock: _Clock) -> None:
        super().__init__(stage)
        self._entry, self._clock = entry, clock
        #: The columns that the consumer computes, and the batch that it writes the others into.
        self.needed: Sequence[str] = ()
        self.writer: _Entry | None = None

    def _mark(self, rows: Rows, keys: Keys) -> Rows:
        samples = _samples(rows)
        self._clock.made(self._entry, () if self._parent.children else samples)
        for maker in map(self._clock.maker, samples):
            if maker and self.writer:
                maker.fuse(self.writer)
        return Rows(rows.columns, rows.size)

    def _compute(self, rows: Rows, keys: Keys) -> Rows:
        maker = self._clock.maker(_samples(rows)[0])
        rows = undeferred(Rows(rows.columns, rows.size))
        self._clock.lap(maker or self._entry)
        return rows

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        names = self._names()
        steps = [OnColumns(self._compute, [names.index(name)]) for name in self.needed]
        for run in self._parent._runs(epoch):
            self._clock.lap(self._entry)
            yield Run(run.reader, run.items, run.keys, (*run.steps, self._mark, *steps))


def _timed_link(op: TensorOperation, clock: _Clock) -> TensorOperation:
    if isinstance(op, OnColumn):
        return OnColumn(op.column, _Timed(op.op, clock))
    return op if type(op).__name__.startswith("_") else _Timed(op, clock)


def _instrumented(node: Dataset, clock: _Clock, seeded: bool) -> _Probe:
    twin = copy.copy(node)
    probes = [_instrumented(child, clock, seeded) for child in node.children]
    twin.children = probes
    name = type(node).__name__
    if isinstance(twin, stages.Map):
        step = twin._apply(seeded)
        step.chain.links = [(_timed_link(op, clock), salt) for op, salt in step.chain.links]
        twin._steps = {True: step, False: step}
        probes[0].needed = twin._columns()[1] if twin._host.gate else ()
        return _Probe(twin, clock.entries[-1], clock)
    entry = clock.entry(_LABELS.get(name, name.lower()) if probes else name)
    if isinstance(node, (*_COMPUTING, stages.Cache)):
        probes[0].needed = probes[0]._names()
    elif isinstance(node, stages.Batch):
        probes[0].writer = entry
    return _Probe(twin, entry, clock)


def _tasks(runs: Iterator[Run]) -> Iterator[Run]:
    """Start with single rows, in case they are slow."""
    sizes = itertools.chain([1, 1, 2, 4, 8, 16, 32], itertools.repeat(_TASK_ROWS))
    for run in runs:
        while len(run):
            size = max(next(sizes) * len(run) // max(run.weight, 1), 1)
            yield run[:size]
            run = run[size:]


def _measure(top: _Probe, clock: _Clock, seeded: bool, seconds: float) -> int:
    """Run for about `seconds`, and return the number of rows made."""
    for entry in clock.entries:
        entry.seconds = 0
    count, epoch = 0, Epoch.for_query(inline=True)._replace(seeded=seeded)
    start = clock.last = time.perf_counter()
    for run in _tasks(top._runs(epoch)):
        rows = run.then(compute_all).evaluate()
        clock.lap(top._entry)
        if rows.failure:
            raise rows.failure
        count += rows.size
        if clock.last - start > seconds:
            break
    return count


def report(dataset: Dataset, seconds: float) -> str:
    """Return the text that `Dataset.profile` prints."""
    dataset._names()
    clock, seeded = _Clock(), seeding.current.value is not None
    top = _instrumented(dataset, clock, seeded)
    top.needed = top._names()
    # The first row pays for imports and listings. The script's own draws stay where they were.
    for limit in 0, seconds:
        count = Borrower(True).call(0, _measure, top, clock, seeded, limit)
    if not count:
        return "The dataset has no rows."
    groups = dict.fromkeys(tuple(e for e in clock.entries if e in f.fused) for f in clock.entries)
    lines = [
        (sum(entry.seconds for entry in group), " + ".join(entry.label for entry in group), group)
        for group in groups
    ]
    total = sum(spent for spent, _, _ in lines)
    unit = "row" if dataset.get_batch_size() == 1 else "batch"
    text = [f"Timed {count} × {unit} on one thread: {count / total:,.1f} per second"]
    text.append(f"{'µs per ' + unit:>14}  share  stage")
    for spent, label, group in lines:
        note = " (fused)" if len(group) > 1 else ""
        text.append(f"{spent / count * 1e6:14,.1f}  {spent / total:5.0%}  {label}{note}")
    text.append(f"Bottleneck: {max(lines, key=lambda line: line[0])[1]}")
    return "\n".join(text)
