"""Iterators over a dataset's rows."""

import collections
import functools
import math
import weakref
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from sporeform.core import rules, seeding
from sporeform.core.operation import Values
from sporeform.core.tensor import Tensor
from sporeform.dataset._engine.buffers import Reservation
from sporeform.dataset._engine.epoch import Epoch, Position, Scope
from sporeform.dataset._engine.executor import Executor
from sporeform.dataset._engine.global_random import without_loan
from sporeform.dataset._engine.pace import Pace
from sporeform.dataset._engine.rows import Rows
from sporeform.dataset._engine.runs import skipped
from sporeform.dataset._node import Node

if TYPE_CHECKING:
    from typing_extensions import Self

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

    def __init__(self, dataset: Node, owner: Node, num_epochs: int, output_numpy: bool) -> None:
        """`owner` counts the epochs. It is `dataset`, unless that is a projection of it."""
        self._dataset, self._owner = dataset, owner
        self._limit = rules.require("iterator", "num_epochs", num_epochs, _EPOCHS)
        self._numpy = rules.require("iterator", "output_numpy", output_numpy, rules.FLAG)
        self._finished = 0
        self._key = seeding.root_stream(None).key >> 11
        #: The seed and the index of the epoch that has begun, or that a state asks for.
        self._epoch: tuple[int | None, int] | None = None
        self._reservation, self._pace = Reservation(), Pace()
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
        seed, index = self._epoch = self._epoch or self._owner._coming_epoch()
        self._owner._set_coming_epoch(seed, index + 1)
        epoch = Epoch.start(seed, index, self._finished, self._key)
        epoch.scope.given = self._scope.given
        self._scope = scope = epoch.scope
        scope.stride = math.prod(node._stride for node in dataset._nodes())
        try:
            for node in dataset._nodes():
                node._start(epoch)
            runs = skipped(dataset._runs(epoch), scope.given)
            executor = Executor(runs, dataset._workers, epoch, self._pace)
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
            self._epoch, self._scope = None, Scope()
            raise
        except Exception as error:
            rows = Rows([], 0, error)
        self._ready.extend(rows.tuples())
        if rows.failure:
            self._failure = rows.failure
            self._end()

    @functools.cached_property
    def _fingerprint(self) -> str:
        from sporeform.dataset import _state

        return _state.fingerprint(self._dataset)

    def state_dict(self) -> dict[str, Any]:
        """Return the position after the last row given, as a small dict that JSON can hold.

        Examples:
            >>> data = ds.NumpySlicesDataset(np.arange(5))
            >>> old, new = (data.create_tuple_iterator(output_numpy=True) for _ in range(2))
            >>> _ = next(old), next(old)
            >>> new.load_state_dict(old.state_dict())
            >>> list(new) == list(old)
            True
        """
        from sporeform.dataset import _state

        seed, index = self._epoch or self._owner._coming_epoch()
        key = self._key if seed is None else 0
        position = Position(seed, key, index, self._finished, self._scope.given)
        return _state.stored(self._fingerprint, position)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from `state`, with its seed, in any process and with any number of workers.

        Raises:
            ValueError: If the state is from another pipeline, or of an unknown version.
        """
        from sporeform.dataset import _state

        position = _state.parsed(self._fingerprint, state)
        self._end()
        self._ready.clear()
        self._failure, self._scope = None, Scope()
        self._epoch, self._key = (position.seed, position.epoch), position.key
        self._finished, self._scope.given = position.finished, position.rows

    def get_col_names(self) -> list[str]:
        """Return the names of the columns."""
        return list(self._dataset._names())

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
