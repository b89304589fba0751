"""Put a question about each row to a user's function, and keep the rows that it accepts."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from sporeform.core import rules, seeding
from sporeform.core.chain import Function
from sporeform.core.deferred import as_array
from sporeform.core.operation import Values
from sporeform.core.streams import Streams
from sporeform.dataset._arguments import Names, column_names, positions
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine._cells import writables
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.hosting import Host, computed
from sporeform.dataset._engine.rows import (
    Rows,
    each,
    from_tuples,
    settled,
    undeferred,
    values,
    viewed,
)
from sporeform.dataset._engine.runs import Keys, Run, held, origins
from sporeform.dataset.stages.mapping import OnColumns, UsersCode

_PLAIN = {bool, int, np.bool_}


class _Ask(NamedTuple):
    """The step from a function's arguments to one column of its converted answers."""

    code: UsersCode
    function: Callable[..., Any]
    convert: Callable[[Any], Any]

    def __call__(self, rows: Rows, keys: Keys) -> Rows:
        rngs = Streams(keys).fork(self.code.salt).split()
        if self.code.borrower.wants_seed(self.code.seeded):
            return each(lambda *row: (self._one(self.code._run(*row)),), rows.tuples(), rngs)
        function, convert, current = self.function, self.convert, seeding.row
        answers: list[Any] = []
        outer, failure = current.stream, None
        columns = (writables(values(column)) for column in rows.columns)
        try:
            for row, current.stream in zip(zip(*columns, strict=True), rngs, strict=True):
                answer = function(*row)
                answers.append(convert(answer) if type(answer) in _PLAIN else self._one(answer))
        except Exception as error:
            failure = error
        finally:
            current.stream = outer
        return Rows([answers], len(answers), failure)

    def _one(self, answer: Any) -> Any:
        answer = answer if isinstance(answer, tuple) else (answer,)
        if len(answer) != 1 or (array := as_array(answer[0])).size != 1:
            raise RuntimeError(f"{self.code.op._name} must return one value, got {answer!r}")
        return self.convert(array.item())


def as_tuples(rows: Rows, keys: Keys) -> Rows:
    """The step to one column of whole rows. They are `settled`, and the executor leaves them so."""
    done = settled(rows)
    return Rows([done.tuples()], done.size, done.failure)


class Asking(Stage):
    """A stage that puts a question about each row to a user's function."""

    _sized = False

    def __init__(
        self,
        parent: Dataset,
        owner: str,
        function: Callable[..., Any],
        inputs: tuple[str, ...] | None,
        workers: int | None,
    ) -> None:
        super().__init__(parent)
        self._owner, self._function, self._inputs = owner, function, inputs
        self._host = Host(owner, function, workers)
        self._workers = max(self._workers, self._host.threads)

    def _settings(self) -> object:
        return self._function, self._inputs

    def _names(self) -> tuple[str, ...]:
        names = self._parent._names()
        positions(self._owner, self._inputs or (), names)
        return names

    def _count(self) -> int:
        return self._count_by_running()

    def _asked(self, epoch: Epoch, convert: Callable[[Any], Any]) -> Iterator[Run]:
        """Yield the parent's runs with the answers as a first column."""
        names = self._names()
        where = positions(self._owner, self._inputs or names, names)
        code = UsersCode(Function(self._function), epoch.seeded, self._depth)
        ask = _Ask(code, self._function, convert)
        step = OnColumns(self._host.hosted(ask, epoch.scope), where, keep=True)
        # A deferred value has one owner, but these go both to the function and onwards.
        arguments = OnColumns(lambda rows, keys: undeferred(rows), where)
        return (run.then(arguments).then(step) for run in self._parent._runs(epoch))


class Filter(Asking):
    """See `Dataset.filter`."""

    def __init__(
        self, parent: Dataset, predicate: Any, inputs: Names | None, workers: int | None
    ) -> None:
        rules.require("filter", "predicate", predicate, rules.FUNCTION)
        names = None if inputs is None else column_names("filter", "input_columns", inputs)
        super().__init__(parent, "filter", predicate, names, workers)

    @staticmethod
    def _sift(rows: Rows, keys: Keys) -> Rows:
        """Give one column of whole rows, or of None for rejected ones, whose work is spared."""
        wanted = list(itertools.compress(range(rows.size), values(rows.columns[0])))
        everything = viewed(Rows(rows.columns[1:], rows.size)).tuples()
        done = as_tuples(from_tuples([everything[at] for at in wanted]), keys)
        size = wanted[done.size] if done.failure else rows.size
        found: list[Values | None] = [None] * size
        for at, row in zip(wanted, values(done.columns[0]), strict=False):
            found[at] = row
        return Rows([found], size, done.failure)

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        runs = (run.then(self._sift) for run in self._asked(epoch, bool))
        for run, rows in computed(runs, self._workers, epoch):
            found = values(rows.columns[0])
            if kept := list(itertools.compress(range(rows.size), found)):
                yield held(filter(None, found), origins(run, kept), run.keys[kept])
