"""The copies to and from PIL images, however Pillow stores them."""

import io

import pytest
from color_cases import photo
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

from sporeform import vision
from sporeform.vision._pillow import colours_of, from_pil, to_pil

SIZES = [(1, 1), (7, 33), (130, 131), (0, 4), (4, 0)]


@pytest.fixture(params=[("alignment", 1), ("alignment", 64), ("block_size", 4096)], ids=str)
def storage(request):
    setting, value = request.param
    before = getattr(Image.core, f"get_{setting}")()
    getattr(Image.core, f"set_{setting}")(value)
    yield
    getattr(Image.core, f"set_{setting}")(before)


@pytest.mark.parametrize("size", SIZES)
def test_pixels_survive_the_trip_through_pillow(size, storage):
    for pixels in (photo(*size), photo(*size)[::-1, ::-1], photo(*size, 4), photo(*size)[..., 0]):
        image = to_pil(pixels)
        assert (image.mode, image.size) == (Image.fromarray(pixels).mode, size[::-1])
        assert image.tobytes() == pixels.tobytes()
        assert_array_equal(from_pil(image), pixels, strict=True)


@pytest.mark.parametrize("size", SIZES[:3])
def test_colours_part_from_their_alpha_and_join_it_again(size, storage):
    mapped = Image.fromarray(pixels := photo(*size, 4))
    for image in (mapped, mapped.copy()):
        assert_array_equal(colours_of(image), pixels[..., :3])
        assert to_pil(colours_of(image), image) == image


@pytest.mark.parametrize("size", SIZES[:3])
def test_grey_equals_pillows_and_can_be_edited(size, storage):
    for image in map(Image.fromarray, (photo(*size), photo(*size, 4), photo(*size)[..., 0])):
        grey = vision.Grayscale()(image)
        assert grey == image.convert("L") and not grey.readonly
        assert vision.Grayscale(3)(image) == grey.convert("RGB")


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
@pytest.mark.parametrize("size", SIZES[:3])
def test_flips_equal_pillows(size, mode, storage):
    image = Image.fromarray(photo(*size, 4)).convert(mode)
    image.info["dpi"] = (72, 72)
    assert vision.RandomHorizontalFlip(1)(image) == ImageOps.mirror(image)
    assert vision.RandomVerticalFlip(1)(image) == ImageOps.flip(image)


@pytest.mark.parametrize(
    "op", [vision.Invert(), vision.Grayscale(), vision.RandomHorizontalFlip(1)]
)
def test_a_file_that_was_only_opened_is_decoded_first(op):
    """Some versions of Pillow turn a TIFF file upright only then."""
    Image.fromarray(photo(50, 70)).save(file := io.BytesIO(), "TIFF", tiffinfo={0x0112: 6})
    assert op(Image.open(file)).tobytes() == op(Image.open(file).copy()).tobytes()


def test_an_image_in_several_blocks_is_read_in_bands():
    pixels, before = photo(701, 523), Image.core.get_block_size()
    Image.core.set_block_size(1 << 20)
    try:
        assert vision.Invert()(Image.fromarray(pixels)).tobytes() == (255 - pixels).tobytes()
    finally:
        Image.core.set_block_size(before)


def test_images_that_wrap_foreign_memory_are_read_and_left_alone():
    memory = photo(9, 40)[..., 0].copy()
    for width, stride, direction in [(40, 0, 1), (23, 40, 1), (40, 0, -1)]:
        image = Image.frombuffer("L", (width, 9), memory, "raw", "L", stride, direction)
        assert_array_equal(vision.Invert()(image), 255 - memory[::direction, :width])
    assert_array_equal(memory, photo(9, 40)[..., 0])


@pytest.mark.parametrize("op", [vision.AdjustHue(0.1), vision.AdjustSaturation(2), vision.Invert()])
def test_a_grey_result_is_a_new_image_that_can_be_edited(op):
    image = Image.fromarray(photo()[..., 0])
    out = op(image)
    assert out is not image and not out.readonly
