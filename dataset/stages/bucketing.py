"""Batch rows of similar length together."""

import bisect
from collections.abc import Iterator, Sequence
from typing import Any

from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import Values
from sporeform.dataset._arguments import Names, column_names, positions
from sporeform.dataset._dataset import Dataset
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.hosting import computed
from sporeform.dataset._engine.rows import values
from sporeform.dataset._engine.runs import (
    Run,
    held,
)
from sporeform.dataset.stages.filtering import Asking, as_tuples
from sporeform.dataset.stages.padding import PadInfo, Stacking, checked_pad_info

_SIZE = rules.Int(1)


def _first_extent(value: Array) -> int:
    return len(value) if value.ndim else 1


class Buckets(Asking):
    """See `Dataset.bucket_batch_by_length`."""

    def __init__(
        self,
        parent: Dataset,
        columns: Names,
        boundaries: Sequence[int],
        sizes: Sequence[int],
        length: Any,
        pad_info: PadInfo | None,
        to_boundary: bool,
        drop: bool,
    ) -> None:
        owner = "bucket_batch_by_length"
        inputs = column_names(owner, "column_names", columns)
        rules.require(owner, "element_length_function", length, rules.OrNone(rules.FUNCTION))
        if length is None and len(inputs) != 1:
            raise ValueError(f"{owner}: several columns need an element_length_function")
        super().__init__(parent, owner, length or _first_extent, inputs, 1)
        rising = rules.Where(rules.Items(_SIZE), lambda b: list(b) == sorted(set(b)), "rising")
        self._boundaries = rules.require(owner, "bucket_boundaries", boundaries, rising)
        per_bucket = rules.Items(_SIZE, (len(boundaries) + 1,), ValueError)
        self._sizes = rules.require(owner, "bucket_batch_sizes", sizes, per_bucket)
        self._padding = checked_pad_info(owner, {} if pad_info is None else pad_info)
        self._to_boundary = rules.require(owner, "pad_to_bucket_boundary", to_boundary, rules.FLAG)
        self._drop = rules.require(owner, "drop_remainder", drop, rules.FLAG)

    def _settings(self) -> object:
        buckets = self._boundaries, self._sizes, self._padding, self._to_boundary, self._drop
        return super()._settings(), buckets

    def _batch(self, bucket: int, first: Run, members: list[Values]) -> Run:
        padding = dict(self._padding)
        for name, (shape, value) in self._padding.items():
            if self._to_boundary and shape and None in shape:
                if bucket == len(self._boundaries):
                    raise RuntimeError(
                        f"{self._owner}: {first.origin(0)} is in the last bucket, which "
                        "has no boundary to pad to"
                    )
                padding[name] = [extent or self._boundaries[bucket] - 1 for extent in shape], value
        columns = tuple(map(list, zip(*members, strict=True)))
        batch = held([columns], [f"the batch that starts with {first.origin(0)}"], first.keys)
        return batch.then(Stacking(self._names(), padding))

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        # The default length needs no call of a function, and so no copy of the row to give it.
        asks = self._function is not _first_extent
        (where, *_) = positions(self._owner, self._inputs or (), self._names())
        runs = self._asked(epoch, int) if asks else self._parent._runs(epoch)
        buckets: list[list[Values]] = [[] for _ in self._sizes]
        firsts: dict[int, Run] = {}
        for run, rows in computed((run.then(as_tuples) for run in runs), self._workers, epoch):
            for position, row in enumerate(values(rows.columns[0])):
                try:
                    length = row[0] if asks else _first_extent(row[where])
                except AttributeError:
                    raise run.blame(
                        position, TypeError(f"{self._owner}: a dict has no length")
                    ) from None
                members = buckets[index := bisect.bisect(self._boundaries, length)]
                if not members:
                    firsts[index] = run[position : position + 1]
                members.append(row[asks:])
                if len(members) == self._sizes[index]:
                    yield self._batch(index, firsts[index], members)
                    members.clear()
        for index, members in enumerate(buckets):
            if members and not self._drop:
                yield self._batch(index, firsts[index], members)
