import mindspore
import numpy as np
import pytest
import scripts
from mindspore import context
from mindspore.communication.management import get_group_size, get_rank, init

from sporeform.dropin.standins import communication


def test_set_seed_makes_shuffling_repeatable():
    def order(set_seed, seed):
        set_seed(seed)
        return [int(x) for (x,) in mindspore.dataset.GeneratorDataset(range(20), "x")]

    first = order(mindspore.set_seed, 3)
    assert mindspore.get_seed() == mindspore.dataset.config.get_seed() == 3
    assert first == order(mindspore.common.set_seed, 3) != order(mindspore.set_seed, 4)


def test_dtypes_convert_to_numpy_and_back():
    assert mindspore.dtype_to_nptype(mindspore.half) is np.float16
    assert mindspore.pytype_to_dtype(np.uint8) is mindspore.uint8


def test_context_gives_back_its_settings():
    assert context.get_context("device_target") == "CPU"
    mindspore.set_context(mode=context.GRAPH_MODE, save_graphs=False)
    assert (context.get_context("mode"), context.get_context("save_graphs")) == (0, False)
    context.set_auto_parallel_context(parallel_mode=context.ParallelMode.DATA_PARALLEL)
    assert context.get_auto_parallel_context("parallel_mode") == "data_parallel"
    context.reset_auto_parallel_context()
    assert context.get_auto_parallel_context("parallel_mode") == "stand_alone"


def test_context_refuses_bad_values_and_unknown_keys():
    with pytest.raises(ValueError, match="set_context: device_target .* got 'TPU'"):
        context.set_context(device_target="TPU")
    with pytest.raises(ValueError, match="'colour' was never set"):
        context.get_context("colour")


@pytest.fixture
def launch(monkeypatch):
    def set_variables(variables):
        for name in sum(communication._LAUNCHERS, ()):
            monkeypatch.delenv(name, raising=False)
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    return set_variables


@pytest.mark.parametrize(
    ("variables", "place"),
    [
        ({}, (0, 1)),
        ({"RANK_SIZE": 1}, (0, 1)),
        ({"RANK_ID": 3, "RANK_SIZE": 8}, (3, 8)),
        ({"MS_NODE_ID": 1, "MS_WORKER_NUM": 2}, (1, 2)),
        ({"RANK_SIZE": 4, "OMPI_COMM_WORLD_RANK": 2, "OMPI_COMM_WORLD_SIZE": 4}, (2, 4)),
        ({"RANK": 5, "WORLD_SIZE": 8, "SLURM_PROCID": 1, "SLURM_STEP_NUM_TASKS": 2}, (5, 8)),
    ],
)
def test_rank_and_size_come_from_the_launcher(launch, variables, place):
    launch(variables)
    init()
    assert (get_rank(), get_group_size()) == place


@pytest.mark.parametrize("rank", [{}, {"RANK_ID": 8}, {"RANK_ID": "first"}])
def test_a_missing_or_impossible_rank_is_not_taken_for_zero(launch, rank):
    launch({"RANK_SIZE": 8} | rank)
    with pytest.raises(RuntimeError, match="RANK_ID must be a whole number below RANK_SIZE"):
        init()


def test_log_follows_the_level_variable():
    source = "from mindspore import log; log.info('one'); log.warning('%d rows', 2)"
    quiet, loud = (scripts.code(source, GLOG_v=level).stderr for level in "21")
    assert "2 rows" in quiet and "one" not in quiet
    assert "[INFO]" in loud
