"""Time `vision.Joint` on one core, beside albumentations doing the same work.

python benchmarks/joint.py [PATTERN]
"""

import os
import re
import sys

import harness

harness.one_core()
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

# ruff: noqa: E402
import albumentations as A
import cv2
import numpy as np

from sporeform import vision as v

MEAN, STD = [124, 116, 104], [58, 57, 57]
#: Input sizes, each with the side of the output.
SIZES = {(96, 128): 64, (480, 640): 416, (1080, 1920): 768}
CALLS = 16


def workloads(side):
    """Yield a name, the targets, our ops and albumentations'."""
    normalize = A.Normalize(MEAN, STD, max_pixel_value=1)
    yield (
        "segmentation",
        ("image", "mask"),
        [v.RandomResizedCrop(side, (0.3, 1)), v.RandomHorizontalFlip(), v.Normalize(MEAN, STD)],
        [A.RandomResizedCrop((side, side), (0.3, 1)), A.HorizontalFlip(), normalize],
    )
    yield (
        "detection",
        ("image", "boxes"),
        [
            v.RandomCrop(side),
            v.RandomHorizontalFlip(),
            v.RandomColorAdjust(0.3, 0.3, 0.3, 0.05),
            v.Normalize(MEAN, STD),
        ],
        [
            A.RandomCrop(side, side),
            A.HorizontalFlip(),
            A.ColorJitter(0.3, 0.3, 0.3, 0.05, p=1),
            normalize,
        ],
    )
    yield (
        "pose",
        ("image", "keypoints"),
        [v.RandomAffine(30, None, (0.8, 1.2), None, v.Inter.LINEAR), v.Resize((side, side))],
        [A.Affine((0.8, 1.2), rotate=(-30, 30), keep_ratio=True, p=1), A.Resize(side, side)],
    )
    yield (
        "all targets",
        ("image", "mask", "boxes", "keypoints"),
        [
            v.RandomResizedCrop(side, (0.3, 1)),
            v.RandomHorizontalFlip(),
            v.RandomRotation(20, v.Inter.LINEAR),
        ],
        [A.RandomResizedCrop((side, side), (0.3, 1)), A.HorizontalFlip(), A.Rotate(20, p=1)],
    )


def sample(height, width):
    rng = np.random.default_rng(0)
    boxes = rng.uniform(0.1, 0.45, (10, 5)) * (width, height, width, height, 100)
    return {
        "image": rng.integers(0, 256, (height, width, 3), np.uint8),
        "mask": rng.integers(0, 20, (height, width), np.uint8),
        "boxes": boxes.astype(np.float32),
        "keypoints": (rng.uniform(0.1, 0.9, (17, 2)) * (width, height)).astype(np.float32),
    }


def rivals(data, targets, ours, theirs):
    joint, inputs = v.Joint(ours, targets), [data[kind] for kind in targets]
    named = {kind.replace("boxes", "bboxes"): data[kind] for kind in targets}
    composed = A.Compose(
        theirs,
        A.BboxParams("coco", min_width=1, min_height=1) if "boxes" in targets else None,
        A.KeypointParams("xy", remove_invisible=False) if "keypoints" in targets else None,
    )

    # The cost depends on the draws, so each timing spans several.
    def repeated(call):
        def run():
            for _ in range(CALLS):
                call()

        return run

    return {
        harness.OURS: repeated(lambda: joint(*inputs)),
        "albumentations": repeated(lambda: composed(**named)),
    }


def main(pattern=""):
    cv2.setNumThreads(1)
    results = {}
    for (height, width), side in SIZES.items():
        data = sample(height, width)
        for name, *work in workloads(side):
            if re.search(pattern, label := f"{name}, {height}×{width}"):
                times = harness.race(rivals(data, *work))
                results[label] = {rival: seconds / CALLS for rival, seconds in times.items()}
    harness.report(results)


if __name__ == "__main__":
    main(*sys.argv[1:])
