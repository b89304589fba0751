import io
import logging
import struct
import threading
import tracemalloc
import warnings
import zlib

import cv2
import numpy as np
import pytest
import recorded
from image_files import PNG_KINDS, chunk, claiming, gradient, noise, png, saved
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from sporeform import dataset as ds
from sporeform import transforms, vision
from sporeform.vision import ImageReadMode

RECORDED = recorded.load("image_io")
NAMES = [key.removesuffix("/file") for key in RECORDED if key.endswith("/file")]
NOISE = noise(64, 64, 3)
JPEG, PNG = saved(NOISE, "JPEG"), saved(NOISE, "PNG")


@pytest.fixture(autouse=True)
def leaves_no_trace(tmp_path, monkeypatch, capfd):
    (folder := tmp_path / "working").mkdir()
    monkeypatch.chdir(folder)
    yield
    assert capfd.readouterr() == ("", "")
    assert not list(folder.iterdir())


@pytest.fixture
def stored(tmp_path):
    def store(data, name="cat/1.jpg"):
        path = tmp_path / "root" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    return store


def decode(data):
    return vision.Decode()(data)


def to_pil(data):
    return np.asarray(vision.Decode(to_pil=True)(data))


def whole_crop(data):
    height, width = decode(data).shape[:2]
    return vision.RandomCropDecodeResize((height, width), (1, 1), (width / height,) * 2)(data)


def from_folder(path, in_source):
    data = ds.ImageFolderDataset(path.parent.parent, decode=in_source, shuffle=False)
    data = data if in_source else data.map(vision.Decode(), "image")
    return [image for image, _ in data.create_tuple_iterator(num_epochs=1, output_numpy=True)][0]


@pytest.mark.parametrize("name", NAMES)
def test_decode_equals_mindspore(name):
    data = RECORDED[f"{name}/file"]
    assert_array_equal(decode(data), RECORDED[f"{name}/Decode"], strict=True)
    clipped_by_mindspore = name in ("png-0-16", "tiff-16")
    expected = RECORDED[f"{name}/Decode" if clipped_by_mindspore else f"{name}/to_pil"]
    assert_array_equal(to_pil(data), expected, strict=True)


@pytest.mark.parametrize("mode", ImageReadMode)
@pytest.mark.parametrize("name", NAMES)
def test_read_image_equals_mindspore(name, mode, stored):
    image = vision.read_image(stored(RECORDED[f"{name}/file"].tobytes()), mode)
    expected = RECORDED[f"{name}/{mode.name}"]
    assert image.flags.writeable and image.flags.c_contiguous
    if name == "jpeg-cmyk":
        # MindSpore's read_image and Decode round the inks differently. Ours agree with Decode.
        assert_allclose(image, expected, atol=2)
    else:
        assert_array_equal(image[..., :3], expected, strict=True)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("colours", "depth"), PNG_KINDS)
