"""What holds for every public op: it replays, saves, batches, pickles and prints."""

import copy
import json
import pickle

import numpy as np
import pytest
import samples
from trials import holds_code

import sporeform
from sporeform import dataset as ds
from sporeform import transforms
from sporeform.core.deferred import split_rows
from sporeform.core.streams import Streams

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
#: The first only raises, and the second has tests of its own.
WITHOUT_A_CALL = {"transforms.c_transforms.Plugin", "transforms.Pipeline"}
NAMES = sorted(samples.public_ops().keys() - WITHOUT_A_CALL)


@pytest.fixture(params=NAMES)
def call(request, monkeypatch):
    op, inputs = samples.sample(request.param)
    monkeypatch.chdir(samples.FOLDER.name)
    return op, lambda: copy.deepcopy(inputs)


def assert_acts_alike(twin, op, inputs):
    results = []
    for one in twin, op:
        ds.config.set_seed(5)
        results.append(one(*inputs()))
    samples.assert_same(*results)


def test_recorded_draws_are_json_and_replay_exactly(call):
    op, inputs = call
    for _ in range(8 if op._random else 1):
        outputs, draws = sporeform.record(op, *inputs())
        samples.assert_same(sporeform.replay(op, json.loads(json.dumps(draws)), *inputs()), outputs)
        assert draws or not op._random or type(op).__name__ in ("Compose", "Joint")


def test_a_block_of_good_rows_is_run_or_declined(call):
    """The engine would hide an exception, by running the rows singly and slowly."""
    op, inputs = call
    first, *others = inputs()
    if not others and isinstance(first, np.ndarray):
        block = op._run_block(np.stack([first] * 8), Streams(np.arange(8, dtype=np.uint64)))
        assert block is None or len(split_rows(block)) == 8


def test_it_loads_as_it_was_saved(call, tmp_path):
    op, inputs = call
    path = tmp_path / "op.json"
    if holds_code(op):
        with pytest.raises(TypeError, match="save: .* is code"):
            sporeform.save(op, path)
        assert not list(tmp_path.iterdir())
        return
    sporeform.save(op, path)
    loaded = sporeform.load(path)
    assert type(loaded) is type(op)
    assert_acts_alike(loaded, op, inputs)


def test_a_batch_equals_single_calls(call):
    op, inputs = call
    single = samples.flat(op(*inputs()))
    stacked = samples.flat(op.batch(*([value] * 3 for value in inputs())))
    for batch, one in zip(stacked, single, strict=True):
        assert (len(batch), batch.ndim, batch.dtype.kind) == (3, one.ndim + 1, one.dtype.kind)
        if not op._random:
            samples.assert_same(batch[2, ...], one)


def test_it_pickles(call):
    op, inputs = call
    twin = copy.deepcopy(op) if holds_code(op) else pickle.loads(pickle.dumps(op))
    assert_acts_alike(twin, op, inputs)


def test_it_prints_as_a_call_of_its_class(call):
    op, _ = call
    assert repr(op).startswith(f"{type(op).__name__}(")
    assert "_" not in [part.strip()[:1] for part in repr(op).split(",")]


@pytest.mark.parametrize("name", ["audio.Gain", "text.CaseFold", "text.Lookup", "vision.Invert"])
@pytest.mark.parametrize("count", [0, 2])
def test_a_wrong_number_of_inputs_gets_an_error_that_names_the_op(name, count):
    op, inputs = samples.sample(name)
    with pytest.raises(RuntimeError, match=rf"{op._name}: takes 1 column\(s\), got {count}"):
        op(*inputs * count)


@pytest.mark.parametrize(
    "op", [transforms.Slice(slice(1, 4)), transforms.RandomApply([transforms.Fill(0)], prob=0)]
)
def test_a_result_shares_no_memory_with_a_mapped_file(op, tmp_path):
    mapped = np.memmap(tmp_path / "values", np.uint8, "w+", shape=6)
    assert not np.may_share_memory(op(mapped), mapped)
