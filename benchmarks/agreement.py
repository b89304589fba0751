"""Grade how near a peer's output is to ours."""

import numpy as np

#: From best to worst. Random ops can reach only "shape", and those of random size only "differs".
GRADES = ("equal", "close", "shape", "differs")
#: In place of a grade, for a peer that raises on the input.
REFUSED = "refused"
#: "close" allows this mean difference: in levels for bytes, else as a share of our mean size.
LEVELS, SHARE = 1.5, 0.01


def arrays(output):
    """Return an output, or nested sequences of them, as a flat list of arrays."""
    if isinstance(output, tuple) or isinstance(output, list) and output and np.ndim(output[0]):
        return [array for part in output for array in arrays(part)]
    return [np.asarray(output)]


def _grade(ours, theirs):
    ours, theirs = ours.squeeze(), theirs.squeeze()
    if ours.shape != theirs.shape:
        return "differs"
    if np.array_equal(ours, theirs):
        return "equal"
    if ours.dtype.kind not in "fc" and ours.dtype != np.uint8:
        return "shape"
    # A few rows of a huge output would hide a shift, but scattered values do not.
    step = ours.size // 100_000 * 2 + 1
    mine, other = (array.flat[::step].astype(np.complex128) for array in (ours, theirs))
    allowed = LEVELS if ours.dtype == np.uint8 else SHARE * np.abs(mine).mean()
    return "close" if np.abs(mine - other).mean() <= allowed else "shape"


def grade(ours, theirs):
    """Return the worst grade among the outputs' arrays."""
    ours, theirs = arrays(ours), arrays(theirs)
    if len(ours) != len(theirs):
        return "differs"
    return max(map(_grade, ours, theirs), key=GRADES.index, default="equal")
