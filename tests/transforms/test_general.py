"""What holds for every general transform."""

import pickle

import general_cases
import numpy as np
import pytest
import recorded
from numpy.testing import assert_array_equal

from sporeform import dataset as ds
from sporeform import transforms as t
from sporeform.core import dtypes
from sporeform.core.chain import Container
from sporeform.core.deferred import as_array
from sporeform.core.streams import Streams

CASES = [pytest.param(*case, id=case[0]) for case in general_cases.cases(t, dtypes)]
every_case = pytest.mark.parametrize(("name", "op", "inputs"), CASES)


def expected(name):
    arrays = recorded.load("general")
    return [arrays[key] for index in range(3) if (key := f"{name}/{index}") in arrays]


def assert_recorded(name, result):
    outputs = result if isinstance(result, tuple | list) else [result]
    for output, wanted in zip(outputs, expected(name), strict=True):
        assert type(output) is np.ndarray
        assert_array_equal(output, wanted, strict=True)


@every_case
def test_direct_call_equals_mindspore_and_leaves_the_input(name, op, inputs):
    before = pickle.dumps(inputs)
    assert_recorded(name, result := t.Compose([op])(*inputs))
    assert_recorded(name, result := op(*inputs))
    for output in result if isinstance(result, tuple) else [result]:
        output[...] = np.zeros((), output.dtype)
    assert pickle.dumps(inputs) == before


@every_case
def test_map_equals_mindspore(name, op, inputs):
    names = [f"in{i}" for i in range(len(inputs))]
    data = ds.GeneratorDataset([tuple(map(np.array, inputs))] * 2, names, shuffle=False)
    data = data.map(op, names, [f"out{i}" for i in range(len(expected(name)))])
    for row in data.create_tuple_iterator(num_epochs=1, output_numpy=True):
        assert_recorded(name, row)


@pytest.mark.parametrize(
    ("name", "op", "inputs"), [case for case in CASES if not isinstance(case.values[1], Container)]
)
def test_views_blocks_and_pickled_copies_give_the_same(name, op, inputs):
    op = pickle.loads(pickle.dumps(op))
    views = [np.stack([as_array(value)] * 2, axis=-1)[..., 0] for value in inputs]
    for view in views:
        view.flags.writeable = False
    assert_recorded(name, op(*views))
    if len(inputs) == len(expected(name)) == 1:
        block = op._run_block(np.stack([views[0]] * 3), Streams(np.zeros(3, np.uint64)))
        assert_array_equal(block, np.stack(expected(name) * 3), strict=True)


@pytest.mark.parametrize(
    ("build", "error"),
    [
        (lambda: t.OneHot(0), ValueError),
        (lambda: t.OneHot(True), TypeError),
        (lambda: t.OneHot(3, 1.1), ValueError),
        (lambda: t.TypeCast("foo"), TypeError),
        (lambda: t.TypeCast(None), TypeError),
        (lambda: t.Fill(None), TypeError),
        (lambda: t.Fill(2**64), ValueError),
        (lambda: t.Mask(0, 1), TypeError),
        (lambda: t.Mask(t.Relational.EQ, 1, np.int32), TypeError),
        (lambda: t.Mask(t.Relational.EQ, 1, dtypes.string), ValueError),
        (lambda: t.PadEnd([0]), ValueError),
        (lambda: t.PadEnd(3), TypeError),
        (lambda: t.PadEnd([3], [1]), TypeError),
        (lambda: t.Slice((0, 1)), TypeError),
        (lambda: t.Slice([0.5]), TypeError),
        (lambda: t.Slice([]), ValueError),
        (lambda: t.Slice(slice(0, 2, 0)), ValueError),
        (lambda: t.Concatenate(1), ValueError),
        (lambda: t.Concatenate(prepend=[1]), TypeError),
        (lambda: t.Concatenate(append=np.ones((1, 1))), ValueError),
        (lambda: t.Compose([]), ValueError),
        (lambda: t.RandomChoice(abs), TypeError),
        (lambda: t.RandomApply([abs], 1.5), ValueError),
    ],
)
def test_bad_argument_is_refused(build, error):
    with pytest.raises(error, match="must be .* got"):
        build()


@pytest.mark.parametrize(
    ("op", "inputs", "message"),
    [
        (t.OneHot(3), [3], "label 3 is not in 0 to 2"),
        (t.OneHot(3), [-1], "label -1"),
        (t.OneHot(3), [[1, -1]], "label -1"),
        (t.OneHot(3), [2**63], f"label {2**63}"),
        (t.OneHot(3), [1.0], "integer labels"),
        (t.OneHot(3), [[[0, 1], [1, 0]]], r"shape \(2, 2\)"),
        (t.TypeCast(np.int32), ["1"], "cannot cast"),
        (t.TypeCast(dtypes.string), [1], "cannot cast"),
        (t.TypeCast(np.int32), [[]], "empty"),
        (t.Fill("a"), [1], "cannot hold 'a'"),
        (t.Fill(1), ["a"], "cannot hold 1"),
        (t.Fill(b"a"), ["a"], "cannot hold b'a'"),
        (t.Fill(float("nan")), [1], "cannot hold nan"),
        (t.Mask(t.Relational.EQ, "a"), [1], "cannot compare"),
        (t.PadEnd([3, 3]), [[1]], "as many axes"),
        (t.Slice(2), [[1, 2]], "outside axis 0"),
        (t.Slice([0, -3]), [[1, 2]], "outside axis 0"),
        (t.Slice(0, 0), [[1, 2]], "too many"),
        (t.Concatenate(), [[1], [1.0]], "one type"),
        (t.Concatenate(), [[[1]]], "1-D"),
        (t.Duplicate(), [1, 2], "takes 1 column"),
        (t.Unique(), [["a"]], "integers or floats"),
    ],
    ids=repr,
)
def test_bad_data_names_the_op(op, inputs, message):
    with pytest.raises(RuntimeError, match=f"^{type(op).__name__}: .*{message}"):
        op(*inputs)
