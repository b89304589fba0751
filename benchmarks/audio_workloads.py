"""What ``audio.py`` times: each op, and the same work in each peer that offers it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import librosa
import numpy as np
import soxr
import torch
from scipy import signal
from torchaudio import functional as F
from torchaudio import transforms as T

from sporeform import audio

RATE = 16000

FORMS = {
    "waveform": lambda x: x,
    "44.1 kHz": lambda x: x,
    "fading": lambda x: (x * np.logspace(0, -60, x.shape[-1])).astype(np.float32),
    # Flanger takes at most four channels.
    "pairs of channels": lambda x: x.reshape(-1, min(len(x), 2), x.shape[-1]),
    "codes": audio.MuLawEncoding(),
    "complex": audio.Spectrogram(power=0),
    "power": audio.Spectrogram(),
    "mel": audio.MelSpectrogram(n_mels=40),
    "decibels": lambda x: audio.AmplitudeToDB()(audio.MelSpectrogram(n_mels=80)(x)),
    "features": lambda x: FORMS["decibels"](x).swapaxes(1, 2).copy(),
}


class Workload(NamedTuple):
    name: str
    #: Makes the callable from sporeform's audio package, or from MindSpore's.
    build: Callable
    torchaudio: Callable
    form: str = "waveform"
    others: dict = {}
    #: Peers that do not do this work.
    without: tuple = ()


def op(name, args, torchaudio, form="waveform", without=(), label="", **others):
    return Workload(
        name + label,
        lambda library: getattr(library, name)(*args),
        torchaudio,
        form,
        others,
        without,
    )


def same(name, args, form="waveform", **more):
    """An op that torchaudio has under the same name, with the same arguments."""
    return op(name, args, getattr(T, name)(*args), form, **more)


def function(name, call, args, form="waveform", **more):
    return op(name, args, lambda x: call(x, *args), form, **more)


def biquad(kind, call, *args, **more):
    # SciPy is spared the clamping.
    b, a = getattr(audio, f"{kind}Biquad")(*args)._coefficients
    sections = np.concatenate([b, a], dtype=np.float32)[None]
    return function(f"{kind}Biquad", call, args, SciPy=partial(signal.sosfilt, sections), **more)


def chain(*steps):
    first, second = steps
    return lambda x: second(first(x))


def by_channel(call):
    """Give a peer long channels one at a time, where all at once would take over 10 GB."""
    return lambda x: [call(row) for row in x] if x.shape[-1] > 60 * RATE else call(x)


def librosa_mel(hop, n_mels):
    bank = librosa.filters.mel(sr=RATE, n_fft=400, n_mels=n_mels, htk=True, norm=None)
    return lambda x: bank @ abs(librosa.stft(x, n_fft=400, hop_length=hop)) ** 2


def resample(old, new, form):
    others = {"soxr": lambda x: soxr.resample(x.T, old, new)}
    common = np.gcd(old, new)
    # SciPy and torchaudio get their filters ready-made, as we do.
    taps = signal.firwin(12 * max(old, new) // common + 1, common / max(old, new)).astype(
        np.float32
    )
    others["SciPy"] = lambda x: signal.resample_poly(x, new, old, axis=-1, window=taps)
    return same("Resample", (old, new), form, label=f" {old} to {new}", **others)


B, A = (side.astype(np.float32) for side in signal.butter(4, 0.2))
COEFFICIENTS, TENSORS = (A.tolist(), B.tolist()), (torch.tensor(A), torch.tensor(B))
ADVANCE = np.linspace(0, np.pi * 200, 201, dtype=np.float32)[:, None]
FRAMES = {"n_fft": 400, "hop_length": 200}
MEL = RATE, 400, 400, 160, 0.0, None, 0, 80
MEL_128 = librosa_mel(200, 128)

NOT_MINDSPORE = ("MindSpore",)

WORKLOADS = [
    Workload(
        "Log-mel in two calls",
        lambda library: chain(library.MelSpectrogram(*MEL), library.AmplitudeToDB()),
        chain(T.MelSpectrogram(*MEL), T.AmplitudeToDB(top_db=80)),
        others={"librosa": chain(librosa_mel(160, 80), librosa.power_to_db)},
    ),
    resample(44100, RATE, "44.1 kHz"),
    resample(RATE, 8000, "waveform"),
    resample(RATE, 22050, "waveform"),
    biquad("Lowpass", F.lowpass_biquad, RATE, 3000),
    biquad("Lowpass", F.lowpass_biquad, RATE, 3000, form="fading", label=" fading to silence"),
    biquad("", F.biquad, 0.2, 0.3, 0.1, 1.1, -0.4, 0.2),
    biquad("Allpass", F.allpass_biquad, RATE, 800),
    biquad("Band", F.band_biquad, RATE, 800),
    biquad("Bandpass", F.bandpass_biquad, RATE, 800),
    biquad("Bandreject", F.bandreject_biquad, RATE, 800),
    biquad("Bass", F.bass_biquad, RATE, 6),
    biquad("Deemph", F.deemph_biquad, 44100),
    biquad("Equalizer", F.equalizer_biquad, RATE, 1500, 5.5),
    biquad("Highpass", F.highpass_biquad, RATE, 200),
    biquad("Riaa", F.riaa_biquad, 44100),
    biquad("Treble", F.treble_biquad, RATE, -6),
    op(
        "LFilter",
        COEFFICIENTS,
        lambda x: F.lfilter(x, *TENSORS),
        SciPy=partial(signal.lfilter, B, A),
    ),
    op(
        "Filtfilt",
        COEFFICIENTS,
        lambda x: F.filtfilt(x, *TENSORS),
        SciPy=partial(signal.filtfilt, B, A, padtype=None),
    ),
    function("Gain", F.gain, (4.5,)),
    same("Vol", (1.7,)),
    function("Contrast", F.contrast, ()),
    function("DCShift", F.dcshift, (0.3,)),
    same("Fade", (400, 800)),
    function("Dither", F.dither, ()),
    same("MuLawEncoding", (), librosa=librosa.mu_compress),
    same("MuLawDecoding", (), "codes", librosa=lambda x: librosa.mu_expand(x - 128)),
    function("Overdrive", F.overdrive, ()),
    function("Phaser", F.phaser, (RATE,)),
    function("Flanger", F.flanger, (RATE,), "pairs of channels"),
    function("DetectPitchFrequency", F.detect_pitch_frequency, (RATE, 0.01, 5)),
    # MindSpore's never finds a voice.
    same("Vad", (RATE,), without=NOT_MINDSPORE),
    same("Spectrogram", (), librosa=lambda x: abs(librosa.stft(x, **FRAMES)) ** 2),
    same(
        "Spectrogram",
        (2048, None, 512),
        label=" of 2048",
        librosa=lambda x: abs(librosa.stft(x)) ** 2,
    ),
    same(
        "SpectralCentroid",
        (RATE,),
        librosa=lambda x: librosa.feature.spectral_centroid(y=x, **FRAMES),
    ),
    op(
        "InverseSpectrogram",
        (),
        T.InverseSpectrogram(),
        "complex",
        librosa=partial(librosa.istft, **FRAMES),
    ),
    same(
        "GriffinLim",
        (400, 4),
        "power",
        librosa=lambda x: librosa.griffinlim(x**0.5, n_iter=4, **FRAMES),
    ),
    same(
        "TimeStretch",
        (None, 201, 1.3),
        "complex",
        librosa=partial(librosa.phase_vocoder, rate=1.3, **FRAMES),
    ),
    op(
        "PhaseVocoder",
        (0.8, ADVANCE),
        partial(F.phase_vocoder, rate=0.8, phase_advance=torch.tensor(ADVANCE)),
        "complex",
        librosa=partial(librosa.phase_vocoder, rate=0.8, **FRAMES),
    ),
    # At other steps, MindSpore and torchaudio build tables of gigabytes.
    op(
        "PitchShift",
        (RATE, 12),
        by_channel(T.PitchShift(RATE, 12)),
        librosa=by_channel(partial(librosa.effects.pitch_shift, sr=RATE, n_steps=12, n_fft=512)),
    ),
    same("MelScale", (80,), "power"),
    same("MelSpectrogram", MEL, librosa=librosa_mel(160, 80)),
    # MindSpore's takes minutes. torchaudio only clips an unconstrained solution.
    same("InverseMelScale", (201, 40), "mel", without=NOT_MINDSPORE),
    same(
        "MFCC",
        (),
        librosa=lambda x: librosa.feature.mfcc(S=librosa.power_to_db(MEL_128(x)), n_mfcc=40),
    ),
    op("LFCC", (), T.LFCC()),
    op("AmplitudeToDB", (), T.AmplitudeToDB(top_db=80), "power", librosa=librosa.power_to_db),
    function(
        "DBToAmplitude", F.DB_to_amplitude, (1.0, 0.5), "decibels", librosa=librosa.db_to_amplitude
    ),
    op("Angle", (), torch.angle, "complex", NumPy=np.angle),
    op("ComplexNorm", (), torch.abs, "complex", NumPy=np.abs),
    op("Magphase", (), lambda x: (x.abs(), x.angle()), "complex", librosa=librosa.magphase),
    same(
        "ComputeDeltas",
        (),
        "decibels",
        librosa=partial(librosa.feature.delta, width=5, mode="nearest"),
    ),
    same("SlidingWindowCmn", (), "features"),
    op("MaskAlongAxis", (2, 20, 0.0, 1), lambda x: F.mask_along_axis(x, 20, 0.0, 1), "decibels"),
    op("MaskAlongAxisIID", (8, 0.0, 2), lambda x: F.mask_along_axis(x, 8, 0.0, 2), "decibels"),
    op("FrequencyMasking", (True, 20), T.FrequencyMasking(20), "decibels"),
    op("TimeMasking", (True, 8), T.TimeMasking(8), "decibels"),
]
