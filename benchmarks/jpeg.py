"""Time the JPEG window decoder on one core, beside whole decodes by libjpeg-turbo.

    python benchmarks/jpeg.py PHOTOS [--only photos 12mp]

PHOTOS holds one folder of JPEG files per class. Windows are those of RandomResizedCrop. Our times
include the hash that finds a file's index. SPOREFORM_ISA=v3 times the AVX2 variant.
"""

import argparse
from pathlib import Path

import harness

harness.one_core()

import numpy as np  # noqa: E402
import simplejpeg  # noqa: E402
from loaders import files_and_labels  # noqa: E402
from photo_sets import large_photos, resaved  # noqa: E402

from sporeform import vision  # noqa: E402
from sporeform.core.streams import Stream  # noqa: E402
from sporeform.vision import _jpeg  # noqa: E402
from sporeform.vision._jpeg.store import IndexStore  # noqa: E402

SETS = {
    "photos": lambda paths: [Path(path).read_bytes() for path in paths],
    "4:2:0": resaved,
    "restarts": lambda paths: resaved(paths, quality=90, restart_marker_rows=1),
    "12mp": lambda paths: large_photos(paths, 4),
    "64x64": lambda paths: resaved(paths, (64, 64)),
}


def time_set(name, contents):
    files = [np.frombuffer(content, np.uint8) for content in contents]
    files = [file for file in files if _jpeg.parse(file)]
    jpegs, crop, rng = list(map(_jpeg.parse, files)), vision.RandomResizedCrop(224), Stream(0)
    windows = {
        "window": [crop._draw(vision.Decode()._accept(file), rng) for file in files],
        "whole": [(0, 0, jpeg.height, jpeg.width) for jpeg in jpegs],
    }
    filled = IndexStore()

    def ours(store, kind):
        for file, window in zip(files, windows[kind], strict=True):
            assert store.decode(_jpeg.parse(file), *window) is not None

    def library():
        for file in files:
            simplejpeg.decode_jpeg(file)

    rivals = {"library": library}
    for kind in windows:
        rivals[f"{kind}, first sight"] = lambda kind=kind: ours(IndexStore(), kind)
        rivals[f"{kind}, indexed"] = lambda kind=kind: ours(filled, kind)
    times = {case: seconds / len(files) for case, seconds in harness.race(rivals).items()}
    size = sum(map(len, files))
    print(
        f"{name}: {len(files)} of {len(contents)} files accepted, {size // len(files):,} bytes "
        f"each, index {filled.used / size:.2%}"
    )
    peer = {"libjpeg-turbo": times.pop("library")}
    return {f"{name}, {case}": {harness.OURS: seconds} | peer for case, seconds in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos")
    parser.add_argument("--only", nargs="+", choices=SETS, default=list(SETS))
    arguments = parser.parse_args()
    paths = [path for path, _ in files_and_labels(arguments.photos)][:200]
    results = {}
    for name in arguments.only:
        results |= time_set(name, SETS[name](paths))
    harness.report(results)


if __name__ == "__main__":
    main()
