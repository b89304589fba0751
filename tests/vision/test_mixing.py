"""MixUp, MixUpBatch and CutMixBatch."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import sporeform.dataset as ds
from sporeform import vision
from sporeform.core.streams import Stream

NHWC, NCHW = vision.ImageBatchFormat
LABELS = np.eye(6, dtype=np.int32)


def batch(dtype=np.uint8, shape=(6, 10, 14, 3)):
    return np.random.default_rng(0).integers(0, 120, shape).astype(dtype)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32, np.float16, np.float32])
def test_mix_up_batch_weights_images_as_it_does_labels(dtype):
    images = batch(dtype)[:, ::-1]
    mixed, labels = vision.MixUpBatch(5)(images, LABELS)
    assert (mixed.dtype, labels.dtype) == (dtype, np.float32)
    assert_allclose([labels.sum(axis=0), labels.sum(axis=1)], 1, atol=1e-6)
    assert len(np.unique(labels[(labels > 0) & (labels < 0.999)])) == 2
    rounding = {np.float32: 1e-4, np.float16: 0.04}.get(dtype, 0.5001)
    assert_allclose(mixed, np.tensordot(labels, images.astype(float), 1), atol=rounding)
    assert_array_equal(images, batch(dtype)[:, ::-1])


def test_a_tiny_alpha_never_fails():
    op, images = vision.MixUpBatch(0.001), batch()
    assert all(np.isfinite(op(images, LABELS)[1]).all() for _ in range(500))


@pytest.mark.parametrize("layout", [NHWC, NCHW])
def test_cut_mix_weights_labels_by_the_pasted_area(layout):
    images = np.arange(6, dtype=np.uint8).reshape(6, 1, 1, 1) + np.zeros((10, 14, 3), np.uint8)
    images = images if layout is NHWC else images.transpose(0, 3, 1, 2)
    for _ in range(20):
        mixed, labels = vision.CutMixBatch(layout)(images, LABELS[:, None].repeat(2, 1))
        assert (mixed.shape, mixed.dtype, labels.dtype) == (images.shape, np.uint8, np.float32)
        shares = [np.bincount(row.ravel(), minlength=6) / row.size for row in mixed]
        assert_allclose(labels[:, 1], shares, atol=1e-6)


def test_cut_mix_draws_boxes_by_mindspores_rule():
    op = vision.CutMixBatch(NHWC, 2, prob=0.6)
    drawn = np.array(op._draw(np.empty((5000, 20, 30, 1), bool), None, Stream(0)))
    assert sorted(drawn[:, 0]) == list(range(5000))
    drawn = drawn[drawn[:, 2] > 0]
    assert stats.binomtest(len(drawn), 5000, 0.6).pvalue > 0.001
    rng = np.random.default_rng(0)
    for side, lengths in [(20, drawn[:, 2] - drawn[:, 1]), (30, drawn[:, 4] - drawn[:, 3])]:
        reach = (side * np.sqrt(1 - rng.beta(2, 2, 5000))).astype(int) // 2
        centre = rng.integers(0, side + 1, 5000)
        expected = (centre + reach).clip(0, side - 1) - (centre - reach).clip(0, side - 1)
        assert stats.ks_2samp(lengths, np.maximum(expected, 1)).pvalue > 0.001


@pytest.mark.parametrize("op", [vision.MixUpBatch(), vision.CutMixBatch(NHWC)])
def test_batch_ops_say_what_they_need(op):
    for arguments, message in [
        ((batch()[0], LABELS), "N, H, W, C"),
        ((batch()[..., :2], LABELS), "1 or 3 channels"),
        ((batch(), np.arange(6)), "apply OneHot"),
        ((batch(), LABELS[:5]), "one-hot"),
        ((batch(np.int64), LABELS), "int64"),
        ((batch(),), "2 column"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            op(*arguments)


def test_mixing_works_on_batches_in_a_map():
    rows = ds.GeneratorDataset(list(zip(batch(), LABELS, strict=True)), ["image", "label"])
    rows = rows.batch(3).map(vision.MixUpBatch(), ["image", "label"])
    for images, labels in rows.create_tuple_iterator(num_epochs=1, output_numpy=True):
        assert_allclose(images, np.tensordot(labels, batch(float), 1), atol=0.5001)


def test_mix_up_blends_each_row_with_the_next():
    mixed, labels = vision.MixUp(6, 1)(batch(), LABELS)
    assert mixed.dtype == labels.dtype == np.float64
    assert_array_equal(labels > 0, LABELS + np.roll(LABELS, 1, axis=1))
    assert len(set(labels.diagonal())) == 6
    assert_allclose(mixed, np.tensordot(labels, batch(float), 1), atol=1e-4)


def test_mix_up_keeps_the_shape_of_one_number_per_row():
    assert vision.MixUp(6, 1)(batch(), np.arange(6))[1].shape == (6,)


def test_mix_up_can_blend_with_its_previous_result():
    op = pickle.loads(pickle.dumps(vision.MixUp(2, 1, is_single=False)))
    for start in (0, 2, 4):
        mixed, labels = op(batch()[start : start + 2], LABELS[start : start + 2])
        assert np.flatnonzero(labels[0]).tolist() == list(range(0, start + 1, 2))
        assert_allclose(mixed, np.tensordot(labels, batch(float), 1), atol=1e-4)
        mixed[:] = 0
    with pytest.raises(ValueError, match="batches of 2"):
        op(batch(), LABELS)
    with pytest.raises(ValueError, match="differ from the last"):
        op(batch()[:2, :3], LABELS[:2])
