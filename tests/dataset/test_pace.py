import numpy as np
import pytest

from sporeform.dataset._engine import pace
from sporeform.dataset._engine.rows import Rows


@pytest.mark.parametrize(
    ("row_bytes", "weight", "expected"),
    [(100, 1, pace.MAX_TASK_ROWS), (1 << 20, 1, 7), (1 << 20, 50, 350), (30 << 20, 50, 50)],
)
def test_quick_tasks_grow_until_their_rows_fill_the_cache(row_bytes, weight, expected):
    learned, row = pace.Pace(), np.empty(row_bytes, np.uint8)
    for count in [1, 2, 1] * 4:
        learned.note_task(count * weight, 1e-6, False)
        learned.note_job(count * weight, Rows([[row] * count], count), False)
    assert learned.task_rows == expected


def test_slow_rows_come_in_tasks_of_the_set_length():
    learned = pace.Pace()
    for _ in range(20):
        learned.note_task(3, 3 * pace.TASK_SECONDS / 10.5, False)
    assert learned.task_rows == 10
