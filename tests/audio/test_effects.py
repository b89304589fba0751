import numpy as np

from sporeform import audio


def test_overdrive_takes_more_rows_than_samples():
    rows = np.linspace(-1, 1, 5000)[:, None]
    driven = np.clip(rows * 10 + 0.1, -1, 1)
    expected = rows / 2 + 0.75 * (driven - driven**3 / 3)
    np.testing.assert_allclose(audio.Overdrive()(rows), expected, atol=1e-12)


def test_flanger_keeps_the_dtype():
    for dtype in (np.float16, np.int8):
        assert audio.Flanger(16000)(np.ones((2, 9), dtype)).dtype == dtype
