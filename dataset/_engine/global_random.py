"""Lend `random` and `numpy.random` to users' code, so that its draws follow the row.

There is one of each in a process. So code that draws from them runs on one thread at a time, with
a state of its own, and the script's state is put back afterwards. Code that made no draw in its
first call is left alone from then on.
"""

import os
import random
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
State = tuple[Any, Any]

#: How long to wait for a borrower that is on trial, and for one that is known to draw. It may be
#: waiting for us, and draws out of turn are better than a hang.
_PATIENCE_SECONDS = {None: 1.0, True: 30.0}


class _Shared:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.patience = _PATIENCE_SECONDS[None]
        #: The script's state, while the generators are lent.
        self.saved: State | None = None


class _Local(threading.local):
    loan: "Loan | None" = None


_shared, _local = _Shared(), _Local()
#: In a worker process nothing else draws, so every call is simply seeded.
in_worker = False


def _get_state() -> State:
    numpy_state: Any = np.random.get_state(legacy=False)
    if numpy_state["bit_generator"] == "MT19937":
        # NumPy reads a list back several times faster than an array.
        numpy_state["state"]["key"] = numpy_state["state"]["key"].tolist()
    return random.getstate(), numpy_state


def _set_state(state: State) -> None:
    random.setstate(state[0])
    np.random.set_state(state[1])


def _seed(key: int) -> None:
    # Both use one algorithm, so equal seeds would give equal draws.
    random.seed(key)
    np.random.seed([key & 0xFFFFFFFF, key >> 32, 1])


class Loan:
    """One sequence of draws from the global generators, which goes on with each ``with`` block."""

    def __init__(self, key: int, draws: bool | None = None) -> None:
        self._key, self._patience = key, _PATIENCE_SECONDS[draws or None]
        self._state: State | None = None

    def __enter__(self) -> None:
        lock = _shared.lock
        while not lock.acquire(timeout=_shared.patience) or lock is not _shared.lock:
            if lock is _shared.lock:
                _shared.lock = threading.Lock()
            lock = _shared.lock
        self._lock, _shared.patience = lock, self._patience
        _shared.saved = _shared.saved or _get_state()
        if self._state:
            _set_state(self._state)
        else:
            _seed(self._key)
        _local.loan = self

    def keep(self) -> None:
        """Note how far the draws have got, for the next block."""
        self._state = _get_state()

    def __exit__(self, *error: object) -> None:
        _local.loan = None
        if self._lock is _shared.lock and _shared.saved:
            _set_state(_shared.saved)
            _shared.saved = None
        self._lock.release()


class Borrower:
    """One piece of users' code.

    Args:
        draws: Whether it uses the global generators. By default, its first call tells.
    """

    def __init__(self, draws: bool | None = None) -> None:
        self.draws = draws

    def wants_seed(self, seeded: bool) -> bool:
        """Tell whether the code must go through `call`."""
        return in_worker or (seeded and self.draws is not False)

    def call(self, key: int, function: Callable[..., T], *arguments: Any) -> T:
        """Call `function`, with the generators seeded by `key`."""
        if in_worker:
            _seed(key)
            return function(*arguments)
        return self.call_on(Loan(key, self.draws), function, *arguments)

    def call_on(self, loan: Loan, function: Callable[..., T], *arguments: Any) -> T:
        if self.draws is not False and not _local.loan:
            with loan:
                if self.draws:
                    return function(*arguments)
                if self.draws is None:
                    before = _get_state()
                    result = function(*arguments)
                    self.draws = repr(_get_state()) != repr(before)
                    return result
        return function(*arguments)


def without_loan(wait: Callable[..., T], *arguments: Any) -> T:
    """Wait for other threads, which may need the generators: users' code can iterate a dataset."""
    loan = _local.loan
    if loan is None:
        return wait(*arguments)
    loan.keep()
    loan.__exit__()
    try:
        return wait(*arguments)
    finally:
        loan.__enter__()


def _forget_other_threads() -> None:
    global _shared
    _shared = _Shared()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
