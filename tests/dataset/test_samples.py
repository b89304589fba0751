"""`op.batch`."""

import numpy as np
import pytest

from sporeform import dataset as ds
from sporeform import transforms, vision
from sporeform.dataset import _samples

IMAGE = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
COPIES = np.stack([IMAGE] * 200)


def test_each_sample_draws_anew_however_the_work_is_shared(monkeypatch):
    op = transforms.Compose(
        [vision.RandomCrop(4), vision.RandomColorAdjust(0.5), vision.ToTensor()]
    )
    results = []
    for seconds in 1e-9, 100:
        monkeypatch.setattr(_samples, "_WORTH_SHARING_SECONDS", seconds)
        ds.config.set_seed(1)
        results += [op.batch(COPIES), op.batch(list(COPIES))]
    assert len(np.unique(results[0], axis=0)) > 190
    assert not np.array_equal(results[0], results[1])
    np.testing.assert_array_equal(results[:2], results[2:])


def test_several_inputs_share_each_samples_draw():
    joint = vision.Joint([vision.RandomCrop(5), vision.RandomVerticalFlip()], ("image", "mask"))
    images, masks = joint.batch(COPIES, COPIES[..., 0])
    np.testing.assert_array_equal(images[..., 0], masks)


def test_the_input_is_neither_changed_nor_returned():
    def clear(image):
        image[:] = 0
        return image

    given = COPIES[:3].copy()
    assert not transforms.Compose([clear]).batch(given).any()
    assert not np.shares_memory(transforms.Slice(None).batch(given[:1]), given)
    np.testing.assert_array_equal(given, COPIES[:3])


def test_a_bad_sample_is_named():
    with pytest.raises(RuntimeError, match="sample 2: OneHot"):
        transforms.OneHot(3).batch(np.array([0, 1, 7, 9]))


@pytest.mark.parametrize("inputs", [(), ([],), (COPIES, COPIES[:2]), (np.array(3),)])
def test_missing_or_unequal_samples_are_refused(inputs):
    with pytest.raises(RuntimeError, match="RandomCrop: batch needs"):
        vision.RandomCrop(4).batch(*inputs)


def test_an_op_that_remembers_sees_batches_in_order():
    def mixed(workers):
        data = ds.NumpySlicesDataset((np.arange(400.0), np.eye(400)), ["x", "y"], shuffle=False)
        data = data.map(lambda x: x.reshape(1, 1, 1), "x").batch(2)
        data = data.map(vision.MixUp(2, 1.0, False), ["x", "y"], num_parallel_workers=workers)
        return [x for x, _ in data.create_tuple_iterator(output_numpy=True)]

    np.testing.assert_array_equal(mixed(1), mixed(2))


@pytest.mark.parametrize("slice_bytes", [1, 3000, 1 << 22])
def test_results_do_not_depend_on_how_the_samples_are_sliced(slice_bytes, monkeypatch):
    monkeypatch.setattr(_samples, "_SLICE_BYTES", slice_bytes)
    images = np.random.default_rng(0).random((37, 6, 9, 3), np.float32)
    op = vision.AdjustBrightness(1.3)
    np.testing.assert_array_equal(op.batch(images), np.stack([op(x) for x in images]), strict=True)
