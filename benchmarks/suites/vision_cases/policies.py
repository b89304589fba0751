"""The policies, and the ops that mix a batch."""

import numpy as np
import torch

from suites.vision_cases import Case, as_float

CALLS = 28


def _repeated(make):
    """One call of a policy may cost a hundred times another, so time many as one."""

    def build(library):
        op = make(library)

        def call(*inputs, **named):
            for _ in range(CALLS):
                out = op(*inputs, **named)
            return out

        return call

    return build


def _policy(name, make, torchvision=None, albumentations=None):
    rivals = (rival and _repeated(rival) for rival in (make, torchvision, albumentations))
    return Case(f"{name}, {CALLS} calls", *rivals)


def cases(height, width):
    count = 32 if height < 500 else 4

    def batch(image):
        return np.stack([image] * count), np.eye(count, dtype=np.float32)

    def planar_batch(image):
        return batch(as_float(image).transpose(2, 0, 1).copy())

    def tensors(image):
        return tuple(map(torch.from_numpy, planar_batch(image)))

    def members(v):
        return [v.Invert(), v.Equalize(), v.AdjustContrast(1.3)]

    return [
        _policy("AutoAugment", lambda v: v.AutoAugment(), lambda v2: v2.AutoAugment()),
        _policy("RandAugment", lambda v: v.RandAugment(), lambda v2: v2.RandAugment()),
        _policy(
            "TrivialAugmentWide",
            lambda v: v.TrivialAugmentWide(),
            lambda v2: v2.TrivialAugmentWide(),
        ),
        _policy("UniformAugment", lambda v: v.UniformAugment(members(v))),
        _policy(
            "RandomSelectSubpolicy",
            lambda v: v.RandomSelectSubpolicy([[(op, 0.8)] for op in members(v)]),
        ),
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
