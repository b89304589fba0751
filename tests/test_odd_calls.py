"""What holds for generated calls of every op, and for generated chains of ops."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import samples
import trials
from pipelines import iterate

import sporeform
from sporeform import dataset as ds
from sporeform.core.chain import Chain
from sporeform.core.deferred import resolved
from sporeform.core.operation import TensorOperation
from sporeform.core.streams import Stream


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.chdir(samples.FOLDER.name)
    with trials.small_limits():
        yield


@pytest.mark.parametrize("family", samples.MODULES[:4])
def test_an_odd_call_gives_a_result_or_an_error_that_names_the_op(family):
    refused = []
    for name in (name for name in trials.names() if name.startswith(family)):
        for seed in range(12):
            print(name, seed)
            refused.append(isinstance(trials.check_call(name, seed), Exception))
    assert 0.1 < np.mean(refused) < 0.9


class Compute(TensorOperation):
    """Ends a fused run, and a block of rows."""

    _columns = None

    def _run(self, values, rng):
        return tuple(map(resolved, values))


def check_chain(seed):
    value, ops = trials.odd_chain(seed)
    apart = [link for op in ops for link in (Compute(), op)] + [Compute()]

    def direct(links):
        return tuple(map(resolved, Chain(links).run((value,), Stream(seed))))

    def mapped(links):
        ds.config.set_seed(seed)
        data = ds.NumpySlicesDataset(np.stack([value] * 3), ["x"], shuffle=False).map(links)
        return tuple(row[0] for row in iterate(data.batch(3) if seed % 2 else data))

    compared = 0
    for run in direct, mapped:
        try:
            expected = run(apart)
        except trials.REFUSALS:
            # Other draws than those that the chain was grown with may not suit a later op.
            with pytest.raises(trials.REFUSALS):
                run(ops or apart)
        else:
            samples.assert_same(run(ops or apart), expected)
            compared += len(ops) > 1
    return compared


def test_fused_equals_unfused_on_generated_chains():
    assert sum(map(check_chain, range(60))) > 80


def test_an_op_shared_by_eight_threads_gives_the_single_threaded_results():
    def replayed(op, draws, inputs):
        return [sporeform.replay(op, draws, *inputs) for _ in range(2)]

    with ThreadPoolExecutor(8) as pool:
        for op, inputs in map(samples.sample, trials.names()):
            if not op._remembers:
                expected, draws = sporeform.record(op, *inputs)
                for results in pool.map(replayed, [op] * 8, [draws] * 8, [inputs] * 8):
                    samples.assert_same(tuple(results), (expected, expected))
