"""The limits in docs/limits.md that hold across families."""

import copy
import os
import pickle
import sys

import numpy as np
import pytest
import scripts
from PIL import Image

import sporeform
from sporeform import audio, text, transforms, vision
from sporeform.core import limits

IMAGE, CLIP = np.zeros((4, 4, 3), np.uint8), np.zeros(44100, np.float32)
BINS, MOST = np.zeros((201, 6, 2), np.float32), 2**31 - 1


@pytest.mark.parametrize(
    ("op", "value"),
    [
        (vision.Resize(60_000), np.zeros((99, 99), np.uint8)),
        (vision.RandomResizedCrop(2**24), IMAGE),
        (vision.Pad(MOST), IMAGE),
        (vision.Pad(2**24, padding_mode=vision.Border.REFLECT), Image.fromarray(IMAGE)),
        (vision.PadToSize(60_000), IMAGE),
        (vision.CenterCrop(60_000), Image.fromarray(IMAGE)),
        (vision.RandomCrop(60_000, pad_if_needed=True), IMAGE),
        (vision.Rotate(45, expand=True), np.zeros((1, 60_000), np.uint8)),
        (transforms.OneHot(MOST), 1),
        (transforms.PadEnd([MOST]), [1]),
        (text.SlidingWindow(50_000), np.zeros(100_000)),
        (text.Ngram(MOST, ("a", MOST), ("b", MOST)), ["c"]),
        (audio.Spectrogram(pad=MOST), CLIP),
        (audio.InverseSpectrogram(MOST), BINS),
        (audio.GriffinLim(hop_length=MOST), BINS[..., 0]),
        (audio.Resample(1, 2**24), CLIP),
        (audio.TimeStretch(fixed_rate=2**-10), np.zeros((201, 3000, 2), np.float32)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_huge_result_is_refused(op, value):
    with pytest.raises(RuntimeError, match=f"{type(op).__name__}: a result .* over the limit"):
        op(value)


@pytest.mark.parametrize(
    "make",
    [
        lambda count: vision.CutOut(1, count),
        lambda count: vision.RandomErasing(max_attempts=count),
        lambda count: vision.RandomResizedCrop(1, max_attempts=count),
        lambda count: vision.RandAugment(count),
        lambda count: audio.GriffinLim(n_iter=count),
    ],
)
def test_endless_repetition_is_refused(make):
    make(limits.MAX_REPEATS)
    with pytest.raises(ValueError, match="to 65536"):
        make(limits.MAX_REPEATS + 1)


@pytest.mark.parametrize("container", [transforms.Compose, transforms.RandomChoice])
def test_ops_nest_as_deep_as_they_can_be_run_and_stored(container, tmp_path):
    op = transforms.PadEnd([2])
    for _ in range(limits.MAX_NESTING):
        op = container([op])
    sporeform.save(op, tmp_path / "op.json")
    twins = sporeform.load(tmp_path / "op.json"), copy.deepcopy(op), pickle.loads(pickle.dumps(op))
    assert [twin([7]).tolist() for twin in twins] == [[7, 0]] * 3
    with pytest.raises(ValueError, match=f"{container.__name__}: ops may nest at most 48 deep"):
        container([op])


CLAIMS = """
import gzip, resource, struct
from pathlib import Path
from image_files import claiming
from pipelines import rows
from tfrecord_cases import checked
from sporeform import dataset as ds, vision

def record(length, kind=""):
    content = checked(struct.pack("<Q", length)) + bytes(88)
    Path("file").write_bytes(gzip.compress(content) if kind else content)
    rows(ds.TFRecordDataset("file", compression_type=kind))

def header(length):
    Path("file").write_bytes(struct.pack("<Q", length) + bytes(92))
    rows(ds.MindDataset("file"))

def idx(count):
    Path("t10k-images-idx3-ubyte").write_bytes(struct.pack(">4I", 0x803, count, 28, 28) + bytes(84))
    rows(ds.MnistDataset("."))

def image(kind):
    vision.Decode()(claiming(kind, 60_000))

resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
claims = [(record, 2**40), (record, 2**31 - 1), (record, 2**31 - 1, "GZIP"), (header, 2**40)]
for read, *claim in [*claims, (idx, 2**31), (image, "PNG"), (image, "JPEG"), (image, "BMP")]:
    try:
        read(*claim)
    except RuntimeError as error:
        print(error)
"""


@pytest.mark.skipif(
    sys.platform != "linux" or "ASAN_OPTIONS" in os.environ,
    reason="caps memory, which AddressSanitizer cannot bear",
)
def test_a_tiny_file_that_claims_gigabytes_is_refused_under_a_memory_cap(tmp_path):
    done = scripts.with_support(CLAIMS, cwd=tmp_path, OPENBLAS_NUM_THREADS="1")
    causes = ["limit of 2 GiB", "cut off", "cut off", "whole MindRecord", "whole IDX"]
    for line, cause in zip(done.stdout.splitlines(), causes + ["the limit"] * 3, strict=True):
        assert cause in line
