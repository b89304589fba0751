"""CutOut, Erase and RandomErasing."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import stats

import sporeform.dataset as ds
from sporeform import transforms, vision
from sporeform.core.streams import Stream


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


def test_cut_out_misses_the_image_as_often_as_mindspores():
    op, image = vision.CutOut(8), ones(16, 16, 3)
    missed = sum(op(image).all() for _ in range(3000))
    assert stats.binomtest(int(missed), 3000, 1 - (23 / 25) ** 2).pvalue > 0.001


@pytest.mark.parametrize("is_hwc", [True, False])
def test_cut_out_clips_its_squares(is_hwc):
    op, expected = vision.CutOut(3, 3, is_hwc), ones(4, 5, 2)
    expected[:2, :1] = expected[3:, 3:] = 0
    order = (0, 1, 2) if is_hwc else (2, 0, 1)
    out = op._apply(op._accept(ones(4, 5, 2).transpose(order)), [[-1, -2], [3, 3], [-3, 1]])
    assert_array_equal(out.array(), expected.transpose(order), strict=True)


@pytest.mark.parametrize(
    ("op", "image", "error"),
    [
        (vision.CutOut(5), ones(4, 8, 3), RuntimeError),
        (vision.CutOut(2), ones(4, 8), RuntimeError),
        (vision.Erase(0, 0, 5, 1), ones(4, 8, 3), RuntimeError),
        (vision.Erase(0, 9, 1, 1), ones(4, 8, 3), RuntimeError),
        (vision.Erase(0, 0, 1, 1), ones(4, 8, 1), RuntimeError),
        (vision.RandomErasing(), ones(4, 8), ValueError),
        (vision.RandomErasing(value=(1, 2, 3)), ones(1, 4, 8), ValueError),
        (vision.RandomErasing(), Image.new("RGB", (4, 4)), TypeError),
    ],
)
def test_an_image_that_does_not_suit_is_refused(op, image, error):
    with pytest.raises(error, match=type(op).__name__):
        op(image)


def test_random_erasing_refuses_a_pil_image_from_an_earlier_op():
    for earlier in ([], [vision.Invert()], [vision.RandomHorizontalFlip()]):
        ops = transforms.Compose([vision.ToPIL(), *earlier, vision.RandomErasing()])
        with pytest.raises(TypeError, match="RandomErasing"):
            ops(ones(4, 4, 3, dtype=np.uint8))


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        lambda flag: vision.Erase(0, 0, 2, 2, 0, flag),
        lambda flag: vision.RandomErasing(1, inplace=flag),
    ],
)
def test_the_input_changes_only_on_request(make, inplace):
    image, frozen = ones(30, 30, 3), np.broadcast_to(np.float32(1), (30, 30, 3))
    op = make(inplace)
    while op(image).all():
        pass
    assert image.all() != inplace
    assert op(frozen).shape == frozen.shape


def test_random_erasing_draws_area_and_ratio_uniformly():
    op, rng = vision.RandomErasing(0.7, (0.02, 0.1), (0.5, 2)), Stream(0)
    image = op._accept(np.broadcast_to(np.uint8(0), (3, 5000, 4000)))
    boxes = np.array([box for _ in range(3000) if (box := op._draw(image, rng))])
    top, left, height, width, _ = boxes.T
    assert stats.binomtest(len(boxes), 3000, 0.7).pvalue > 0.001
    for values in [
        (height * width / 2e7 - 0.02) / 0.08,
        (width / height - 0.5) / 1.5,
        top / (5000 - height),
        left / (4000 - width),
    ]:
        assert stats.kstest(values, "uniform").pvalue > 0.001


def test_random_erasing_gives_up_when_nothing_fits():
    assert vision.RandomErasing(1, scale=(2, 3))(ones(3, 9, 9)).all()


def test_random_erasing_fills_with_colours_or_noise():
    out = vision.RandomErasing(1, value=(5, 6, 7))(ones(3, 40, 40))
    assert np.unique(out.reshape(3, -1), axis=1).T.tolist() == [[1, 1, 1], [5, 6, 7]]
    out = vision.RandomErasing(1, (0.2, 0.3), value="random")(ones(3, 60, 60) * 99)
    assert stats.kstest(out[out != 99], "norm").pvalue > 0.001


def test_array_ops_can_follow_random_erasing_in_a_map():
    ops = [vision.ToTensor(), vision.RandomErasing(1), vision.RandomHorizontalFlip()]
    images = np.full((4, 20, 20, 3), 255, np.uint8)
    rows = ds.GeneratorDataset(images, "image").map(ops).batch(4)
    (batch,) = next(rows.create_tuple_iterator(num_epochs=1, output_numpy=True))
    assert batch.shape == (4, 3, 20, 20) and np.unique(batch).tolist() == [0, 1]
