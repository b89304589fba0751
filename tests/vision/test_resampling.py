"""The resizing, padding and warping kernels against libraries, on many sizes."""

import io
import platform

import cv2
import numpy as np
import pytest
from PIL import Image

from sporeform import transforms
from sporeform import vision as v
from sporeform.core import seeding
from sporeform.core.operation import TensorOperation
from sporeform.vision import _antialias, _warp

CROSSED = [(3, 1), (700, 29), (811, 2), (5, 33)]
BENT = [[(2, 3), (85, 0), (90, 41), (0, 28)], CROSSED]


def samples(count, channels, dtype=np.uint8, largest=5.5):
    """Yield images and sizes, from one pixel up."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        height, width, *size = np.exp(rng.uniform(0, largest, 4)).astype(int).tolist()
        yield rng.integers(0, 256, (height, width, rng.choice(channels))).astype(dtype), size


def assert_same(actual, expected):
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


@pytest.fixture
def without_ipp():
    before = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    yield
    cv2.ipp.setUseIPP(before)


@pytest.mark.parametrize(
    ("method", "dtype"),
    [
        *(("NEAREST", dtype) for dtype in ("u1", "i2", "f4", "f8")),
        *((method, dtype) for method in ("LINEAR", "CUBIC", "AREA") for dtype in ("u1", "f4")),
    ],
)
def test_resize_equals_opencv(method, dtype, without_ipp):
    for image, size in samples(200, [1, 2, 3, 3, 4], dtype):
        expected = cv2.resize(image, size[::-1], interpolation=getattr(cv2, f"INTER_{method}"))
        actual = v.Resize(size, v.Inter[method])(image)
        np.testing.assert_allclose(actual, expected.reshape(*size, -1), rtol=0, atol=255e-6)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_nan_spreads_only_to_the_areas_that_cover_it(channels, without_ipp):
    image = np.random.default_rng(0).random((41, 59, channels), np.float32)
    image[::9, ::11] = np.nan
    expected = cv2.resize(image, (23, 17), interpolation=cv2.INTER_AREA).reshape(17, 23, -1)
    np.testing.assert_allclose(v.Resize((17, 23), v.Inter.AREA)(image), expected, atol=1e-6)


@pytest.mark.parametrize("method", ["NEAREST", "LINEAR", "AREA"])
def test_each_of_many_channels_is_resized_alike(method):
    grey, op = np.random.default_rng(0).random((9, 13, 1)), v.Resize((5, 7), v.Inter[method])
    np.testing.assert_allclose(op(grey.repeat(601, 2)), op(grey).repeat(601, 2), atol=1e-6)


@pytest.mark.parametrize("method", [v.Inter.LINEAR, v.Inter.CUBIC, v.Inter.ANTIALIAS])
def test_resizing_a_pil_image_equals_pillow(method):
    for pixels, size in samples(150, [1, 3], largest=6):
        image = v.ToPIL()(pixels)
        assert_same(v.Resize(size, method)(image), image.resize(size[::-1], method.value))


@pytest.mark.parametrize("height_first", [False, True])
def test_antialiasing_in_either_order_equals_pillow_one_axis_at_a_time(height_first):
    for pixels, (height, width) in samples(60, [1, 3]):
        image = v.ToPIL()(pixels)
        halfway = (image.width, height) if height_first else (width, image.height)
        expected = image.resize(halfway, 3).resize((width, height), 3)
        actual = _antialias.resize(np.asarray(image), height, width, 2, height_first)
        assert_same(actual, expected)


@pytest.mark.parametrize("mode", ["1", "P", "LA", "RGBA", "CMYK", "I", "I;16", "F"])
def test_other_pil_modes_keep_their_mode_and_palette(mode):
    image = Image.fromarray(np.arange(120, dtype=np.uint8).reshape(5, 8, 3) * 2).convert(mode)
    padded = v.Pad(2, padding_mode=v.Border.REFLECT)(image)
    widths = [(2, 2), (2, 2), (0, 0)][: np.asarray(image).ndim]
    assert_same(padded, np.pad(image, widths, "reflect"))
    assert (padded.mode, padded.getpalette()) == (mode, image.getpalette())
    assert_same(v.CenterCrop((5, 8))(v.Pad(2, 7)(image)), image)
    assert_same(v.Resize((7, 3), v.Inter.NEAREST)(image), image.resize((3, 7), 0))
    assert v.RandomRotation(30)(image).mode == v.RandomAffine(30)(image).mode == mode


@pytest.mark.parametrize("mode", list(v.Border))
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.float64])
def test_padding_equals_numpy(mode, dtype):
    for image, (across, down) in samples(60, [1, 3], dtype, 4.5):
        expected = np.pad(image, [(down, 1), (across, down), (0, 0)], mode.value)
        assert_same(v.Pad((across, down, down, 1), padding_mode=mode)(image), expected)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize(("method", "flag"), [(v.Inter.LINEAR, 1), (v.Inter.CUBIC, 2)])
def test_warps_equal_opencvs_remap_at_the_same_positions(method, flag, dtype):
    # OpenCV 5 weighs cubic samples of uint8 in floating point.
    tolerance = 1 if (flag, dtype) == (2, "u1") else 255e-6
    for image, (across, down) in samples(80, [1, 2, 3, 4], dtype):
        height, width, channels = image.shape
        op = v.Rotate(across * 7, method, center=(across / 9, down / 9), fill_value=50)
        matrix = cv2.getRotationMatrix2D(op.center, op.degrees % 360, 1)
        grid = _warp.sample_grid(tuple(matrix.ravel()), height, width)
        expected = cv2.remap(image, *grid, flag, borderValue=[50] * 4).reshape(image.shape)
        np.testing.assert_allclose(op(image).astype(float), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("method", [v.Inter.NEAREST, v.Inter.LINEAR])
def test_a_perspective_across_the_horizon_equals_opencvs_remap(method):
    image = np.random.default_rng(0).integers(0, 256, (37, 1100, 3), np.uint8)
    op = v.Perspective([(0, 0), (900, 0), (900, 30), (0, 30)], CROSSED, method)
    rows, columns = np.indices(image.shape[:2])
    inverse = np.linalg.inv(np.reshape(op._matrix, (3, 3)))
    x, y, depth = np.tensordot(inverse, [columns, rows, np.ones_like(rows)], 1)
    unit = 32 if method is v.Inter.LINEAR else 1
    places = [(np.rint(axis / depth * unit) / unit).astype(np.float32) for axis in (x, y)]
    expected = cv2.remap(image, *places, int(unit > 1))
    assert (depth < 0).any()
    assert expected.any(axis=2).mean() > 0.1
    # The matrix was inverted another way, which decides a few ties otherwise.
    assert (abs(op(image).astype(int) - expected) > 1).mean() < 0.002


def assert_as_pillow(actual, expected):
    assert (actual.mode, actual.size, actual.info) == (expected.mode, expected.size, expected.info)
    if platform.machine() == "x86_64":
        assert_same(actual, expected)
    else:  # Pillow's compiler fuses products and sums there.
        assert (np.asarray(actual) != np.asarray(expected)).mean() < 0.05


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize("method", [v.Inter.NEAREST, v.Inter.LINEAR, v.Inter.CUBIC])
def test_warping_a_pil_image_equals_pillow(method, mode):
    fill = 50 if mode == "L" else (50, 60, 70)
    for i, (pixels, (across, down)) in enumerate(samples(40, [4], largest=6.4)):
        image = Image.fromarray(pixels[:60]).convert(mode)
        image.info["dpi"] = (72, 72)
        degrees, expand, center = across * 7.5 % 360, i % 2 == 0, (down / 9, 2) if i % 3 else None
        turn = v.RandomRotation((degrees, degrees), method, expand, center, fill)
        expected = image.rotate(degrees, method.value, expand, center, fillcolor=fill)
        assert_as_pillow(turn(image), expected)
        op = v.Perspective([(0, 0), (90, down % 9), (80, 30), (1, 30)], BENT[i % 2], method)
        kind = Image.Transform.PERSPECTIVE
        assert_as_pillow(
            op(image), image.transform(image.size, kind, op._coefficients, method.value)
        )


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
def test_quarter_turns_move_pixels_of_any_size(dtype):
    for image, _ in samples(60, [1, 2, 3, 4, 5], dtype, 6):
        assert_same(v.Rotate(90, expand=True)(image), np.rot90(image))


@pytest.mark.parametrize("method", [v.Inter.NEAREST, v.Inter.LINEAR, v.Inter.CUBIC])
def test_extreme_warps_show_only_the_image_or_the_fill(method):
    image = np.full((40, 50, 3), 9, np.uint8)
    for op in (
        v.Affine(30, (1, -1), 1e-30, (90, 90), method, 9),
        v.Affine(30, (0, 0), 2**24, (-90, 89.999), method, 9),
        v.Affine(0, (0, 0), 1e-300, 0, method, 9),
        v.Rotate(179, method, center=(2**24, -(2**24)), fill_value=9),
    ):
        assert_same(op(image), image)


CHAINS = [
    [
        v.RandomResizedCrop(24),
        v.RandomHorizontalFlip(),
        v.ToTensor(),
        v.Normalize([0.4], [0.2], False),
    ],
    [v.Resize(30, v.Inter.CUBIC), v.CenterCrop(24), v.RandomColorAdjust(0.4, 0.4), v.Resize(50)],
    [v.Pad(3, 9), v.RandomCrop(40, 2, padding_mode=v.Border.REFLECT), v.RandomVerticalFlip()],
    [v.RandomHorizontalFlip(), v.CenterCrop((99, 20)), v.RandomRotation(20), v.Resize(9)],
    [v.CenterCrop(30), v.Resize(20, v.Inter.NEAREST), v.TenCrop(8), lambda *crops: crops[7]],
]


@pytest.mark.parametrize("ops", CHAINS)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_fused_pil_chain_equals_pillow_step_by_step(ops, mode, monkeypatch):
    pixels = np.random.default_rng(0).integers(0, 256, (70, 90, 3), np.uint8)
    Image.fromarray(pixels).convert(mode).save(file := io.BytesIO(), "JPEG")
    for seed in range(8):
        seeding.set_seed(seed)
        (fused,) = transforms.Compose([v.Decode(True), *ops])(file.getvalue())
        with monkeypatch.context() as patch:
            patch.setattr("sporeform.vision._pil_picture._RADII", {})
            apart = [step for op in ops for step in (lambda *values: values, op)]
            seeding.set_seed(seed)
            (expected,) = transforms.Compose(apart)(Image.open(file).convert("RGB"))
        assert type(fused) is type(expected)
        assert_same(fused, expected)


@pytest.mark.parametrize("shape", [(1, 343, 3), (6, 1030), (7, 500, 5), (3, 90, 70)])
def test_flips_of_long_rows(shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)[:, 1:]
    assert_same(v.VerticalFlip()(image), image[::-1])
    assert_same(v.HorizontalFlip()(image), image[:, ::-1])


@pytest.mark.parametrize(
    "op", [v.Resize(9), v.RandomResizedCrop(9), v.RandomRotation(40), v.RandomPerspective(0.5, 1)]
)
def test_a_direct_call_on_a_pil_image_equals_the_general_route(op):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (17, 23, 3), np.uint8))
    seeding.set_seed(1)
    expected = TensorOperation.__call__(op, image)
    seeding.set_seed(1)
    assert_as_pillow(op(image), expected)
