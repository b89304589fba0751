"""Ops that start by making their input dense, or that only change runs of it."""

import itertools

import numpy as np
import pytest

from sporeform import audio

DTYPES = pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])


def noise(shape, dtype):
    return np.random.default_rng(0).normal(0, 1000, shape).astype(dtype)


def floats(array):
    return array.astype(np.result_type(array, np.float32), order="C")


@DTYPES
@pytest.mark.parametrize("shape", [(37, 2), (131, 37), (3, 1, 17), (19, 35, 2), (2, 5, 33, 2)])
def test_every_order_of_axes_reads_alike(shape, dtype):
    for order in itertools.permutations(range(len(shape))):
        x = noise(shape, dtype).transpose(order)
        for view in x, x[..., ::-1], x[::-1], x[..., ::2], x[1:], np.broadcast_to(x[:1], x.shape):
            if view.size:
                np.testing.assert_array_equal(audio.Gain(0)(view), floats(view), strict=True)
            if view.size and view.shape[-1] == 2:
                np.testing.assert_array_equal(audio.Magphase()(view), audio.Magphase()(view.copy()))


@DTYPES
@pytest.mark.parametrize("shape", [(5, 7), (3, 129, 23), (5, 4099)])
def test_masks_and_fades_change_only_their_runs(shape, dtype):
    x, length = noise(shape, dtype), shape[-1]
    by_frequency, by_time, faded = floats(x), floats(x), floats(x)
    by_frequency[..., 1:4, :] = by_time[..., 2:-1] = -1.5
    faded[..., :-2] *= np.linspace(0, 1, length - 2).astype(faded.dtype)
    faded[..., -3:] *= np.linspace(1, 0, 3).astype(faded.dtype)
    for op, expected in (
        (audio.MaskAlongAxis(1, 3, -1.5, 1), by_frequency),
        (audio.MaskAlongAxis(2, length - 3, -1.5, 2), by_time),
        (audio.Fade(length - 2, 3), faded),
    ):
        np.testing.assert_array_equal(op(x), expected, strict=True)
