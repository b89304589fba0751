"""The JPEG window decoder on real photos, beside the libraries.

Windows are those of RandomResizedCrop. A library decodes the whole file and then copies the window
out; MindSpore's own partial decode is timed in the pipelines. Our times include the hash that finds
a file's index. "First sight" starts with no index, as a first epoch does.
"""

import functools
import itertools
from pathlib import Path

import cv2
import harness
import interfaces
import numpy as np
import simplejpeg
from harness import MINDSPORE, OURS
from loaders import files_and_labels
from photo_sets import large_photos, resaved

from sporeform import vision
from sporeform.core.streams import Stream
from sporeform.vision import _jpeg
from sporeform.vision._jpeg.store import IndexStore

SETS = {
    "photos": lambda paths: [Path(path).read_bytes() for path in paths[::3]],
    "4:2:0": lambda paths: resaved(paths[::6]),
    "restart markers": lambda paths: resaved(paths[1::6], quality=90, restart_marker_rows=1),
    "12 megapixels": lambda paths: large_photos(paths, 1),
    "64×64": lambda paths: resaved(paths[::2], (64, 64)),
}


@functools.lru_cache(1)
def files_of(name, photos):
    paths = [path for path, _ in files_and_labels(photos)][:200]
    files = [np.frombuffer(content, np.uint8) for content in SETS[name](paths)]
    return [file for file in files if _jpeg.parse(file)]


def libraries():
    return {
        "simplejpeg": simplejpeg.decode_jpeg,
        "OpenCV": lambda file: cv2.imdecode(
            file, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
        ),
        MINDSPORE: interfaces.library(MINDSPORE).vision.Decode(),
    }


def measure(name, photos, whole, indexed):
    files, crop, rng = files_of(name, photos), vision.RandomResizedCrop(224), Stream(0)
    images = [vision.Decode()._accept(file) for file in files]
    windows = [(0, 0, *image.shape[:2]) if whole else crop._draw(image, rng) for image in images]
    filled = IndexStore()

    def ours():
        store = filled if indexed else IndexStore()
        for file, window in zip(files, windows, strict=True):
            pixels = store.open(file).window(*window)
            assert pixels is not None
        return pixels

    def theirs(decode):
        for file, (top, left, height, width) in zip(files, windows, strict=True):
            pixels = np.ascontiguousarray(decode(file)[top : top + height, left : left + width])
        return pixels

    peers = libraries() if harness.with_peers() else {}
    calls = {OURS: ours} | {peer: functools.partial(theirs, each) for peer, each in peers.items()}
    result = harness.contest(calls, len(files), "equal", rounds=2 if peers else 4)
    if indexed:
        result.figure = f"index {filled.used / sum(map(len, files)):.2%} of the bytes"
    return result


def rows(photos):
    cv2.setNumThreads(1)
    for name, whole, indexed in itertools.product(SETS if photos else (), *[(False, True)] * 2):
        label = f"JPEG {'whole' if whole else 'window'}, {'indexed' if indexed else 'first sight'}"
        yield harness.Row(
            label, name, "eager", functools.partial(measure, name, photos, whole, indexed)
        )
