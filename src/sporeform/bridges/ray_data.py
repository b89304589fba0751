"""A dataset as a ``ray.data.Dataset``.

The driver plans one epoch: each row's index in the source, and its random key. A task gets a range
of that plan, so its rows are the same wherever and however often it runs.
"""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sporeform.bridges._grafting import grafted, peeled
from sporeform.core.deferred import Array
from sporeform.core.imports import needs_extra
from sporeform.dataset import Dataset, config, stages
from sporeform.dataset._dataset import Stage
from sporeform.dataset._engine.buffers import Reservation
from sporeform.dataset._engine.collation import Group
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.rows import compute_all, size_in_bytes
from sporeform.dataset._engine.runs import Keys, Run, regroup
from sporeform.dataset.sources.base import IndexedSource

with needs_extra("to_ray", "ray"):
    import ray
    from ray.data import DataContext, Datasource, ReadTask
    from ray.data.block import BlockAccessor, BlockMetadata

_MAPPING = stages.Map, stages.Project, stages.Rename
#: These only choose and order rows, so the driver can run them without reading any.
_ORDERING = stages.Part, stages.Repeat, stages.Shuffle, stages.Skip, stages.Take
#: Each stage that cannot be distributed, with its method and the method of Ray's to use instead.
_REFUSED: dict[type, tuple[str, str]] = {
    stages.Batch: ("batch", "iter_batches or map_batches"),
    stages.ListBatch: ("batch", "iter_batches or map_batches"),
    stages.Buckets: ("bucket_batch_by_length", "sort and iter_batches"),
    stages.Cache: ("cache", "materialize"),
    stages.Concat: ("concat", "union"),
    stages.FlatMap: ("flat_map", "flat_map"),
    stages.SkipErrors: ("skip_errors", "DataContext.max_errored_blocks"),
    stages.Zip: ("zip", "zip"),
}
#: A task costs some milliseconds, so by default it gets this many rows, up to this many tasks.
_TASK_ROWS, _MOST_TASKS = 2048, 2000
#: Rows are read this many at a time, since their files may be far larger than they end up.
_PIECE_ROWS = 64
#: A block has at most this many times the rows from which its size was estimated.
_GROWTH = 16
#: The size of a block, if Ray has been given no target.
_BLOCK_BYTES = 128 << 20
_RESERVATION = Reservation()


@dataclasses.dataclass
class _Job:
    """What all tasks share. Each worker has a copy."""

    source: IndexedSource
    stages: Sequence[Dataset]
    seed: int | None
    #: How many rows go in the next block, and whether rows have had equal shapes so far.
    block_rows: int = 4
    stacks: bool = True


class _Chosen(Stage):
    """The source's rows with these indices and keys."""

    def __init__(self, source: IndexedSource, indices: Array, keys: Keys) -> None:
        super().__init__(source)
        self._source, self._indices, self._keys = source, indices, keys

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        run = self._source._stored(self._indices, epoch)
        yield Run(run.reader, run.items, self._keys, run.steps)


@functools.lru_cache(maxsize=1)
def _fetched(job: Any) -> _Job:
    """Keep a worker's job between tasks: a list of a million files is slow to unpickle."""
    return ray.get(job)


def _columns(run: Run, names: Sequence[str], stack: bool) -> Sequence[Any]:
    """Compute rows straight into one array per column or, if they do not fit that, into lists."""
    pieces = list(itertools.pairwise([*range(0, len(run), _PIECE_ROWS), len(run)]))
    if stack:
        group = Group(run, names)
        for start, stop in pieces:
            group.fill(start, stop)
        # Computing the rows singly raises a failure again, unless only their shapes differ.
        with contextlib.suppress(RuntimeError):
            columns = group.finish()
            if all(isinstance(column, np.ndarray) for column in columns):
                return columns
    found = []
    for start, stop in pieces:
        rows = run[start:stop].then(compute_all).evaluate()
        if rows.failure:
            raise rows.failure
        found += rows.tuples()
    return list(map(list, zip(*found, strict=True)))


def _for_arrow(column: Any) -> Any:
    """Give text as Python's strings, which have no fixed width, and scalars as one array."""
    first = column[0]
    if not isinstance(first, np.ndarray | np.generic):
        return column
    if first.dtype.kind in "SU":
        return [row.tolist() for row in column]
    return column if first.ndim else np.asarray(column)


