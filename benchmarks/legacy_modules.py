"""Time the legacy pipelines on one core, beside their new spelling and MindSpore 2.7.0.

    python benchmarks/legacy_modules.py PHOTOS

PHOTOS holds one folder of JPEG files per class. MindSpore 2.8 and later lack these modules.
"""

import argparse
import functools
import importlib
import logging
import warnings
from pathlib import Path

import harness

harness.one_core()

# ruff: noqa: E402
import mindspore.dataset
import numpy as np

import sporeform.dataset

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def c_chain(v):
    scaled = [[255 * x for x in values] for values in (MEAN, STD)]
    crop = [v.Decode(), v.RandomResizedCrop(224), v.RandomHorizontalFlip()]
    return [*crop, v.Normalize(*scaled), v.HWC2CHW()]


def py_chain(v):
    is_new = hasattr(v, "ToNumpy")
    decode, layout = (v.Decode(True), {"is_hwc": False}) if is_new else (v.Decode(), {})
    crop = [decode, v.RandomResizedCrop(224), v.RandomHorizontalFlip()]
    return [*crop, v.ToTensor(), v.Normalize(MEAN, STD, **layout)]


def cifar_chain(v):
    crop = [v.RandomCrop(32, 4), v.RandomHorizontalFlip()]
    return [*crop, v.Rescale(1 / 255, 0), v.Normalize(MEAN, STD), v.HWC2CHW()]


def spellings(kind):
    """Yield each rival's name, dataset package, image ops and Compose."""
    for name, root, suffix in [
        (harness.OURS, "sporeform", f".{kind}_transforms"),
        ("new spelling", "sporeform", ""),
        ("MindSpore", "mindspore.dataset", f".{kind}_transforms"),
    ]:
        ops, general = (
            importlib.import_module(f"{root}.{p}{suffix}") for p in ("vision", "transforms")
        )
        yield (
            name,
            sporeform.dataset if root == "sporeform" else mindspore.dataset,
            ops,
            general.Compose,
        )


def each(op, inputs):
    for value in inputs:
        op(value)


def epoch(source, ops):
    data = source.map(ops, "image", num_parallel_workers=1).batch(20)
    return lambda: each(len, data.create_tuple_iterator(num_epochs=1, output_numpy=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path)
    folder = parser.parse_args().photos
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore", DeprecationWarning)
    files = [np.fromfile(path, np.uint8) for path in sorted(folder.glob("*/*"))[:200]]
    small = np.random.default_rng(0).integers(0, 256, (2000, 32, 32, 3), np.uint8)
    results = {}
    for kind, chain in [("c", c_chain), ("py", py_chain), ("c", cifar_chain)]:
        inputs = small if chain is cifar_chain else files
        composed, mapped = {}, {}
        for name, ds, ops, compose in spellings(kind):
            composed[name] = functools.partial(each, compose(chain(ops)), inputs)
            if chain is cifar_chain:
                source = ds.NumpySlicesDataset({"image": small}, shuffle=False)
            else:
                source = ds.ImageFolderDataset(
                    str(folder), num_samples=len(files), shuffle=False, num_parallel_workers=1
                )
            mapped[name] = epoch(source, chain(ops))
        for how, rivals in [("Compose", composed), ("map", mapped)]:
            # MindSpore's turn slows whichever comes next, which would skew the two spellings.
            times = harness.race({"MindSpore": rivals.pop("MindSpore")}, rounds=3, seconds=0.1)
            times = harness.race(rivals, rounds=15, seconds=0.05) | times
            results[f"{chain.__name__}, {how}"] = {n: t / len(inputs) for n, t in times.items()}
    harness.report(results)


if __name__ == "__main__":
    main()
