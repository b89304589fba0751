import pickle
from collections import Counter

import numpy as np
import pytest
from image_files import noise
from numpy.testing import assert_array_equal
from PIL import Image

from sporeform import dataset as ds
from sporeform import transforms as t
from sporeform import vision

PIXELS = noise(12, 12, 3)


def shares(op, value, calls=3000):
    counts = Counter(str(op(value)) for _ in range(calls))
    return {result: count / calls for result, count in counts.items()}


def test_random_apply_runs_all_or_nothing():
    op = t.RandomApply([lambda x: x + 1, lambda x: x * 3], 0.3)
    assert shares(op, 1) == pytest.approx({"6": 0.3, "1": 0.7}, abs=0.03)


def test_random_choice_is_uniform():
    op = t.RandomChoice([t.Fill(1), t.Fill(2), lambda x: x])
    assert shares(op, 0) == pytest.approx(dict.fromkeys("012", 1 / 3), abs=0.03)


def test_random_order_takes_every_order_and_leaves_the_list():
    members = [lambda text, letter=letter: text + letter for letter in "abc"]
    kept = members.copy()
    orders = dict.fromkeys(["abc", "acb", "bac", "bca", "cab", "cba"], 1 / 6)
    assert shares(t.RandomOrder(members), "") == pytest.approx(orders, abs=0.03)
    assert members == kept


@pytest.mark.parametrize("container", [t.Compose, t.RandomOrder, lambda ops: t.RandomApply(ops, 1)])
def test_members_of_one_class_draw_apart(container):
    op = container([vision.RandomHorizontalFlip(), vision.RandomHorizontalFlip()])
    row = np.array([[0, 1]], np.uint8)
    assert shares(op, row, 1000) == pytest.approx({"[[0 1]]": 0.5, "[[1 0]]": 0.5}, abs=0.05)


def test_compose_gives_a_tuple_where_mindspore_does():
    resize, picture = vision.Resize(4), Image.fromarray(PIXELS)
    assert type(t.Compose([resize])(PIXELS)) is np.ndarray
    assert t.Compose([lambda x: x, resize])(picture) == (resize(picture),)
    assert type(t.Compose([t.RandomOrder([resize])])(PIXELS)) is tuple
    assert t.RandomApply([resize], 1)(picture) == resize(picture)


def test_pil_image_from_a_function_takes_the_array_path():
    resize = vision.Resize(4)
    assert_array_equal(t.Compose([Image.fromarray, resize])(PIXELS), resize(PIXELS), strict=True)
    assert_array_equal(t.Compose([Image.fromarray])(PIXELS), PIXELS, strict=True)


def test_random_order_in_map_keeps_a_pil_image_from_a_function():
    resize = vision.Resize(4)
    data = ds.GeneratorDataset([PIXELS], "x").map([Image.fromarray, t.RandomOrder([resize])])
    ((image,),) = data.create_tuple_iterator(num_epochs=1, output_numpy=True)
    assert_array_equal(image, resize(Image.fromarray(PIXELS)))


def test_decompose_and_reduce_keep_the_order():
    fill, decode = t.Fill(1), vision.Decode(to_pil=True)
    assert t.Compose.decompose([fill, t.Compose([abs, t.Compose([decode])])]) == [fill, abs, decode]
    first, middle, last = t.Compose.reduce([decode, abs, fill, abs])
    assert (first.transforms, middle, last.transforms) == ((decode, abs), fill, (abs,))


def test_compose_works_after_release_and_pickling():
    op = t.Compose([abs, t.RandomChoice([t.TypeCast(np.uint8)])])
    assert op(-3) == 3
    op.release_resource()
    assert op(-3) == pickle.loads(pickle.dumps(op))(-3) == 3
