"""The policies, and the ops that mix a batch."""

from dataclasses import replace

import numpy as np
import torch

from suites.vision_cases import Case, as_float


def _repeated(make, calls):
    def build(library):
        op = make(library)

        def call(*inputs, **named):
            for _ in range(calls):
                out = op(*inputs, **named)
            return out

        return call

    return make and build


def _policy(height, name, make, torchvision=None):
    """One call of a policy may cost a hundred times another, so every row times many as one."""
    calls = 28 if height < 500 else 7
    yield Case(f"{name}, {calls} calls", _repeated(make, calls), _repeated(torchvision, calls))
    yield Case(name, make, torchvision, skips=("eager", "Compose", "Pipeline", "legacy"))


def cases(height, width):
    count = 32 if height < 100 else 4 if height < 500 else 2

    def batch(image):
        return np.stack([image] * count), np.eye(count, dtype=np.float32)

    def planar_batch(image):
        return batch(as_float(image).transpose(2, 0, 1).copy())

    def tensors(image):
        return tuple(map(torch.from_numpy, planar_batch(image)))

    def members(v):
        return [v.Invert(), v.Equalize(), v.AdjustContrast(1.3)]

    policies = [
        ("AutoAugment", lambda v: v.AutoAugment(), lambda v2: v2.AutoAugment()),
        ("RandAugment", lambda v: v.RandAugment(), lambda v2: v2.RandAugment()),
        (
            "TrivialAugmentWide",
            lambda v: v.TrivialAugmentWide(),
            lambda v2: v2.TrivialAugmentWide(),
        ),
        ("UniformAugment", lambda v: v.UniformAugment(members(v))),
        (
            "RandomSelectSubpolicy",
            lambda v: v.RandomSelectSubpolicy([[(op, 0.8)] for op in members(v)]),
        ),
    ]
    mixing = [
        Case("MixUpBatch", lambda v: v.MixUpBatch(), inputs=batch),
        Case(
            "MixUpBatch float32",
            lambda v: v.MixUpBatch(),
            lambda v2: v2.MixUp(),
            inputs=planar_batch,
            torchvision_inputs=tensors,
        ),
        Case("CutMixBatch", lambda v: v.CutMixBatch(v.ImageBatchFormat.NHWC), inputs=batch),
        Case(
            "CutMixBatch float32",
            lambda v: v.CutMixBatch(v.ImageBatchFormat.NCHW),
            lambda v2: v2.CutMix(),
            inputs=planar_batch,
            torchvision_inputs=tensors,
        ),
        # torchvision has no equal: this one gives float64.
        Case("MixUp", lambda v: v.MixUp(count, 1.0), inputs=planar_batch),
    ]
    found = [case for each in policies for case in _policy(height, *each)]
    found += [replace(case, moves="all") for case in mixing]
    # Each library makes its own draws.
    return [replace(case, required="shape") for case in found]
