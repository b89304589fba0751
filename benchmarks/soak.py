"""Check that long runs stay level, and that ten times the input costs about ten times the time.

Run ``python benchmarks/soak.py`` on Linux. It exits with 1 if either fails.
"""

import argparse
import gc
import itertools
import os
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from harness import OURS, race

from sporeform import audio, text, transforms, vision
from sporeform import dataset as ds

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
import tfrecord_cases

#: What may be gained after the first fifth of a run: megabytes, threads and descriptors. Memory
#: rises by a task's buffer, 12 MB for CIFAR, whenever more tasks are in flight than ever before.
SLACK = 64, 0, 0
#: Ten times the input falls out of the caches, which may cost this much in all.
WORST_RATIO = 30
LINE = "The quick brown fox, 今天天气太好了, jumps over the café. "
RNG = np.random.default_rng(0)


def noise(*shape):
    return RNG.integers(256, size=shape, dtype=np.uint8)


def iterate(data):
    return data.create_tuple_iterator(num_epochs=1, output_numpy=True)


def drain(data):
    return sum(1 for _ in iterate(data))


def bert():
    return text.BertTokenizer(text.Vocab.from_list(["[UNK]", "the", "fox", "##s"]), lower_case=True)


def write_sources(folder, count):
    """Write `count` rows in each format, and return a function that opens each."""
    folder.mkdir()
    (folder / "a.txt").write_text(f"{LINE}\n" * count, "utf-8")
    (folder / "a.csv").write_text("a,b\n" + f'1,"{LINE}"\n' * count, "utf-8")
    (folder / "a.tf").write_bytes(
        tfrecord_cases.frame(tfrecord_cases.example({"x": noise(9)})) * count
    )
    (folder / "test_batch.bin").write_bytes(bytes(3073 * count))
    for name, shape in ("images-idx3", (count, 28, 28)), ("labels-idx1", (count,)):
        header = np.array([0x800 + len(shape), *shape], ">u4").tobytes()
        (folder / f"t10k-{name}-ubyte").write_bytes(header + noise(*shape).tobytes())
    (folder / "photos/cat").mkdir(parents=True)
    jpeg = vision.encode_jpeg(noise(48, 48, 3)).tobytes()
    for index in range(count // 10):
        (folder / f"photos/cat/{index}.jpg").write_bytes(jpeg)
    table = noise(count, 16)
    ds.NumpySlicesDataset(table, ["x"]).save(str(folder / "a.mindrecord"))
    return {
        "TextFileDataset": lambda: ds.TextFileDataset(folder / "a.txt"),
        "CSVDataset": lambda: ds.CSVDataset(folder / "a.csv"),
        "TFRecordDataset": lambda: ds.TFRecordDataset(folder / "a.tf"),
        "MindDataset": lambda: ds.MindDataset(folder / "a.mindrecord"),
        "Cifar10Dataset": lambda: ds.Cifar10Dataset(folder),
        "MnistDataset": lambda: ds.MnistDataset(folder),
        "ImageFolderDataset": lambda: ds.ImageFolderDataset(folder / "photos"),
        "NumpySlicesDataset": lambda: ds.NumpySlicesDataset(table),
        "GeneratorDataset": lambda: ds.GeneratorDataset(lambda: iter(table), "x"),
    }


def pipelines(sources):
    crop = [vision.RandomCrop(32, 4), vision.RandomColorAdjust(0.2), vision.ToTensor()]
    forked = {"num_parallel_workers": 2, "python_multiprocessing": True}
    clips = RNG.random((100, 800), np.float32)
    return {
        "JPEG": sources["ImageFolderDataset"]().map(vision.RandomCropDecodeResize(16), "image"),
        "CIFAR": sources["Cifar10Dataset"]().map(crop, "image"),
        "text": sources["TextFileDataset"]().map([bert(), transforms.PadEnd([24])]),
        "audio": ds.NumpySlicesDataset(clips).map(audio.MelSpectrogram(n_mels=16)),
        "MindRecord": sources["MindDataset"]().map(lambda x: x + 1),
        "TFRecord": sources["TFRecordDataset"]().shuffle(100),
        "CSV": sources["CSVDataset"](),
        "processes": sources["GeneratorDataset"]().map(lambda x: x + 1, **forked),
    }


def census():
    """Return the resident megabytes, the threads and the descriptors."""
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    counts = (len(os.listdir(f"/proc/self/{kind}")) for kind in ("task", "fd"))
    return np.array([pages * os.sysconf("SC_PAGE_SIZE") >> 20, *counts])


def settled():
    for thread in threading.enumerate():
        if thread.name == "sporeform":
            thread.join()
    time.sleep(0.05)
    return census()


def is_level(name, counts):
    early, late = counts[0], np.min(counts[-2:], axis=0)
    print(f"| {name} | " + " | ".join(map("{} → {}".format, early, late)) + " |", flush=True)
    return bool((late - early <= SLACK).all())


def soak(sources, rows, iterators):
    """Take each pipeline through its share of the rows, then of the iterators."""
    print("| Run | Resident MB | Threads | Descriptors |\n|---|---|---|---|")
    level, chosen = [], pipelines(sources)
    for name, data in chosen.items():
        batches, counts = iterate(data.repeat().batch(50)), []
        for _ in range(5):
            for _ in itertools.islice(batches, -(-rows // (5 * 50 * len(chosen)))):
                pass
            counts.append(census())
        del batches
        settled()
        level.append(is_level(f"{name}, {rows // len(chosen):,} rows", counts))
    counts, turns = [], itertools.cycle(chosen.values())
    for _ in range(5):
        for index, data in zip(range(iterators // 5), turns, strict=False):
            # One in three runs to its end; the others are dropped.
            next(iterate(data.batch(4))) if index % 3 else drain(data.take(40))
        counts.append(settled())
    return is_level(f"{iterators:,} iterators", counts) and all(level)


def op_families(times):
    """Return a call of each family, on `times` the usual input."""
    image, clip, line = (
        noise(375 * times, 500, 3),
        RNG.random(48000 * times, "f"),
        LINE * 40 * times,
    )
    inputs = [
        (vision.encode_jpeg(image), [vision.Decode()]),
        (vision.encode_png(image), [vision.Decode()]),
        (image, [vision.Resize((224 * times, 224)), vision.Rotate(9), vision.GaussianBlur(5)]),
        (image, [vision.AdjustHue(0.1), vision.Equalize(), vision.ToTensor()]),
        (clip, [audio.MFCC(melkwargs={"n_mels": 40}), audio.Resample(44100, 16000)]),
        (clip, [audio.LowpassBiquad(16000, 900), audio.PitchShift(16000, 2), audio.Phaser(16000)]),
        (
            line,
            [bert(), text.JiebaTokenizer(), text.NormalizeUTF8(), text.RegexReplace(r"\W+", "")],
        ),
        (line.split(), [text.Ngram(3)]),
        (
            RNG.integers(10**6, size=10_000 * times),
            [transforms.Unique(), transforms.TypeCast("float16")],
        ),
    ]
    return {
        f"{type(op).__name__} {index}": lambda op=op, value=value: op(value)
        for index, (value, ops) in enumerate(inputs)
        for op in ops
    }


def scaling(few, many):
    print("\n| Ten times the input of | CPU time |\n|---|---|")
    calls = [
        {name: lambda make=make: drain(make()) for name, make in sources.items()} | op_families(n)
        for sources, n in ((few, 1), (many, 10))
    ]
    ratios = []
    for name in calls[0]:
        times = [race({OURS: found[name]})[OURS] for found in calls]
        ratios.append(times[1] / times[0])
        print(f"| {name.split()[0]} | × {ratios[-1]:.1f} |", flush=True)
    return max(ratios) < WORST_RATIO


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--iterators", type=int, default=1000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        few, many = (write_sources(Path(folder, str(n)), n) for n in (3000, 30_000))
        sys.exit(not all([soak(few, arguments.rows, arguments.iterators), scaling(few, many)]))
