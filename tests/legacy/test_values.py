"""Every legacy name gives MindSpore's values, directly and in `map`."""

import pickle
import warnings

import legacy_cases
import numpy as np
import pytest
import recorded
from legacy_cases import outcome

from sporeform import dataset as ds
from sporeform.core import dtypes
from sporeform.core.operation import TensorOperation
from sporeform.legacy._adapting import Legacy

pytestmark = pytest.mark.usefixtures("recorded_pillow")

MODULES = legacy_cases.modules("sporeform")
with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)
    CASES = [pytest.param(*case, id=case[0]) for case in legacy_cases.cases(MODULES, dtypes)]
OPS = [case for case in CASES if isinstance(case.values[1], TensorOperation)]


def which(label, values):
    """Return the recorded results that `values` equals: floats within 1e-6 of their range."""
    results = recorded.load("legacy")[label].astype(float)
    tolerance = 1e-6 * max(np.abs(results).max(), 1) if values.dtype.kind == "f" else 0
    (found,) = np.nonzero((np.abs(results - values) <= tolerance).all(axis=1))
    if label.startswith(("py.RandomPerspective", "util.perspective")):
        found = [i for i, row in enumerate(results) if recorded.equal_but_for_ties(values, row)]
    assert len(found), f"{values} is none of {results}"
    return set(found)


@pytest.mark.parametrize(("label", "op", "inputs"), CASES)
def test_gives_all_of_mindspores_results_and_no_other(label, op, inputs):
    count, seen = len(recorded.load("legacy")[label]), set()
    for _ in range(1 if count == 1 else 20 * count + 50):
        layout, values = outcome(op, inputs)
        assert layout == recorded.load("legacy")[f"{label}/layout"]
        seen |= which(label, values)
    # Only AutoAugment has results too rare to wait for.
    assert len(seen) >= (count if count < 30 else 0.75 * count)


@pytest.mark.parametrize(
    ("label", "op", "inputs"), [case for case in OPS if "general_c.Duplicate" not in case.id]
)
def test_gives_them_in_map(label, op, inputs):
    direct = op(*inputs)
    names = [f"in{i}" for i in range(len(inputs))]
    outputs = [f"out{i}" for i in range(len(direct) if isinstance(direct, tuple) else 1)]
    data = ds.GeneratorDataset([tuple(np.array(x) for x in inputs)] * 4, names)
    ops = [legacy_cases.Image.fromarray, op] if inputs[0] is legacy_cases.PIL else [op]
    for row in data.map(ops, names, outputs).create_tuple_iterator(num_epochs=1, output_numpy=True):
        which(label, np.concatenate([column.ravel() for column in row]))


@pytest.mark.parametrize(("label", "op", "inputs"), [c for c in OPS if ".Compose" not in c.id])
def test_pickles_without_another_warning(label, op, inputs):
    which(label, outcome(pickle.loads(pickle.dumps(op)), inputs)[1])


@pytest.mark.parametrize("key", legacy_cases.MODULES)
def test_every_name_has_a_case(key):
    module = getattr(MODULES, key)
    covered = {case.id.split(".")[1] for case in CASES if case.id.startswith(f"{key}.")}
    names = {
        name
        for name in module.__all__
        if key == "util" or Legacy in getattr(getattr(module, name), "__mro__", ())
    }
    # MindSpore cannot construct the SoftDvpp classes.
    assert covered == {name for name in names if not name.startswith("SoftDvpp")}
