import datasets
import numpy as np
import torch
from PIL import Image

from sporeform import text, transforms, vision

PIXELS = np.random.default_rng(0).integers(0, 256, (4, 32, 32, 3), np.uint8)


def pictures():
    return datasets.Dataset.from_dict({"image": list(map(Image.fromarray, PIXELS))})


def test_map_runs_ops_in_several_processes():
    vocab = text.Vocab.from_list(["spores", "drift"])
    encode = transforms.Compose([text.WhitespaceTokenizer(), text.Lookup(vocab)])
    data = datasets.Dataset.from_dict({"text": ["spores drift", "drift"]})
    data = data.map(lambda row: {"ids": encode(row["text"])}, num_proc=2)
    assert list(data["ids"]) == [[0, 1], [1]]


def test_map_takes_and_stores_images():
    flip = vision.HorizontalFlip()
    data = pictures().map(lambda row: {"image": flip(row["image"])})
    np.testing.assert_array_equal(np.asarray(data[1]["image"]), PIXELS[1, :, ::-1])


def test_an_ops_arguments_decide_the_fingerprint_that_caches_a_map():
    def fingerprint(op):
        return datasets.fingerprint.Hasher.hash(lambda row: op(row))

    used = vision.Resize(8)
    used(PIXELS[0])
    assert fingerprint(used) == fingerprint(vision.Resize(8)) != fingerprint(vision.Resize(9))


def test_with_transform_draws_anew_under_a_data_loader():
    crop, to_tensor = vision.RandomCrop(4), vision.ToTensor()
    data = pictures().with_transform(
        lambda rows: {"x": [to_tensor(crop(i)) for i in rows["image"]]}
    )
    torch.manual_seed(0)
    rows = torch.utils.data.DataLoader(data, 4, num_workers=1)
    (first,), (second,) = rows, rows
    assert (first["x"].shape, first["x"].dtype) == ((4, 3, 4, 4), torch.float32)
    assert not torch.equal(first["x"], second["x"])
