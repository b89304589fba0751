import numpy as np
import pytest

from sporeform import audio

NOISE = np.random.default_rng(0).uniform(-1, 1, (3, 50000))


def windowed_sinc(x, old, new, outputs):
    """Evaluate the defining sum, with every input sample, at chosen outputs."""
    cutoff = min(new / old, 1) * float(np.float32(0.99))
    t = np.clip((np.arange(x.shape[-1]) - outputs[:, None] * old / new) * cutoff, -6, 6)
    return x @ (np.sinc(t) * np.cos(t * np.pi / 12) ** 2 * cutoff).T


@pytest.mark.parametrize("length", [1, 100, 50000])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (44101, 16000),
        (16000, 11127),
        (16000, 44101),
        (2, 1),
        (1, 7),
        (48000, 50),
        (999983, 1000003),
    ],
)
def test_any_rates_give_the_usual_formula(old, new, length):
    x = NOISE[:, :length]
    result = audio.Resample(old, new)(x)
    assert result.shape == (3, -(-length * new // old))
    outputs = np.linspace(0, result.shape[1] - 1, 12).astype(int)
    np.testing.assert_allclose(result[:, outputs], windowed_sinc(x, old, new, outputs), atol=1e-9)


def test_the_length_does_not_overflow():
    result = audio.Resample(16000, 22050)(np.broadcast_to(np.int16(1), 10_000_000))
    assert result.shape == (13_781_250,)
    np.testing.assert_allclose(result[-1000:-100], 1, atol=2e-3)


@pytest.mark.parametrize("rates", [(44101, 16000), (44100, 16000), (16777213, 1677721), (18000, 1)])
def test_memory_is_bounded_at_any_rates(working_memory, rates):
    assert working_memory(audio.Resample(*rates), np.ones(100_000, np.float32)) < 100e6
