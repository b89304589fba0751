"""What holds for every op."""

import copy
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import audio_cases as cases
import numpy as np
import pytest

from sporeform import audio, dataset, transforms
from sporeform.core import isa

FIRST_CASES = {case.op: case for case in reversed(cases.CASES)}
FIRST_CASES["InverseMelScale"] = cases.case("InverseMelScale", 300, 201, form="power")
# Its phase advance must have the input's dtype.
FIRST_CASES["PhaseVocoder"] = cases.case(
    "PhaseVocoder", 0.8, np.float32(cases.ADVANCE), form="complex"
)
FIRST_CASES["TimeStretch"] = FIRST_CASES["TimeStretch"]._replace(form="complex")
# These share something between rows: a floor, a trigger, or an oscillator.
COUPLED = {"AmplitudeToDB", "MFCC", "LFCC", "Vad", "Flanger"}
FULL_SCALE = ["Vol", "DCShift", "Overdrive", "Phaser", "Flanger", "Contrast", "MuLawEncoding"]
FLOAT_ONLY = [n for n in FIRST_CASES if n.endswith(("Biquad", "LFilter", "Filtfilt", "Frequency"))]
TONE = (16383 * np.sin(2 * np.pi * 440 / 16000 * np.arange(16000))).astype(np.int16)[None]


def made(name):
    case = FIRST_CASES[name]
    return case.build(audio), cases.given(case.form, "speech")


@pytest.fixture(params=sorted(FIRST_CASES))
def name(request):
    return request.param


def assert_same(actual, expected):
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


def test_layout_and_byte_order_do_not_matter(name):
    op, x = made(name)
    unaligned = np.frombuffer(b"0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)
    backwards = x[::-1, ::-1].copy()[::-1, ::-1]
    for view in (np.asfortranarray(x), backwards, unaligned, x.astype(">f4")):
        assert_same(result := op(view), op(x))
        assert all(part.flags.c_contiguous for part in result)


def test_input_is_neither_changed_nor_returned(name):
    op, x = made(name)
    given = x.copy()
    result = op(given)
    assert_same(given, x)
    assert not any(np.shares_memory(part, given) for part in result)


def test_leading_axes_are_kept(name):
    op, x = made(name)
    if name == "Magphase":
        op = lambda x, both=op: both(x)[1]  # noqa: E731
    assert_same(op(np.stack([x] * 3)[None]), np.stack([op(x)] * 3)[None])
    if name not in COUPLED:
        assert_same(op(x[1:])[0], op(x)[1])


def test_float64_agrees_with_float32(name):
    op, x = made(name)
    narrow = np.asarray(op(x))
    if name == "PhaseVocoder":
        op = audio.PhaseVocoder(op.rate, cases.ADVANCE)
    wide = np.asarray(op(x.astype(np.float64)))
    fixed = name in ("MFCC", "LFCC", "DetectPitchFrequency", "MuLawEncoding")
    assert wide.dtype == (narrow.dtype if fixed else np.float64)
    # A code may round the other way, and iterations magnify rounding.
    loose = name in ("MuLawEncoding", "GriffinLim", "InverseMelScale", "PitchShift")
    np.testing.assert_allclose(wide, narrow, atol=(5e-3 if loose else 1e-4) * abs(narrow).max())


def test_compose_and_map_equal_direct_calls(name):
    op, x = made(name)
    rows = np.stack([x, x[::-1] / 100, x / 2])
    assert_same(transforms.Compose([op])(x), op(x))
    outputs = ["x", "angle"] if name == "Magphase" else ["x"]
    for source in (
        dataset.GeneratorDataset([(row,) for row in rows], ["x"], shuffle=False),
        dataset.NumpySlicesDataset(rows, ["x"], shuffle=False),
    ):
        mapped = source.map(op, ["x"], outputs).create_tuple_iterator(output_numpy=True)
        for columns, row in zip(mapped, rows, strict=True):
            assert_same(columns if name == "Magphase" else columns[0], op(row))


def test_ops_pickle_and_are_shared_by_threads(name):
    op, x = made(name)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(op, [x] * 3))
    for result in (*results, pickle.loads(pickle.dumps(op))(x), copy.deepcopy(op)(x)):
        assert_same(result, op(x))


def test_bad_input_is_refused_by_name(name):
    op, x = made(name)
    for bad in (x[:0], x[:1, :2].astype(str), np.array(0.5)):
        with pytest.raises(RuntimeError, match=f"^{name}: "):
            op(bad)
    for bad in (x.astype(complex), 0.5, None):
        with pytest.raises(TypeError, match=f"^{name}: "):
            op(bad)


