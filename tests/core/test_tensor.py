import copy
import pickle

import numpy as np
import pytest

from sporeform.core import dtypes
from sporeform.core.tensor import Tensor


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        (1, dtypes.int64),
        ([1.5], dtypes.float32),
        (np.ones(2), dtypes.float64),
        (True, dtypes.bool_),
        ("word", dtypes.string),
    ],
)
def test_python_values_get_mindspores_types(data, dtype):
    assert Tensor(data).dtype is dtype


def test_the_constructor_copies_and_from_numpy_shares():
    array = np.arange(3)
    assert not np.shares_memory(Tensor(array).asnumpy(), array)
    assert Tensor.from_numpy(array).asnumpy() is array
    assert Tensor(array, dtypes.uint8).asnumpy().dtype == np.uint8


def test_indexing_gives_tensors():
    tensor = Tensor(np.arange(6).reshape(2, 3))
    assert (tensor[1, 2].shape, int(tensor[1, 2])) == ((), 5)
    assert tensor[:, Tensor([0, 2])].tolist() == [[0, 2], [3, 5]]
    assert [row.shape for row in tensor] == [(3,), (3,)]
    assert "abc"[tensor[0, 1]] == "b"
    tensor[0] = Tensor(9)
    assert tensor.reshape(-1).tolist() == [9, 9, 9, 3, 4, 5]


def test_comparisons_go_by_value():
    assert Tensor(3) == 3
    assert Tensor(3) != Tensor(4)
    assert (Tensor([1, 5]) > 2).tolist() == [False, True]


def test_numpy_and_dlpack_share_its_memory():
    tensor = Tensor([1, 2])
    assert np.shares_memory(np.asarray(tensor), tensor.asnumpy())
    assert np.shares_memory(np.from_dlpack(tensor), tensor.asnumpy())
    assert not np.shares_memory(np.array(tensor), tensor.asnumpy())


def test_it_prints_copies_and_pickles():
    tensor = Tensor(0.25)
    assert (str(tensor), f"{tensor:.1%}") == ("0.25", "25.0%")
    assert repr(tensor) == "Tensor(shape=[], dtype=Float32, value= 0.25)"
    assert copy.deepcopy(tensor) == pickle.loads(pickle.dumps(tensor)) == 0.25


def test_other_methods_point_to_the_remedy():
    with pytest.raises(AttributeError, match="no 'matmul'. Use asnumpy"):
        Tensor([1]).matmul  # noqa: B018
