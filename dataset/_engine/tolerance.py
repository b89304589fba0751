"""Go on after rows that fail."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from sporeform.core.deferred import Array
from sporeform.core.operation import Values
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.hosting import computed
from sporeform.dataset._engine.nesting import Nested, packed
from sporeform.dataset._engine.rows import Rows, from_tuples, settled, values, viewed
from sporeform.dataset._engine.runs import RowError, Run, Step, WorkerError, held, origins
from sporeform.dataset._engine.turns import holding


class _Outcomes(Nested):
    """Gives one column: each row's computed values, or its error. No step sees a row twice."""

    def _read(self, items: Array) -> Rows:
        run = self.run(items)
        found: list[Any] = []
        most = 1 if self.reader._runs_steps else len(run)
        with holding():
            while len(found) < len(run):
                rows = self.reader._read(run.items[len(found) : len(found) + most])
                found += viewed(rows).tuples()
                found += [run.blame(len(found), rows.failure)] if rows.failure else []
        for step in (*self.steps, settled):
            with holding():
                self._advance(step, run, found)
        return Rows([found], len(found))

    @staticmethod
    def _advance(step: Step, run: Run, found: list[Any]) -> None:
        waiting = [position for position, row in enumerate(found) if type(row) is tuple]
        while waiting:
            done = step(from_tuples([found[position] for position in waiting]), run.keys[waiting])
            for position, row in zip(waiting, done.tuples(), strict=False):
                found[position] = row
            if done.failure:
                found[waiting[done.size]] = run.blame(waiting[done.size], done.failure)
            waiting = waiting[done.size + 1 :]


def tolerated(
    runs: Iterator[Run], workers: int, epoch: Epoch, limit: int | None, replace: bool = False
) -> Iterator[Run]:
    """Compute rows, and log and leave out up to `limit` that fail.

    Args:
        replace: Whether a copy of a good row nearby takes the place of each.
    """
    import logging

    nested = (Run(_Outcomes(*run.recipe), packed(run), run.keys) for run in runs)
    failures, spare = 0, None
    #: The keys of the failed rows that wait for a replacement.
    owed: list[Any] = []
    for run, rows in computed(nested, workers, epoch):
        outcomes = values(rows.columns[0])
        if not replace and set(map(type, outcomes)) == {tuple}:
            yield held(outcomes, origins(run, range(rows.size)), run.keys[: rows.size])
            continue
        kept: list[tuple[Values, str, Any]] = []
        fatal: RowError | None = None
        for position, outcome in enumerate(outcomes):
            key = run.keys[position]
            if not isinstance(outcome, RowError):
                origin = run.origin(position)
                kept += [(copy.deepcopy(outcome), origin, other) for other in owed]
                kept.append((outcome, origin, key))
                owed = []
            elif isinstance(outcome, WorkerError):
                fatal = outcome
            elif failures == limit:
                fatal = RowError(f"skip_errors: more than {limit} row(s) failed. {outcome}")
                fatal.__cause__ = outcome.__cause__
            else:
                failures += 1
                owed += [key] if replace else []
                if not epoch.scope.query:
                    logging.getLogger("sporeform").warning("Skipped %s", outcome)
            if fatal:
                break
        if kept:
            spare = copy.deepcopy(kept[-1]) if replace else None
            good, names, keys = zip(*kept, strict=True)
            yield held(good, names, np.array(keys, np.uint64))
        if fatal:
            raise fatal
    if owed and spare:
        copies = [copy.deepcopy(spare[0]) for _ in owed]
        yield held(copies, [spare[1]] * len(owed), np.array(owed, np.uint64))
