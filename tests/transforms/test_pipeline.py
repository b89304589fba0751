import pickle
from collections import OrderedDict
from typing import NamedTuple

import numpy as np
import pytest
from image_files import noise
from numpy.testing import assert_array_equal

from sporeform import dataset as ds
from sporeform import transforms as t
from sporeform import vision
from sporeform.core import seeding
from sporeform.core.chain import Chain
from sporeform.core.deferred import Deferred
from sporeform.core.streams import Streams

IMAGES, LABELS = noise(6, 8, 8, 3), np.arange(6) % 3


class Pair(NamedTuple):
    image: object
    label: object


def source():
    return ds.GeneratorDataset(list(zip(IMAGES, LABELS, strict=True)), Pair._fields, shuffle=False)


def columns(data):
    return next(iter(data.batch(6).create_tuple_iterator(num_epochs=1, output_numpy=True)))


def test_steps_run_in_order_each_on_its_own_array():
    steps = [lambda x, digit=digit: 10 * x + digit for digit in range(6)]
    pipeline = t.Pipeline(steps[1])
    assert pipeline.add(1, steps[4]).add("b", steps[5]) is pipeline
    assert pipeline.insert(0, steps[0]).insert(2, "a", steps[2]).insert(3, 1, steps[3]) is pipeline
    assert pipeline.transforms == steps
    assert pipeline.transform({"a": 7, "b": 8, "c": 9}) == {"a": 7012, "b": 8345, "c": 9}


def test_edit_after_a_run_takes_effect():
    pipeline = t.Pipeline(t.Fill(1))
    assert pipeline.transform([0]) == [1]
    assert pickle.loads(pickle.dumps(pipeline)).transform([0]) == [1]
    assert pipeline.add(t.Fill(2)).transform([0]) == [2]


@pytest.mark.parametrize("kind", [list, tuple, Pair._make, lambda v: OrderedDict(enumerate(v))])
def test_result_is_a_new_container_of_the_same_kind(kind):
    def clear(array):
        array[:] = 0
        return array

    first, second = np.ones(2), np.arange(3)
    result = t.Pipeline(clear).add(1, t.Slice(0)).transform(data := kind([first, second]))
    assert type(result) is type(data) and result is not data
    assert (result[0].tolist(), result[1].tolist()) == ([0, 0], [0])
    result[1][:] = 9
    assert (data[0].tolist(), data[1].tolist()) == ([1, 1], [0, 1, 2])


def test_named_tuple_names_its_arrays():
    assert t.Pipeline().add("label", abs).transform(Pair(-1, -2)) == (-1, 2)


def test_empty_pipeline_or_input_passes_through():
    assert t.Pipeline().transform([IMAGES])[0] is IMAGES
    for empty in ([], (), {}):
        assert t.Pipeline().add("x", abs).transform(empty) == empty
    assert_array_equal(columns(source().map(t.Pipeline()))[0], IMAGES)


def test_unknown_name_or_index_lists_those_available():
    with pytest.raises(RuntimeError, match=r"'mask'.*\['image', 'label'\]"):
        t.Pipeline().add("mask", abs).transform({"image": 1, "label": 2})
    with pytest.raises(RuntimeError, match=r"'mask'.*\['image', 'label'\]"):
        columns(source().map(t.Pipeline().add("mask", abs)))
    with pytest.raises(RuntimeError, match="'mask'.*only indices"):
        t.Pipeline().add("mask", abs).transform([1])
    with pytest.raises(RuntimeError, match=r"index 2.*\[0, 1\]"):
        t.Pipeline().add(2, abs).transform([1, 2])


@pytest.mark.parametrize(
    ("edit", "error"),
    [
        (lambda p: p.add(), TypeError),
        (lambda p: p.add(1.5, abs), TypeError),
        (lambda p: p.add(-1, abs), ValueError),
        (lambda p: p.insert(2, abs), IndexError),
        (lambda p: p.transform(IMAGES), TypeError),
        (lambda p: p.add(t.Duplicate()).transform([1]), RuntimeError),
    ],
)
def test_misuse_is_refused(edit, error):
    with pytest.raises(error, match="^Pipeline: "):
        edit(t.Pipeline(abs))


def test_step_may_hold_several_columns_inside():
    twice = t.Compose([t.Duplicate(), t.Concatenate()])
    assert t.Pipeline().add(1, twice).transform([0, [1]])[1].tolist() == [1, 1]


@pytest.mark.parametrize("inputs", [None, ["label", "image"]])
@pytest.mark.parametrize("wrap", [lambda p: p, lambda p: [t.Compose([p])]])
def test_in_map_it_equals_one_map_per_column(inputs, wrap):
    ops, one_hot = [vision.RandomCrop(8, 2), vision.ToTensor()], t.OneHot(3)
    pipeline = t.Pipeline().add("image", t.Compose(ops)).add("label", one_hot)
    data = source().map(wrap(pipeline), inputs)
    pipeline.add("label", t.Fill(0))
    actual = columns(data)
    seeding.set_seed(0)
    expected = columns(source().map(ops, "image").map(one_hot, "label"))
    for column, wanted in zip(actual, expected, strict=True):
        assert_array_equal(column, wanted, strict=True)


def test_steps_fuse_and_run_on_whole_blocks():
    pipeline = t.Pipeline(vision.RandomCrop(4)).add(1, t.OneHot(3)).add(vision.ToTensor())
    blocks = [IMAGES, LABELS]
    assert Chain([pipeline]).run_blocks(blocks, Streams(np.arange(6, dtype=np.uint64))) == 3
    assert isinstance(blocks[0], Deferred) and blocks[1].shape == (6, 3)