def test_every_kind_of_png_equals_libpng(colours, depth, interlaced, stored):
    for height, width in [(1, 1), (7, 2), (3, 5), (21, 38), (49, 131)]:
        data = png(height, width, colours, depth, interlaced)
        expected = np.atleast_3d(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
        expected = expected[..., [2, 1, 0, 3][: expected.shape[2]]] if colours else expected
        assert_array_equal(vision.read_image(stored(data)), expected, strict=True)


@pytest.mark.parametrize("chunk_bytes", [37, 8192, 10**7])
def test_large_png_in_any_chunks_equals_pillow(chunk_bytes):
    rows = noise(700, 1 + 3 * 301, high=9)
    # Runs of unfiltered rows take a route of their own.
    rows[:, 0] = noise(700, high=5) * (np.arange(700) % 100 < 60)
    stream = zlib.compress(rows.tobytes(), 1)
    parts = [stream[at : at + chunk_bytes] for at in range(0, len(stream), chunk_bytes)]
    chunks = b"".join(chunk(b"IDAT", part) for part in [*parts[:1], *[b""] * 70, *parts[1:]])
    data = png(700, 301, extra=chunks, stream=b"")
    assert_array_equal(decode(data), np.asarray(Image.open(io.BytesIO(data))), strict=True)


@pytest.mark.parametrize("width", [1, 2, 3, 4, 45, 131])
def test_bmp_in_either_row_order(width):
    data = saved(pixels := noise(7, width, 3), "BMP")
    assert_array_equal(decode(data), pixels, strict=True)
    assert_array_equal(decode(data[:22] + struct.pack("<i", -7) + data[26:]), pixels[::-1])


@pytest.mark.parametrize("marker", [b"Adobe", b"Other"])
@pytest.mark.parametrize("stray", [b"", b"abc"])
def test_inks_are_inverted_only_in_adobe_files(marker, stray):
    data = saved(Image.frombytes("CMYK", (45, 9), noise(9, 45, 4).tobytes()), "JPEG")
    data = data.replace(b"Adobe", marker).replace(b"\xff\xdb", stray + b"\xff\xdb", 1)
    inks = np.asarray(Image.open(io.BytesIO(data))).astype(int)
    light = 255 - inks if marker == b"Adobe" else inks
    assert_array_equal(decode(data), light[..., :3] * light[..., 3:] // 255)


def test_png_prediction_breaks_ties_as_the_standard_does():
    pixels = noise(60, 60, 3, high=4)
    rows = b"".join(b"\4" + row.tobytes() for row in pixels)
    data = png(60, 60, stream=zlib.compress(rows))
    assert_array_equal(decode(data), np.asarray(Image.open(io.BytesIO(data))))


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "RGB"])
def test_read_image_keeps_transparency_as_a_fourth_channel(mode, stored):
    image = Image.fromarray(noise(6, 5, 4)).convert(mode if "A" in mode else "RGB")
    options = {"P": {"transparency": b"\0\x80"}, "RGB": {"transparency": image.getpixel((0, 0))}}
    data = saved(image.quantize(4) if mode == "P" else image, "PNG", **options.get(mode, {}))
    expected = np.asarray(Image.open(io.BytesIO(data)).convert("RGBA"))
    assert_array_equal(vision.read_image(stored(data)), expected, strict=True)
    assert_array_equal(decode(data), expected[..., :3])
    assert_array_equal(to_pil(data), expected[..., :3])


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_only_the_colour_modes_of_read_image_apply_exif_orientation(kind, stored):
    expected, data = decode(saved(gradient(), kind)), saved(gradient(), kind, orientation=6)
    path = stored(data)
    for image in (decode(data), to_pil(data), whole_crop(data), from_folder(path, True)):
        assert_array_equal(image, expected, strict=True)
    assert_array_equal(vision.read_image(path), expected)
    assert_array_equal(vision.read_image(path, ImageReadMode.COLOR), np.rot90(expected, -1))
    assert vision.read_image(path, ImageReadMode.GRAYSCALE).shape == (48, 32, 1)


def test_broken_exif_leaves_the_picture_as_stored(stored):
    data = saved(gradient(), "JPEG", exif=b"Exif\0\0MM\0*\0\0\0\x08\0\x09cut")
    assert vision.read_image(stored(data), ImageReadMode.COLOR).shape == (32, 48, 3)


@pytest.mark.parametrize("read", [decode, whole_crop, to_pil])
def test_cmyk_grey_and_progressive_jpeg_come_as_rgb(read):
    inks = saved(Image.new("CMYK", (16, 8), (20, 200, 100, 40)), "JPEG", quality=95)
    assert_allclose(read(inks), np.full((8, 16, 3), (198, 46, 130)), atol=2)
    grey = saved(NOISE[..., 0], "JPEG")
    assert_array_equal(read(grey), np.dstack([Image.open(io.BytesIO(grey))] * 3), strict=True)
    assert_array_equal(read(saved(NOISE, "JPEG", progressive=True)), decode(JPEG), strict=True)


def test_16_bit_png_keeps_its_high_byte(stored):
    ramp = np.linspace(0x1080, 0xC0FF, 40).astype(np.uint16).reshape(5, 8)
    data, high = saved(ramp, "PNG"), np.dstack([(ramp >> 8).astype(np.uint8)] * 3)
    assert_array_equal(decode(data), high, strict=True)
    assert_array_equal(to_pil(data), high, strict=True)
    assert_array_equal(vision.read_image(stored(data)), ramp[..., None], strict=True)


