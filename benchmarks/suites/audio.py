"""Every audio op, beside MindSpore, torchaudio, librosa, SciPy and soxr.

The ops come from `audio_cases`. Peers are built once, and get their own kind of array.
"""

import functools
import logging
import math
import tracemalloc
from typing import NamedTuple

import agreement
import harness
import interfaces
import numpy as np
import torch
import torchaudio
from harness import MINDSPORE, OURS, Result, Row
from interfaces import Rival, Workload
from mindspore.dataset import audio as mindspore_audio

from sporeform import audio
from suites import audio_cases
from suites.audio_cases import TORCH


class Clip(NamedTuple):
    rate: int
    shape: tuple
    dtype: type = np.float32
    #: Whether time is the slowest axis in memory, as soundfile and librosa leave it.
    interleaved: bool = False
    #: How many clips `map` and `batch` take. With none, the ops are only called directly.
    rows: int = 0


CLIPS = {
    "601 at 8 kHz": Clip(8000, (601,), rows=128),
    "2×22051 at 22.05 kHz": Clip(22050, (2, 22051), rows=24),
    "a minute at 22.05 kHz": Clip(22050, (1, 1_323_001)),
    "10 minutes at 8 kHz": Clip(8000, (1, 4_800_001)),
    "3×37×1201 at 8 kHz": Clip(8000, (3, 37, 1201)),
    "48017 float64 at 48 kHz": Clip(48000, (48017,), np.float64),
    "48017 int16 at 48 kHz": Clip(48000, (48017,), np.int16),
    "2×24001 interleaved at 48 kHz": Clip(48000, (2, 24001), interleaved=True),
}
#: The inputs that `audio_cases.other_settings` run on.
FOR_SETTINGS = "2×22051 at 22.05 kHz", "a minute at 22.05 kHz"


@functools.lru_cache(maxsize=len(audio_cases.FORMS))
def data(clip, form):
    """Return a buzz of varying pitch in noise, after a quiet start, in an op's form."""
    t = np.arange(clip.shape[-1]) / clip.rate
    buzz = ((180 * t + 3 * np.sin(5 * t)) % 1 * 0.6 - 0.3) * (t > min(t[-1] / 2, 3))
    waveform = buzz + np.random.default_rng(0).uniform(-0.01, 0.01, clip.shape)
    floats = waveform.astype(np.result_type(clip.dtype, np.float32))
    array = audio_cases.FORMS[form](floats, clip.rate)
    if clip.dtype is np.int16:
        return (array if form == "codes" else array * 32767).astype(np.int16)
    if clip.interleaved:
        time = -2 if form in ("complex", "features") else -1
        return np.moveaxis(np.moveaxis(array, time, 0).copy(), 0, time)
    return array


def as_pairs(output):
    return tuple(
        np.stack([x.real, x.imag], -1) if x.dtype.kind == "c" else x
        for x in agreement.arrays(output)
    )


def after(convert, op):
    return lambda x: op(convert(x))


def rivals(case, clip, samples):
    array = data(clip, case.form)
    found = {OURS: Rival(case.op(audio), (array,))}
    if clip.dtype is np.int16:
        try:
            found[OURS].op(array)
        except RuntimeError:
            return None
    if not harness.with_peers():
        return found
    tensor = torch.from_numpy(array.copy("K"))
    tensor = torch.view_as_complex(tensor) if case.form == "complex" else tensor
    op, others = case.torchaudio(), case.others
    if clip.dtype is np.float64 and isinstance(op, torch.nn.Module):
        op = op.double()
    if clip.dtype is np.int16 and case.form != "codes":
        op = after(torch.Tensor.float, op)
        others = {name: after(np.float32, call) for name, call in others.items()}
    found[MINDSPORE] = Rival(case.op(mindspore_audio), (array.copy("K"),))
    found[TORCH] = Rival(op, (tensor,), as_pairs)
    found |= {name: Rival(call, (tensor.numpy(),), as_pairs) for name, call in others.items()}
    return {name: each for name, each in found.items() if samples <= case.most.get(name, samples)}


def op_rows(case, label, clip):
    ways = {"eager": 1}
    if clip.rows:
        ways |= {"Compose": 1, "Pipeline": 1, "map": clip.rows, "batch": clip.rows}
    for interface, count in ways.items():
        build = functools.partial(rivals, case, clip, count * math.prod(clip.shape))
        workload = Workload(case.name, label, build, case.required, case.moves, most=count)
        yield from interfaces.rows(workload, [interface])


def matrix(name, args, by_librosa):
    calls = {OURS: functools.partial(getattr(audio, name), *args)}
    if harness.with_peers():
        theirs = getattr(mindspore_audio, name)
        calls[MINDSPORE] = functools.partial(theirs, *args)
        norm = (None,) if name == "create_dct" else ()
        calls[TORCH] = functools.partial(getattr(torchaudio.functional, name), *args, *norm)
        calls |= {"librosa": by_librosa} if by_librosa else {}
    return harness.contest(calls)


def working_memory(op, rate):
    """Measure the most that an hour of audio takes, beyond the input and the output."""
    hour = np.zeros(3600 * rate, np.float32)
    tracemalloc.start()
    size = op(hour).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Result({}, figure=f"{(peak - size) / 1e6:.1f} MB of working memory")


def rows(photos):
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    logging.getLogger("sporeform").setLevel(logging.ERROR)
    for rate, case in audio_cases.headlines():
        yield from op_rows(case, f"10 s at {rate / 1000:g} kHz", Clip(rate, (1, 10 * rate)))
    for label, clip in CLIPS.items():
        settings = clip.rate, np.result_type(clip.dtype, np.float32)
        for case in audio_cases.every_op(*settings, clip.shape[-1] / clip.rate):
            if clip.dtype is not np.int16 or case.form in ("waveform", "codes"):
                yield from op_rows(case, label, clip)
        for case in audio_cases.other_settings(*settings) if label in FOR_SETTINGS else ():
            yield from op_rows(case, label, clip._replace(rows=0))
    for name, (args, by_librosa) in audio_cases.MATRICES.items():
        yield Row(name, str(args), "eager", functools.partial(matrix, name, args, by_librosa))
    for name, op, rate in (
        ("MelSpectrogram", audio.MelSpectrogram(16000, 400, 400, 160, n_mels=80), 16000),
        ("MFCC", audio.MFCC(), 16000),
        ("LFCC", audio.LFCC(), 16000),
        ("Resample 44100 to 16000", audio.Resample(44100, 16000), 44100),
        ("Resample 44101 to 16000", audio.Resample(44101, 16000), 44101),
    ):
        if harness.with_peers():
            yield Row(name, "an hour", "eager", functools.partial(working_memory, op, rate))
