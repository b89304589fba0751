"""`TensorOperation.batch`: one op on each sample of an array."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from sporeform.core import seeding
from sporeform.core.chain import Chain, leaves
from sporeform.core.deferred import Array, Deferred
from sporeform.core.operation import TensorOperation, Values
from sporeform.dataset import config
from sporeform.dataset._engine.collation import Group
from sporeform.dataset._engine.rows import Column, Rows, lent, size_in_bytes
from sporeform.dataset._engine.runs import Reader, Run
from sporeform.dataset.stages.mapping import Apply

#: Less work than this is done sooner than threads would start.
_WORTH_SHARING_SECONDS = 0.0005
#: Results that are computed first, and then copied into the batch, come in slices that fit this.
_SLICE_BYTES = 1 << 22


class _Samples(Reader):
    """Each item is a position. They come as ascending runs."""

    def __init__(self, columns: list[Any]) -> None:
        self.columns = columns

    def _read(self, items: Array) -> Rows:
        return Rows([column[items[0] : items[-1] + 1] for column in self.columns], len(items))

    def _origin(self, item: int) -> str:
        return f"sample {item}"


def _column(op: TensorOperation, samples: Any) -> Column:
    if isinstance(samples, list | tuple):
        return [lent(s) if isinstance(s, np.ndarray) else s for s in samples]
    array = op._as_array(samples)
    if not array.ndim:
        raise op._error("batch needs samples along a first axis, got a scalar")
    return lent(array)


def _is_pending(column: Column) -> bool:
    return isinstance(column, Deferred) and column.layout() is not None


def _rows_that_fit(inputs: list[Any], first: Rows) -> int:
    row_bytes = max(size_in_bytes([column[:1] for column in inputs]), size_in_bytes(first.columns))
    return max(_SLICE_BYTES // row_bytes, 1)


def apply_to_each(op: TensorOperation, arrays: Values) -> Any:
    columns: list[Any] = [_column(op, samples) for samples in arrays]
    counts = [len(column) for column in columns]
    if len(set(counts)) != 1 or not (count := counts[0]):
        raise op._error(f"batch needs 1 or more samples, as many in each input, got {counts}")
    positions = np.arange(count, dtype=np.int64)
    keys = seeding.eager_stream().row_keys(positions, 0)
    run = Run(_Samples(columns), positions, keys, (Apply(Chain([op]), None, 0),))
    group = Group(run, range(sys.maxsize))
    workers = 1 if any(leaf._remembers for leaf in leaves([op])) else config._cores()

    began = time.perf_counter()
    first = run[:1].evaluate()
    step = count if all(map(_is_pending, first.columns)) else _rows_that_fit(columns, first)
    group.store(0, first)

    def fill(start: int, stop: int) -> None:
        for begin in range(start, stop, step):
            group.fill(begin, min(begin + step, stop))

    # Take ever larger slices here, for as long as they are quick.
    done, seconds = 1, (time.perf_counter() - began) * min(count - 1, 2)
    while done < count and (workers == 1 or seconds < _WORTH_SHARING_SECONDS):
        began, stop = time.perf_counter(), min(8 * done + 1, count)
        fill(done, stop)
        seconds = (time.perf_counter() - began) / (stop - done) * min(count - stop, 2 * stop)
        done = stop
    if done < count:
        ends = np.unique(np.linspace(done, count, 8 * workers + 1).astype(int)).tolist()
        with ThreadPoolExecutor(workers, "sporeform") as pool:
            list(pool.map(fill, ends[:-1], ends[1:]))
    outputs = group.finish()
    return outputs[0] if len(outputs) == 1 else outputs
