import numpy as np
import pytest

from sporeform import audio, dataset

RANDOM_MASKS = [
    (audio.FrequencyMasking(True, 2, mask_start=9), 2),
    (audio.TimeMasking(True, 2), 3),
    (audio.MaskAlongAxisIID(2, 0, axis=1), 2),
    (audio.MaskAlongAxisIID(2, 0, axis=2), 3),
]


@pytest.mark.parametrize(("op", "axis"), RANDOM_MASKS)
def test_each_row_draws_one_of_all_masks_for_all_leading_axes(op, axis):
    rows = dataset.NumpySlicesDataset(np.ones((100, 2, 2, 3, 3)), ["x"]).map(op)
    seen = set()
    for (masked,) in rows.create_tuple_iterator(output_numpy=True):
        [line] = np.unique(np.moveaxis(masked, axis, -1).reshape(-1, 3), axis=0)
        seen.add("".join(str(int(kept)) for kept in line))
    assert seen == {"111", "011", "101", "110", "001", "100"}
