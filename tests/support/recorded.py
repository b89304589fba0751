"""Store and load the values that the scripts in ``tests/recording`` take from other libraries."""

import functools
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent.parent / "recorded"


def save(name, arrays):
    FOLDER.mkdir(exist_ok=True)
    np.savez_compressed(FOLDER / f"{name}.npz", **arrays)


@functools.cache
def load(name):
    with np.load(FOLDER / f"{name}.npz") as arrays:
        return dict(arrays)


def equal_but_for_ties(actual, expected):
    """Compare PIL perspectives, whose coefficients' last bit depends on NumPy's LAPACK.

    Pillow truncates, so that bit can change a value by 1, or pick the other pixel at an exact tie.
    """
    return np.mean(np.abs(actual.astype(int) - expected) > 1) < 0.04
