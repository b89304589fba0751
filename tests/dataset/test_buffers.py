import subprocess
import sys
import threading

import numpy as np
import pytest

import sporeform.dataset as ds
from sporeform.dataset._engine import buffers

LARGE, BYTE = (1 << 18,), np.dtype(np.uint8)


def address(array):
    return array.__array_interface__["data"][0]


def on_served_thread(work):
    results = []
    thread = threading.Thread(target=lambda: (buffers.serve_this_thread(), results.append(work())))
    thread.start()
    thread.join()
    return results[0]


def test_memory_is_reused_only_once_every_view_is_gone():
    array = buffers.empty(LARGE, BYTE)
    first, view = address(array), array[5:]
    del array
    other = buffers.empty(LARGE, BYTE)
    assert address(other) != first
    del view
    assert address(buffers.empty(LARGE, BYTE)) == first


def test_arrays_outlast_their_reservation():
    reservation = buffers.Reservation()
    array = buffers.empty(LARGE, BYTE)
    del reservation
    array[:] = 7
    assert array.sum() == 7 * array.size


def test_zeros_are_zeros_in_memory_that_was_used():
    def work():
        np.ones(LARGE, BYTE)
        return np.zeros(LARGE, BYTE)

    assert not on_served_thread(work).any()


@pytest.mark.parametrize(("before", "after"), [(10, 100_000), (100_000, 10), (90_000, 300_000)])
def test_an_array_keeps_its_values_when_it_is_resized(before, after):
    array = on_served_thread(lambda: np.arange(before))
    array.resize(after, refcheck=False)
    np.testing.assert_array_equal(array[:before], np.arange(min(before, after)))


def test_numpy_grows_an_array_without_the_gil_on_a_served_thread():
    text = " ".join(map(str, range(50_000)))
    found = on_served_thread(lambda: np.fromstring(text, np.int64, sep=" "))
    np.testing.assert_array_equal(found, np.arange(50_000))


def test_an_impossible_size_is_a_memory_error():
    with pytest.raises(MemoryError):
        buffers.empty((2**62,), BYTE)


def test_rows_that_the_user_holds_are_never_overwritten():
    data = ds.NumpySlicesDataset(np.arange(200), shuffle=False).map(
        lambda i: np.full(LARGE, i, "u1")
    )
    rows = data.create_tuple_iterator(num_epochs=1, output_numpy=True)
    held = [row[1:] for number, (row,) in enumerate(rows) if number % 7 == 0]
    assert [set(row[::1000].tolist()) for row in held] == [{i} for i in range(0, 200, 7)]


def test_many_small_arrays_do_not_displace_a_batch():
    _reservation, shape = buffers.Reservation(), (1 << 26,)
    buffers.empty(shape, BYTE)[-1] = 7
    assert len([buffers.empty(LARGE, BYTE) for _ in range(400)]) == 400
    # Fresh memory of this size would come zeroed.
    assert buffers.empty(shape, BYTE)[-1] == 7


def test_large_idle_memory_goes_with_the_last_user():
    script = """
import numpy as np
from sporeform.dataset._engine import buffers

for _ in range(2):
    reservation = buffers.Reservation()
    array = buffers.empty((1 << 27,), np.dtype("u1"))
    print(array[-1])
    array[-1] = 7
    del array, reservation
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"0", b"0"]