def test_tiny_and_non_finite_input_gives_a_result_or_an_error(name):
    op, x = made(name)
    spoiled = x.copy()
    spoiled.reshape(-1)[[5, 900, -7]] = np.nan, np.inf, 1e38
    time_axis = 2 if x.ndim > 2 else 1
    for odd in (spoiled, *(x.take(range(count), time_axis) for count in (1, 2, 17))):
        try:
            assert np.asarray(op(odd)).dtype == np.asarray(op(x)).dtype
        except RuntimeError as error:
            assert str(error).startswith(f"{name}: ")


def test_silence_gives_finite_results(name):
    op, x = made(name)
    assert np.isfinite(op(np.zeros_like(x))).all()


def test_only_three_ops_take_lists():
    samples = TONE[0, :500] / 32768
    for name in ("Biquad", "Spectrogram", "SpectralCentroid"):
        op, _ = made(name)
        assert_same(op(samples.tolist()), op(samples))
    with pytest.raises(TypeError, match="Gain: the input must be a NumPy array, got list"):
        audio.Gain()([0.5])


def test_rows_that_lack_an_axis_are_refused_in_map():
    rows = dataset.NumpySlicesDataset(np.ones((5, 9), np.float32), ["x"]).map(audio.ComputeDeltas())
    with pytest.raises(RuntimeError, match=r"ComputeDeltas: .* got shape \(9,\)"):
        list(rows)


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.int64, np.uint8, np.float16, bool])
@pytest.mark.parametrize("name", ["Spectrogram", "MelSpectrogram", "Resample", "Gain"])
def test_integers_are_cast_without_scaling(name, dtype):
    op, samples = made(name)[0], TONE.astype(dtype)
    assert_same(op(samples), op(samples.astype(np.float32)))


@pytest.mark.parametrize("name", FULL_SCALE)
def test_full_scale_ops_refuse_loud_integers_only(name):
    op, _ = made(name)
    for loud in (TONE, np.array([[-2, -3, 0]])):
        with pytest.raises(RuntimeError, match=f"{name}: samples must lie within ±1.* / 32768"):
            op(loud)
    assert op(np.array([[-1, 1, 0]])).shape == op(np.array([[-2.0, 3, 0]])).shape == (1, 3)


@pytest.mark.parametrize("name", FLOAT_ONLY)
def test_filters_and_pitch_detection_refuse_integers(name):
    with pytest.raises(RuntimeError, match="float16, float32 or float64, got int16"):
        made(name)[0](TONE)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("Spectrogram(window='hann')", TypeError),
        ("Spectrogram(power=None)", TypeError),
        ("Spectrogram(np.int64(400))", TypeError),
        ("Gain(True)", TypeError),
        ("Gain(np.float32(1))", TypeError),
        ("AmplitudeToDB(top_db=None)", TypeError),
        ("MFCC(melkwargs={'n_fft': 1.5})", TypeError),
        ("PhaseVocoder(1.0, [0.0])", TypeError),
        ("melscale_fbanks(9, 0, 8000, 2, 16000, 'slaney')", TypeError),
        ("Gain(2e7)", ValueError),
        ("Vol(-1)", ValueError),
        ("Vol(0, audio.GainType.POWER)", ValueError),
        ("LowpassBiquad(16000, 100, Q=0)", ValueError),
        ("LowpassBiquad(0, 100)", ValueError),
        ("BassBiquad(16000, 1e7)", ValueError),
        ("Biquad(1, 0, 0, 0, 0, 0)", ValueError),
        ("LFilter([1, 2], [1])", ValueError),
        ("DeemphBiquad(16000)", ValueError),
        ("RiaaBiquad(16000)", ValueError),
        ("Spectrogram(400, 401)", ValueError),
        ("Spectrogram(2**18 + 1)", ValueError),
        ("TimeMasking(mask_value=-1)", ValueError),
        ("FrequencyMasking(mask_value=-1)", ValueError),
        ("MFCC(dct_type=3)", ValueError),
        ("MelScale(f_min=9000)", ValueError),
        ("MelScale(f_max=1e-40)", ValueError),
        ("MelScale(2**20, n_stft=2**20)", ValueError),
        ("linear_fbanks(9, 100, 50, 2, 16000)", ValueError),
        ("create_dct(0, 3)", ValueError),
        ("MuLawEncoding(1)", ValueError),
        ("MuLawDecoding(1)", ValueError),
        ("Phaser(16000, delay_ms=0)", ValueError),
        ("Flanger(2_000_000)", ValueError),
        ("Resample(16_000_000, 1)", ValueError),
        ("Resample(0.5, 1)", ValueError),
        ("PitchShift(16000, 121)", ValueError),
        ("TimeStretch(fixed_rate=1e-9)", ValueError),
        ("SlidingWindowCmn(0, center=True)", ValueError),
        ("DetectPitchFrequency(16000, freq_low=1e-9)", ValueError),
        ("Vad(16000, noise_up_time=0.001)", ValueError),
        ("Vad(16000, measure_freq=1e-9)", ValueError),
    ],
)
def test_bad_arguments_are_refused_at_once(call, error):
    with pytest.raises(error, match=f"^{call.partition('(')[0]}: "):
        eval(f"audio.{call}")


