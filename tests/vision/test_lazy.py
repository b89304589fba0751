"""The fused renderer against NumPy and OpenCV, and fused chains against their ops one by one."""

import cv2
import numpy as np
import pytest

from sporeform import transforms, vision
from sporeform.core.chain import Chain
from sporeform.core.deferred import Gather, as_array, split_rows
from sporeform.core.streams import Stream, Streams
from sporeform.vision._lazy import LazyImage


def noise(rng, shape, dtype=np.uint8):
    return rng.integers(0, 256, shape).astype(dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_bilinear_resize_equals_opencv(channels):
    rng = np.random.default_rng(channels)
    for _ in range(300):
        height, width, *size = np.exp(rng.uniform(0, 5.8, 4)).astype(int).tolist()
        image = noise(rng, (height, width, channels))
        expected = cv2.resize(image, size[::-1]).reshape(*size, channels)
        assert_same(vision.Resize(size)(image), expected)


def step_both(rng, lazy, plain):
    """Apply one random step to a lazy image and, with NumPy or OpenCV, to its array."""
    height, width, channels = plain.shape
    step = rng.integers(4)
    if step == 0:
        margins, fill = rng.integers(0, 9, 4).tolist(), tuple(noise(rng, channels).tolist())
        left, top, right, bottom = margins
        out = np.full((top + height + bottom, left + width + right, channels), fill, plain.dtype)
        out[top : top + height, left : left + width] = plain
        return lazy.pad(*margins, np.array(fill, plain.dtype).tobytes()), out
    if step == 1:
        across, down = rng.integers(0, 2, 2).tolist()
        return lazy.flip(across, down), plain[:: 1 - 2 * down, :: 1 - 2 * across]
    top, left = rng.integers(height), rng.integers(width)
    box = top, left, rng.integers(1, height - top + 1), rng.integers(1, width - left + 1)
    plain = plain[top : top + box[2], left : left + box[3]]
    if step == 2 or not lazy.can_resize:
        return lazy.crop(*box), plain
    size = rng.integers(1, 90, 2).tolist()
    return lazy.resize(*box, *size), cv2.resize(plain.copy(), size[::-1]).reshape(*size, -1)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.float64])
def test_any_run_of_steps_equals_numpy(dtype):
    rng = np.random.default_rng(0)
    for _ in range(500):
        plain = noise(rng, (*rng.integers(1, 80, 2), rng.choice([1, 2, 3, 3, 4, 5])), dtype)
        plain = [plain, plain[::-1], plain[:, ::-2, ::-1], np.asfortranarray(plain)][
            rng.integers(4)
        ]
        lazy = LazyImage(plain)
        for _ in range(rng.integers(6)):
            lazy, plain = step_both(rng, lazy, plain)
        if rng.random() < 0.5:
            lazy, plain = lazy.scale(0.3), plain.astype(np.float32) * np.float32(0.3)
        if rng.random() < 0.5:
            mean, std = rng.uniform(1, 99, (2, plain.shape[2])).astype(np.float32)
            lazy, plain = lazy.standardize(mean, std), (plain.astype(np.float32) - mean) / std
        if rng.random() < 0.5:
            lazy, plain = lazy.to_planar(), plain.transpose(2, 0, 1)
        assert_same(lazy.array(), plain)


OPS = [
    vision.CenterCrop((11, 14)),
    vision.HWC2CHW(),
    vision.Normalize([99], [51]),
    vision.Normalize([0.4], [0.2], is_hwc=False),
    vision.RandomCrop(9, 3, pad_if_needed=True, fill_value=7),
    vision.RandomCrop(10, 2, True, padding_mode=vision.Border.REFLECT),
    vision.RandomHorizontalFlip(),
    vision.RandomResizedCrop((13, 17)),
    vision.Rescale(1 / 255, 0),
    vision.Rescale(0.7, -0.3),
    vision.Resize(12),
    vision.Resize((9, 20), vision.Inter.NEAREST),
    vision.ToTensor(),
    transforms.TypeCast(np.float32),
]


def one_by_one(chain, image, rng):
    for op, salt in chain.links:
        image = as_array(op._run((image,), rng.fork(salt))[0])
    return image


@pytest.mark.parametrize("shape", [(20, 23, 3), (16, 16, 1), (18, 15)])
def test_fused_rows_and_blocks_equal_ops_one_by_one(shape):
    rng = np.random.default_rng(1)
    store, indices = noise(rng, (5, *shape)), np.array([3, 0, 3, 4])
    keys = np.arange(4, dtype=np.uint64)
    compared = 0
    for _ in range(300):
        chain = Chain([OPS[i] for i in rng.integers(len(OPS), size=rng.integers(1, 6))])
        try:
            expected = [one_by_one(chain, store[i], Stream(k)) for k, i in enumerate(indices)]
        except RuntimeError:
            continue
        done = chain.run_blocks(columns := [Gather(store, indices)], Streams(keys))
        (block,) = columns
        for key, row in enumerate(split_rows(block)):
            assert_same(as_array(chain.run((row,), Stream(key), done)[0]), expected[key])
            assert_same(as_array(chain.run((store[indices[key]],), Stream(key))[0]), expected[key])
        compared += 1
    assert compared > 200


@pytest.mark.parametrize("flips", [(False, False), (True, False), (True, True)])
def test_long_rows_get_their_margins(flips):
    pixels = np.random.default_rng(0).integers(0, 256, (9, 400, 3), np.uint8)
    expected = np.full((14, 412, 3), (1, 2, 3), np.uint8)
    expected[2:11, 5:405] = pixels
    padded = LazyImage(pixels).pad(5, 2, 7, 3, b"\1\2\3").flip(*flips)
    assert np.array_equal(padded.array(), expected[:: 1 - 2 * flips[1], :: 1 - 2 * flips[0]])


@pytest.mark.parametrize("down", [False, True])
def test_long_rows_are_cropped_and_flipped_at_any_alignment(down):
    pixels = noise(np.random.default_rng(0), (5, 400))
    for width in range(250, 390):
        window = LazyImage(pixels).crop(1, 3, 3, width).flip(False, down)
        assert_same(window.array(), pixels[1:4, 3 : 3 + width][:: 1 - 2 * down])
