"""UniformAugment and RandomSelectSubpolicy."""

from collections import Counter

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from sporeform import vision

IMAGE = np.zeros((2, 2, 3), np.uint8)


def traces(make, image, count=3000):
    """Count the sequences in which the op from `make` runs members named a, b and c."""
    ran = []

    def member(name):
        return lambda image: ran.append(name) or image

    op, found = make(*map(member, "abc")), Counter()
    for _ in range(count):
        ran.clear()
        op(image)
        found["".join(ran)] += 1
    return found


def assert_shares(found, weights):
    assert found.keys() == weights.keys()
    scale = found.total() / sum(weights.values())
    expected = [weight * scale for weight in weights.values()]
    assert stats.chisquare([found[name] for name in weights], expected).pvalue > 0.001


@pytest.mark.parametrize(
    ("image", "pairs"),
    [
        (IMAGE, dict.fromkeys(["ab", "ac", "bc"], 2)),
        (Image.fromarray(IMAGE), dict.fromkeys(["ab", "ac", "bc", "ba", "ca", "cb"], 1)),
    ],
)
def test_uniform_augment_applies_half_of_its_picks(image, pairs):
    found = traces(lambda *members: vision.UniformAugment(members), image)
    assert_shares(found, {"": 6, "a": 4, "b": 4, "c": 4, **pairs})


def test_a_subpolicy_is_picked_evenly_and_its_ops_by_their_probability():
    def make(a, b, c):
        return vision.RandomSelectSubpolicy([[(b, 0.25), (a, 1)], [(c, 0.5), (a, 0)]])

    assert_shares(traces(make, IMAGE), {"ba": 1, "a": 3, "c": 2, "": 2})


def test_only_uniform_augment_keeps_pil_images():
    image = Image.fromarray(IMAGE)
    for _ in range(10):
        assert isinstance(vision.UniformAugment([vision.Invert()], 1)(image), Image.Image)
        out = vision.RandomSelectSubpolicy([[(vision.Invert(), 0.5)]])(image)
        assert isinstance(out, np.ndarray) and out.flags.writeable
