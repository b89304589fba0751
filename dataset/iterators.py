"""Iterators over a dataset's rows."""

import collections
import math
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from sporeform.core import rules
from sporeform.core.operation import Values
from sporeform.core.tensor import Tensor
from sporeform.dataset._engine.buffers import Buffers
from sporeform.dataset._engine.epoch import Epoch, Scope
from sporeform.dataset._engine.executor import Executor
from sporeform.dataset._engine.global_random import without_loan
from sporeform.dataset._engine.rows import Rows

if TYPE_CHECKING:
    from typing_extensions import Self

    from sporeform.dataset._dataset import Dataset

Row = TypeVar("Row")
_EPOCHS = rules.Where(rules.Int(-1), bool, "but not 0")
#: Wraps an array for the user. Beside a real MindSpore, `sporeform.install` puts in its own.
make_tensor: Callable[[Any], Any] = Tensor.from_numpy


def _as_tensor(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_tensor(entry) for key, entry in value.items()}
    return make_tensor(value) if isinstance(value, np.ndarray) else value


class Iterator(Generic[Row]):
    """Gives one epoch to each ``for`` loop. After a ``break``, the next loop goes on from there.

    After an error it keeps raising that error, so that no epoch ends short in silence.
    """

    def __init__(
        self, dataset: "Dataset", owner: "Dataset", num_epochs: int, output_numpy: bool
    ) -> None:
        """`owner` counts the epochs. It is `dataset`, unless that is a projection of it."""
        self._dataset, self._owner = dataset, owner
        self._limit = rules.require("iterator", "num_epochs", num_epochs, _EPOCHS)
        self._numpy = rules.require("iterator", "output_numpy", output_numpy, rules.FLAG)
        self._finished = 0
        self._buffers = Buffers()
        self._executor: Executor | None = None
        self._scope = Scope()
        self._ready: collections.deque[Values] = collections.deque()
        self._failure: BaseException | None = None

    def __iter__(self) -> "Self":
        return self

    def __next__(self) -> Row:
        while not self._ready:
            self._refill()
        row = self._ready.popleft()
        self._scope.given += 1
        return self._present(row if self._numpy else tuple(map(_as_tensor, row)))

    def _present(self, row: Values) -> Row:
        raise NotImplementedError

    def _begin(self) -> Executor:
        if 0 < self._limit <= self._finished:
            raise RuntimeError(
                f"this iterator has given all of its {self._limit} epoch(s); create a new one, "
                "or raise num_epochs"
            )
        dataset = self._dataset
        self._names = dataset._names()
        seed, index = self._owner._coming_epoch()
        self._owner._set_coming_epoch(seed, index + 1)
        epoch = Epoch.start(seed, index, self._finished, self._buffers)
        self._scope = scope = epoch.scope
        scope.stride = math.prod(node._stride for node in dataset._nodes())
        try:
            for node in dataset._nodes():
                node._start(epoch)
            executor = Executor(dataset._runs(epoch), dataset._workers)
        except BaseException:
            scope.close()
            raise
        weakref.finalize(executor, scope.close)
        return executor

    def _end(self) -> None:
        if self._executor:
            self._executor.close()
        self._executor = None
        self._scope.close()

    def _refill(self) -> None:
        if self._failure:
            raise self._failure
        self._executor = self._executor or self._begin()
        try:
            _, rows = without_loan(next, self._executor)
        except StopIteration:
            self._scope.finished = True
            self._finished += 1
            self._end()
            raise
        except Exception as error:
            rows = Rows([], 0, error)
        self._ready.extend(rows.tuples())
        if rows.failure:
            self._failure = rows.failure
            self._end()

    def get_col_names(self) -> list[str]:
        """Return the names of the columns."""
        return self._dataset.get_col_names()

    def stop(self) -> None:
        """End the threads and processes now. Dropping the iterator does the same."""
        self._failure = RuntimeError("this iterator was stopped; create a new one")
        self._end()
        self._ready.clear()

    release = stop


class TupleIterator(Iterator[list[Any]]):
    """Gives each row as a list."""

    def _present(self, row: Values) -> list[Any]:
        return list(row)


class DictIterator(Iterator[dict[str, Any]]):
    """Gives each row as a dict."""

    def _present(self, row: Values) -> dict[str, Any]:
        return dict(zip(self._names, row, strict=True))
