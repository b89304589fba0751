"""The window decoder alone. Its pixels must equal the library's, and it must not decline."""

import io
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import simplejpeg
from jpeg_files import SAMPLINGS, encoded, picture, random_blocks, segment, written
from PIL import Image

from sporeform.vision import _jpeg

PICTURE = picture(200, 300, np.random.default_rng(0))


def decode(file, window=None, index=None, rows=None):
    jpeg = _jpeg.parse(np.frombuffer(file, np.uint8))
    if jpeg is None:
        return None
    jpeg.use_index(index, len(file) // 40)
    pixels = jpeg.window(*window or (0, 0, jpeg.height, jpeg.width), rows)
    return None if pixels is None else (pixels, jpeg.index)


def assert_equals_library(file, rng, windows=1):
    expected = simplejpeg.decode_jpeg(file)
    pixels, index = decode(file)
    assert pixels.dtype == np.uint8
    assert np.array_equal(pixels, expected)
    for _ in range(windows):
        top, left = rng.integers(expected.shape[:2]).tolist()
        bottom, right = rng.integers([top, left], expected.shape[:2]).tolist()
        pixels, _ = decode(file, (top, left, bottom + 1 - top, right + 1 - left), index)
        assert np.array_equal(pixels, expected[top : bottom + 1, left : right + 1])


@pytest.mark.parametrize("restart", [0, 2])
@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_every_small_size(sampling, restart):
    rng = np.random.default_rng(1)
    noise = rng.integers(0, 256, (40, 40, 3), np.uint8)
    for height, width in itertools.product(range(1, 41), repeat=2):
        file = encoded(noise[:height, :width], sampling, restart_marker_blocks=restart)
        assert_equals_library(file, rng)


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_every_quality(sampling):
    rng = np.random.default_rng(2)
    for quality in range(1, 101):
        options = {"quality": quality, "optimize": quality % 2, "restart_marker_rows": quality % 3}
        assert_equals_library(encoded(PICTURE[:75, :131], sampling, **options), rng, 3)


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_every_edge_of_a_window(sampling):
    file = encoded(np.random.default_rng(3).integers(0, 256, (35, 35, 3), np.uint8), sampling)
    expected = simplejpeg.decode_jpeg(file)
    for start, end in itertools.combinations(range(36), 2):
        pixels, _ = decode(file, (start, start, end - start, end - start))
        assert np.array_equal(pixels, expected[start:end, start:end])


@pytest.mark.parametrize("restart", [0, 1, 7, 1000])
@pytest.mark.parametrize("shape", [(700, 900), (5000, 9), (20, 12000)])
def test_files_of_many_bands_and_pieces(shape, restart):
    rng = np.random.default_rng(4)
    pixels = np.tile(PICTURE, (25, 1, 1)) if shape[1] < 10 else np.tile(PICTURE, (4, 40, 1))
    for sampling in ("4:4:4", "4:2:0"):
        options = {"quality": 95, "restart_marker_blocks": restart}
        assert_equals_library(encoded(pixels[: shape[0], : shape[1]], sampling, **options), rng, 4)


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_flat_files_whose_guessed_starts_may_never_fall_into_step(sampling):
    file = encoded(np.full((1500, 1500, 3), 77, np.uint8), sampling, optimize=True)
    assert_equals_library(file, np.random.default_rng(5), 3)


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_odd_huffman_tables_and_runs_past_the_block(sampling):
    rng = np.random.default_rng(6)
    for restart in range(12):
        file = written(50, 70, sampling, random_blocks(rng, 30), rng, restart % 4)
        assert_equals_library(file, rng, 3)


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_chosen_rows(sampling):
    file = encoded(PICTURE, sampling)
    expected = simplejpeg.decode_jpeg(file)[3:193, 20:270]
    for first in range(37):
        rows = np.arange(190) % 37 == first
        pixels, _ = decode(file, (3, 20, 190, 250), rows=rows.tobytes())
        assert np.array_equal(pixels[rows], expected[rows])


def test_every_pair_of_chroma_values():
    blue, red = np.mgrid[:256, :256]
    flat = np.dstack([np.clip(255 - (blue + red) // 2, 0, 255), blue, red]).astype(np.uint8)
    image = Image.frombytes("YCbCr", (2048, 2048), flat.repeat(8, 0).repeat(8, 1).tobytes())
    image.save(file := io.BytesIO(), "JPEG", quality=100, subsampling="4:4:4")
    assert_equals_library(file.getvalue(), np.random.default_rng(8))


def test_threads_decode_at_once():
    files = [encoded(PICTURE, s, quality=q, optimize=True) for s in SAMPLINGS for q in (30, 90)]
    with ThreadPoolExecutor(4) as pool:
        for file, (pixels, _) in zip(files * 8, pool.map(decode, files * 8), strict=True):
            assert np.array_equal(pixels, simplejpeg.decode_jpeg(file))


PLAIN = encoded(PICTURE, "4:2:2").tobytes()
RESTARTS = encoded(PICTURE, restart_marker_rows=1).tobytes()
MIDDLE = len(PLAIN) // 2
OTHERS = {
    "progressive": encoded(PICTURE, progressive=True),
    "CMYK": encoded(PICTURE, "CMYK"),
    "RGB by marker": PLAIN[:2] + segment(0xEE, b"Adobe\0d\0\0\0\0\0") + PLAIN[20:],
    "4:4:0": PLAIN.replace(b"\x03\x01\x21", b"\x03\x01\x12", 1),
    "12 bits": PLAIN.replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c"),
    "a size that the bytes cannot hold": PLAIN.replace(
        b"\x08\0\xc8\x01\x2c", b"\x08" + b"\xf0" * 4
    ),
    "a bad code": PLAIN[:MIDDLE] + b"\xff\0" * 6 + PLAIN[MIDDLE + 12 :],
    "spare bytes": PLAIN[:-2] + b"\0\0\xff\xd9",
    "no end marker": PLAIN[:-2],
    "restarts out of order": RESTARTS.replace(b"\xff\xd3", b"\xff\xd4"),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_files_are_declined_wherever_the_window_is(name):
    assert decode(OTHERS[name], (0, 0, 8, 8)) is None


@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
def test_every_cut_is_declined(ending):
    file = encoded(PICTURE[:40, :40]).tobytes()
    assert all(decode(file[:n] + ending, (0, 0, 1, 1)) is None for n in range(len(file) - 2))


@pytest.mark.parametrize(("value", "step"), [(1023, 255), (1023, 4), (-1023, 4), (257, 255)])
def test_values_that_would_overflow_the_library_are_declined(value, step):
    blocks = itertools.repeat([(0, 0), (0, value), (0, 0)])
    assert decode(written(8, 8, "grey", blocks, np.random.default_rng(7), step=step)) is None


@pytest.mark.parametrize(
    "window", [(-1, 0, 8, 8), (0, -1, 8, 8), (0, 0, 0, 8), (193, 0, 8, 8), (0, 293, 8, 8)]
)
def test_a_window_outside_the_image_is_refused(window):
    with pytest.raises(ValueError, match="inside the image"):
        decode(PLAIN, window)
