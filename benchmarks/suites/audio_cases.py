"""What the audio suite times: each op, and the same work in each peer that offers it."""

import functools
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import librosa
import numpy as np
import soxr
import torch
from harness import MINDSPORE
from scipy import signal
from torchaudio import functional as F
from torchaudio import transforms as T

from sporeform import audio

TORCH = "torchaudio"
#: Makes each kind of input from a waveform and its rate.
FORMS = {
    "waveform": lambda x, rate: x,
    "fading": lambda x, rate: x * np.logspace(0, -60, x.shape[-1]).astype(x.dtype),
    # Flanger takes an axis of at most four channels.
    "channels": lambda x, rate: x if x.ndim == 2 else x[..., None, :],
    "codes": lambda x, rate: audio.MuLawEncoding()(x),
    "complex": lambda x, rate: audio.Spectrogram(512, power=0)(x),
    "power": lambda x, rate: audio.Spectrogram(512)(x),
    "mel": lambda x, rate: audio.MelSpectrogram(rate, 512, n_mels=23)(x),
    "decibels": lambda x, rate: audio.AmplitudeToDB()(audio.MelSpectrogram(rate, 512, 512, 61)(x)),
    "features": lambda x, rate: FORMS["decibels"](x, rate)[..., :83, :].swapaxes(-1, -2).copy(),
}


class Case(NamedTuple):
    name: str
    #: Builds the op from sporeform's audio package, or from MindSpore's.
    op: Callable
    #: Builds torchaudio's.
    torchaudio: Callable
    #: The functions of other peers, which take NumPy arrays.
    others: dict
    form: str = "waveform"
    #: The lowest grade that passes, by peer.
    required: dict = {}
    #: The most samples for a peer that is hopelessly slow, or that cannot do the work.
    most: dict = {}
    moves: str | None = None


def case(name, args, torchaudio, form="waveform", label="", **more):
    """`args` may be a function of the library. Other keywords name peers, or fields of `Case`."""

    def op(library):
        return getattr(library, name)(*(args(library) if callable(args) else args))

    fields = {key: more.pop(key) for key in Case._fields if key in more}
    return Case(f"{name} {label}".strip(), op, torchaudio, more, form, **fields)


def same(name, args, form="waveform", **more):
    """An op that torchaudio has under the same name, with the same arguments."""
    return case(name, args, partial(getattr(T, name), *args), form, **more)


def function(name, call, args, form="waveform", **more):
    return case(name, args, lambda: lambda x: call(x, *args), form, **more)


def biquad(kind, call, *args, dtype, **more):
    # SciPy is spared the clamping.
    sections = np.concatenate(getattr(audio, f"{kind}Biquad")(*args)._coefficients, dtype=dtype)
    scipy = partial(signal.sosfilt, sections[None])
    return function(f"{kind}Biquad", call, args, SciPy=scipy, **more)


def linear(name, label, design, dtype):
    b, a = (np.float32(side).astype(dtype) for side in design)
    call = partial(getattr(F, name.lower()), a_coeffs=torch.tensor(a), b_coeffs=torch.tensor(b))
    options = {"padtype": None} if name == "Filtfilt" else {}
    scipy = partial(getattr(signal, name.lower()), b, a, **options)
    return case(name, (a.tolist(), b.tolist()), lambda: call, label=label, SciPy=scipy)


