import audio_cases as cases
import numpy as np
import pytest

from sporeform import audio, dataset

NOISE = np.random.default_rng(0).uniform(-1, 1, (3, 6000))
MINUTE = cases.given("waveform", "minute")


# Every radix, odd lengths, and primes that need Bluestein's algorithm.
@pytest.mark.parametrize("n_fft", [2, 3, 4, 6, 14, 62, 74, 96, 255, 400, 401, 551, 882, 2048, 2206])
@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-6), (np.float64, 1e-13)])
def test_every_length_matches_numpy(n_fft, dtype, error):
    hop = n_fft // 3 + 7
    window = np.float32(np.hamming(n_fft + 1)[:-1])
    frames = np.lib.stride_tricks.sliding_window_view(NOISE, n_fft, -1)[:, ::hop]
    expected = cases.pairs(np.fft.fft(frames * window).swapaxes(1, 2))
    op = audio.Spectrogram(
        n_fft, None, hop, 0, audio.WindowType.HAMMING, 0, center=False, onesided=False
    )
    np.testing.assert_allclose(op(NOISE.astype(dtype)), expected, atol=error * abs(expected).max())


@pytest.mark.parametrize("length", [1, 2, 5, 100])
@pytest.mark.parametrize("pad", [0, 3])
@pytest.mark.parametrize("border", audio.BorderType)
def test_padding_is_numpys_however_short_the_clip(border, pad, length):
    x = NOISE[0, :length]
    padded = np.pad(np.pad(x, pad), 16, border.value)
    expected = audio.Spectrogram(32, hop_length=3, center=False)(padded)
    actual = audio.Spectrogram(32, hop_length=3, pad=pad, pad_mode=border)(x)
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_silence_has_no_power_and_no_centroid():
    silence = np.zeros(16000, np.float32)
    assert not audio.Spectrogram()(silence).any()
    assert not audio.SpectralCentroid(16000)(silence).any()


def test_a_minute_survives_the_round_trip():
    for x in (MINUTE, MINUTE.astype(float)):
        back = audio.InverseSpectrogram()(audio.Spectrogram(power=0)(x))
        np.testing.assert_allclose(back, x, atol=10 * np.finfo(x.dtype).eps)


@pytest.mark.parametrize(
    "options",
    [
        {"n_fft": 6, "hop_length": 1},
        {"n_fft": 74, "hop_length": 5, "normalized": True},
        {"n_fft": 512, "win_length": 301, "hop_length": 100, "pad": 10},
        {"n_fft": 30, "onesided": False, "pad": 777},
        {"n_fft": 50, "hop_length": 50, "center": False, "window": audio.WindowType.HAMMING},
    ],
)
def test_round_trip_with_other_frames(options):
    bins = audio.Spectrogram(power=0, **options)(NOISE)
    kept = bins.copy()
    np.testing.assert_allclose(audio.InverseSpectrogram(6000, **options)(bins), NOISE, atol=1e-12)
    np.testing.assert_array_equal(bins, kept)


def test_samples_that_no_window_covers_are_zero():
    options = {"n_fft": 8, "hop_length": 20, "center": False}
    back = audio.InverseSpectrogram(7000, **options)(audio.Spectrogram(power=0, **options)(NOISE))
    covered = np.isin(np.arange(6000) % 20, range(1, 8))
    np.testing.assert_allclose(back, np.pad(NOISE * covered, [(0, 0), (0, 1000)]), atol=1e-12)


def test_padding_stays_unless_a_length_is_given():
    back = audio.InverseSpectrogram(pad=100)(audio.Spectrogram(pad=100, power=0)(NOISE))
    np.testing.assert_allclose(back, np.pad(NOISE, [(0, 0), (100, 100)]), atol=1e-12)


@pytest.mark.parametrize("dtype", [np.int32, np.float16])
def test_inverse_casts_other_types(dtype):
    bins, op = audio.Spectrogram(power=0)(NOISE).astype(dtype), audio.InverseSpectrogram()
    np.testing.assert_array_equal(op(bins), op(bins.astype(np.float32)), strict=True)


@pytest.mark.parametrize("n_fft", [400, 255])
def test_griffin_lim_recovers_the_end_of_a_long_clip(n_fft):
    magnitudes = audio.Spectrogram(n_fft, hop_length=100, power=1)
    wanted = magnitudes(MINUTE[:, :80000])
    found = magnitudes(audio.GriffinLim(n_fft, hop_length=100, power=1, length=80000)(wanted))
    assert np.linalg.norm((found - wanted)[..., -200:]) < 0.2 * np.linalg.norm(wanted[..., -200:])


def test_griffin_lim_keeps_leading_axes_and_takes_any_length():
    ones = np.ones((1, 2, 201, 41))
    assert audio.GriffinLim(n_iter=1)(ones).shape == (1, 2, 8000)
    assert audio.GriffinLim(n_iter=1, length=5000)(ones).shape == (1, 2, 5000)


def test_griffin_lim_refuses_negative_magnitudes():
    with pytest.raises(RuntimeError, match="GriffinLim: magnitudes cannot be negative, got -1"):
        audio.GriffinLim()(-np.ones((201, 5)))


def test_griffin_lim_starts_afresh_in_each_row():
    rows = dataset.NumpySlicesDataset(np.ones((6, 201, 5)), ["x"]).map(audio.GriffinLim(n_iter=1))
    assert len({x.tobytes() for (x,) in rows.create_tuple_iterator(output_numpy=True)}) == 6
