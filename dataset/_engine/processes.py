"""Run one step in forked worker processes, which inherit the code and so need not pickle it.

Large arrays cross in anonymous shared memory. It has no name, so nothing can be left behind.
"""

import contextlib
import gc
import itertools
import mmap
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
import warnings
import weakref
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NoReturn

import numpy as np
import numpy.random

from sporeform.core import forking
from sporeform.core.chain import describe_failure
from sporeform.dataset._engine import global_random
from sporeform.dataset._engine.buffers import Buffers
from sporeform.dataset._engine.rows import Rows, undeferred
from sporeform.dataset._engine.runs import Keys, Step, WorkerError

#: Pages are only taken when they are first written. What does not fit goes through the pipe.
_SHARED_BYTES = 64 << 20
_MIN_SHARED_BYTES = 16 << 10
_POLL_SECONDS = 0.5


class _End:
    """One end of a line that carries a request, then its reply, and so on."""

    def __init__(self, pipe: "Connection[Any, Any]", memory: mmap.mmap) -> None:
        self.pipe, self.memory = pipe, np.frombuffer(memory, np.uint8)
        self.buffers = Buffers()
        _ends.add(self)

    def send(self, message: object) -> None:
        ends = [0]

        def in_band(buffer: pickle.PickleBuffer) -> bool:
            data = buffer.raw()
            if not _MIN_SHARED_BYTES <= len(data) <= _SHARED_BYTES - ends[-1]:
                return True
            ends.append(ends[-1] + len(data))
            self.memory[ends[-2] : ends[-1]] = data
            return False

        body = pickle.dumps(message, 5, buffer_callback=in_band)
        self.pipe.send_bytes(pickle.dumps((ends, body)))

    def receive(self) -> Any:
        ends, body = pickle.loads(self.pipe.recv_bytes())
        buffers = []
        for start, stop in itertools.pairwise(ends):
            buffers.append(self.buffers.empty((stop - start,), self.memory.dtype))
            buffers[-1][:] = self.memory[start:stop]
        return pickle.loads(body, buffers=buffers)


_ends: weakref.WeakSet[_End] = weakref.WeakSet()


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, ValueError, OSError):
            stream.flush()


def _follow(parent: int) -> NoReturn:
    """End this process when the parent has gone, even in the middle of a task."""
    while os.getppid() == parent:
        time.sleep(_POLL_SECONDS)
    os._exit(1)


def _serve(step: Step, ends: list[_End], parent: int) -> NoReturn:
    """Answer requests until the parent goes. None of its exit handlers or finalisers may run."""
    status = 1
    try:
        gc.freeze()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        global_random.in_worker = True
        for other in set(_ends) - set(ends):
            other.pipe.close()
        by_pipe: dict[Any, _End] = {end.pipe: end for end in ends}
        threading.Thread(target=_follow, args=[parent], daemon=True).start()
        while True:
            for pipe in wait(list(by_pipe)):
                done = undeferred(step(*by_pipe[pipe].receive()))
                _flush()
                text = describe_failure(done.failure) if done.failure else None
                by_pipe[pipe].send((done.columns, done.size, text))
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
        self.idle: list[_End] = []
        self._fate: str | None = None
        self._lock = threading.RLock()
        theirs = []
        for _ in range(2):
            memory = mmap.mmap(-1, _SHARED_BYTES)
            near, far = Pipe()
            self.idle.append(_End(near, memory))
            theirs.append(_End(far, memory))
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
            end.pipe.close()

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

    def ask(self, end: _End, request: object) -> Any:
        """Return the reply, or None if the process is dead."""
        try:
            end.send(request)
            while not end.pipe.poll(_POLL_SECONDS):
                if self.fate():
                    return None
            return end.receive()
        except (EOFError, OSError):
            return None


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
            end = idle.pop() if idle else None
        try:
            reply = worker.ask(end, (rows, keys)) if end else None
        finally:
            idle += [end] if end else []
            self._free.put(None)
        if reply is None:
            message = f"{self._owner}: worker process {worker.pid} {worker.fate(kill=True)}"
            return Rows([], 0, WorkerError(message))
        columns, size, text = reply
        return Rows(columns, size, None if text is None else RuntimeError(text))
