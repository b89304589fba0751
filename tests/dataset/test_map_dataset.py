import numpy as np
import pytest
from pipelines import Logged, numbers

import sporeform.dataset as ds

IMAGES = np.random.default_rng(0).integers(0, 255, (10, 28, 28), np.uint8)


@pytest.fixture(params=[ds.MnistDataset, ds.FashionMnistDataset, ds.KMnistDataset])
def mnist(request, tmp_path):
    for name, array in ("images-idx3", IMAGES), ("labels-idx1", np.arange(10, dtype=np.uint8)):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (tmp_path / f"train-{name}-ubyte").write_bytes(header + array.tobytes())
    return request.param(tmp_path, num_samples=2)


@pytest.mark.parametrize("transform", [ds.Stack(), lambda examples: ds.Stack()(examples)])
def test_get_batch_takes_stored_rows(mnist, transform):
    data = ds.MapDataset(mnist, transform)
    assert (data.dataset(), data.transform()) == (mnist, transform)
    assert (data.size(), data.is_stateful) == (10, False)
    for batch in data.get_batch([9, 0]), data.get_batch(9, 0), data.get_batch(np.array([9, 0])):
        np.testing.assert_array_equal(batch.data, IMAGES[[9, 0], ..., None], strict=True)
        np.testing.assert_array_equal(batch.target, np.array([9, 0], np.uint32), strict=True)


def test_one_map_dataset_feeds_another():
    inner = ds.MapDataset(ds.GeneratorDataset(Logged(), "x"), lambda found: found[::-1])
    outer = ds.MapDataset(inner, ds.Stack())
    data, target = outer.get_batch(range(3))
    assert (data.tolist(), target, outer.size(), inner.get_batch([])) == ([2, 1, 0], None, 10, [])


@pytest.mark.parametrize("labels", [[3, 4], [[3], [4, 4]]])
def test_further_columns_make_a_tuple(labels):
    source = ds.NumpySlicesDataset(([1, 2], labels, [5, 6]))
    assert [x.tolist() for x in ds.MapDataset(source, ds.Stack()).get_batch(0).target] == [
        labels[:1],
        [5],
    ]


@pytest.mark.parametrize(
    ("index", "error"),
    [(10, IndexError), (-1, IndexError), (2**70, IndexError), (1.0, TypeError), (True, TypeError)],
)
def test_a_bad_index_raises(index, error):
    with pytest.raises(error):
        ds.MapDataset(numbers(), ds.Stack()).get_batch([0, index])


def test_a_stream_has_no_size_and_no_indices():
    data = ds.MapDataset(ds.GeneratorDataset(lambda: range(3), "x"), ds.Stack())
    assert data.size() is None
    with pytest.raises(TypeError, match="stream"):
        data.get_batch(0)
