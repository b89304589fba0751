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

from sporeform.dataset._engine.buffers import Buffers
from sporeform.dataset._engine.epoch import Epoch
from sporeform.dataset._engine.rows import Rows, compute_all, size_in_bytes
from sporeform.dataset._engine.runs import Run, join
from sporeform.dataset._engine.turns import Line, Turn

#: A task should last this long: its own cost, under the GIL, is then about a hundredth of it.
TASK_SECONDS = 0.01
#: A trip to a worker process costs far more.
PROCESS_TASK_SECONDS = 0.025
MAX_TASK_ROWS = 1024
#: A task's rows should fit this, so that they are still in the cache when the consumer gets them.
TASK_BYTES = 1 << 23
#: This many jobs may be ahead of the consumer, however large. More may be, if workers would idle.
MIN_JOBS_AHEAD = 3
#: Each worker has a second task waiting for it, unless the jobs ahead hold more than this each.
BYTES_PER_WORKER = 1 << 25
_TRIAL_TASKS = 4
_EXIT_WAIT_SECONDS = 0.5
#: A Ctrl-C that comes just before a wait, or to another thread, does not end that wait.
_SIGNAL_SECONDS = 0.25


class _Job:
    """A run on its way to the consumer. Whoever ends its last part evaluates it."""

    def __init__(self, run: Run | None) -> None:
        self.run, self.tasks, self.unfinished = run, 0, 0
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

    def __init__(self, runs: Iterator[Run], workers: int, buffers: Buffers, remote: bool) -> None:
        self.workers, self.buffers, self.remote = workers, buffers, remote
        self.jobs: collections.deque[_Job] = collections.deque()
        self.tasks: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self.lock = threading.Lock()
        # Wake-up calls. Unlike a Condition's, they are safe to send from a finaliser.
        self.progress: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.room: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.stopped = False
        self.line = Line()
        self.rows_per_task, self.job_bytes, self.sent, self.done = 1.0, 0, 0, 0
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

    def _task_weight(self) -> int:
        return max(1, min(int(self.rows_per_task), MAX_TASK_ROWS))

    def _feed(self, runs: Iterator[Run]) -> None:
        """Cut runs into jobs. Stages that must see rows in order work on this thread."""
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
                    wanted = self._task_weight()
                    stop = min(start + max((wanted - weight) // row_weight, 1), length)
                    waiting.append(run[start:stop])
                    weight += (stop - start) * row_weight
                    start = stop
                    # Rows from a slow source do not wait for company.
                    if weight + row_weight > wanted or time.perf_counter() - since > TASK_SECONDS:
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
        job, weight, count = _Job(run), run.weight, 1
        fill = None
        if weight >= 2 * self._task_weight():
            fill, count = run.reader._divided(run.items)
        job.unfinished = count
        self.jobs.append(job)
        start = 0
        while start < count and not self.stopped:
            # The first tasks go out a few at a time, since they tell how large the rest should be.
            while self.done < min(self.sent - self.workers, _TRIAL_TASKS) and not self.stopped:
                self.room.get()
            pieces = max((count - start) * weight // (count * self._task_weight()), 1)
            size = -(-(count - start) // pieces)
            part = fill and functools.partial(fill, start, start + size)
            self.tasks.put(_Task(job, part, size, size * weight / count, Turn(self.line)))
            start += size
            job.tasks += 1
            self.sent += 1

    def _is_full(self) -> bool:
        ahead = list(self.jobs)
        is_large = len(ahead) * self.job_bytes > BYTES_PER_WORKER * self.workers
        enough = self.workers if is_large else 2 * self.workers
        return len(ahead) >= MIN_JOBS_AHEAD and sum(job.tasks for job in ahead) > enough

    def _work(self) -> None:
        self.buffers.serve_this_thread()
        while not self.stopped and (task := self.tasks.get()):
            with task.turn:
                self._do(task)
            del task

    def _load(self, task: _Task, seconds: float) -> float:
        """Return how many tasks of the right size this one would have made."""
        rows = task.job.rows
        if rows and rows.size:
            self.job_bytes = rows.size * size_in_bytes(rows.first())
        if self.remote:
            return seconds / PROCESS_TASK_SECONDS
        # One row, such as a batch, takes the same memory however its work is cut.
        size = self.job_bytes if rows and rows.size > 1 else 0
        return max(seconds / TASK_SECONDS, size / TASK_BYTES)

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
        fits = task.weight / max(self._load(task, time.perf_counter() - start), 1e-9)
        with self.lock:
            # Averaging sizes, and not times, means that one stall can at most halve the tasks.
            self.rows_per_task = (self.rows_per_task + min(fits, 2 * MAX_TASK_ROWS)) / 2
            self.done += 1
            if self.done <= _TRIAL_TASKS:
                self.room.put(None)
        if last:
            self.progress.put(None)


class Executor:
    """Iterates over each run and its computed rows. A failure stays in its `Rows`."""

    def __init__(self, runs: Iterator[Run], workers: int, epoch: Epoch) -> None:
        self._pool = _Pool(runs, workers, epoch.buffers, bool(epoch.scope.pools))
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
