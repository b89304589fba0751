"""AutoAugment, RandAugment and TrivialAugmentWide."""

import json
from collections import Counter

import numpy as np
import pytest
import recorded
from color_cases import POLICIES, build, checksum, photo, policy_image
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import stats

import sporeform.dataset as ds
from sporeform import vision
from sporeform.core.chain import Chain
from sporeform.core.streams import Stream, Streams


def draws(op, count, image):
    image, rng = op._accept(image), Stream(0)
    return json.loads(json.dumps([op._draw(image, rng) for _ in range(count)]))


def applied(op, image, steps):
    return op._apply(op._accept(image), steps).array()


@pytest.mark.parametrize("policy", POLICIES)
def test_a_policy_gives_the_same_set_of_outputs_as_mindspores(policy):
    """MindSpore's translations overshoot, which leaves nothing but the fill."""
    op, image = build(vision, policy), policy_image()

    def as_in_mindspore(name, amount):
        return name, amount * 100 if name.startswith("Translate") else amount

    possible = {
        tuple(as_in_mindspore(*step) for step in steps) for steps in draws(op, 30_000, image)
    }
    outputs = {checksum(applied(op, image, steps)) for steps in possible}
    assert outputs == set(recorded.load("policies")[policy].tolist())


def test_translations_are_in_pixels():
    image = photo(100, 200)
    for op, reach in [
        (vision.RandAugment(1, 30), (90, 45)),
        (vision.TrivialAugmentWide(2), (32, 32)),
    ]:
        steps = {tuple(step) for (step,) in draws(op, 2000, image) if step[1]}
        for name, pixels in zip(("TranslateX", "TranslateY"), reach, strict=True):
            assert {amount for found, amount in steps if found == name} == {pixels, -pixels}
    assert_array_equal(applied(op, image, [["TranslateX", 7]])[:, 7:], image[:, :-7])
    assert_array_equal(applied(op, image, [["TranslateY", -7]])[:-7], image[7:])


def test_ops_signs_and_strengths_are_drawn_evenly():
    image = photo()
    steps = [step for steps in draws(vision.RandAugment(3), 5000, image) for step in steps]
    names = Counter(name for name, _ in steps)
    signs = Counter(amount for name, amount in steps if name == "Rotate")
    wide = draws(vision.TrivialAugmentWide(4), 15_000, image)
    strengths = Counter(amount for ((name, amount),) in wide if name == "Solarize")
    for counts, kinds in [(names, 14), (signs, 2), (strengths, 4)]:
        assert len(counts) == kinds and stats.chisquare(list(counts.values())).pvalue > 0.001


def test_each_step_of_a_sub_policy_has_its_own_probability():
    steps = draws(vision.AutoAugment(), 20_000, photo())
    # Only one of the 25 sub-policies has a shear: 0.6 for it, then 1.0 for equalizing.
    sheared = [[name for name, _ in pair] for pair in steps if pair and pair[0][0] == "ShearX"]
    assert all(names == ["ShearX", "Equalize"] for names in sheared)
    assert stats.binomtest(len(sheared), 20_000, 0.6 / 25).pvalue > 0.001


@pytest.mark.parametrize("step", [["Rotate", 45], ["ShearX", 40], ["TranslateY", 5]])
def test_warps_fill_with_the_given_colour(step):
    out = applied(vision.RandAugment(fill_value=(1, 2, 3)), photo(20, 20), [step])
    assert [1, 2, 3] in (out[0, 0].tolist(), out[0, -1].tolist())


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("RandAugment(2, 31)", ValueError),
        ("RandAugment(-1)", ValueError),
        ("TrivialAugmentWide(1)", ValueError),
        ("AutoAugment('svhn')", TypeError),
        ("AutoAugment(fill_value=[1, 2, 3])", TypeError),
    ],
)
def test_bad_arguments_are_refused(call, error):
    with pytest.raises(error, match=call.partition("(")[0]):
        build(vision, call)


def test_policies_need_uint8_rgb_and_give_arrays():
    assert isinstance(vision.RandAugment()(Image.fromarray(photo())), np.ndarray)
    for image in (photo()[..., 0], photo(channels=4), photo() / 255):
        with pytest.raises(RuntimeError, match="RandAugment"):
            vision.RandAugment()(image)
    for method in (vision.Inter.ANTIALIAS, vision.Inter.PILCUBIC):
        with pytest.raises(RuntimeError, match="RandAugment"):
            vision.RandAugment(100, interpolation=method)(photo())


def test_a_training_pipeline_is_the_same_for_any_worker_count():
    def epoch(workers):
        ds.config.set_seed(3)
        ops = [
            vision.RandomResizedCrop(16),
            vision.RandomColorAdjust(0.4, 0.4, 0.4),
            vision.RandAugment(),
            vision.Normalize([120], [60]),
            vision.HWC2CHW(),
            vision.RandomErasing(),
        ]
        rows = ds.NumpySlicesDataset({"image": photo(1280, 24).reshape(64, 20, 24, 3)})
        rows = rows.map(ops, num_parallel_workers=workers).batch(8)
        return [batch for (batch,) in rows.create_tuple_iterator(num_epochs=1, output_numpy=True)]

    assert_array_equal(epoch(1), epoch(3))


def test_rows_before_a_warp_that_fails_get_their_steps_once():
    ops = [vision.Invert(), vision.RandAugment(1, interpolation=vision.Inter.ANTIALIAS)]
    block, rngs = photo(320, 8).reshape(40, 8, 8, 3), Streams(np.arange(40, dtype=np.uint64))
    assert Chain(ops).run_blocks(columns := [block], rngs) == 1
    assert_array_equal(columns[0].array(), 255 - block)
