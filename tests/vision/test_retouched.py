"""The uint8 colour kernels against OpenCV, Pillow and NumPy, and fused runs against single ops."""

import cv2
import numpy as np
import pytest
from color_cases import photo
from numpy.testing import assert_array_equal
from PIL import Image, ImageEnhance, ImageOps

from sporeform import transforms, vision
from sporeform.core.chain import Chain
from sporeform.core.deferred import as_array, resolved
from sporeform.core.streams import Stream, Streams
from sporeform.vision._retouched import Retouched

SIZES = [(1, 1), (1, 70), (70, 1), (2, 2), (3, 16), (17, 33), (64, 64), (75, 131)]


@pytest.fixture(params=SIZES, ids=str)
def image(request):
    return photo(*request.param)


@pytest.mark.parametrize("factor", [0, 0.1, 0.5, 1, 1.3, 40, 2**22])
def test_blends_of_pil_images_equal_pillows(image, factor):
    ops = {
        ImageEnhance.Brightness: vision.AdjustBrightness(factor),
        ImageEnhance.Contrast: vision.AdjustContrast(factor),
        ImageEnhance.Color: vision.AdjustSaturation(factor),
        ImageEnhance.Sharpness: vision.RandomSharpness((factor, factor)),
    }
    for picture in map(Image.fromarray, (image, image[..., 1], photo(*image.shape[:2], 4))):
        for enhancer, op in ops.items():
            assert op(picture) == enhancer(picture).enhance(factor)


def test_the_largest_factor_saturates_a_pil_image():
    """Pillow 13.1 overflows here, and turns the upper half of the levels black."""
    ramp = Image.fromarray(np.arange(256, dtype=np.uint8)[None])
    assert np.asarray(vision.AdjustBrightness(2**24)(ramp)).tolist() == [[0] + [255] * 255]


def test_auto_contrast_of_a_pil_image_equals_pillows_for_any_range():
    for low in range(0, 255, 17):
        for high in range(low + 1, 256, 3):
            ramp = Image.fromarray(np.arange(low, high + 1, dtype=np.uint8)[None])
            assert vision.AutoContrast()(ramp) == ImageOps.autocontrast(ramp)


def test_histogram_ops_equal_the_libraries(image):
    planes = [cv2.equalizeHist(plane) for plane in cv2.split(image)]
    assert_array_equal(vision.Equalize()(image), np.dstack(planes))
    for picture in (Image.fromarray(image), Image.fromarray(image[..., 1])):
        assert vision.Equalize()(picture) == ImageOps.equalize(picture)
        for arguments in [(0, None), (0.9, None), (49.9, None), (0, 9), (3, list(range(256)))]:
            assert vision.AutoContrast(*arguments)(picture) == ImageOps.autocontrast(
                picture, *arguments
            )


@pytest.mark.parametrize("mode", ["RGB2GRAY", "BGR2GRAY", "RGBA2GRAY", "BGRA2GRAY"])
def test_grey_equals_opencvs(image, mode):
    mode = vision.ConvertMode[f"COLOR_{mode}"]
    for pixels in (image, photo(*image.shape[:2], 4), np.full_like(image, 255)):
        expected = cv2.cvtColor(pixels, mode)
        assert_array_equal(vision.ConvertColor(mode)(pixels), expected, strict=True)


def test_any_table_is_looked_up_exactly_wherever_the_output_starts():
    """Tables near a line take a path of their own on large images, and others just miss it."""
    rng, levels = np.random.default_rng(0), np.arange(256)
    image = rng.integers(0, 256, (111, 101, 3), np.uint8)
    memory = np.empty(image.size + 64, np.uint8)
    for start in range(192):
        slope, offset = (
            rng.choice([0, 0.5, 1, 1.3, 9, 40, -1, rng.uniform(0, 3)]),
            rng.normal(0, 60),
        )
        table = np.rint(slope * levels + offset * (start % 2)).clip(0, 255).astype(np.uint8)
        table[rng.integers(256, size=start % 3)] += rng.choice(np.uint8([1, 2, 255, 99]))
        shifts, out = rng.integers(-70, 70, 3), memory[start % 64 :][: image.size]
        Retouched(image).look_up(table.tobytes()).write(out := out.reshape(image.shape))
        assert_array_equal(out, table[image])
        Retouched(image).look_up(table.tobytes()).shift(*shifts).write(out)
        assert_array_equal(out, (table[image] + shifts).clip(0, 255))


def test_only_a_source_that_is_owned_is_changed_in_place():
    given = photo()
    image = Retouched(given.copy(), owns_source=True).invert()
    first, second = image.array(), image.invert().array()
    assert_array_equal([first, second], [255 - given, given])
    assert Retouched(given).array() is not given


