import io
import os
from pathlib import Path

import numpy as np
import pytest
import recorded
from image_files import noise, saved
from numpy.testing import assert_array_equal
from PIL import Image

from sporeform import vision
from sporeform.core.tensor import Tensor

RGB = noise(9, 11, 3)
WRITERS = {
    "write_file": lambda path: vision.write_file(path, RGB.ravel()),
    "write_jpeg": lambda path: vision.write_jpeg(path, RGB),
    "write_png": lambda path: vision.write_png(path, RGB),
}
every_writer = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("quality", [1, 75, 100])
@pytest.mark.parametrize("channels", [1, 3])
def test_jpeg_bytes_equal_mindspore_and_pillow(channels, quality):
    image = noise(9, 11, channels)
    encoded = vision.encode_jpeg(image, quality)
    expected = recorded.load("image_io")[f"encode_jpeg/{channels}/{quality}"]
    assert_array_equal(encoded, expected, strict=True)
    assert encoded.tobytes() == saved(image.squeeze(), "JPEG", quality=quality)
    vision.write_jpeg("a.jpg", image, quality)
    assert_array_equal(vision.read_file("a.jpg"), encoded, strict=True)


@pytest.mark.parametrize(
    "image", [RGB, RGB[..., 0], RGB[..., :1], RGB[::-1, ::2], np.asfortranarray(RGB), RGB[:1, :1]]
)
@pytest.mark.parametrize("level", [0, 6, 9])
def test_png_holds_the_exact_pixels(image, level):
    encoded = vision.encode_png(image, level)
    assert encoded.dtype == np.uint8 and encoded.ndim == 1
    assert_array_equal(np.atleast_3d(Image.open(io.BytesIO(encoded))), np.atleast_3d(image))
    vision.write_png(Path("a.png"), Tensor(image), level)
    assert_array_equal(vision.read_image("a.png"), np.atleast_3d(image), strict=True)


@pytest.mark.parametrize("data", [RGB.ravel()[::2], np.zeros(0, np.uint8)])
def test_bytes_survive_writing_and_reading(data):
    vision.write_file("größe.bin", data)
    assert Path("größe.bin").read_bytes() == data.tobytes()
    assert_array_equal(read := vision.read_file("größe.bin"), data, strict=True)
    assert read.flags.writeable


@every_writer
def test_bare_new_name_is_written_for_its_owner_alone(write):
    write("new")
    assert os.listdir() == ["new"]
    assert os.stat("new").st_mode & 0o777 == 0o600


@every_writer
def test_failed_write_keeps_the_old_file(write):
    resource = pytest.importorskip("resource")
    Path("old").write_bytes(b"before")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(RuntimeError, match="cannot write 'old'"):
            write("old")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert os.listdir() == ["old"] and Path("old").read_bytes() == b"before"


def test_read_only_file_is_not_replaced():
    Path("kept").touch(0o444)
    with pytest.raises(RuntimeError, match="read-only"):
        vision.write_png("kept", RGB)


def test_writing_follows_a_link():
    os.symlink("target", "link")
    vision.write_file("link", RGB.ravel())
    assert os.path.islink("link") and Path("target").read_bytes() == RGB.tobytes()


@pytest.mark.parametrize("use", [vision.read_file, vision.read_image, *WRITERS.values()])
def test_path_that_is_no_plain_file_is_named(use):
    os.mkfifo("pipe")
    os.mkdir("folder")
    for path in ("missing/file", "pipe", "folder", "", "nul\0"):
        with pytest.raises(RuntimeError, match="cannot") as raised:
            use(path)
        assert repr(path) in str(raised.value)
    with pytest.raises(TypeError, match="filename must be a path"):
        use(3)
    assert sorted(os.listdir()) == ["folder", "pipe"]


@pytest.mark.parametrize("encode", [vision.encode_jpeg, vision.encode_png])
def test_encoders_refuse_what_they_cannot_store(encode, capfd):
    too_wide = np.zeros((1, 1_000_001), np.uint8)
    for image in (RGB.astype(np.float32), noise(2, 2, 4), RGB[None], RGB[0, 0], RGB[:0], too_wide):
        with pytest.raises(RuntimeError, match=encode.__name__):
            encode(image)
    for setting in (-1, 101):
        with pytest.raises(RuntimeError, match=f"got {setting}"):
            encode(RGB, setting)
    for arguments in ([RGB.tolist()], [Image.fromarray(RGB)], [RGB, 5.0]):
        with pytest.raises(TypeError, match=encode.__name__):
            encode(*arguments)
    assert not capfd.readouterr().err


def test_wrong_arguments_for_files_are_refused():
    with pytest.raises(TypeError, match="mode must be a member of ImageReadMode"):
        vision.read_image("a.png", 1)
    with pytest.raises(TypeError, match="data must be an array"):
        vision.write_file("a", "text")
    with pytest.raises(RuntimeError, match="1-D uint8"):
        vision.write_file("a", RGB)


@pytest.mark.parametrize(
    ("image", "channels"),
    [
        (np.zeros((4, 6)), 1),
        (np.zeros((4, 6, 2)), 2),
        (np.zeros((5, 4, 6, 3)), 3),
        (Image.new("RGBA", (6, 4)), 4),
        (Image.new("P", (6, 4)), 1),
    ],
)
def test_size_and_channels(image, channels):
    assert vision.utils.get_image_size(image) == [4, 6]
    assert vision.utils.get_image_num_channels(image) == channels


@pytest.mark.parametrize("measure", [vision.get_image_size, vision.get_image_num_channels])
def test_only_images_are_measured(measure):
    with pytest.raises(RuntimeError, match="2 or more axes"):
        measure(np.zeros(3))
    with pytest.raises(TypeError, match="got list"):
        measure([[1]])
