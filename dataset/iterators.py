"""Iterators over a dataset's rows."""

import collections
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from sporeform.core import rules
from sporeform.core.operation import Values
from sporeform.core.tensor import Tensor
from sporeform.dataset._engine.buffers import Buffers
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.executor import Executor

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
        self,
        dataset: "Dataset",
        next_epoch: Callable[[], tuple[int | None, int]],
        num_epochs: int,
        output_numpy: bool,
    ) -> None:
        self._dataset, self._next_epoch = dataset, next_epoch
        self._limit = rules.require("iterator", "num_epochs", num_epochs, _EPOCHS)
        self._numpy = rules.require("iterator", "output_numpy", output_numpy, rules.FLAG)
        self._finished = 0
        self._buffers = Buffers()
        self._executor: Executor | None = None
        self._ready: collections.deque[Values] = collections.deque()
        self._failure: Exception | None = None

    def __iter__(self) -> "Self":
        return self

    def __next__(self) -> Row:
        while not self._ready:
            self._refill()
        row = self._ready.popleft()
        return self._present(row if self._numpy else tuple(map(_as_tensor, row)))

    def _present(self, row: Values) -> Row:
        raise NotImplementedError

    def _refill(self) -> None:
        if self._failure:
            raise self._failure
        if self._executor is None:
            if self._finished == self._limit:
                raise RuntimeError(
                    f"this iterator has given all of its {self._limit} epoch(s); create a new one, "
                    "or raise num_epochs"
                )
            self._names = self._dataset._names()
            epoch = Epoch.start(*self._next_epoch(), self._finished, self._buffers)
            self._executor = Executor(self._dataset._runs(epoch), self._dataset._workers)
        try:
            _, rows = next(self._executor)
        except StopIteration:
            self._executor = None
            self._finished += 1
            raise
        self._ready.extend(rows.tuples())
        if rows.failure:
            self._failure = rows.failure
            self._executor.close()

    def stop(self) -> None:
        """End the threads now. Dropping the iterator does the same."""
        self._failure = RuntimeError("this iterator was stopped; create a new one")
        self._executor = None
        self._ready.clear()


class TupleIterator(Iterator[list[Any]]):
    """Gives each row as a list."""

    def _present(self, row: Values) -> list[Any]:
        return list(row)


class DictIterator(Iterator[dict[str, Any]]):
    """Gives each row as a dict."""

    def _present(self, row: Values) -> dict[str, Any]:
        return dict(zip(self._names, row, strict=True))
