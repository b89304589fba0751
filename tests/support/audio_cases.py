"""The audio calls whose results are recorded, and the inputs that they take.

Only a fixed sample of each result is stored, with its shape and its peak.
"""

import functools
from typing import NamedTuple

import numpy as np
import recorded

RATE = 16000
KEPT = 96


class Member(NamedTuple):
    """An enum's member, to be looked up in whichever library runs the case."""

    kind: str
    name: str


class Case(NamedTuple):
    op: str
    args: tuple
    kwargs: dict
    #: What the op takes: one of FORMS.
    form: str
    #: The largest error, as a share of the result's peak.
    tolerance: float

    def build(self, library):
        def resolve(value):
            if isinstance(value, dict):
                return {name: resolve(item) for name, item in value.items()}
            if isinstance(value, Member):
                return getattr(getattr(library, value.kind), value.name)
            return value

        return getattr(library, self.op)(*map(resolve, self.args), **resolve(self.kwargs))


def case(op, *args, form="waveform", tolerance=5e-6, **kwargs):
    return Case(op, args, kwargs, form, tolerance)


def members(kind, names):
    return [Member(kind, name) for name in names.split()]


def reference_stft(waveform, n_fft=400, hop=200):
    padded = np.pad(waveform, [(0, 0)] * (waveform.ndim - 1) + [(n_fft // 2,) * 2], "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, n_fft, -1)[..., ::hop, :]
    return np.fft.rfft(frames * np.hanning(n_fft + 1)[:-1]).swapaxes(-1, -2)


def pairs(numbers):
    return np.stack([numbers.real, numbers.imag], -1)


FORMS = {
    "waveform": lambda x: x,
    "late": lambda x: np.concatenate([0.002 * _noise((len(x), 24000)), x], -1),
    "codes": lambda x: np.round((x + 1) * 127.5),
    "complex": lambda x: pairs(reference_stft(x)),
    "power": lambda x: abs(reference_stft(x)) ** 2,
    "decibels": lambda x: 20 * np.log10(abs(reference_stft(x)) + 1e-4),
    "features": lambda x: np.log(abs(reference_stft(x))[:, :40] + 1e-4).swapaxes(1, 2),
}
FORMS["complex64"] = FORMS["complex"]


def _noise(shape):
    return np.random.default_rng(0).uniform(-1, 1, shape)


@functools.cache
def clip(source):
    """Return stereo "noise" or synthetic "speech", or a mono "minute" of both."""
    if source == "noise":
        return 0.9 * _noise((2, 8000))
    speech = recorded.load("audio_speech")["samples"] / 32768
    if source == "speech":
        return np.stack([speech, speech[::-1]]) + 1e-3 * _noise((2, len(speech)))
    swell = 0.6 + 0.4 * np.cos(np.arange(60 * RATE) / 50000)
    return np.resize(speech, 60 * RATE) * swell + 1e-3 * _noise((1, 60 * RATE))


@functools.lru_cache(maxsize=8)
def given(form, source):
    # In float32, the references' summed phases drift.
    dtype = np.float64 if form == "complex64" else np.float32
    array = np.ascontiguousarray(FORMS[form](clip(source)), dtype)
    array.flags.writeable = False
    return array


def sample(result):
    """Return the first and last values of a result, and others spread through it."""
    places = np.random.default_rng(0).integers(0, result.size, KEPT)
    places[:2] = 0, -1
    return result.ravel()[places]


# The references run their recursions in float32, which costs more as the corner frequency falls.
def biquad(kind, *args, tolerance=5e-5, **kwargs):
    return case(f"{kind}Biquad", *args, tolerance=tolerance, **kwargs)


SLANEY = {"norm": Member("NormType", "SLANEY")}
SLANEY_SCALE = Member("MelType", "SLANEY")
MEL_OPTIONS = {
    "n_fft": 512, "win_length": 400, "hop_length": 160, "f_min": 20.0, "f_max": 7600.0, "pad": 3,
    "n_mels": 40, "window": Member("WindowType", "HAMMING"), "power": 1.0, "normalized": True,
    "center": True, "pad_mode": Member("BorderType", "CONSTANT"), "onesided": True,
    "mel_scale": SLANEY_SCALE, **SLANEY,
}  # fmt: skip
FOURTH_ORDER = [1, -2.3695, 2.314, -1.0547, 0.1874], [0.0048, 0.0193, 0.0289, 0.0193, 0.0048]
ADVANCE = np.linspace(0, np.pi * 200, 201)[:, None]
BORDERS = members("BorderType", "CONSTANT EDGE REFLECT SYMMETRIC")
PLAIN_DCT = Member("NormMode", "NONE")

#: The first case of each op also runs on a minute of audio.
CASES = [
    biquad("", 0.2, 0.3, 0.1, 1.1, -0.4, 0.2),
    biquad("Allpass", RATE, 800),
    biquad("Band", RATE, 800),
    biquad("Band", RATE, 800, 0.3, noise=True),
    biquad("Bandpass", RATE, 800),
    biquad("Bandpass", RATE, 800, 0.3, const_skirt_gain=True),
    biquad("Bandreject", RATE, 800),
    biquad("Bass", RATE, 6, tolerance=1e-3),
    biquad("Deemph", 44100),
    biquad("Deemph", 48000),
    biquad("Equalizer", RATE, 1500, 5.5, 0.9),
    biquad("Highpass", RATE, 1000),
    biquad("Lowpass", RATE, 3000),
    biquad("Lowpass", 44100, 200, 0.5, tolerance=1e-3),
    *(biquad("Riaa", rate, tolerance=1e-3) for rate in (44100, 48000, 88200, 96000)),
    biquad("Treble", RATE, -8),
    case("LFilter", *FOURTH_ORDER, tolerance=5e-5),
    case("LFilter", [0.5, -0.3], [1.0, 0.7], clamp=False),
    case("LFilter", [1, 0, 0, 0, 0], [0.5, 0.4, 0.3, 0.2, 0.1]),
    case("Filtfilt", *FOURTH_ORDER, tolerance=5e-5),
    case("Filtfilt", [1.0, -0.5, 0.2], [1.0, 0.7, 0.3]),
    case("Gain", 4.5),
    case("Vol", 1.7),
    *(case("Vol", 3, unit) for unit in members("GainType", "POWER DB")),
    case("Contrast"),
    case("DCShift", 0.3),
    case("DCShift", 0.5, 0.05),
    case("DCShift", -0.4),
    *(
        case("Fade", 5000, 4000, shape)
        for shape in members("FadeShape", "LINEAR QUARTER_SINE HALF_SINE EXPONENTIAL")
    ),
    # One 16-bit step, or one code, where a value lies on the edge between two.
    case("Dither", tolerance=1e-4),
    case("Dither", noise_shaping=True, tolerance=1e-4),
    case("MuLawEncoding"),
    case("MuLawEncoding", 16),
    case("MuLawDecoding", form="codes"),
    case("Overdrive"),
    case("Overdrive", 5, 80),
    case("Phaser", RATE),
    case("Phaser", 8000, 0.8, 1.2, 5.0, 0.7, 2.0, sinusoidal=False),
    case("Flanger", RATE, tolerance=2e-5),
    case(
        "Flanger",
        RATE,
        5.0,
        6.0,
        -60.0,
        90.0,
        3.0,
        40.0,
        Member("Modulation", "TRIANGULAR"),
        Member("Interpolation", "QUADRATIC"),
        tolerance=5e-5,
    ),
    case("DetectPitchFrequency", RATE),
    case("DetectPitchFrequency", 8000, 0.02, 5, 100, 1000),
    case("Resample", 44100, RATE, tolerance=3e-5),
    case("Resample", 48000, RATE),
    case("Resample", RATE, 22050, tolerance=3e-5),
    case("Resample", 8000, 48000, lowpass_filter_width=16, rolloff=0.9),
    case("Resample", 3, 2, Member("ResampleMethod", "KAISER_WINDOW")),
    case("Resample", 200.9, 300, Member("ResampleMethod", "KAISER_WINDOW"), beta=6.0),
    case("Spectrogram"),
    *(
        case("Spectrogram", 256, 201, 77, window=window, power=1.0)
        for window in members("WindowType", "BARTLETT BLACKMAN HAMMING KAISER")
    ),
    *(case("Spectrogram", 1024, hop_length=2000, pad=9, pad_mode=mode) for mode in BORDERS),
    case("Spectrogram", 441, power=0.0, normalized=True, center=False),
    case("Spectrogram", 202, power=0.7, onesided=False, tolerance=5e-5),
    case("SpectralCentroid", RATE, tolerance=5e-5),
    case("SpectralCentroid", 11025, 256, 200, 100, 5, tolerance=5e-5),
    case("InverseSpectrogram", form="complex"),
    case("InverseSpectrogram", 7000, win_length=300, pad=10, normalized=True, form="complex"),
    case("InverseSpectrogram", 30000, hop_length=100, form="complex"),
    # Each iteration magnifies rounding in the phases of quiet bins.
    case("GriffinLim", n_iter=4, rand_init=False, form="power", tolerance=2e-3),
    case(
        "GriffinLim",
        n_iter=2,
        power=3.0,
        momentum=0.3,
        rand_init=False,
        form="power",
        tolerance=2e-3,
    ),
    case("TimeStretch", fixed_rate=1.25, form="complex64"),
    case("TimeStretch", 100, 201, 0.7, form="complex64"),
    case("PhaseVocoder", 0.75, ADVANCE, form="complex64"),
    case("PitchShift", RATE, 12, tolerance=1e-3),
    case("PitchShift", RATE, -12, n_fft=400, hop_length=80, tolerance=1e-3),
    case("PitchShift", 1600, 3, tolerance=1e-3),
    case("MelScale", 80, form="power", tolerance=2e-5),
    case(
        "MelScale",
        30,
        11025,
        50,
        5000,
        mel_type=SLANEY_SCALE,
        **SLANEY,
        form="power",
        tolerance=2e-5,
    ),
    case("MelSpectrogram", RATE, 400, 400, 160, n_mels=80, tolerance=2e-5),
    case("MelSpectrogram", RATE, **MEL_OPTIONS, tolerance=2e-5),
    case("MFCC", tolerance=1e-4),
    case("MFCC", RATE, 13, norm=PLAIN_DCT, log_mels=True, melkwargs=MEL_OPTIONS, tolerance=1e-4),
    case("LFCC", tolerance=1e-4),
    case("LFCC", RATE, 30, 12, 100.0, 6000.0, norm=PLAIN_DCT, log_lf=True, tolerance=1e-4),
    case("AmplitudeToDB", form="power"),
    case("AmplitudeToDB", Member("ScaleType", "MAGNITUDE"), 3.0, top_db=50.0, form="power"),
    case("DBToAmplitude", 2.0, 0.5, form="decibels"),
    case("Angle", form="complex"),
    case("ComplexNorm", form="complex"),
    case("ComplexNorm", 0.3, form="complex"),
    case("Magphase", 2.0, form="complex"),
    *(case("ComputeDeltas", 5 + 3 * i, mode, form="decibels") for i, mode in enumerate(BORDERS)),
    case("SlidingWindowCmn", form="features", tolerance=5e-5),
    case("SlidingWindowCmn", 15, 4, form="features"),
    case("SlidingWindowCmn", 15, 25, form="features"),
    case("SlidingWindowCmn", 21, center=True, norm_vars=True, form="features", tolerance=2e-4),
    case("MaskAlongAxis", 20, 90, -3.0, 1, form="decibels"),
    case("MaskAlongAxis", 5, 30, 7.0, 2, form="decibels"),
    case("MaskAlongAxisIID", 0, 1.0, 2, form="decibels"),
    case("FrequencyMasking", False, 100, 30, 2.0, form="decibels"),
    case("TimeMasking", False, 30, 4, form="decibels"),
    case("Vad", RATE, form="late"),
    case("Vad", RATE, 5.0, 0.1, 0.4, 0.1, 0.05, measure_freq=35.0, form="late"),
]


def runs():
    """Yield the name, the case and the source of each recorded result."""
    seen = {}
    for source in ("noise", "speech", "minute"):
        for one in CASES:
            number = seen[one.op, source] = seen.get((one.op, source), -1) + 1
            # Steady noise may hold no voice, and what Vad does then is tested by itself.
            if not (source == "minute" and number or source == "noise" and one.op == "Vad"):
                yield f"{one.op}-{number}-{source}", one, source


#: Calls of the functions that make matrices.
MATRICES = [
    case("melscale_fbanks", 201, 0.0, 8000.0, 40, RATE, tolerance=2e-5),
    case(
        "melscale_fbanks", 65, 30.0, 5000.0, 9, 11025, SLANEY["norm"], SLANEY_SCALE, tolerance=2e-5
    ),
    case("linear_fbanks", 33, 100.0, 7000.0, 5, RATE),
    case("create_dct", 13, 40, tolerance=2e-5),
    case("create_dct", 20, 20, Member("NormMode", "ORTHO"), tolerance=2e-5),
]