@pytest.mark.parametrize(
    ("call", "shape"),
    [
        ("LFilter([], [])", (9,)),
        ("Filtfilt([0, 1], [1, 1])", (9,)),
        ("Fade(10)", (9,)),
        ("Flanger(16000)", (5, 9)),
        ("Flanger(16000)", (9,)),
        ("Spectrogram(center=False)", (399,)),
        ("MelSpectrogram()", (200,)),
        ("MFCC()", (200,)),
        ("MFCC(n_mfcc=129)", (999,)),
        ("MFCC(melkwargs={'pad_mode': audio.BorderType.EDGE})", (999,)),
        ("LFCC(n_lfcc=401)", (999,)),
        ("LFCC(speckwargs={'pad_mode': audio.BorderType.EDGE})", (999,)),
        ("MelScale()", (200, 3)),
        ("InverseMelScale(201)", (127, 3)),
        ("InverseSpectrogram()", (200, 3, 2)),
        ("InverseSpectrogram()", (201, 1, 2)),
        ("InverseSpectrogram(n_fft=401)", (201, 3, 2)),
        ("GriffinLim(momentum=1)", (201, 3)),
        ("GriffinLim(length=400)", (201, 3)),
        ("GriffinLim()", (200, 3)),
        ("PhaseVocoder(2, np.zeros((4, 1)))", (5, 3, 2)),
        ("PhaseVocoder(2, np.zeros((5, 1), np.float32))", (5, 3, 2)),
        ("Angle()", (4, 3)),
        ("AmplitudeToDB()", (9,)),
        ("MaskAlongAxis(2, 3, 0, 1)", (4, 9)),
        ("TimeMasking(True, 10)", (40, 9)),
        ("DetectPitchFrequency(16000)", (2000,)),
        ("DetectPitchFrequency(16000, freq_low=3400, freq_high=85)", (9000,)),
        ("Vad(16000, hp_lifter_freq=3000)", (9000,)),
    ],
)
def test_calls_that_cannot_work_are_refused(call, shape):
    op = eval(f"audio.{call}")
    with pytest.raises(RuntimeError, match=f"^{call.partition('(')[0]}: "):
        op(np.ones(shape))


def test_modules_offer_the_names_that_they_have_in_mindspore():
    assert len(set(audio.__all__) - {"AudioTensorOperation"}) == 66
    assert audio.utils.melscale_fbanks is audio.melscale_fbanks
    assert audio.transforms.Gain is audio.Gain
    assert audio.transforms.WindowType is audio.utils.WindowType


DIGEST = """
import zlib, numpy as np, audio_cases as cases
from sporeform import audio
for case in [*cases.CASES, cases.case("InverseMelScale", 300, 201, form="power")]:
    x = cases.given(case.form, "speech")
    for dtype in {x.dtype.char, "d"}:
        print(case.op, dtype, zlib.crc32(np.asarray(case.build(audio)(x.astype(dtype))).tobytes()))
for rows, columns in [(2, 37), (3, 5), (37, 131)]:
    for dtype in "hfd":
        x = np.arange(rows * columns).astype(dtype).reshape(columns, rows)
        for op in audio.Fade(2, 1), audio.ComputeDeltas(), audio.TimeMasking(False, 1, 1):
            print(op, x.shape, dtype, zlib.crc32(op(x).tobytes() + op(x.T).tobytes()))
"""


def test_cpu_variants_give_equal_bits():
    def digest(level):
        env = os.environ | {"SPOREFORM_ISA": level, "PYTHONPATH": os.pathsep.join(sys.path)}
        done = subprocess.run(
            [sys.executable, "-c", DIGEST], env=env, capture_output=True, check=True
        )
        return set(done.stdout.splitlines())

    first, *others = map(digest, isa.SUPPORTED)
    assert len(first) > len(cases.CASES)
    for other in others:
        assert other == first
