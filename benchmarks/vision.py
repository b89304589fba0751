"""Time every image op on one core, beside MindSpore, torchvision and albumentations.

    python benchmarks/vision.py [PATTERN] [--sizes 32 224 1080] [--files geometry ...]

The rows come from `vision_cases`. Every rival must hand back pixels of its own, laid out densely:
a view of the input is copied, inside the timing.
"""

import argparse
import importlib
import os
import pkgutil
import re
from types import SimpleNamespace

import harness

harness.one_core()
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

# ruff: noqa: E402
import albumentations
import cv2
import mindspore.dataset
import numpy as np
import torch
import vision_cases
from torchvision.transforms import v2

from sporeform import transforms, vision

SIZES = {"32": (32, 32), "224": (224, 224), "1080": (1080, 1920)}


def picture(height, width):
    """Return smooth colours with some grain, whose statistics are near a photo's."""
    rng = np.random.default_rng(0)
    coarse = rng.integers(20, 236, (height // 16 + 2, width // 16 + 2, 3), np.uint8)
    smooth = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    return (smooth + rng.normal(0, 4, smooth.shape)).clip(0, 255).astype(np.uint8)


def as_tuple(value):
    return value if isinstance(value, tuple) else (value,)


def is_view(out, given):
    """Tell whether an array or tensor has gaps, or is made of the input's own memory."""
    if isinstance(out, torch.Tensor):
        out, given = out.numpy(), given.numpy() if isinstance(given, torch.Tensor) else None
    if not isinstance(out, np.ndarray):
        return False
    dense = out.flags.c_contiguous or out.ndim == 3 and out.transpose(1, 2, 0).flags.c_contiguous
    return not dense or isinstance(given, np.ndarray) and np.may_share_memory(out, given)


def materialised(call, given):
    """Return `call`, followed by a copy if its output is always a view."""
    if not all(is_view(as_tuple(call())[0], given) for _ in range(8)):
        return call
    return lambda: [x.clone() if torch.is_tensor(x) else x.copy() for x in as_tuple(call())]


def eager(op, inputs):
    return materialised(lambda: op(*inputs), inputs[0])


def as_tensor(value, dense_planes):
    if not isinstance(value, np.ndarray):
        return value
    tensor = torch.from_numpy(value.copy())
    tensor = tensor.permute(2, 0, 1) if value.ndim == 3 and value.shape[2] <= 4 else tensor
    return tensor.contiguous() if dense_planes else tensor


def torchvision_call(case, image, inputs):
    """Give torchvision whichever memory layout suits this op better."""
    op = case.torchvision(v2)
    if case.torchvision_inputs:
        return eager(op, as_tuple(case.torchvision_inputs(image)))
    calls = {dense: eager(op, [as_tensor(x, dense) for x in inputs]) for dense in (True, False)}
    times = harness.race(calls, rounds=1, seconds=0.002)
    return calls[min(times, key=times.get)]


def rivals(case, image):
    def inputs():
        # Each library gets its own, since some change their arguments.
        return as_tuple(case.inputs(image.copy()))

    def names(*modules):
        return SimpleNamespace(**{n: getattr(m, n) for m in modules for n in dir(m)})

    calls = {harness.OURS: eager(case.op(names(transforms, vision)), inputs())}
    if case.mindspore:
        theirs = names(mindspore.dataset.transforms, mindspore.dataset.vision)
        calls["MindSpore"] = eager(case.op(theirs), inputs())
    if case.torchvision:
        calls["torchvision"] = torchvision_call(case, image, inputs())
    if case.albumentations:
        op, named = case.albumentations(albumentations), dict(zip(("image", "bboxes"), inputs()))  # noqa: B905
        calls["albumentations"] = materialised(lambda: op(**named)["image"], named["image"])
    return calls


def main():
    files = [module.name for module in pkgutil.iter_modules(vision_cases.__path__)]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--files", nargs="+", choices=files, default=files)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    results = {}
    for height, width in map(SIZES.get, options.sizes):
        image = picture(height, width)
        for file in options.files:
            for case in importlib.import_module(f"vision_cases.{file}").cases(height, width):
                if re.search(options.pattern, case.name):
                    times = harness.race(rivals(case, image), options.rounds, seconds=0.005)
                    results[f"{case.name}, {height}×{width}"] = times
    harness.report(results)


if __name__ == "__main__":
    main()
