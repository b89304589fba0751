"""Where users' code runs: on any thread, on one at a time, or in worker processes."""

import itertools
import os
from collections.abc import Iterator
from typing import NamedTuple

from sporeform.core import rules
from sporeform.dataset import config
from sporeform.dataset._engine.epoch import Epoch, Scope
from sporeform.dataset._engine.executor import Executor
from sporeform.dataset._engine.rows import Rows, compute_all, undeferred
from sporeform.dataset._engine.runs import Keys, Run, Step
from sporeform.dataset._engine.turns import Gate, gate_of


class _Hosted(NamedTuple):
    """A step behind a gate, or in processes. Earlier steps' work is finished before it."""

    step: Step
    gate: Gate | None

    def __call__(self, rows: Rows, keys: Keys) -> Rows:
        ready = undeferred(Rows(rows.columns, rows.size))
        if not ready.size:
            return ready
        arguments = Rows(ready.columns, ready.size), keys[: ready.size]
        if self.gate:
            with self.gate:
                done = self.step(*arguments)
        else:
            done = self.step(*arguments)
        return done._replace(failure=done.failure or ready.failure)


class Host:
    """The workers of one stage.

    Args:
        code: The user's function or object, or None if the stage runs none.
        workers: The ``num_parallel_workers`` argument. With 1, the code may keep state.
        processes: The ``python_multiprocessing`` argument.
    """

    def __init__(
        self, owner: str, code: object, workers: int | None, processes: bool = False
    ) -> None:
        rules.require(owner, "python_multiprocessing", processes, rules.FLAG)
        self._owner, self.threads = owner, config._worker_count(owner, workers)
        alone = (workers or config.get_num_parallel_workers()) == 1
        self.gate = gate_of(code) if code is not None and (alone or processes) else None
        self.processes = 0
        if self.gate and not alone and hasattr(os, "fork"):
            self.processes, self.threads = self.threads, 2 * self.threads

    def start(self, step: Step, scope: Scope) -> None:
        """Fork any processes now, before the epoch's threads start."""
        if self.gate and self.processes and id(self) not in scope.pools:
            from sporeform.dataset._engine.processes import Processes

            # A copy made while an old iterator is inside the code could be in any state.
            with self.gate.lock:
                pool = scope.pools[id(self)] = Processes(self._owner, step, self.processes)
            scope.on_close.append(pool.close)

    def hosted(self, step: Step, scope: Scope) -> Step:
        """Return the step to add to runs. Code whose processes were not started takes turns."""
        if pool := scope.pools.get(id(self)):
            return _Hosted(pool, None)
        return _Hosted(step, self.gate) if self.gate else step


def results(runs: Iterator[Run], workers: int, epoch: Epoch) -> Iterator[tuple[Run, Rows]]:
    """Compute runs, and yield each with its rows. A failure stays in its `Rows`."""
    if not epoch.scope.inline:
        # A stage that yields nothing, such as a strict filter, must still end with its iterator.
        executor = Executor(runs, workers, epoch)
        return itertools.takewhile(lambda _: not epoch.scope.closed, executor)
    singles = (run[i : i + 1] for run in runs for i in range(len(run)))
    return ((run, run.then(compute_all).evaluate()) for run in singles)


def computed(runs: Iterator[Run], workers: int, epoch: Epoch) -> Iterator[tuple[Run, Rows]]:
    """Like `results`, but a failure is raised after the rows before it."""
    for run, rows in results(runs, workers, epoch):
        if rows.size:
            yield run, rows
        if rows.failure:
            raise rows.failure
