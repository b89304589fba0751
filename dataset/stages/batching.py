"""Group rows into batches."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sporeform.core import rules
from sporeform.core.chain import Function
from sporeform.core.deferred import Array, Gather
from sporeform.core.operation import Values
from sporeform.core.streams import Stream, Streams
from sporeform.dataset import config
from sporeform.dataset._arguments import Names, column_names, positions
from sporeform.dataset._dataset import Dataset, Stage
from sporeform.dataset._engine._cells import writables
from sporeform.dataset._engine.collation import BATCHES, Group
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.global_random import Borrower
from sporeform.dataset._engine.hosting import Host
from sporeform.dataset._engine.rows import Rows, as_value, each, from_tuples, settled, values
from sporeform.dataset._engine.runs import (
    Keys,
    Reader,
    Run,
    join,
    objects,
    regroup,
    row_error,
)
from sporeform.dataset.stages.mapping import OnColumns, UsersCode, placed_names
from sporeform.dataset.stages.padding import PadInfo, Stacking, checked_pad_info


class BatchInfo:
    """What `per_batch_map` and a `batch_size` function learn about their batch.

    Examples:
        >>> data = ds.NumpySlicesDataset([1, 2, 3]).batch(lambda info: info.get_batch_num() + 1)
        >>> [x.shape for x, in data]
        [(1,), (2,)]
    """

    def __init__(self, epoch_num: int = 0, batch_num: int = 0) -> None:
        self._epoch, self._batch = epoch_num, batch_num

    def get_batch_num(self) -> int:
        """Return the number of the batch, from 0 in each epoch and each pass of a later repeat."""
        return self._batch

    def get_epoch_num(self) -> int:
        """Return how many epochs the iterator has finished."""
        return self._epoch


BatchSize = int | Callable[[BatchInfo], int]


class Batch(Stage):
    """Rows of one shape, written straight into their batch. See `Dataset.batch`."""

    def __init__(self, parent: Dataset, size: BatchSize, drop: bool, workers: int | None) -> None:
        super().__init__(parent)
        self._size = rules.require("batch", "batch_size", size, rules.Either(_SIZE, rules.FUNCTION))
        self._drop = rules.require("batch", "drop_remainder", drop, rules.FLAG)
        self._stride = 0 if callable(size) else size
        if workers is not None:
            self._workers = max(self._workers, config._worker_count("batch", workers))

    def get_batch_size(self) -> int:
        """Return the number of rows in a batch, or -1 if a function decides."""
        return self._stride or -1

    def _settings(self) -> object:
        return self._size, self._drop

    def _sizes(self, epoch: Epoch) -> Iterator[int]:
        if not callable(self._size):
            return itertools.repeat(self._size)
        borrower, rng = Borrower(None if epoch.seeded else False), epoch.stream("sizes")

        def size(number: int) -> int:
            try:
                info = BatchInfo(epoch.number, number)
                given = borrower.call(rng.fork(number).key, self._size, info)
                given = int(given) if isinstance(given, np.integer) else given
                return rules.require("batch", "the result of batch_size", given, _SIZE)
            except Exception as error:
                raise row_error(f"batch {number}", error) from error

        return map(size, itertools.count())

    def _count(self) -> int:
        left = self._parent._count()
        if self._stride:
            return left // self._stride if self._drop else -(-left // self._stride)
        count, sizes = 0, self._sizes(Epoch.for_query())
        while left > 0:
            count, left = count + 1, left - next(sizes)
        return count - (self._drop and left < 0)

    def _groups(self, epoch: Epoch) -> Iterator[Run]:
        """Yield the rows of each batch."""
        sizes, wanted = itertools.tee(self._sizes(epoch))
        for run, size in zip(regroup(self._parent._runs(epoch), sizes), wanted, strict=False):
            if len(run) == size or not self._drop:
                yield run

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        names = self._names()
        for run in self._groups(epoch):
            # A batch draws with its first row's key.
            yield Run(BATCHES, objects([Group(run, names)]), run.keys[:1])


_SIZE = rules.Int(1)


class _Cells(list[Any]):
    """One column of a batch that is not stacked yet."""

    info: BatchInfo


@dataclasses.dataclass(frozen=True)
class _Unstacked(Reader):
    """Each item is a batch's run and its `BatchInfo`.

    It gives `_Cells` for the columns that are `listed`, and for any that are not blocks already.
    """

    listed: tuple[int, ...]

    def _settle(self, rows: Rows, keys: Keys) -> Rows:
        blocks = [type(column) in (np.ndarray, Gather) for column in rows.columns]
        chosen = [i for i, block in enumerate(blocks) if i in self.listed or not block]
        return OnColumns(settled, chosen)(rows, keys)

    def _read(self, items: Array) -> Rows:
        rows = join([run for run, _ in items]).then(self._settle).evaluate()
        columns = [values(c) if i in self.listed else c for i, c in enumerate(rows.columns)]
        batches: list[Values] = []
        start = 0
        for run, info in items:
            if (stop := start + len(run)) > rows.size:
                break
            batches.append(tuple([_cut(column, slice(start, stop), info) for column in columns]))
            start = stop
        return from_tuples(batches, rows.failure)

    def _origin(self, item: tuple[Run, BatchInfo]) -> str:
        return f"the batch that starts with {item[0].origin(0)}"

    def _weight(self, items: Array) -> int:
        return sum(run.weight for run, _ in items)


def _cut(column: Any, span: slice, info: BatchInfo) -> Any:
    if isinstance(column, Gather):
        return Gather(column.store, column.indices[span]).array()
    if not isinstance(column, list):
        return column[span]
    cells = _Cells(column[span])
    cells.info = info
    return cells


class _PerBatch(NamedTuple):
    code: UsersCode
    outputs: Sequence[str]

    def __call__(self, rows: Rows, keys: Keys) -> Rows:
        return each(self._batch, rows.tuples(), Streams(keys).fork(self.code.salt).split())

    def _batch(self, columns: Values, rng: Stream) -> Values:
        out = self.code._run((*(writables(list(c)) for c in columns), columns[0].info), rng)
        if len(out) != len(self.outputs):
            raise RuntimeError(
                f"per_batch_map: got {len(out)} column(s), but output_columns is "
                f"{list(self.outputs)}"
            )
        for column in out:
            if isinstance(column, list | tuple) and len(column) != len(columns[0]):
                raise RuntimeError(
                    f"per_batch_map: got a list of {len(column)} for {len(columns[0])} rows; "
                    "return an array to change the number"
                )
        return tuple(
            list(map(as_value, column)) if isinstance(column, list | tuple) else as_value(column)
            for column in out
        )


class ListBatch(Batch):
    """Rows that a function or padding makes fit together. See `Dataset.batch`."""

    def __init__(
        self,
        parent: Dataset,
        size: BatchSize,
        drop: bool,
        workers: int | None,
        function: Any,
        inputs: Names | None,
        outputs: Names | None,
        pad_info: PadInfo | None,
        processes: bool,
    ) -> None:
        super().__init__(parent, size, drop, workers)
        self._function = rules.require(
            "batch", "per_batch_map", function, rules.OrNone(rules.FUNCTION)
        )
        self._inputs = None if inputs is None else column_names("batch", "input_columns", inputs)
        self._outputs = outputs and column_names("batch", "output_columns", outputs)
        self._padding = None if pad_info is None else checked_pad_info("batch", pad_info)
        self._host = Host("per_batch_map", function, workers, processes)
        if function is not None:
            self._workers = max(self._workers, self._host.threads)
            _check_arity(function, self._inputs)
        elif inputs is not None:
            raise ValueError("batch: input_columns needs a per_batch_map")

    def _settings(self) -> object:
        return super()._settings(), self._function, self._inputs, self._outputs, self._padding

    def _names(self) -> tuple[str, ...]:
        names = self._parent._names()
        inputs = self._inputs or names
        return placed_names("batch", names, inputs, self._outputs or inputs)

    @functools.cached_property
    def _steps(self) -> dict[bool, _PerBatch]:
        outputs = self._outputs or self._inputs or self._parent._names()
        return {
            seeded: _PerBatch(UsersCode(Function(self._function), seeded, self._depth), outputs)
            for seeded in (True, False)
        }

    def _start(self, epoch: Epoch) -> None:
        self._host.start(self._steps[epoch.seeded], epoch.scope)

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        steps: tuple[Any, ...] = (Stacking(self._names(), self._padding),)
        names = self._parent._names()
        listed: Sequence[int] = range(len(names))
        if self._function is not None:
            inputs = positions("batch", self._inputs or names, names)
            work = self._host.hosted(self._steps[epoch.seeded], epoch.scope)
            steps = OnColumns(work, inputs), *steps
            listed = inputs if self._padding is None else listed
        reader = _Unstacked(tuple(listed))
        for number, run in enumerate(self._groups(epoch)):
            item = run, BatchInfo(epoch.number, number)
            yield Run(reader, objects([item]), run.keys[:1], steps)


def _check_arity(function: Callable[..., Any], inputs: Sequence[str] | None) -> None:
    import inspect

    try:
        signature = inspect.signature(function)
    except ValueError:
        return
    bind = signature.bind if inputs else signature.bind_partial
    try:
        bind(*range(len(inputs or "x") + 1))
    except TypeError:
        raise ValueError(
            f"batch: per_batch_map must take one argument for each input column and then a "
            f"BatchInfo, but takes {signature}"
        ) from None
