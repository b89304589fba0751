"""Compute runs on threads, in order, a bounded way ahead of the consumer."""

import atexit
import collections
import contextlib
import functools
import os
import queue
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sporeform.dataset._engine import buffers
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.pace import GATHER_SECONDS, Pace
from sporeform.dataset._engine.rows import Rows, compute_all
from sporeform.dataset._engine.runs import Run, join
from sporeform.dataset._engine.turns import Line, Turn

_TRIAL_TASKS = 4
_EXIT_WAIT_SECONDS = 0.5
#: A Ctrl-C that comes just before a wait, or to another thread, does not end that wait.
_SIGNAL_SECONDS = 0.25


class _Job:
    """A run on its way to the consumer. Whoever ends its last part evaluates it."""

    def __init__(self, run: Run | None, weight: int = 0) -> None:
        self.run, self.weight, self.tasks, self.unfinished = run, weight, 0, 0
        self.rows: Rows | None = None
        self.error: BaseException | None = None


class _Task(NamedTuple):
    """A whole job, or `size` of its pieces. `weight` counts source rows."""

    job: _Job
    part: Callable[[], None] | None
    size: int
    weight: float
    turn: Turn


class _Pool:
    """What the threads share. They never refer to the `Executor`, so dropping it stops them."""

    def __init__(self, runs: Iterator[Run], workers: int, epoch: Epoch, pace: Pace) -> None:
        self.workers, self.pace = workers, pace
        self.remote = bool(epoch.scope.pools)
        self.jobs: collections.deque[_Job] = collections.deque()
        self.tasks: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self.lock = threading.Lock()
        # Wake-up calls. Unlike a Condition's, they are safe to send from a finaliser.
        self.progress: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.room: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.stopped = False
        self.line = Line()
        self.sent = 0
        for _ in range(workers):
            self._start(self._work)
        self._start(self._feed, runs)

    def _start(self, target: Callable[..., None], *arguments: object) -> None:
        thread = threading.Thread(target=target, args=arguments, name="sporeform", daemon=True)
        _threads[thread] = self
        thread.start()

    def stop(self) -> None:
        self.stopped = self.line.stopped = True
        self.room.put(None)
        for _ in range(self.workers):
            self.tasks.put(None)

    def _feed(self, runs: Iterator[Run]) -> None:
        """Cut runs into jobs. Stages that must see rows in order work on this thread."""
        buffers.serve_this_thread()
        end = _Job(None)
        waiting: list[Run] = []
        weight, since = 0, time.perf_counter()
        try:
            for run in runs:
                if waiting and run.recipe != waiting[0].recipe:
                    self._submit(join(waiting))
                    waiting, weight = [], 0
                start, length = 0, len(run)
                row_weight = max(run.weight // max(length, 1), 1)
                while start < length and not self.stopped:
                    wanted = self.pace.task_rows
                    stop = min(start + max((wanted - weight) // row_weight, 1), length)
                    waiting.append(run[start:stop])
                    weight += (stop - start) * row_weight
                    start = stop
                    if weight + row_weight > wanted or time.perf_counter() - since > GATHER_SECONDS:
                        self._submit(join(waiting))
                        waiting, weight, since = [], 0, time.perf_counter()
                if self.stopped:
                    return
        except BaseException as error:
            end.error = error
        if waiting:
            self._submit(join(waiting))
        self.jobs.append(end)
        self.progress.put(None)

    def _submit(self, run: Run) -> None:
        while not self.stopped and self._is_full():
            self.room.get()
        weight, count = run.weight, 1
        job = _Job(run, weight)
        fill = None
        if weight >= 2 * self.pace.task_rows:
            fill, count = run.reader._divided(run.items)
        job.unfinished = count
        self.jobs.append(job)
        start = 0
        while start < count and not self.stopped:
            while self._awaits_trials() and not self.stopped:
                self.room.get()
            pieces = max((count - start) * weight // (count * self.pace.task_rows), 1)
            size = -(-(count - start) // pieces)
            part = fill and functools.partial(fill, start, start + size)
            self.tasks.put(_Task(job, part, size, size * weight / count, Turn(self.line)))
            start += size
            job.tasks += 1
            self.sent += 1

    def _awaits_trials(self) -> bool:
        """The first tasks go out a few at a time, since they tell how large the rest should be."""
        return self.pace.samples < min(self.sent - self.workers, _TRIAL_TASKS)

    def _is_full(self) -> bool:
        ahead = list(self.jobs)
        return self.pace.is_enough(len(ahead), sum(job.tasks for job in ahead), self.workers)

    def _work(self) -> None:
        buffers.serve_this_thread()
        while not self.stopped and (task := self.tasks.get()):
            with task.turn:
                self._do(task)
            del task

    def _do(self, task: _Task) -> None:
        job, start = task.job, time.perf_counter()
        try:
            if task.part:
                task.part()
            with self.lock:
                job.unfinished -= task.size
                last = not job.unfinished
            if last and job.run:
                job.rows = job.run.then(compute_all).evaluate()
        except BaseException as error:
            job.error, last = error, True
        with self.lock:
            self.pace.note_task(task.weight, time.perf_counter() - start, self.remote)
            if job.rows and job.rows.size:
                self.pace.note_job(job.weight, job.rows, self.remote)
            if self.pace.samples <= _TRIAL_TASKS:
                self.room.put(None)
        if last:
            self.progress.put(None)


class Executor:
    """Iterates over each run and its computed rows. A failure stays in its `Rows`."""

    def __init__(
        self, runs: Iterator[Run], workers: int, epoch: Epoch, pace: Pace | None = None
    ) -> None:
        self._pool = _Pool(runs, workers, epoch, pace or Pace())
        self._process = os.getpid()
        self.close = weakref.finalize(self, self._pool.stop)

    def __iter__(self) -> "Executor":
        return self

    def __next__(self) -> tuple[Run, Rows]:
        pool = self._pool
        if os.getpid() != self._process:
            raise RuntimeError("an iterator cannot go on in a forked process; create a new one")
        while True:
            job = pool.jobs[0] if pool.jobs else None
            if job and (job.error or job.run is None):
                self.close()
                raise job.error or StopIteration
            if job and job.run and job.rows:
                pool.jobs.popleft()
                pool.room.put(None)
                return job.run, job.rows
            with contextlib.suppress(queue.Empty):
                pool.progress.get(timeout=_SIGNAL_SECONDS)


_threads: weakref.WeakKeyDictionary[threading.Thread, _Pool] = weakref.WeakKeyDictionary()


@atexit.register
def _stop_all() -> None:
    """A thread that is inside a C++ library when the interpreter ends would abort the process."""
    deadline = time.monotonic() + _EXIT_WAIT_SECONDS
    running = list(_threads.items())
    for _, pool in running:
        pool.stop()
    for thread, _ in running:
        if thread.is_alive():
            thread.join(max(deadline - time.monotonic(), 0))
