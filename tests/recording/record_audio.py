"""Record the expected values for ``tests/audio``. Run each step where its library is installed.

python tests/recording/record_audio.py speech        # espeak-ng and SciPy
python tests/recording/record_audio.py mindspore     # MindSpore 2.7.0
python tests/recording/record_audio.py torchaudio    # torchaudio 2.11, where MindSpore is wrong
"""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))

import audio_cases as cases
import recorded


def speech():
    from scipy.io import wavfile
    from scipy.signal import resample_poly

    command = ["espeak-ng", "-v", "en+f3", "--stdout", "Seven brown mushrooms"]
    rate, samples = wavfile.read(io.BytesIO(subprocess.check_output(command)))
    samples = resample_poly(samples.astype(float), cases.RATE, rate)[:20000]
    recorded.save("audio_speech", {"samples": samples.round().astype(np.int16)})


def from_torchaudio(case, source):
    """Tell whether MindSpore is wrong here: its inverse transform garbles clips over 2 s."""
    inverse = case.op == "InverseSpectrogram" and source == "minute"
    return inverse or case.op in ("GriffinLim", "PitchShift", "Vad")


def save(name, results):
    results = {key: np.asarray(result) for key, result in results}
    recorded.save(
        name,
        {
            "names": np.array(list(results), "S"),
            "layouts": np.array([f"{r.dtype} {r.shape}" for r in results.values()], "S"),
            "peaks": np.array([abs(r).max() for r in results.values()], np.float32),
            "samples": np.array([cases.sample(r) for r in results.values()], np.float32),
        },
    )


def mindspore():
    from mindspore.dataset import audio

    # With `normalized`, its InverseSpectrogram scales the caller's array.
    results = [
        (name, case.build(audio)(cases.given(case.form, source).copy()))
        for name, case, source in cases.runs()
        if not from_torchaudio(case, source)
    ]
    results += [(f"matrix-{i}", case.build(audio)) for i, case in enumerate(cases.MATRICES)]
    save("audio_mindspore", results)


def torchaudio():
    import torch
    from torchaudio import functional, transforms

    def run(case, x):
        options = dict(case.kwargs)
        if case.op == "InverseSpectrogram":
            return transforms.InverseSpectrogram()(torch.view_as_complex(x))
        if case.op == "GriffinLim":
            momentum = options.pop("momentum", 0.99)
            return transforms.GriffinLim(momentum=momentum / (1 + momentum), **options)(x)
        if case.op == "PitchShift":
            # In float32, its summed phases drift.
            return functional.pitch_shift(x.double(), *case.args, **options).float()
        return functional.vad(x, *case.args, **options)

    save(
        "audio_torchaudio",
        (
            (name, run(case, torch.tensor(cases.given(case.form, source))).numpy())
            for name, case, source in cases.runs()
            if from_torchaudio(case, source)
        ),
    )


if __name__ == "__main__":
    {"speech": speech, "mindspore": mindspore, "torchaudio": torchaudio}[sys.argv[1]]()
