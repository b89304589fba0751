"""Run one step in forked worker processes, which inherit the code and so need not pickle it."""

import contextlib
import gc
import os
import queue
import signal
import sys
import threading
import time
import traceback
import warnings
import weakref
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NoReturn, TypeAlias

import numpy.random  # noqa: F401 (each worker would import it anew)

from sporeform.core import forking
from sporeform.core.chain import describe_failure
from sporeform.dataset._engine import buffers, global_random
from sporeform.dataset._engine.parcels import Tray
from sporeform.dataset._engine.rows import Rows, undeferred
from sporeform.dataset._engine.runs import Keys, Step, WorkerError

_POLL_SECONDS = 0.5
#: One end of a line that carries a request, then its reply, and so on.
_End: TypeAlias = "Connection[Any, Any]"
_ends: "weakref.WeakSet[_End]" = weakref.WeakSet()


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, ValueError, OSError):
            stream.flush()


def _follow(parent: int) -> NoReturn:
    """End this process when the parent has gone, even in the middle of a task."""
    while os.getppid() == parent:
        time.sleep(_POLL_SECONDS)
    os._exit(1)


def _answer(step: Step, end: _End, tray: Tray) -> None:
    columns, (size, keys) = tray.unpack(end.recv_bytes())
    done = undeferred(step(Rows(columns, size), keys))
    _flush()
    text = describe_failure(done.failure) if done.failure else None
    end.send_bytes(tray.pack(done.columns, (done.size, text), stack=True))


def _serve(step: Step, trays: dict[_End, Tray], parent: int) -> NoReturn:
    """Answer requests until the parent goes. None of its exit handlers or finalisers may run."""
    status = 1
    try:
        gc.freeze()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        global_random.in_worker = True
        for other in set(_ends) - set(trays):
            other.close()
        _reservation = buffers.Reservation()
        buffers.serve_this_thread()
        threading.Thread(target=_follow, args=[parent], daemon=True).start()
        while True:
            for end in wait(trays):
                _answer(step, end, trays[end])  # type: ignore[arg-type, index]
    except (EOFError, ConnectionError):
        pass
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else 1
    except BaseException:
        traceback.print_exc()
        _flush()
    finally:
        os._exit(status)


class _Worker:
    """A process with two lines, so that its next task is there when it finishes one."""

    def __init__(self, step: Step) -> None:
        self.idle: list[tuple[_End, Tray]] = []
        self._fate: str | None = None
        self._lock = threading.RLock()
        theirs = {}
        for _ in range(2):
            near, far = Pipe()
            theirs[far] = Tray()
            self.idle.append((near, theirs[far]))
            _ends.update((near, far))
        self._parent = os.getpid()
        _flush()
        # Until it ignores Ctrl-C, a child would raise it into its copy of the user's script.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            with forking.importing, warnings.catch_warnings():
                # Python warns of other threads. Ours hold no lock that the child does not replace.
                warnings.simplefilter("ignore", DeprecationWarning)
                self.pid = os.fork()
            if not self.pid:
                _serve(step, theirs, self._parent)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for end in theirs:
            end.close()

    def fate(self, kill: bool = False) -> str | None:
        """Say how the process ended, or return None if it runs."""
        with self._lock:
            if self._fate is None and os.getpid() == self._parent:
                try:
                    if kill:
                        os.kill(self.pid, signal.SIGKILL)
                    pid, status = os.waitpid(self.pid, 0 if kill else os.WNOHANG)
                except (ChildProcessError, ProcessLookupError):
                    self._fate = "ended"
                else:
                    self._fate = _describe(os.waitstatus_to_exitcode(status)) if pid else None
            return self._fate

    def ask(self, end: _End, tray: Tray, rows: Rows, keys: Keys) -> Any:
        """Return the reply, or None if the process is dead."""
        try:
            end.send_bytes(tray.pack(rows.columns, (rows.size, keys)))
            while not end.poll(_POLL_SECONDS):
                if self.fate():
                    return None
            reply = end.recv_bytes()
        except (EOFError, OSError):
            return None
        return tray.unpack(reply)


def _describe(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    name = next((known.name for known in signal.Signals if known == -code), "")
    hint = ", which may mean that memory ran out" if name == "SIGKILL" else ""
    return f"was killed by signal {-code} ({name}){hint}"


class Processes:
    """A step that has `count` processes do the work of `step`."""

    def __init__(self, owner: str, step: Step, count: int) -> None:
        self._owner = owner
        self._workers: list[_Worker] = []
        self._lock = threading.Lock()
        self._free: queue.SimpleQueue[None] = queue.SimpleQueue()
        try:
            for _ in range(count):
                self._workers.append(_Worker(step))
                self._free.put(None)
                self._free.put(None)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """End the processes. A line that is in use closes when its thread lets go of it."""
        for worker in self._workers:
            worker.fate(kill=True)
        for worker in self._workers:
            worker.idle = []

    def __call__(self, rows: Rows, keys: Keys) -> Rows:
        self._free.get()
        with self._lock:
            worker = max(self._workers, key=lambda worker: len(worker.idle))
            idle = worker.idle
            line = idle.pop() if idle else None
        try:
            reply = worker.ask(*line, rows, keys) if line else None
        finally:
            idle += [line] if line else []
            self._free.put(None)
        if reply is None:
            message = f"{self._owner}: worker process {worker.pid} {worker.fate(kill=True)}"
            return Rows([], 0, WorkerError(message))
        columns, (size, text) = reply
        return Rows(columns, size, None if text is None else RuntimeError(text))
