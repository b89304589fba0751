"""Keep each file's index from one epoch to the next, within a budget of memory."""

import functools
import os

import xxhash

from sporeform.core.deferred import Array
from sporeform.core.memory import memory_bytes
from sporeform.vision._jpeg.decoder import Jpeg, parse

BUDGET_VARIABLE = "SPOREFORM_JPEG_INDEX_MB"
#: What an entry costs beside its seek points: two objects, and its share of the dictionary.
ENTRY_BYTES = 200
_SEED = int.from_bytes(os.urandom(8), "little")


class IndexStore:
    """Indexes by a hash of their file's whole content, so that a changed file finds none.

    Nothing is evicted: an epoch visits every file once, so any replacement would only lose hits.
    """

    def __init__(self) -> None:
        self.indexes: dict[int, bytes] = {}
        self.used = 0

    @functools.cached_property
    def budget(self) -> int:
        megabytes = os.environ.get(BUDGET_VARIABLE)
        if not megabytes:
            return memory_bytes() // 20
        if not megabytes.isdecimal():
            raise ValueError(f"{BUDGET_VARIABLE} must be a whole number, got {megabytes!r}")
        return int(megabytes) * 2**20

    def open(self, data: Array) -> Jpeg | None:
        """Return a file, ready to decode, or None if it is left to the library."""
        if (jpeg := parse(data)) is None:
            return None
        allowed = len(data) * 3 // 100 - ENTRY_BYTES
        if allowed <= 0:
            return jpeg.use_index(None, allowed)
        key = xxhash.xxh3_128_intdigest(data.data, _SEED)
        if known := self.indexes.get(key):
            return jpeg.use_index(known, allowed)
        return jpeg.use_index(None, allowed, functools.partial(self._keep, key, allowed))

    def _keep(self, key: int, allowed: int, index: bytes) -> None:
        cost = len(index) + ENTRY_BYTES
        if len(index) < allowed and key not in self.indexes and self.used + cost <= self.budget:
            self.used += cost
            self.indexes[key] = index


STORE = IndexStore()
