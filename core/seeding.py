"""The process's seed, and the streams that eager calls draw from."""

import os
import random
import sys
import threading
import zlib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from sporeform.core.streams import Stream

DEFAULT_SEED = 5489


class Seed(NamedTuple):
    """One setting of the seed."""

    value: int | None
    #: Counts the calls of `set_seed`, since setting an equal value also starts over.
    setting: int
    eager: Stream


class _Row(threading.local):
    """While a pipeline runs a user's function, the stream of the row in hand."""

    stream: Stream | None = None


def salt(name: str, occurrence: int = 0) -> int:
    """Turn a name into a number for `Stream.fork` that is the same in every process."""
    return zlib.crc32(name.encode()) << 32 | occurrence


def root_stream(value: int | None) -> Stream:
    """Return the stream for a seed, or an unpredictable one for None."""
    return Stream(int.from_bytes(os.urandom(8), "little") if value is None else value)


def set_seed(value: int | None) -> None:
    """Restart all of our streams, and seed `random` and `numpy.random` for users' functions."""
    global current, _settled, _worker
    current = Seed(value, current.setting + 1, root_stream(value).fork(salt("eager")))
    _settled, _worker = None, _loader_worker()
    random.seed(value)
    np.random.seed(value)


def eager_stream() -> Stream:
    """Return a fresh stream for one direct call of an op."""
    return (row.stream or _settled or _settle()).spawn()


def _loader_worker() -> Any:
    """Return PyTorch's description of this DataLoader worker, or None outside of one."""
    describe = getattr(sys.modules.get("torch.utils.data"), "get_worker_info", None)
    return describe() if describe else None


def _settle() -> Stream:
    """Choose the eager stream. In a DataLoader's worker, it follows that worker's seed."""
    global current, _settled, _worker
    if (worker := _loader_worker()) and worker is not _worker:
        _worker, current = worker, current._replace(eager=Stream(worker.seed).fork(salt("worker")))
    # A spawned process runs the script's top level before it learns that it is a worker.
    process = getattr(sys.modules.get("multiprocessing.process"), "current_process", object)()
    if not getattr(process, "_inheriting", False):
        _settled = current.eager
    return current.eager


def call_with(rng: Stream, function: Callable[..., Any], arguments: Iterable[Any]) -> Any:
    """Call a function such that the ops which it calls directly draw from `rng`."""
    outer, row.stream = row.stream, rng
    try:
        return function(*arguments)
    finally:
        row.stream = outer


def _part_from_parent() -> None:
    """Give a forked child draws of its own: repeatable ones, if there is a seed."""
    global current, _settled
    eager = root_stream(None) if current.value is None else current.eager.fork(salt("fork"))
    current, _settled = current._replace(eager=eager.fork(_forks)), None


def _count_fork() -> None:
    global _forks
    _forks += 1


current = Seed(None, 0, root_stream(None))
#: `current.eager` once a call has used it, and the DataLoader worker in which it was set.
_settled: Stream | None = None
_worker: Any = None
row = _Row()
_forks = 0
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_count_fork, after_in_child=_part_from_parent)
