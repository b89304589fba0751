"""What one pass over a dataset knows about itself."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporeform.core import seeding
from sporeform.core.streams import Stream


class Scope:
    """What the stages of one epoch share with whoever takes its rows.

    Args:
        query: Whether the rows only answer a question, so that nothing may be used up.
        inline: Whether to work on the caller's thread, one row at a time, and never ahead.
    """

    def __init__(self, query: bool = False, inline: bool = False) -> None:
        self.query, self.inline = query, inline
        #: The worker processes that were started for this epoch, by the `id` of their `Host`.
        self.pools: dict[int, Any] = {}
        #: How many rows the consumer has taken, and whether it has seen their end.
        self.given, self.finished = 0, False
        #: How many of the source's next rows each of those holds; 0 if there is no such rule.
        self.stride = 0
        self.closed = False
        self.on_close: list[Callable[[], None]] = []

    def close(self) -> None:
        self.closed = True
        self.pools.clear()
        while self.on_close:
            self.on_close.pop()()


class Position(NamedTuple):
    """Where an iterator stands."""

    seed: int | None
    #: Takes the place of a seed that is None.
    key: int
    #: The index of the dataset's epoch, the epochs that the iterator has finished, and the rows
    #: that it has given of this one.
    epoch: int
    finished: int
    rows: int


class Epoch(NamedTuple):
    """One pass. Everything random in it derives from its three streams, by forking."""

    #: How many epochs this iterator has finished.
    number: int
    seeded: bool
    #: For the draws of ops.
    draws: Stream
    #: For the order of rows.
    order: Stream
    #: Like `order`, but equal in all processes even without a seed, so that shards agree.
    shared: Stream
    scope: Scope
    #: Whether a row's key only says which stored row it is, as a cache needs.
    by_identity: bool = False
    #: Whether an endless repeat makes one pass, so that rows can be counted.
    once: bool = False

    @staticmethod
    def start(seed: int | None, index: int, number: int, key: int | None = None) -> "Epoch":
        """Return the dataset's epoch `index` since it met this seed.

        Args:
            key: What to draw from if there is no seed. By default, it is unpredictable.
        """
        shared = Stream(seeding.DEFAULT_SEED if seed is None else seed)
        root = seeding.root_stream(key if seed is None else seed)
        epoch = Epoch(number, seed is not None, root, root, shared, Scope())
        return epoch.branch("epoch", index)

    @staticmethod
    def for_query(inline: bool = False) -> "Epoch":
        """Return an epoch that counts as none. As if seeded, it leaves `numpy.random` as it was."""
        epoch = Epoch.start(seeding.current.value, 0, 0)
        return epoch._replace(seeded=True, scope=Scope(True, inline))

    def branch(self, name: str, index: int = 0) -> "Epoch":
        """Return this epoch with independent draws, for one repetition or one input of a stage."""
        salt = seeding.salt(name, index)
        return self._replace(
            draws=self.draws.fork(salt), order=self.order.fork(salt), shared=self.shared.fork(salt)
        )

    def stream(self, name: str, index: int = 0, shared: bool = False) -> Stream:
        """Return a stream for putting rows in order."""
        return (self.shared if shared else self.order).fork(seeding.salt(name, index))

    def row_keys(self, indices: NDArray[np.int64], position: int = 0) -> NDArray[np.uint64]:
        """Return the keys of rows with these indices in their source, from this position on."""
        rng = self.draws.fork(seeding.salt("rows"))
        if self.by_identity:
            return indices.astype(np.uint64) + np.uint64(rng.key)
        return rng.row_keys(indices, position)