def resample(old, new, crossings=6, beta=None):
    def args(library):
        method = library.ResampleMethod["KAISER_WINDOW" if beta else "SINC_INTERPOLATION"]
        return old, new, method, crossings, 0.99, beta

    # SciPy gets its filter ready-made, as the others do, and as long as theirs.
    step = max(old, new) // math.gcd(old, new)
    taps = np.float32(signal.firwin(2 * crossings * step + 1, 0.99 / step, window=beta or "hann"))
    method = "sinc_interp_kaiser" if beta else "sinc_interp_hann"
    return case(
        "Resample",
        args,
        partial(T.Resample, old, new, method, crossings, 0.99, beta),
        label=f"{old} to {new}" + (f", Kaiser of width {crossings}" if beta else ""),
        SciPy=lambda x: signal.resample_poly(x, new, old, axis=-1, window=taps),
        soxr=lambda x: soxr.resample(x.reshape(-1, x.shape[-1]).T, old, new).T,
        # soxr has a filter of its own, takes one leading axis, and rounds the length.
        required={"soxr": "differs"},
        # Beyond this MindSpore's count of outputs overflows, which ends the process.
        most={MINDSPORE: 2**31 // step},
    )


def framing(n_fft, hop=None):
    return {"n_fft": n_fft, "hop_length": hop or n_fft // 2}


def magnitudes(x, *frames):
    return abs(librosa.stft(x, pad_mode="reflect", **framing(*frames)))


@functools.cache
def mel_bank(rate, n_fft, n_mels):
    return librosa.filters.mel(sr=rate, n_fft=n_fft, n_mels=n_mels, htk=True, norm=None)


def librosa_mel(x, rate, n_fft, hop, n_mels):
    return mel_bank(rate, n_fft, n_mels) @ magnitudes(x, n_fft, hop) ** 2


#: MindSpore evaluates each frame's transform term by term.
DIRECT_DFT = {MINDSPORE: 200_000}
#: torchaudio takes a step in Python for each sample, and MindSpore's flanger takes a microsecond.
SLOW_SWEEPS = {TORCH: 1000, MINDSPORE: 400_000}


def spectrogram(n_fft, hop=None, most=DIRECT_DFT):
    def power(x):
        return magnitudes(x, n_fft, hop) ** 2

    return same("Spectrogram", (n_fft, None, hop), label=f"of {n_fft}", librosa=power, most=most)


def mel(rate, n_fft, hop, n_mels, dtype):
    return same(
        "MelSpectrogram",
        (rate, n_fft, n_fft, hop, 0.0, None, 0, n_mels),
        label=f"of {n_fft}",
        librosa=lambda x: librosa_mel(x, rate, n_fft, hop, n_mels),
        required=float64_mel(dtype),
        most=DIRECT_DFT,
    )


def float64_mel(dtype):
    """MindSpore's filter banks turn float64 into garbage."""
    return {MINDSPORE: "differs"} if dtype == np.float64 else {}


def filters(rate, dtype):
    designed = partial(biquad, dtype=dtype)
    yield designed("", F.biquad, 0.25, 0.35, 0.1, 1.2, -0.5, 0.3)
    yield designed("Allpass", F.allpass_biquad, rate, 700)
    yield designed("Band", F.band_biquad, rate, 700)
    yield designed("Bandpass", F.bandpass_biquad, rate, 700)
    yield designed("Bandreject", F.bandreject_biquad, rate, 700)
    yield designed("Bass", F.bass_biquad, rate, 3)
    yield designed("Deemph", F.deemph_biquad, 48000)
    yield designed("Equalizer", F.equalizer_biquad, rate, 1300, 4.5)
    yield designed("Highpass", F.highpass_biquad, rate, 300)
    yield designed("Lowpass", F.lowpass_biquad, rate, 2500)
    yield designed("Riaa", F.riaa_biquad, 48000)
    yield designed("Treble", F.treble_biquad, rate, -5)
    yield linear("LFilter", "of order 5", signal.butter(5, 0.3), dtype)
    yield linear("Filtfilt", "of order 3", signal.butter(3, 0.3), dtype)


def levels(rate):
    yield function("Gain", F.gain, (-3.5,), moves="all")
    yield same("Vol", (2.7,), moves="all")
    yield function("DCShift", F.dcshift, (-0.2,), moves="all")
    yield same("Fade", (101, 257), moves="all")
    yield function("Contrast", F.contrast, (60.0,))
    yield function("Dither", F.dither, ())
    # Codes are integers, which must be equal to count as close. A few in a million round the other
    # way, and librosa's are signed.
    codes = dict.fromkeys((MINDSPORE, TORCH, "librosa"), "shape")
    yield same("MuLawEncoding", (), librosa=librosa.mu_compress, required=codes)
    # librosa's codes stand for the lower edges of their steps.
    expand = {"librosa": lambda x: librosa.mu_expand(x - 128), "required": {"librosa": "shape"}}
    yield same("MuLawDecoding", (), "codes", **expand)
    yield function("Overdrive", F.overdrive, (15.0, 30.0))
    yield function("Phaser", F.phaser, (rate,), most={TORCH: SLOW_SWEEPS[TORCH]})
    yield function("Flanger", F.flanger, (rate,), "channels", most=SLOW_SWEEPS)


def spectra(rate, dtype):
    frames = framing(512)
    yield spectrogram(512)
    yield mel(rate, 512, 128, 64, dtype)
    yield same(
        "SpectralCentroid",
        (rate, 512),
        librosa=lambda x: librosa.feature.spectral_centroid(S=magnitudes(x, 512), sr=rate),
        most=DIRECT_DFT,
    )
    yield case(
        "MFCC",
        (rate, 20),
        partial(T.MFCC, rate, 20),
        librosa=lambda x: librosa.feature.mfcc(
            S=librosa.power_to_db(librosa_mel(x, rate, 400, 200, 128)), n_mfcc=20
        ),
        required=float64_mel(dtype),
        most=DIRECT_DFT,
    )
    lfcc = partial(T.LFCC, rate, 70, n_lfcc=20)
    yield case("LFCC", (rate, 70, 20), lfcc, required=float64_mel(dtype), most=DIRECT_DFT)
    yield same("MelScale", (64, rate, 0.0, None, 257), "power")
    # MindSpore's takes minutes. torchaudio only clips an unconstrained solution.
    solvers = {"most": {MINDSPORE: 0}, "required": {TORCH: "shape"}}
    yield same("InverseMelScale", (257, 23, rate), "mel", **solvers)
    # MindSpore's inverse transform garbles all but the shortest clips.
    garbled = {MINDSPORE: "shape"}
    yield case(
        "InverseSpectrogram",
        (None, 512),
        partial(T.InverseSpectrogram, 512),
        "complex",
        librosa=partial(librosa.istft, **frames),
        required=garbled,
        most=DIRECT_DFT,
    )
    yield same(
        "GriffinLim",
        (512, 3),
        "power",
        librosa=lambda x: librosa.griffinlim(x**0.5, n_iter=3, **frames),
        # It starts from random phases.
        required=dict.fromkeys((MINDSPORE, TORCH, "librosa"), "shape"),
        most={MINDSPORE: 50_000, "librosa": 200_000},
    )


def rates(rate, dtype):
    yield resample(48000, 22050)
    # In float32, the peers' sums of phases drift. In float64, only MindSpore places the frames by
    # float32 products as we do, and one frame taken from next door turns all the later phases.
    drift = dict.fromkeys((TORCH, "librosa"), "shape")
    drift[MINDSPORE] = "close" if dtype == np.float64 else "shape"
    # librosa takes a step in Python for each frame.
    vocoder = {"required": drift, "most": {"librosa": 200_000, MINDSPORE: 200_000}}
    stretch = partial(librosa.phase_vocoder, **framing(512))
    faster, slower = partial(stretch, rate=1.17), partial(stretch, rate=0.87)
    yield same("TimeStretch", (None, 257, 1.17), "complex", librosa=faster, **vocoder)
    advance = np.linspace(0, np.pi * 256, 257, dtype=dtype)[:, None]
    call = partial(F.phase_vocoder, rate=0.87, phase_advance=torch.tensor(advance))
    yield case("PhaseVocoder", (0.87, advance), lambda: call, "complex", librosa=slower, **vocoder)
    # At steps other than octaves, MindSpore and torchaudio build tables of gigabytes.
    yield same(
        "PitchShift",
        (rate, -12),
        librosa=partial(librosa.effects.pitch_shift, sr=rate, n_steps=-12, n_fft=512),
        # Besides the drift, MindSpore garbles its inverse transform.
        required=drift | {MINDSPORE: "shape"},
        most={MINDSPORE: 50_000, "librosa": 200_000},
    )


def along(axis):
    return lambda: lambda x: F.mask_along_axis(x, 7, 0.0, x.ndim + axis)


def features():
    decibels = partial(T.AmplitudeToDB, top_db=80)
    yield case("AmplitudeToDB", (), decibels, "power", librosa=librosa.power_to_db)
    amplitude = librosa.db_to_amplitude
    yield function("DBToAmplitude", F.DB_to_amplitude, (1.0, 0.5), "decibels", librosa=amplitude)
    yield case("Angle", (), lambda: torch.angle, "complex", NumPy=np.angle)
    yield case("ComplexNorm", (), lambda: torch.abs, "complex", NumPy=np.abs, moves="all")
    yield case(
        "Magphase",
        (),
        lambda: lambda x: (x.abs(), x.angle()),
        "complex",
        NumPy=lambda x: (np.abs(x), np.angle(x)),
    )
    delta = partial(librosa.feature.delta, width=7, mode="nearest")
    yield same("ComputeDeltas", (7,), "decibels", librosa=delta, moves="all")
    # torchaudio takes a step in Python for each frame.
    yield same("SlidingWindowCmn", (300, 50), "features", most={TORCH: 50_000})
    # Masks are drawn at random; torchaudio has no other kind.
    mask = {"moves": "all", "required": dict.fromkeys((MINDSPORE, TORCH), "shape")}
    fixed = mask | {"required": {TORCH: "shape"}}
    yield case("MaskAlongAxis", (2, 7, 0.0, 1), along(-2), "decibels", **fixed)
    yield case("MaskAlongAxisIID", (7, 0.0, 2), along(-1), "decibels", **mask)
    yield case("FrequencyMasking", (True, 27), partial(T.FrequencyMasking, 27), "decibels", **mask)
    yield case("TimeMasking", (True, 9), partial(T.TimeMasking, 9), "decibels", **mask)


def voice(rate, seconds):
    # MindSpore makes a pass over the clip for each lag.
    slow = {MINDSPORE: 50_000}
    yield function("DetectPitchFrequency", F.detect_pitch_frequency, (rate, 0.01, 5), most=slow)
    # MindSpore's never finds a voice. In a clip too short for one, torchaudio keeps nothing.
    unvoiced = {TORCH: "differs"} if seconds < 1 else {}
    yield same("Vad", (rate,), most={MINDSPORE: 0}, required=unvoiced)


def every_op(rate, dtype, seconds):
    yield from filters(rate, dtype)
    yield from levels(rate)
    yield from spectra(rate, dtype)
    yield from rates(rate, dtype)
    yield from features()
    yield from voice(rate, seconds)


def other_settings(rate, dtype):
    """Settings that take other paths through the kernels."""
    few = {MINDSPORE: 50_000}
    yield from (spectrogram(n_fft, n_fft // 4, few) for n_fft in (441, 509, 1024, 1102, 2048))
    yield mel(rate, 1024, 256, 80, dtype)
    yield resample(16000, 8000)
    yield resample(8000, 48000)
    yield resample(22050, 16000, 16, 8.5)
    yield resample(48000, 44100, 64, 14.77)
    yield linear("LFilter", "of order 1", ([1, -0.97], [1, 0]), dtype)
    yield linear("LFilter", "of order 12", signal.butter(12, 0.45), dtype)
    yield linear("LFilter", "of 101 taps", (signal.firwin(101, 0.2), np.eye(101)[0]), dtype)
    slow = {"most": SLOW_SWEEPS}
    yield function(
        "Flanger", F.flanger, (rate, 5.0, 3.0, 40.0), "channels", label="fed back", **slow
    )
    # MindSpore gives NaN for constant features, which empty mel filters make.
    scaled = {"label": "with variances", "most": {TORCH: 50_000}, "required": {MINDSPORE: "shape"}}
    yield same("SlidingWindowCmn", (300, 50, True, True), "features", **scaled)


def chain(first, second):
    return lambda x: second(first(x))


def headlines():
    """Yield the workloads that have targets of their own, each with its rate."""
    settings = 16000, 400, 400, 160, 0.0, None, 0, 80
    yield (
        16000,
        Case(
            "Log-mel in two calls",
            lambda library: chain(library.MelSpectrogram(*settings), library.AmplitudeToDB()),
            lambda: chain(T.MelSpectrogram(*settings), T.AmplitudeToDB(top_db=80)),
            {"librosa": lambda x: librosa.power_to_db(librosa_mel(x, 16000, 400, 160, 80))},
        ),
    )
    yield 44100, resample(44100, 16000)
    lowpass = partial(biquad, "Lowpass", F.lowpass_biquad, 16000, 3000, dtype=np.float32)
    yield 16000, lowpass()
    yield 16000, lowpass(form="fading", label="fading to silence")


#: Each function that makes a matrix, its arguments, and librosa's way to it.
MATRICES = {
    "melscale_fbanks": (
        (513, 0.0, 11025.0, 80, 22050),
        lambda: librosa.filters.mel(sr=22050, n_fft=1024, n_mels=80, htk=True, norm=None).T,
    ),
    "linear_fbanks": ((257, 0.0, 4000.0, 70, 8000), None),
    "create_dct": ((23, 64), None),
}
