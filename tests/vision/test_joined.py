"""Rows from separate files or arrays that go through ops as one block."""

import io

import numpy as np
import pytest
from PIL import Image

import sporeform.dataset as ds
from sporeform import transforms, vision
from sporeform.core.chain import Chain
from sporeform.core.deferred import as_array, joined
from sporeform.core.streams import Streams
from sporeform.dataset._engine.rows import Rows, compute_all, values
from sporeform.dataset.stages.mapping import Apply
from sporeform.vision._lazy import LazyImage

FINISH = [vision.Normalize([120, 110, 100], [60, 50, 70]), vision.HWC2CHW()]
CROP = vision.RandomResizedCrop(24)
CHAINS = {
    "train": [CROP, vision.RandomHorizontalFlip(), *FINISH],
    "evaluate": [vision.Resize(28), vision.CenterCrop(24), *FINISH],
    "flip, then resize": [vision.RandomHorizontalFlip(), CROP, vision.Resize(9), *FINISH],
    "pad twice": [vision.RandomCrop(30, 3), vision.Pad(2, 9), vision.RandomVerticalFlip()],
    "reflect": [CROP, vision.Pad(2, padding_mode=vision.Border.REFLECT), vision.ToTensor()],
    "cubic": [CROP, vision.Resize(17, vision.Inter.CUBIC), vision.RandomHorizontalFlip()],
    "colour": [CROP, vision.RandomColorAdjust(0.4, 0.4, 0.4), vision.RandAugment(), *FINISH],
    "warp": [CROP, vision.RandomRotation(20), *FINISH],
    "erase": [CROP, vision.ToTensor(), vision.RandomErasing(1)],
    "cut out": [CROP, vision.CutOut(5), vision.HWC2CHW()],
    "cast": [CROP, vision.HWC2CHW(), transforms.TypeCast(np.float16)],
    "function": [CROP, lambda image: image[::2], vision.HorizontalFlip(), *FINISH],
    "PIL": [CROP, vision.ToPIL(), vision.RandomHorizontalFlip(), vision.ToTensor()],
}


def picture(number):
    shape = 40 + 7 * (number % 5), 90 - 5 * number, 3
    return np.random.default_rng(number).integers(0, 256, shape, np.uint8)


def file_of(number):
    """Return baseline JPEG mostly, and now and then a kind that a library decodes."""
    options = {3: {"format": "PNG"}, 5: {"format": "JPEG", "progressive": True}}
    file = io.BytesIO()
    Image.fromarray(picture(number)).save(file, **options.get(number, {"format": "JPEG"}))
    return np.frombuffer(file.getvalue(), np.uint8)


def as_block_and_singly(ops, rows):
    keys, chain = np.arange(len(rows), dtype=np.uint64), Chain(ops, in_map=True)
    together = compute_all(Apply(chain, None, 0)(Rows([list(rows)], len(rows)), keys))
    streams = Streams(keys).fork(0).split()
    singly = (as_array(chain.run((row,), rng)[0]) for row, rng in zip(rows, streams, strict=True))
    return together, singly


@pytest.mark.parametrize("source", ["files", "arrays", "views"])
@pytest.mark.parametrize("name", CHAINS)
def test_joined_rows_equal_rows_taken_singly(name, source):
    make = {"files": file_of, "arrays": picture, "views": lambda n: picture(n)[1:, 2 :: 1 + n // 7]}
    ops = [vision.Decode()] * (source == "files") + CHAINS[name]
    together, singly = as_block_and_singly(ops, list(map(make[source], range(7))))
    assert together.failure is None
    for actual, expected in zip(values(together.columns[0]), singly, strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize(
    "other",
    [
        lambda image: image.crop(0, 0, 3, 4),
        lambda image: image.scale(2),
        lambda image: image.to_planar(),
        lambda image: image.crop(0, 0, 2, 2).pad(1, 1, 1, 1, b"\7\7\7"),
        lambda image: image.resize(0, 0, 2, 2, 4, 4),
        lambda image: LazyImage(image.array().astype(np.int8)),
        lambda image: LazyImage(image.array()[::-1, ::-1]),
        lambda image: image.array(),
    ],
)
def test_rows_with_different_steps_stay_apart(other):
    first, second, third = (LazyImage(picture(n)[:4, :4]) for n in range(3))
    assert joined([first, second]).is_joined
    assert type(joined([first, other(third)])) is list


@pytest.mark.parametrize("batch", [None, 3, 200])
@pytest.mark.parametrize("name", CHAINS)
def test_a_damaged_file_among_many_is_named_and_the_rows_before_it_come(name, batch, tmp_path):
    (tmp_path / "a").mkdir()
    for number in range(200):
        file_of(0)[: -100 if number == 151 else None].tofile(tmp_path / "a" / f"{number:03}.jpg")
    data = ds.ImageFolderDataset(tmp_path, shuffle=False).map([vision.Decode(), *CHAINS[name]])
    given = 0
    with pytest.raises(RuntimeError, match=r"(?s)151\.jpg.*cut off"):
        for _ in data.batch(batch) if batch else data:
            given += 1
    assert given == 151 // (batch or 1)


@pytest.mark.parametrize("ops", [FINISH, [vision.ToTensor()], [vision.Rescale(0.3, -2)]])
@pytest.mark.parametrize("side", [224, 227])
def test_a_block_that_is_written_past_the_cache_equals_its_rows(ops, side):
    images = np.random.default_rng(0).integers(0, 256, (24, side, side, 3), np.uint8)
    columns = [images]
    Chain(ops).run_blocks(columns, Streams(np.arange(24, dtype=np.uint64)))
    expected = np.stack(list(map(transforms.Compose(ops), images)))
    np.testing.assert_array_equal(columns[0].array(), expected, strict=True)
