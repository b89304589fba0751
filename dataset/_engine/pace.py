"""Learn how large a pipeline's tasks should be, and how many of them may wait."""

from sporeform.dataset._engine.rows import Rows, size_in_bytes

#: A task should last this long: its own cost, under the GIL, is then about a hundredth of it.
TASK_SECONDS = 0.01
#: A trip to a worker process costs far more.
PROCESS_TASK_SECONDS = 0.025
#: Rows from a slow source wait no longer than this for company.
GATHER_SECONDS = 0.002
MAX_TASK_ROWS = 1024
#: A task's rows should fit this, so that they are still in the cache when the consumer gets them.
TASK_BYTES = 1 << 23
#: This many jobs may be ahead of the consumer, however large. More may be, if workers would idle.
MIN_JOBS_AHEAD = 3
#: Each worker has a second task waiting for it, unless the jobs ahead hold more than this each.
BYTES_PER_WORKER = 1 << 25


class Pace:
    """What a pipeline's finished tasks have shown. An iterator keeps it from epoch to epoch."""

    def __init__(self) -> None:
        self._rows, self._most_rows = 1.0, float(MAX_TASK_ROWS)
        self._job_bytes, self.samples = 0, 0

    @property
    def task_rows(self) -> int:
        """How many source rows the next task should take."""
        return max(1, int(min(self._rows, self._most_rows)))

    def note_task(self, weight: float, seconds: float, remote: bool) -> None:
        """Learn from the time that `weight` source rows took."""
        fits = weight * (PROCESS_TASK_SECONDS if remote else TASK_SECONDS) / max(seconds, 1e-9)
        # Averaging sizes, and not times, means that one stall can at most halve the tasks.
        self._rows = (self._rows + min(fits, 2 * MAX_TASK_ROWS)) / 2
        self.samples += 1

    def note_job(self, weight: int, rows: Rows, remote: bool) -> None:
        """Learn from the memory of the rows that `weight` source rows became."""
        self._job_bytes = rows.size * size_in_bytes(rows.first())
        if not remote:
            # One row, such as a batch, takes the same memory however its work is cut.
            count = max(rows.size * TASK_BYTES // self._job_bytes, 1)
            self._most_rows = min(count * weight / rows.size, MAX_TASK_ROWS)

    def is_enough(self, jobs: int, tasks: int, workers: int) -> bool:
        """Tell whether this many jobs and tasks ahead of the consumer keep the workers busy."""
        is_large = jobs * self._job_bytes > BYTES_PER_WORKER * workers
        return jobs >= MIN_JOBS_AHEAD and tasks > (workers if is_large else 2 * workers)
