"""Let code that was given one worker see rows in order, whichever threads carry them.

Each task holds a `Turn`. At a `Gate` it waits until every earlier task has been through that gate,
or has ended. Workers take tasks in order, so the earliest task never waits for a later one.
"""

import contextlib
import os
import threading
import weakref
from collections.abc import Iterator
from typing import Any


class Line:
    """The unfinished tasks of one executor, in order."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self.lock = threading.Lock()
        self.changed = threading.Condition(self.lock)
        #: Most pipelines have no gate, and are spared the condition's cost.
        self.has_gates = False
        self.stopped = False


class Turn:
    """A task's place in line. The task runs inside ``with turn``."""

    def __init__(self, line: Line) -> None:
        self.line = line
        self.passed: set[Gate] = set()
        #: While it is `holding`, the gates that it has been through and may come to again.
        self.held: set[Gate] | None = None
        with line.lock:
            line.turns.append(self)

    def __enter__(self) -> None:
        self._outer, _local.turn = _local.turn, self

    def __exit__(self, *error: object) -> None:
        _local.turn = self._outer
        with self.line.lock:
            self.line.turns.remove(self)
            if self.line.has_gates:
                self.line.changed.notify_all()

    def wait_at(self, gate: "Gate") -> None:
        turns = self.line.turns
        with self.line.lock:
            self.line.has_gates = True
            while not all(gate in turn.passed for turn in turns[: turns.index(self)]):
                self.line.changed.wait()
        if self.line.stopped:
            raise RuntimeError("this iterator was stopped")

    def leave(self, gate: "Gate") -> None:
        if self.held is not None:
            self.held.add(gate)
            return
        with self.line.lock:
            self.passed.add(gate)
            self.line.changed.notify_all()


class Gate:
    """Admits one thread at a time to a user's object, over all datasets and iterators."""

    def __init__(self, guarded: object) -> None:
        self.guarded = guarded
        #: Taking only this excludes other threads, but keeps no order.
        self.lock = threading.RLock()
        #: For a stream, its latest pass.
        self.tape: Any = None

    def __enter__(self) -> None:
        if _local.turn:
            _local.turn.wait_at(self)
        self.lock.acquire()

    def __exit__(self, *error: object) -> None:
        self.lock.release()
        if _local.turn:
            _local.turn.leave(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return gate_of, (self.guarded,)


@contextlib.contextmanager
def holding() -> Iterator[None]:
    """Keep later tasks from the gates that this block goes through, until it ends."""
    turn = _local.turn or Turn(Line())
    gates: set[Gate] = set()
    turn.held = gates
    try:
        yield
    finally:
        turn.held = None
        for gate in gates:
            turn.leave(gate)


def gate_of(code: object) -> Gate:
    """Return the one gate of an object or function."""
    return _gates.setdefault(id(code), Gate(code))


class _Local(threading.local):
    turn: Turn | None = None


def _forget_other_threads() -> None:
    _local.turn = None
    for gate in list(_gates.values()):
        gate.lock = threading.RLock()


_local = _Local()
_gates: weakref.WeakValueDictionary[int, Gate] = weakref.WeakValueDictionary()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