def spoiled(data):
    return data[:600] + b"\xff" * 300 + data[900:]


BAD_FILES = {
    "half a JPEG": JPEG[: len(JPEG) // 2],
    "half a JPEG and an end marker": JPEG[: len(JPEG) // 2] + b"\xff\xd9",
    "a JPEG header": JPEG[:100],
    "half a CMYK JPEG": saved(Image.fromarray(NOISE).convert("CMYK"), "JPEG")[:3000],
    "half a PNG": PNG[: len(PNG) // 2],
    "a PNG header": PNG[:20],
    "a PNG with a wrong checksum": spoiled(PNG),
    "a PNG whose stream is garbage": png(8, 8, stream=b"\x78\x9c" + b"\xff" * 50),
    "a PNG whose stream has a wrong sum": png(2, 2, stream=zlib.compress(bytes(14))[:-1] + b"?"),
    "a PNG with too few rows": png(8, 8, stream=zlib.compress(bytes(100))),
    "a PNG with an unknown filter": png(2, 2, stream=zlib.compress(b"\5" * 14)),
    "a PNG of no pixels": png(0, 4),
    "half a BMP": saved(NOISE, "BMP")[:6000],
    "half a TIFF": saved(NOISE, "TIFF")[:6000],
    "half a compressed TIFF": saved(NOISE, "TIFF", compression="tiff_lzw")[:6000],
    "a TIFF with a bad strip": spoiled(saved(NOISE, "TIFF", compression="tiff_lzw")),
    "a deflated TIFF with a bad strip": spoiled(saved(NOISE, "TIFF", compression="tiff_deflate")),
    "nothing": b"",
    "HTML": b"<!DOCTYPE html><title>Not found</title>",
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_file_raises_and_is_named(name, stored):
    path = stored(data := BAD_FILES[name])
    with pytest.raises(RuntimeError, match="^Decode: "):
        decode(data)
    for mode in ImageReadMode:
        with pytest.raises(RuntimeError, match=r"^read_image: .*1\.jpg"):
            vision.read_image(path, mode)
    for in_source in (True, False):
        with pytest.raises(RuntimeError, match=r"1\.jpg"):
            from_folder(path, in_source)


@pytest.mark.parametrize("name", ["half a JPEG", "half a PNG", *list(BAD_FILES)[-7:]])
def test_bad_file_is_a_value_error_on_the_way_to_pil(name):
    with pytest.raises(ValueError, match="^Decode: "):
        to_pil(BAD_FILES[name])


@pytest.mark.parametrize("progressive", [False, True])
def test_jpeg_cut_anywhere_raises_unless_its_pixels_are_whole(progressive):
    data = saved(NOISE[:16, :16], "JPEG", progressive=progressive)
    for length in range(len(data) - 2):
        with pytest.raises(RuntimeError):
            decode(data[:length])
    assert_array_equal(decode(data[:-2]), decode(data))


@pytest.mark.parametrize(
    ("flawed", "sound"),
    [
        (JPEG[:-2], JPEG),
        (JPEG + bytes(50), JPEG),
        (JPEG[:20] + b"abc" + JPEG[20:], JPEG),
        (JPEG[:-2] + b"\1" * 40 + JPEG[-2:], JPEG),
        (PNG[:-12], PNG),
        (PNG + b"more", PNG),
        (png(4, 4, extra=chunk(b"iCCP", b"bad\0\0profile")), png(4, 4)),
        (png(4, 4, extra=chunk(b"tEXt", b"a\0b")[:-1] + b"?"), png(4, 4)),
    ],
    ids=range(8),
)
def test_flaws_outside_the_pixels_are_passed_over(flawed, sound, stored):
    assert_array_equal(decode(flawed), decode(sound))
    assert_array_equal(vision.read_image(stored(flawed)), decode(sound))


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF"])
def test_content_decides_the_format(kind, stored):
    path = stored(saved(NOISE, kind))
    assert_array_equal(vision.read_image(path), NOISE, strict=True)
    assert_array_equal(from_folder(path, True), NOISE, strict=True)


@pytest.mark.parametrize("kind", ["GIF", "WebP"])
def test_gif_and_webp_decode_only_to_pil(kind, stored):
    path = stored(data := saved(NOISE, kind))
    for read in (vision.read_image, lambda path: from_folder(path, True)):
        with pytest.raises(RuntimeError, match=kind) as raised:
            read(path)
        assert "1.jpg" in str(raised.value)
    assert_array_equal(to_pil(data), Image.open(io.BytesIO(data)).convert("RGB"))


def test_postscript_is_not_run():
    with pytest.raises(ValueError, match="PostScript"):
        to_pil(saved(NOISE, "EPS"))


@pytest.mark.parametrize("kind", ["JPEG", "progressive", "PNG", "BMP", "TIFF", "GIF", "PPM"])
def test_tiny_file_that_claims_billions_of_pixels_is_refused(kind, stored, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", None)
    path = stored(data := claiming(kind, 60_000))
    with pytest.raises(ValueError, match="over the limit"):
        to_pil(data)
    for read in (
        vision.Decode(),
        vision.RandomCropDecodeResize(8),
        lambda _: vision.read_image(path),
    ):
        with pytest.raises(RuntimeError, match="GIF" if kind == "GIF" else "over the limit"):
            read(data)


@pytest.mark.parametrize("kind", ["JPEG", "progressive", "PNG"])
def test_claim_below_the_limit_costs_no_memory(kind):
    data = claiming(kind, 30_000)
    tracemalloc.start()
    try:
        with pytest.raises(RuntimeError, match="too few|cut off"):
            decode(data)
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "TIFF"])
def test_changed_bytes_give_an_image_or_our_error(kind):
    sound, rng = saved(NOISE[:9, :9], kind), np.random.default_rng(0)
    for _ in range(150):
        data = np.frombuffer(sound, np.uint8).copy()
        data[rng.integers(len(data), size=2)] = rng.integers(256, size=2)
        try:
            assert decode(data).shape[2] == 3
        except RuntimeError as error:
            assert str(error).startswith("Decode: ")


def test_libraries_keep_their_settings_after_failures_in_threads():
    log = getattr(cv2.utils, "logging", cv2)

    def settings():
        disabled = logging.getLogger("PIL.TiffImagePlugin").disabled
        return log.getLogLevel(), list(warnings.filters), disabled

    def fail():
        for _ in range(20):
            failures.append(
                pytest.raises(RuntimeError, decode, BAD_FILES["half a compressed TIFF"])
            )

    before, failures = settings(), []
    threads = [threading.Thread(target=fail) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(failures) == 80 and settings() == before


def test_decode_takes_bytes_in_any_form():
    array = np.frombuffer(PNG, np.uint8)
    for form in (PNG, bytearray(PNG), memoryview(PNG), array, array.repeat(2)[::2], np.array(PNG)):
        assert_array_equal(decode(form), NOISE)
        assert_array_equal(transforms.Compose([vision.Decode()])(form), NOISE)
    with pytest.raises(TypeError, match="takes bytes or an array, got str"):
        decode("photo.jpg")
    with pytest.raises(RuntimeError, match="1-D uint8"):
        decode(NOISE)


@pytest.mark.parametrize("extensions", [None, [".jpg"]])
def test_clutter_in_class_folders_is_skipped(extensions, stored):
    for name in (".DS_Store", "cat/.DS_Store", "cat/._1.jpg"):
        stored(b"\0\5\x16\7", name)
    root = [stored(JPEG, name) for name in ("cat/1.jpg", "cat/2.JPG", "dog/1.jpg")][0].parents[1]
    (root / ".ipynb_checkpoints").mkdir()
    data = ds.ImageFolderDataset(root, decode=True, shuffle=False, extensions=extensions)
    assert data.get_dataset_size() == 3
    assert [label for _, label in data.create_tuple_iterator(output_numpy=True)] == [0, 0, 1]


def test_a_gamma_chunk_of_the_wrong_length_is_passed_over(stored):
    plain, odd = (
        vision.read_image(stored(png(5, 7, extra=extra)), ImageReadMode.GRAYSCALE)
        for extra in (b"", chunk(b"gAMA", b"\1" * 200))
    )
    assert_array_equal(odd, plain)
