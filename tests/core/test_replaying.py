import numpy as np
import pytest

import sporeform
from sporeform import transforms, vision

IMAGE = np.random.default_rng(0).integers(0, 256, (12, 12, 3), np.uint8)


def test_nested_ops_and_ops_inside_functions_replay():
    crop = vision.RandomCrop(8)
    inner = transforms.RandomChoice([vision.RandAugment(), vision.RandomRotation(40)])
    op = transforms.Compose([lambda x: crop(x), transforms.RandomApply([inner], 0.8)])
    seen = set()
    for _ in range(30):
        out, draws = sporeform.record(op, IMAGE)
        np.testing.assert_array_equal(sporeform.replay(op, draws, IMAGE), out, strict=True)
        seen |= {entry["op"] for entry in draws}
    assert seen == {"RandomCrop", "RandomApply", "RandomChoice", "RandAugment", "RandomRotation"}


FLIP = {"op": "RandomHorizontalFlip", "draw": True}


@pytest.mark.parametrize(
    ("draws", "message"),
    [
        ([], "RandomCrop needs a draw, but there is none"),
        ([FLIP], "there is one for RandomHorizontalFlip"),
        ([{"op": "RandomCrop", "draw": [0, 0]}, FLIP], "no op used the draw for RandomHoriz"),
        ([{"op": "RandomCrop", "draw": [11, 0]}], "outside"),
    ],
)
def test_draws_that_do_not_fit_are_refused(draws, message):
    with pytest.raises(ValueError, match=message):
        sporeform.replay(vision.RandomCrop(4), draws, IMAGE)
