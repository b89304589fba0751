import numpy as np
import pytest
import torch
import torch_jobs
from torch_jobs import Crops, loader

import sporeform.dataset as ds
from sporeform import audio, text, transforms, vision

RNG = np.random.default_rng(0)
IMAGE = RNG.integers(0, 256, (12, 16, 3), np.uint8)
WAVE = RNG.uniform(-1, 1, (2, 800)).astype(np.float32)


@pytest.mark.parametrize(
    ("op", "array"),
    [
        (vision.Resize(6), IMAGE),
        (vision.Crop((0, 0), (12, 16)), IMAGE),
        (vision.RandomHorizontalFlip(0), IMAGE),
        (vision.Invert(), IMAGE),
        (vision.ToTensor(), IMAGE),
        (vision.Decode(), vision.encode_png(IMAGE)),
        (vision.encode_png, IMAGE),
        (transforms.Compose([vision.CenterCrop(4), vision.HWC2CHW()]), IMAGE),
        (transforms.TypeCast(np.uint8), IMAGE),
        (transforms.Slice(slice(1)), WAVE),
        (transforms.OneHot(3), np.array(2)),
        (audio.Spectrogram(), WAVE),
        (audio.Resample(), WAVE),
        (text.Truncate(2), np.arange(5)),
    ],
)
def test_a_tensor_gives_what_its_array_gives_in_memory_of_its_own(op, array):
    tensor = torch.tensor(array)
    result = op(tensor)
    np.testing.assert_array_equal(result, op(array), strict=True)
    assert not np.shares_memory(result, tensor.numpy())


def test_a_permuted_tensor_is_read_in_its_own_order():
    planar = torch.tensor(IMAGE.transpose(2, 0, 1).copy())
    op = vision.Resize(6)
    np.testing.assert_array_equal(op(planar.permute(1, 2, 0)), op(IMAGE))


@pytest.mark.parametrize(
    "options", [{"requires_grad": True}, {"dtype": torch.bfloat16}, {"device": "meta"}]
)
def test_a_tensor_that_is_no_array_is_refused_by_name(options):
    with pytest.raises(TypeError, match="^Gain: "):
        audio.Gain()(torch.zeros(4, **options))


def test_a_torch_dataset_is_a_source():
    source = torch.utils.data.TensorDataset(torch.tensor(IMAGE[None]), torch.tensor([7]))
    data = ds.GeneratorDataset(source, ["image", "label"]).map(vision.Invert())
    ((image, label),) = data.create_tuple_iterator(output_numpy=True)
    np.testing.assert_array_equal(image, 255 - IMAGE)
    assert label == 7


def draws(rows):
    return [tuple(row.tolist()) for row in rows]


@pytest.mark.parametrize("persistent", [False, True])
def test_draws_differ_across_workers_and_epochs_and_follow_torchs_seed(persistent):
    def two_epochs(seed):
        torch.manual_seed(seed)
        rows = loader(Crops(), 2, persistent_workers=persistent)
        return draws(rows) + draws(rows)

    first = two_epochs(0)
    torch_jobs.CROP(torch_jobs.RAMP)
    assert two_epochs(0) == first
    assert len(set(first + two_epochs(1))) == 16


def test_spawned_workers_draw_as_forked_ones_do():
    found = []
    for start in ("fork", "spawn"):
        torch.manual_seed(0)
        found.append(draws(loader(Crops(), 2, start)))
    assert found[0] == found[1]


def test_a_seed_set_inside_a_worker_is_kept():
    rows = loader(Crops(), 2, worker_init_fn=lambda worker: ds.config.set_seed(5))
    ds.config.set_seed(5)
    assert draws(rows)[:2] == draws([Crops()[0]]) * 2
