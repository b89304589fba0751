import copy
import pickle
from typing import Annotated

import numpy as np
import pytest
from PIL import Image

from sporeform import audio, text, transforms, vision
from sporeform import dataset as ds
from sporeform.core import rules
from sporeform.core.operation import TensorOperation, operation
from sporeform.core.tensor import Tensor


@operation
class Jitter(TensorOperation):
    span: Annotated[tuple[int, int], rules.OrderedPair(rules.Int(0, 10**6))] = (0, 10**6)
    negate: bool = False

    def _prepare(self):
        self._sign = (lambda x: -x) if self.negate else (lambda x: x)

    def _draw(self, value, rng):
        return rng.integer(*self.span)

    def _apply(self, value, offset):
        return self._sign(value + offset) if offset else value


@pytest.mark.parametrize(
    ("span", "error"),
    [((2, 1), ValueError), ((0, -1), ValueError), ((0, 1.5), TypeError), ((0, True), TypeError)]
    + [(3, TypeError), ((1, 2, 3), TypeError), ((0, np.int64(1)), TypeError)],
)
def test_a_bad_argument_is_named_with_its_op_limit_and_value(span, error):
    with pytest.raises(error, match=r"Jitter: span must be .* from 0 to 1000000.*, got "):
        Jitter(span)


def test_a_bare_annotation_is_a_rule():
    with pytest.raises(TypeError, match="negate must be a bool, got 1"):
        Jitter(negate=1)


def test_nan_is_outside_every_range():
    with pytest.raises(ValueError, match="prob"):
        vision.RandomHorizontalFlip(float("nan"))


def test_an_op_keeps_its_own_copy_of_a_list():
    span = [5, 5]
    op = Jitter(span)
    span[:] = 0, 0
    assert op([1]).tolist() == [6]


def test_an_op_prints_as_its_constructor_call():
    assert repr(Jitter([1, 2])) == "Jitter(span=(1, 2), negate=False)"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda op: pickle.loads(pickle.dumps(op))])
def test_a_copy_rebuilds_what_was_prepared(clone):
    assert clone(clone(Jitter((2, 2), negate=True)))([1]).tolist() == [-3]


@pytest.mark.parametrize(
    "value", [[[7]], ((7,),), Tensor([[7]]), Image.new("L", (1, 1), 7), np.array([[7]], ">i4")]
)
def test_a_direct_call_converts_its_input(value):
    out = transforms.TypeCast(np.int32)(value)
    np.testing.assert_array_equal(out, np.array([[7]], np.int32), strict=True)


@pytest.mark.parametrize("value", [None, [[1], [1, 2]], 1j, {"a": 1}])
def test_a_direct_call_refuses_what_is_no_array(value):
    with pytest.raises(TypeError, match="Jitter: "):
        Jitter()(value)


def test_a_direct_call_refuses_empty_input_and_extra_columns():
    with pytest.raises(RuntimeError, match="Jitter: the input is empty"):
        Jitter()([])
    with pytest.raises(RuntimeError, match=r"Jitter: takes 1 column\(s\), got 2"):
        Jitter()([1], [2])


def test_the_result_is_never_the_callers_array():
    value = np.arange(3)
    assert not np.shares_memory(Jitter((0, 0))(value), value)


def test_direct_calls_advance_and_a_seed_restarts_them():
    def draws():
        ds.config.set_seed(1)
        return [Jitter()(0).item() for _ in range(20)]

    assert draws() == draws()
    assert len(set(draws())) == 20


def test_a_users_subclass_with_its_own_call_is_a_function():
    class Double(transforms.PyTensorOperation):
        def __init__(self):
            super().__init__()
            self.factor = 2

        def __call__(self, value):
            return self.factor * value

    assert transforms.Compose([Double(), Jitter((1, 1))])(np.array(3)) == 7


def test_each_modality_has_a_base_class():
    for base in vision.ImageTensorOperation, text.TextTensorOperation, audio.AudioTensorOperation:
        assert issubclass(base, transforms.TensorOperation)
