"""The strided copy against NumPy's."""

import numpy as np
import pytest

from sporeform.transforms._strides import copied, copy_into, dense


def random_view(rng, dtype):
    """Return an array whose axes are cut, stepped, reversed, repeated and reordered."""
    shape = rng.choice([1, 2, 3, 3, 4, 5, 16, 17, 35, 70], rng.integers(1, 5))
    shape = shape if shape.prod() < 50_000 else shape[:2]
    array = np.frombuffer(rng.bytes(shape.prod() * np.dtype(dtype).itemsize), dtype).reshape(shape)
    steps = rng.choice([1, 1, 1, 1, -1, -1, 2, -3], len(shape))
    array = array[tuple(slice(None, None, step) for step in steps)]
    array = array[tuple(slice(int(n > 1 and rng.random() < 0.3), None) for n in array.shape)]
    if rng.random() < 0.1:
        array = np.broadcast_to(array[..., None], (*array.shape, 3))
    return array.transpose(rng.permutation(array.ndim)) if rng.random() < 0.6 else array


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8", "c16", ">i4", "S3"])
def test_any_view_is_copied_as_numpy_copies_it(dtype):
    rng = np.random.default_rng(0)
    for _ in range(1000):
        view = random_view(rng, dtype)
        out = copied(view)
        assert (out.shape, out.dtype, out.tobytes()) == (view.shape, view.dtype, view.tobytes())
        assert out.flags.c_contiguous
        assert out.flags.owndata


def test_nothing_is_written_beside_the_output():
    rng = np.random.default_rng(1)
    for _ in range(1000):
        view = random_view(rng, np.uint8)
        memory = np.full(view.size + 128, 7, np.uint8)
        copy_into(view, memory[64:-64].reshape(view.shape))
        assert memory.tobytes() == b"\7" * 64 + view.tobytes() + b"\7" * 64


def test_only_a_strided_or_unaligned_array_is_copied_to_be_dense():
    array = np.arange(9, dtype=np.uint8)
    assert dense(array) is array
    assert dense(array[::2]).tolist() == [0, 2, 4, 6, 8]
    assert dense(array[1:].view(np.float32)).flags.aligned


@pytest.mark.parametrize("out", [np.zeros(3), np.zeros(8)[::2], np.zeros(4, np.float32)])
def test_an_output_of_another_layout_is_refused(out):
    with pytest.raises(ValueError, match="a contiguous one like it"):
        copy_into(np.zeros(4), out)
