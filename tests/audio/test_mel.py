import audio_cases as cases
import numpy as np
import pytest

from sporeform import audio, dataset, transforms

SPEECH = cases.given("waveform", "speech")
CHAINS = [
    [audio.Spectrogram(), audio.MelScale(40), audio.AmplitudeToDB()],
    [audio.Spectrogram(power=1), audio.MelScale(40), audio.MelScale(9, n_stft=40)],
    [audio.Spectrogram(201, onesided=False), audio.MelScale(40)],
    [audio.Spectrogram(power=0), audio.AmplitudeToDB()],
    [audio.Spectrogram(power=0), audio.ComplexNorm(), audio.MelScale(40)],
    [audio.MelSpectrogram(n_mels=40), audio.AmplitudeToDB(top_db=30)],
    [audio.MelSpectrogram(n_mels=40), transforms.TypeCast(np.float64)],
]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("ops", CHAINS)
def test_fused_equals_unfused(ops, dtype):
    clips = np.stack([SPEECH[0], SPEECH[1] / 1000]).astype(dtype)
    expected = list(clips)
    for op in ops:
        expected = [op(x) for x in expected]
    np.testing.assert_array_equal(transforms.Compose(ops)(clips[0]), expected[0], strict=True)
    batches = dataset.NumpySlicesDataset(clips, ["x"], shuffle=False).map(ops).batch(2)
    [(batch,)] = batches.create_tuple_iterator(output_numpy=True)
    np.testing.assert_array_equal(batch, np.stack(expected), strict=True)


def test_a_source_may_reuse_its_buffer():
    def rows():
        buffer = np.empty(1000, np.float32)
        for start in range(0, 8000, 1000):
            buffer[:] = SPEECH[0, start : start + 1000]
            yield (buffer,)

    op = audio.MelSpectrogram(n_mels=40)
    [(batch,)] = (
        dataset.GeneratorDataset(rows, ["x"])
        .map(op)
        .batch(8)
        .create_tuple_iterator(output_numpy=True)
    )
    np.testing.assert_array_equal(batch, op(SPEECH[0, :8000].reshape(8, 1000)))


def test_a_fused_mel_scale_still_checks_its_bins():
    with pytest.raises(RuntimeError, match="MelScale: n_stft is 201"):
        transforms.Compose([audio.Spectrogram(512), audio.MelScale(40)])(SPEECH)


def test_mel_spectrogram_is_always_one_sided():
    expected = audio.MelSpectrogram(n_mels=40)(SPEECH)
    np.testing.assert_array_equal(
        audio.MelSpectrogram(n_mels=40, onesided=False, f_max=0)(SPEECH), expected
    )


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_mel_spectrogram_needs_no_memory_beyond_its_output(working_memory, dtype, step):
    assert working_memory(audio.MelSpectrogram(n_mels=40), np.ones(2_000_000, dtype)[::step]) < 1e6


def test_fused_decibels_need_no_memory_beyond_their_output(working_memory):
    assert working_memory(transforms.Compose(CHAINS[0]), np.ones(2_000_000, np.float32)) < 1e6


@pytest.mark.parametrize("norm", audio.NormType)
@pytest.mark.parametrize("level", [1e-12, 1, 1e12])
@pytest.mark.parametrize(("n_fft", "n_mels"), [(400, 128), (400, 40), (2048, 20), (1024, 80)])
def test_inverse_mel_scale_maps_back_to_its_input(n_fft, n_mels, level, norm):
    scale = audio.MelScale(n_mels, n_stft=n_fft // 2 + 1, norm=norm)
    mels = scale(audio.Spectrogram(n_fft)(SPEECH)) * np.float32(level)
    bins = audio.InverseMelScale(n_fft // 2 + 1, n_mels, norm=norm)(mels)
    assert bins.min() >= 0
    errors = np.linalg.norm(np.float64(scale(bins) - mels), axis=1)
    assert (errors < 0.01 * np.linalg.norm(np.float64(mels), axis=1)).all()


def test_inverse_mel_scale_finds_the_closest_fit_when_none_is_exact():
    from scipy.optimize import nnls

    mels = np.random.default_rng(0).normal(1, 1, (40, 1))
    matrix = audio.melscale_fbanks(101, 0, 8000, 40, 16000).T
    bins = audio.InverseMelScale(101, 40)(mels)
    assert bins.shape == (1, 101, 1)
    best = nnls(matrix.astype(float), mels[:, 0])[1]
    assert np.linalg.norm(matrix @ bins[0] - mels) == pytest.approx(best, rel=1e-3)


@pytest.mark.parametrize("frames", [1, 5, 19])
def test_inverse_mel_scale_solves_short_clips_together_as_it_does_each(frames):
    mels = np.random.default_rng(0).random((7, 23, frames), np.float32)
    op = audio.InverseMelScale(101, 23)
    np.testing.assert_array_equal(op(mels), np.concatenate([op(clip) for clip in mels]))
