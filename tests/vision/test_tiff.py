import io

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
]


def lzw(pixels, **tags):
    return saved(Image.fromarray(pixels), "TIFF", compression="tiff_lzw", **tags)


def own_pixels(file):
    return TiffFile(np.frombuffer(file, np.uint8)).lzw_pixels()


@pytest.mark.parametrize("pixels", PICTURES)
def test_lzw_gives_back_what_libtiff_stored(pixels):
    by_opencv = cv2.imencode(".tiff", pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1]
    for file in lzw(pixels), lzw(pixels, tiffinfo={317: 2, 278: 7}), by_opencv.tobytes():
        assert_array_equal(own_pixels(file), np.atleast_3d(pixels), strict=True)


@pytest.mark.parametrize("mode", ["1", "P", "RGBA", "CMYK", "YCbCr"])
def test_other_kinds_of_lzw_file_are_left_to_the_libraries(mode):
    file = saved(Image.fromarray(PICTURES[0]).convert(mode), "TIFF", compression="tiff_lzw")
    assert own_pixels(file) is None
    assert vision.Decode()(file).shape == PICTURES[0].shape


@pytest.mark.filterwarnings("ignore::Warning:PIL")
def test_changed_lzw_file_is_declined_or_read_as_by_libtiff():
    sound, rng, compared = lzw(PICTURES[1][:20, :20]), np.random.default_rng(0), 0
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
