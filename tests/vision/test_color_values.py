"""Every colour, numeric and erasing op against values recorded from MindSpore."""

import pickle

import numpy as np
import pytest
import recorded
from color_cases import CASES, INPUTS, OPS, build, key

import sporeform.dataset as ds
from sporeform import vision


@pytest.mark.parametrize(("op", "name"), CASES)
def test_result_equals_mindspores(op, name, recorded_pillow):
    image = INPUTS[name]()
    out = build(vision, op)(image)
    actual, expected = np.asarray(out), recorded.load("color")[key(op, name, out)]
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-6 * abs(expected).max())
    else:
        np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(image, INPUTS[name]())
    assert not np.shares_memory(actual, np.asarray(image))


ON_ARRAYS = [(op, name) for op in OPS if not (name := OPS[op].split()[0]).isupper()]


@pytest.mark.parametrize(("op", "name"), ON_ARRAYS)
def test_views_and_read_only_arrays_give_the_same(op, name):
    op, image = pickle.loads(pickle.dumps(build(vision, op))), INPUTS[name]()
    frozen = image.copy()
    frozen.flags.writeable = False
    for view in (frozen, np.asfortranarray(image), image[::-1].copy()[::-1]):
        np.testing.assert_array_equal(op(view), op(image))


@pytest.mark.parametrize(("op", "name"), ON_ARRAYS)
def test_map_gives_what_direct_calls_do(op, name):
    op, image = build(vision, op), INPUTS[name]()
    images = np.stack([image, image // 2, image[::-1]])
    rows = ds.NumpySlicesDataset({"image": images}, shuffle=False).map(op).batch(3)
    (batch,) = next(rows.create_tuple_iterator(num_epochs=1, output_numpy=True))
    np.testing.assert_array_equal(batch, np.stack([op(row) for row in images]), strict=True)