def _block(job: _Job, run: Run, names: Sequence[str]) -> Any:
    columns = _columns(run, names, job.stacks)
    job.stacks = isinstance(columns[0], np.ndarray)
    # Ray joins blocks until they exceed its target, and whoever reads a joined one must copy it.
    target = DataContext.get_current().target_max_block_size or _BLOCK_BYTES
    wanted = int(1.02 * target * len(run) / size_in_bytes(columns)) + 1
    job.block_rows = min(wanted, max(_GROWTH * len(run), job.block_rows))
    return BlockAccessor.batch_to_block(dict(zip(names, map(_for_arrow, columns), strict=True)))


def _read(reference: Any, indices: Array, keys: Keys) -> Iterator[Any]:
    job = _fetched(reference)
    dataset = grafted(_Chosen(job.source, np.array(indices), np.array(keys)), job.stages)
    epoch = Epoch.start(job.seed, 0, 0)
    with contextlib.closing(epoch.scope):
        for run in regroup(dataset._runs(epoch), iter(lambda: job.block_rows, None)):
            yield _block(job, run, dataset._names())


class SporeformDatasource(Datasource):
    """Cuts the plan of an epoch into as many tasks as Ray asks for."""

    def __init__(self, job: _Job, indices: Array, keys: Keys) -> None:
        super().__init__()
        self._job, self._indices, self._keys = ray.put(job), indices, keys
        self._filters = any(isinstance(stage, stages.Filter) for stage in job.stages)

    def estimate_inmemory_data_size(self) -> None:
        """Leave the size unknown, which only computing rows on the driver would tell."""

    def get_read_tasks(self, parallelism: int, *unused: Any, **also_unused: Any) -> list[Any]:
        count = max(min(parallelism, len(self._indices)), 1)
        ends = (len(self._indices) * task // count for task in range(count + 1))
        return [self._task(slice(*span)) for span in itertools.pairwise(ends)]

    def _task(self, span: slice) -> Any:
        job, indices, keys = self._job, self._indices[span], self._keys[span]
        rows = None if self._filters else len(indices)
        metadata = BlockMetadata(num_rows=rows, size_bytes=None, input_files=None, exec_stats=None)
        return ReadTask(lambda: _read(job, indices, keys), metadata)


def _refusal(node: Dataset) -> ValueError:
    name = type(node).__name__
    if type(node) in _REFUSED:
        name, instead = _REFUSED[type(node)]
        reason = f"use Ray's {instead} instead"
    elif isinstance(node, stages.Filter):
        name, reason = "filter", "put it after any take, skip, shuffle, repeat or split"
    else:
        reason = "it is read from start to end, and the source must be random-access"
    return ValueError(f"to_ray: {name} cannot be distributed; {reason}")


def to_ray(dataset: Dataset, options: dict[str, Any]) -> Any:
    """See `Dataset.to_ray`."""
    planned, last = peeled(dataset, (*_MAPPING, stages.Filter))
    source, first = peeled(planned, (*_MAPPING, *_ORDERING))
    if not isinstance(source, IndexedSource) or not source._indexed:
        raise _refusal(source)
    if dataset._endless:
        raise ValueError("to_ray: an endless repeat cannot be distributed; give it a count")
    if mode := config.get_error_samples_mode():
        raise ValueError(f"to_ray: {mode!r} cannot be distributed; set it back to RETURN")
    dataset._names()
    seed, index = dataset._coming_epoch()
    runs = list(planned._runs(Epoch.start(seed, index, 0)))
    indices = np.concatenate([np.empty(0, np.int64), *(run.items for run in runs)])
    keys = np.concatenate([np.empty(0, np.uint64), *(run.keys for run in runs)])
    work = [stage for stage in (*first, *last) if not isinstance(stage, _ORDERING)]
    datasource = SporeformDatasource(_Job(source, work, seed), indices, keys)
    dataset._set_coming_epoch(seed, index + 1)
    cores = int(ray.cluster_resources().get("CPU", 1))
    tasks = max(2 * cores, min(len(indices) // _TASK_ROWS, _MOST_TASKS))
    options.setdefault("override_num_blocks", max(min(tasks, len(indices)), 1))
    return ray.data.read_datasource(datasource, **options)
