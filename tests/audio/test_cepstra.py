import audio_cases as cases
import numpy as np
import pytest

from sporeform import audio
from sporeform.audio import _cepstra
from sporeform.audio._cepstra import _product

SPEECH = cases.given("waveform", "speech")


def test_cepstrum_of_silence():
    first = audio.MFCC()(np.zeros(16000, np.float32))[0]
    np.testing.assert_allclose(first, -1131.37, atol=0.01)


def test_partial_options_are_filled_in_and_not_changed():
    options = {"n_mels": 40, "n_fft": 512}
    assert audio.MFCC(melkwargs=options)(SPEECH).shape == (2, 40, 79)
    assert audio.LFCC(speckwargs=options)(SPEECH).shape == (2, 40, 79)
    assert options == {"n_mels": 40, "n_fft": 512}


@pytest.mark.parametrize("op", [audio.MFCC(), audio.MFCC(log_mels=True), audio.LFCC()])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_long_clips_in_blocks_keep_the_floor_of_the_whole(monkeypatch, op, dtype):
    swelling = (SPEECH * np.logspace(-6, 0, SPEECH.shape[1])).astype(dtype)
    clips = swelling[0], swelling, np.stack([swelling, swelling / 100])
    expected = [op(clip) for clip in clips]
    monkeypatch.setattr(_cepstra, "_MOST_LEVELS", 0)
    monkeypatch.setattr(_cepstra, "_BLOCK_LEVELS", 128 * 23)
    for clip, whole in zip(clips, expected, strict=True):
        # The matrix product may add in another order.
        np.testing.assert_allclose(op(clip), whole, rtol=1e-5, atol=1e-3)


def test_a_long_clip_needs_little_memory_beyond_its_output(working_memory):
    assert working_memory(audio.MFCC(), np.zeros(14_000_000, np.float32)) < 3e6


@pytest.mark.parametrize("frames", [1, 48, 49, 96, 1001])
@pytest.mark.parametrize("leading", [(), (2, 3)])
def test_a_product_in_pieces_equals_the_whole(frames, leading):
    # Small whole numbers, whose sums are exact in any order.
    rng = np.random.default_rng(0)
    matrix = rng.integers(-9, 9, (40, 128)).astype(np.float32)
    levels = rng.integers(-9, 9, (*leading, 128, frames)).astype(np.float32)
    np.testing.assert_array_equal(_product(matrix, levels), matrix @ levels, strict=True)
