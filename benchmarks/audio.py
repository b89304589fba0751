"""Time every audio op on one core, beside MindSpore, torchaudio, librosa, SciPy and soxr.

    python benchmarks/audio.py [--long] [NAME ...]

Each op runs on 0.1 s and 10 s, in mono and 8 channels; ``--long`` times 10 minutes instead, which
takes 8 minutes and many GB. Names select the workloads that contain them. Peers get their own kind
of array, and are built once. A peer that falls far behind the best one sits out the larger inputs.
"""

import argparse
import functools
import logging
import os
import time
import warnings

import harness

harness.one_core()
os.environ["GLOG_v"] = "3"  # noqa: SIM112
warnings.simplefilter("ignore")
logging.getLogger("sporeform").setLevel(logging.ERROR)

import numpy as np  # noqa: E402
import torch  # noqa: E402
from audio_workloads import FORMS, RATE, WORKLOADS  # noqa: E402
from mindspore.dataset import audio as mindspore_audio  # noqa: E402

from sporeform import audio, dataset, transforms  # noqa: E402

FAR_BEHIND = 3


@functools.lru_cache(maxsize=1)
def data(form, seconds, channels):
    """Return a buzz of varying pitch in noise, after a quiet start, in an op's form."""
    rate = 44100 if form == "44.1 kHz" else RATE
    t = np.arange(round(seconds * rate)) / rate
    buzz = (180 * t + 3 * np.sin(5 * t)) % 1 * 0.8 - 0.4
    waveform = np.random.default_rng(0).random((channels, len(t)), np.float32) * 0.02 - 0.01
    waveform += (buzz * (t > min(seconds / 2, 3))).astype(np.float32)
    return FORMS[form](waveform)


def rivals(workload, array):
    tensor = torch.from_numpy(array)
    if workload.form == "complex":
        tensor = torch.view_as_complex(tensor)
    numbers = tensor.numpy()
    found = {
        harness.OURS: functools.partial(workload.build(audio), array),
        "MindSpore": functools.partial(workload.build(mindspore_audio), array),
        "torchaudio": functools.partial(workload.torchaudio, tensor),
    }
    found |= {name: functools.partial(call, numbers) for name, call in workload.others.items()}
    if workload.name.startswith("Resample") and array.shape[-1] > 1_000_000:
        del found["MindSpore"]  # Its length overflows, which ends the process.
    return {name: call for name, call in found.items() if name not in workload.without}


def once(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def time_ops(workloads, long):
    sizes = [(1, 1), (600, 1), (600, 8)] if long else [(0.1, 1), (0.1, 8), (10, 1), (10, 8)]
    results, behind = {}, {workload.name: set() for workload in workloads}
    for seconds, channels in sizes:
        for workload in sorted(workloads, key=lambda workload: workload.form):
            calls = rivals(workload, data(workload.form, seconds, channels))
            calls = {
                name: call for name, call in calls.items() if name not in behind[workload.name]
            }
            if seconds == 600:
                times = {name: once(call) for name, call in calls.items()}
                if sum(times.values()) < 1:
                    times = {name: min(times[name], once(c), once(c)) for name, c in calls.items()}
            else:
                times = harness.race(calls, rounds=3, seconds=0.004)
            best = min(spent for name, spent in times.items() if name != harness.OURS)
            behind[workload.name] |= {
                name
                for name, spent in times.items()
                if name != harness.OURS and spent > max(FAR_BEHIND * best, 0.002)
            }
            # The run of one second only finds the peers that would take hours.
            if seconds != 1:
                results[f"{workload.name}, {channels} × {seconds} s"] = times
    return results


def time_chain(ops, clips):
    """Return the time per clip of separate calls, of Compose and of `map`."""
    composed = transforms.Compose(ops)
    rows = dataset.GeneratorDataset([(clip,) for clip in clips], ["x"], shuffle=False).map(ops)
    calls = {
        "eager": lambda: [functools.reduce(lambda x, op: op(x), ops, clip).size for clip in clips],
        "Compose": lambda: [composed(clip).size for clip in clips],
        "map": lambda: [
            x.size for (x,) in rows.create_tuple_iterator(num_epochs=1, output_numpy=True)
        ],
    }
    return [spent / len(clips) for spent in harness.race(calls).values()]


def time_interfaces():
    mel, bins = audio.MelSpectrogram(hop_length=160, n_mels=80), audio.Spectrogram(hop_length=160)
    print("\n| Chain | Eager, µs | Compose, µs | map, µs |\n| --- | --- | --- | --- |")
    for seconds, count in ((0.1, 512), (10, 64)):
        clips = np.repeat(data("waveform", seconds, 1)[None], count, 0)
        for ops in (
            [mel, audio.AmplitudeToDB()],
            [bins, audio.MelScale(80), audio.AmplitudeToDB()],
        ):
            cells = " | ".join(f"{spent * 1e6:.1f}" for spent in time_chain(ops, clips))
            print(f"| {', '.join(type(op).__name__ for op in ops)}, {seconds} s | {cells} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--long", action="store_true")
    options = parser.parse_args()
    torch.set_grad_enabled(False)
    names = options.names or [""]
    if chosen := [w for w in WORKLOADS if any(name in w.name for name in names)]:
        harness.report(time_ops(chosen, options.long))
    if not options.long and any(name in "interfaces" for name in names):
        time_interfaces()


if __name__ == "__main__":
    main()
