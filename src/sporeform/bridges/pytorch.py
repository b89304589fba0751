"""A dataset as a PyTorch ``IterableDataset``.

Every rank and DataLoader worker plans the same epoch, which reads nothing, and computes only its
own share of it. So they must agree on the seed and on the number of the epoch.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sporeform.bridges._grafting import grafted, peeled
from sporeform.core import rules, seeding
from sporeform.core.imports import needs_extra
from sporeform.dataset import Dataset, Sampler, config, stages
from sporeform.dataset._dataset import Stage
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.runs import Run
from sporeform.dataset.sources.base import IndexedSource

with needs_extra("to_torch", "torch"):
    import torch
    from torch import distributed
    from torch.utils.data import IterableDataset, get_worker_info

#: Ranks take their rows before these stages, so that all get equally many, equally large batches.
_PER_RANK = stages.Batch, stages.Map, stages.Project, stages.Rename, stages.Repeat
#: These must compute rows to know which come next.
_COMPUTING = stages.Buckets, stages.Filter, stages.FlatMap, stages.SkipErrors


class _Share(Stage):
    """Every `step`-th row from `first` on. With `even`, a short share wraps around."""

    def __init__(self, parent: Dataset, first: int, step: int, even: bool) -> None:
        super().__init__(parent)
        self._first, self._step, self._even = first, step, even

    def _count(self) -> int:
        return len(range(0 if self._even else self._first, self._parent._count(), self._step))

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        opening: list[Run] = []
        total = 0
        for run in self._parent._runs(epoch):
            opening += [run[i : i + 1] for i in range(min(len(run), self._first - total))]
            if len(own := run[(self._first - total) % self._step :: self._step]):
                yield own
            total += len(run)
        if self._even and 0 < total % self._step <= self._first:
            yield opening[(self._first - total % self._step) % total]


class _Pass(Stage):
    """One epoch, with its number and a salt for its draws."""

    def __init__(self, parent: Dataset, number: int, salt: int | None) -> None:
        super().__init__(parent)
        self._number, self._salt = number, salt

    def _runs(self, epoch: Epoch) -> Iterator[Run]:
        draws = epoch.draws if self._salt is None else epoch.draws.fork(self._salt)
        return self._parent._runs(epoch._replace(number=self._number, draws=draws))


class _Epochs:
    """Numbers the epochs in shared memory, since a worker's copy of a dataset ends with it.

    The workers of one epoch bring the same token. The first files the coming number under it, and
    the others find that. Any that arrive together write the same words, so no lock is needed.
    """

    _SLOTS = 64

    def __init__(self, coming: int) -> None:
        #: The coming number, then slots that each hold a token's tag above a number.
        self._words = torch.zeros(1 + self._SLOTS, dtype=torch.int64).share_memory_()
        self.restart(coming)

    def restart(self, coming: int) -> None:
        self._words[0], self._words[1:] = coming, -1

    def take(self) -> int:
        self.restart((number := int(self._words[0])) + 1)
        return number

    def claim(self, token: int) -> int:
        tag, slot = token % 2**31, 1 + token % self._SLOTS
        # Read in the opposite order of writing, so that a raised number implies a filled slot.
        coming, word = int(self._words[0]), int(self._words[slot])
        if word >> 32 == tag:
            return word % 2**32
        self._words[slot] = tag << 32 | coming
        self._words[0] = coming + 1
        return coming

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._words = state["_words"].share_memory_()


def _is_planned(dataset: Dataset) -> bool:
    """Tell whether the seed alone decides which rows come when, and no code of the user's."""
    for node in dataset._nodes():
        if isinstance(node, _COMPUTING):
            return False
        if isinstance(node, IndexedSource) and (
            not node._indexed or any(isinstance(s, Sampler) for s in node.sampler._lineage())
        ):
            return False
    return not config.get_error_samples_mode()


def _as_torch(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_torch(entry) for key, entry in value.items()}
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.kind not in "biuf":
        return value.tolist()
    shareable = value.flags.writeable and min(value.strides, default=0) >= 0
    return torch.from_numpy(value if shareable else value.copy())


class TorchDataset(IterableDataset[tuple[Any, ...]]):
    """What `Dataset.to_torch` returns. Each loop over it, or over its DataLoader, is an epoch."""

    def __init__(self, dataset: Dataset, shard: bool) -> None:
        dataset._names()
        self._dataset, self._shard = dataset, shard
        self._seed, coming = dataset._coming_epoch()
        self._epochs = _Epochs(coming)
        #: How many epochs this copy has begun as a worker, which is several if workers persist.
        self._begun = 0
        #: The rank and the number of ranks, for spawned workers, which have no process group.
        self._inherited = 0, 1

    def set_epoch(self, epoch: int) -> None:
        """Say which epoch comes next, as when resuming. Otherwise they are counted from 0."""
        self._epochs.restart(rules.require("set_epoch", "epoch", epoch, rules.Int(0)))

    def _ranks(self) -> tuple[int, int]:
        if not self._shard or self._dataset.is_sharded():
            return 0, 1
        if distributed.is_available() and distributed.is_initialized():
            return distributed.get_rank(), distributed.get_world_size()
        return self._inherited

    def _own_rows(self) -> Dataset:
        rank, ranks = self._ranks()
        if ranks == 1:
            return self._dataset
        base, later = peeled(self._dataset, _PER_RANK)
        return grafted(_Share(base, rank, ranks, even=True), later)

    def __len__(self) -> int:
        return len(self._own_rows())

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        dataset, planned, threads = self._own_rows(), _is_planned(self._dataset), None
        if (worker := get_worker_info()) is None:
            token = int(torch.randint(2**62, ())) if self._seed is None else 0
            number = self._epochs.take()
        elif worker.id and not planned:
            return iter(())
        else:
            token, self._begun = worker.seed - worker.id + self._begun, self._begun + 1
            number = self._epochs.claim(token)
            if planned:
                dataset = _Share(dataset, worker.id, worker.num_workers, even=False)
                threads = max(dataset._workers // worker.num_workers, 1)
        if self._seed is not None:
            seed, index, salt = self._seed, number, None
        elif self._dataset.is_sharded() or self._ranks()[1] > 1:
            # Ranks may have PyTorch seeds of their own, so those must not decide the order.
            seed, index, salt = seeding.DEFAULT_SEED, number, token if planned else None
        else:
            seed, index, salt = token, 0, None
        epoch = _Pass(dataset, number, salt)
        epoch._workers = threads or epoch._workers
        epoch._set_coming_epoch(seed, index)
        rows = epoch.create_tuple_iterator(num_epochs=1, output_numpy=True)
        return (tuple(map(_as_torch, row)) for row in rows)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_inherited": self._ranks()}