@pytest.mark.parametrize("factor", [0.25, 1.5])
def test_array_blends_equal_exact_arithmetic(image, factor):
    """With these factors no product is rounded, so float64 gives the right answer."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)[..., None]
    smooth = image.copy()
    kernel = np.array([[1, 1, 1], [1, 5, 1], [1, 1, 1]]) / 13
    smooth[1:-1, 1:-1] = np.rint(cv2.filter2D(image.astype(float), -1, kernel))[1:-1, 1:-1]
    for op, base in [
        (vision.AdjustBrightness, 0),
        (vision.AdjustContrast, np.rint(grey.mean())),
        (vision.AdjustSaturation, grey),
        (vision.AdjustSharpness, smooth),
    ]:
        expected = np.rint(factor * image + (1 - factor) * base).clip(0, 255)
        assert_array_equal(op(factor)(image), expected)


@pytest.mark.parametrize("turns", [0, 0.3, -0.2])
def test_hues_equal_the_libraries(turns):
    # Rows this short stay out of OpenCV's vector loop, whose rounding varies with its version.
    colours = np.random.default_rng(0).integers(0, 256, (40_000, 3, 3), np.uint8)
    colours[:256] = np.arange(256)[:, None, None]
    shift = np.array([int(255 * turns) % 256, 0, 0], np.uint8)
    hsv = cv2.cvtColor(colours, cv2.COLOR_RGB2HSV_FULL) + shift
    # Its versions also break a few near ties differently.
    errors = cv2.absdiff(
        vision.AdjustHue(turns)(colours), cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL)
    )
    assert errors.max() <= 1 and errors.sum() <= 5
    picture = Image.fromarray(colours.reshape(300, 400, 3))
    hsv = np.asarray(picture.convert("HSV")) + shift
    expected = Image.frombytes("HSV", picture.size, hsv.tobytes()).convert("RGB")
    assert vision.AdjustHue(turns)(picture) == expected


@pytest.mark.parametrize("size", [(1, 1), (3, 3), (5, 5), (9, 1), (3, 7), (31, 23)])
@pytest.mark.parametrize("sigma", [0.1, 0.8, 1.25, 30])
def test_blur_equals_opencv(image, size, sigma):
    for pixels in (image, image[..., 0], np.full_like(image, 255)):
        expected = cv2.GaussianBlur(pixels, size, float(np.float32(sigma)))
        assert_array_equal(vision.GaussianBlur(size, sigma)(pixels), expected, strict=True)


STEPS = [
    vision.AdjustBrightness(1.2),
    vision.AdjustContrast(0.8),
    vision.AdjustGamma(0.7),
    vision.AdjustHue(0.1),
    vision.AutoContrast(),
    vision.Equalize(),
    vision.Invert(),
    vision.RandAugment(3),
    vision.RandomAutoContrast(2),
    vision.RandomColor(),
    vision.RandomColorAdjust(0.4, 0.4, 0.4, 0.1),
    vision.RandomHorizontalFlip(),
    vision.RandomLighting(0.3),
    vision.RandomPosterize((4, 8)),
    vision.RandomSharpness(),
    vision.RandomSolarize(),
    vision.CutOut(3),
]


def random_chains(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield Chain([STEPS[i] for i in rng.integers(len(STEPS), size=rng.integers(1, 20))])


@pytest.mark.parametrize("wrap", [np.asarray, Image.fromarray])
def test_a_fused_run_equals_its_ops_one_by_one(wrap):
    for seed, chain in enumerate(random_chains(150)):
        expected = image = wrap(photo(9, 35, seed=seed))
        for op, salt in chain.links:
            expected = resolved(op._run((expected,), Stream(seed).fork(salt))[0])
        actual = resolved(chain.run((image,), Stream(seed))[0])
        assert type(actual) is type(expected)
        assert_array_equal(actual, expected)


def test_a_block_equals_its_rows():
    block, rngs = photo(45, 11).reshape(5, 9, 11, 3), Streams(np.arange(5, dtype=np.uint64))
    for chain in random_chains(100):
        done = chain.run_blocks(columns := [block], rngs)
        (out,) = columns
        assert done == len(chain.links)
        rows = [chain.run((row,), rng)[0] for row, rng in zip(block, rngs.split(), strict=True)]
        written = np.empty_like(block)
        out.write(written)
        assert_array_equal(written, [as_array(row) for row in rows])


def test_a_long_run_of_steps_is_not_cut_short():
    image = photo()
    assert_array_equal(transforms.Compose([vision.Invert()] * 101)(image), 255 - image)


def test_the_kernels_refuse_what_would_overrun_memory():
    grey, rgba = Retouched(photo(channels=1)), Retouched(photo(channels=4))
    for call in [
        lambda: Retouched(np.zeros((0, 3), np.uint8)),
        lambda: Retouched(np.zeros((3, 3))),
        lambda: Retouched(Image.new("RGBA", (3, 3))),
        lambda: grey.shift(1, 2, 3),
        lambda: grey.look_up(b"short"),
        lambda: grey.write(np.empty((2, 2), np.uint8)),
        lambda: grey.redraw(lambda pixels: pixels[1:]),
        lambda: rgba.equalize(),
        lambda: rgba.saturation(2),
    ]:
        with pytest.raises(ValueError):
            call()
