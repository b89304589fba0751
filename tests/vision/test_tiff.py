import io
import struct

import cv2
import numpy as np
import pytest
from image_files import noise, saved
from numpy.testing import assert_array_equal
from PIL import Image

from sporeform import vision
from sporeform.vision._tiff import TiffFile

#: Noise fills the table of strings, and flat areas make long ones.
PICTURES = [
    noise(150, 171, 3),
    noise(90, 200, 3) // 128 * 255,
    np.full((300, 301, 3), 7, np.uint8),
    noise(37, 5, 3)[..., 0].copy(),
    noise(1, 1, 3),
    noise(41, 67, high=65536, dtype=np.uint16),
]
COMPRESSIONS = {"raw": 1, "tiff_lzw": 5, "tiff_adobe_deflate": 8}
every_compression = pytest.mark.parametrize("compression", COMPRESSIONS)


def stored(pixels, compression, **tags):
    return saved(pixels, "TIFF", compression=compression, **tags)


def own_pixels(file):
    return TiffFile(np.frombuffer(file, np.uint8)).pixels()


@every_compression
@pytest.mark.parametrize("pixels", PICTURES)
def test_strips_give_back_what_libtiff_stored(pixels, compression):
    bgr = pixels[..., ::-1] if pixels.ndim == 3 else pixels
    by_opencv = cv2.imencode(
        ".tiff", bgr, [cv2.IMWRITE_TIFF_COMPRESSION, COMPRESSIONS[compression]]
    )
    in_strips = stored(pixels, compression, tiffinfo={317: 1 + (compression != "raw"), 278: 7})
    for file in stored(pixels, compression), in_strips, by_opencv[1].tobytes():
        assert_array_equal(own_pixels(file), np.atleast_3d(pixels), strict=True)


def test_big_endian_samples_come_in_native_order():
    image = Image.frombytes("I;16B", (67, 41), PICTURES[-1].astype(">u2").tobytes())
    assert (file := stored(image, "raw")).startswith(b"MM")
    assert_array_equal(own_pixels(file)[..., 0], PICTURES[-1], strict=True)


def test_big_endian_file_with_two_strips():
    # Each is a tag and two 16-bit values, which lie in the entry itself.
    tags = [
        (256, 3, 0),
        (257, 2, 0),
        (258, 8, 0),
        (262, 1, 0),
        (273, 11, 8),
        (278, 1, 0),
        (279, 3, 3),
    ]
    entries = [struct.pack(">HHIHH", tag, 3, 1 + bool(b), a, b) for tag, a, b in tags]
    file = b"MM\0*\0\0\0\x0e" + bytes(range(6)) + b"\0\7" + b"".join(entries) + bytes(4)
    assert own_pixels(file)[..., 0].tolist() == [[3, 4, 5], [0, 1, 2]]


@every_compression
@pytest.mark.parametrize("pixels", [PICTURES[0], PICTURES[-1]])
def test_8_bit_grey_equals_opencv(pixels, compression, tmp_path):
    (path := tmp_path / "a.tif").write_bytes(stored(pixels, compression))
    grey = vision.read_image(path, vision.ImageReadMode.GRAYSCALE)
    assert_array_equal(grey[..., 0], cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), strict=True)


@every_compression
@pytest.mark.parametrize("mode", ["1", "P", "LA", "CMYK", "YCbCr"])
def test_other_kinds_of_file_are_left_to_the_libraries(mode, compression):
    file = stored(Image.fromarray(PICTURES[0]).convert(mode), compression)
    assert own_pixels(file) is None
    assert vision.Decode()(file).shape == PICTURES[0].shape


@every_compression
@pytest.mark.filterwarnings("ignore::Warning:PIL")
def test_changed_file_is_declined_or_read_as_by_libtiff(compression):
    sound, rng, compared = stored(PICTURES[1][:20, :20], compression), np.random.default_rng(0), 0
    for _ in range(600):
        data = bytearray(sound)
        data[rng.integers(8, len(data))] = rng.integers(256)
        if (pixels := own_pixels(data)) is None:
            continue
        try:
            expected = np.asarray(Image.open(io.BytesIO(data)))
        except (OSError, ValueError):
            continue
        assert_array_equal(pixels, expected)
        compared += 1
    assert compared > 10


@every_compression
@pytest.mark.parametrize("mode", vision.ImageReadMode)
def test_rgba_has_opencvs_pixels(compression, mode, tmp_path):
    level, alpha = np.indices((256, 256), np.uint8)
    file = stored(np.dstack([level, ~level, level // 3, alpha]), compression)
    assert own_pixels(file) is not None
    (path := tmp_path / "a.tiff").write_bytes(file)
    expected = np.atleast_3d(cv2.imread(str(path), mode - 1))
    expected = expected[..., [2, 1, 0, 3][: expected.shape[2]] if expected.shape[2] > 1 else [0]]
    assert_array_equal(vision.read_image(str(path), mode), expected, strict=True)
