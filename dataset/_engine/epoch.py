"""What one pass over a dataset knows about itself."""

from typing import NamedTuple

from sporeform.core import seeding
from sporeform.core.streams import Stream
from sporeform.dataset._engine.buffers import Buffers


class Epoch(NamedTuple):
    """One pass. Everything random in it derives from its two streams, by forking."""

    #: How many epochs this iterator has finished.
    number: int
    seeded: bool
    draws: Stream
    #: Equal in all processes even without a seed, so that shards agree on one order.
    shared: Stream
    buffers: Buffers

    @staticmethod
    def start(seed: int | None, index: int, number: int, buffers: Buffers) -> "Epoch":
        """Return the dataset's epoch `index` since it met this seed."""
        shared = Stream(seeding.DEFAULT_SEED if seed is None else seed)
        epoch = Epoch(number, seed is not None, seeding.root_stream(seed), shared, buffers)
        return epoch.branch("epoch", index)

    def branch(self, name: str, index: int = 0) -> "Epoch":
        """Return this epoch with independent draws, for one repetition or one input of a stage."""
        salt = seeding.salt(name, index)
        return self._replace(draws=self.draws.fork(salt), shared=self.shared.fork(salt))

    def stream(self, name: str, index: int = 0, shared: bool = False) -> Stream:
        return (self.shared if shared else self.draws).fork(seeding.salt(name, index))
