import tracemalloc

import pytest


@pytest.fixture
def working_memory():
    """Measure the most bytes that a call holds, beyond its result."""

    def measure(op, waveform):
        tracemalloc.start()
        try:
            result = op(waveform)
            return tracemalloc.get_traced_memory()[1] - result.nbytes
        finally:
            tracemalloc.stop()

    return measure
