"""What holds for generated calls of every op, and for generated chains of ops."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import samples
import trials
from pipelines import iterate

import sporeform
from sporeform import dataset as ds
from sporeform import storage, transforms, vision
from sporeform.core.chain import Chain
from sporeform.core.deferred import resolved
from sporeform.core.operation import TensorOperation
from sporeform.core.streams import Stream


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.chdir(samples.FOLDER.name)
    with trials.small_limits():
        yield


@pytest.mark.parametrize("family", storage.PACKAGES)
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


def enlarged(op, inputs):
    """Kernels keep the GIL for tiny images, so give a larger one to each op that takes it."""
    if isinstance(image := inputs[0], np.ndarray) and image.ndim == 3 and image.shape[2] == 3:
        larger = [np.resize(np.arange(251), (90, 70, 3)).astype(image.dtype), *inputs[1:]]
        if not isinstance(trials.outcome(op, larger), Exception):
            return larger
    return inputs


def test_an_op_shared_by_eight_threads_gives_the_single_threaded_results():
    with ThreadPoolExecutor(8) as pool:
        for op, inputs in map(samples.sample, trials.names()):
            if not op._remembers and not getattr(op, "inplace", False):
                inputs = enlarged(op, inputs)
                expected, draws = sporeform.record(op, *inputs)
                # A copy has yet to fill whatever it computes on first use.
                shared = copy.deepcopy(op)
                calls = [pool.submit(sporeform.replay, shared, draws, *inputs) for _ in range(8)]
                samples.assert_same(tuple(call.result() for call in calls), (expected,) * 8)


def test_views_from_a_python_source_give_what_their_copies_give():
    image = np.random.default_rng(0).integers(256, size=(12, 15, 3), dtype=np.uint8)
    views = [image[::-1, :, ::-1], image[::2, ::3], np.asfortranarray(image)]
    views += [np.broadcast_to(image[:1], image.shape), np.broadcast_to(image, image.shape)]
    ops = [vision.Resize(8), vision.Normalize([1] * 3, [2] * 3), vision.ToTensor()]
    for op in [*ops, vision.HorizontalFlip(), vision.HWC2CHW(), transforms.TypeCast(np.float32)]:
        found = tuple(map(tuple, iterate(ds.GeneratorDataset(views, "x", shuffle=False).map(op))))
        samples.assert_same(found, tuple(op(view.copy()) for view in views))
