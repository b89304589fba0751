"""The colour and numeric ops: arguments, refusals, draws, and where they depart from MindSpore."""

import colorsys
import json
from collections import Counter

import cv2
import numpy as np
import pytest
from color_cases import INPUTS, build, photo
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import stats

from sporeform import transforms, vision
from sporeform.core.operation import Kind
from sporeform.core.streams import Stream

BAD_ARGUMENTS = {
    TypeError: """
        AdjustBrightness(True); AdjustGamma('1'); AutoContrast(1,1.); AutoContrast(1,[1.]);
        Solarize((1,2,3)); RandomSolarize((1.,2.)); RandomSolarize(3); RandomPosterize((1,2,3));
        RandomColor(1); RandomColorAdjust((1,2,3)); GaussianBlur((3,)); GaussianBlur(3,(1,2,3));
        Grayscale(True); RgbToHsv(1); ConvertColor(4); NormalizePad([1],[2],np.float32);
        Normalize(np.ones(3),np.ones(3)); Normalize(1,1); ToTensor(None); Rescale('1',0);
        LinearTransformation([[1]],[1]); Erase(0,0,1,1,[1,2,3]); RandomErasing(value=.5);
        CutMixBatch(0); RandomSelectSubpolicy([[(3,1)]]); CutOut(2,1,0)
    """,
    ValueError: """
        AdjustBrightness(-1); AdjustGamma(-1); AdjustHue(.6); AutoContrast(50); AutoContrast(1,256);
        Solarize((2,1)); RandomSolarize((1,2,3)); Posterize(9); RandomPosterize(0);
        RandomColor((-1,1)); RandomSharpness((1,2,3)); RandomColorAdjust(hue=-.1);
        RandomColorAdjust((2,1)); RandomLighting(-1); RandomInvert(2); GaussianBlur(2);
        GaussianBlur(4097); GaussianBlur(3,-1); Grayscale(2); NormalizePad([1],[2],'float64');
        Normalize([1,2],[1]); Normalize([1],[0]); LinearTransformation(np.ones((4,5)),np.zeros(4));
        CutOut(0); Erase(0,0,0,1); Erase(0,0,1,1,256); RandomErasing(value=(1,2));
        RandomErasing(value='x'); RandomErasing(scale=(0,0)); MixUp(0,1); MixUpBatch(0);
        UniformAugment([Invert()],2); RandomSelectSubpolicy([[]]);
        RandomSelectSubpolicy([[(Invert(),2)]]); RandomSelectSubpolicy([[(Invert(),)]])
    """,
}


@pytest.mark.parametrize(
    ("call", "error"),
    [(call.strip(), error) for error, calls in BAD_ARGUMENTS.items() for call in calls.split(";")],
)
def test_bad_arguments_are_refused_at_construction(call, error):
    with pytest.raises(error, match=f"^{call.partition('(')[0]}: "):
        build(vision, call)


@pytest.mark.parametrize(
    ("op", "name", "error"),
    [
        ("AdjustBrightness(2)", "rgba", RuntimeError),
        ("AdjustBrightness(2)", "int64", RuntimeError),
        ("AdjustContrast(2)", "grey", RuntimeError),
        ("AdjustSaturation(2)", "float64", RuntimeError),
        ("AdjustSharpness(2)", "int32", RuntimeError),
        ("AutoContrast()", "RGBA", RuntimeError),
        ("Equalize()", "frames", RuntimeError),
        ("Invert()", "RGBA", RuntimeError),
        ("RandomInvert(0)", "L", RuntimeError),
        ("ConvertColor(ConvertMode(7))", "grey", RuntimeError),
        ("ConvertColor(ConvertMode(8))", "rgb", RuntimeError),
        ("Normalize([1, 2], [1, 2])", "rgb", RuntimeError),
        ("HWC2CHW()", "frames", RuntimeError),
        ("Grayscale()", "rgb", TypeError),
        ("RandomGrayscale()", "rgb", TypeError),
        ("RgbToHsv()", "rgb", TypeError),
        ("HsvToRgb(True)", "RGB", TypeError),
        ("ToPIL()", "float32", TypeError),
        ("ToPIL()", "frames", ValueError),
        ("LinearTransformation(np.eye(2), np.ones(2))", "rgb", ValueError),
        # MindSpore reads the bytes of these as uint8.
        ("AdjustHue(0.1)", "float32", RuntimeError),
        ("RandomColorAdjust(hue=0.1)", "float32", RuntimeError),
        ("RandomLighting()", "float32", RuntimeError),
        ("AdjustGamma(2)", "uint16", RuntimeError),
        ("Posterize(2)", "int8", RuntimeError),
    ],
)
def test_bad_data_is_refused_by_name(op, name, error):
    with pytest.raises(error, match=f"^{op.partition('(')[0]}: "):
        build(vision, op)(INPUTS[name]())


def draws(op, count=3000, image=None):
    image, rng = op._accept(photo() if image is None else image), Stream(0)
    return json.loads(json.dumps([op._draw(image, rng) for _ in range(count)]))


def is_uniform(values, low, high):
    return stats.kstest(values, "uniform", (low, high - low)).pvalue > 0.001


def test_color_adjust_shuffles_its_steps_and_draws_uniform_amounts():
    drawn = draws(vision.RandomColorAdjust(1.5, 0.4, (2, 3), 0.1))
    orders = Counter(tuple(name for name, _ in steps) for steps in drawn)
    assert len(orders) == 24 and stats.chisquare(list(orders.values())).pvalue > 0.001
    ends = {
        "brightness": (0, 2.5),
        "contrast": (0.6, 1.4),
        "saturation": (2, 3),
        "hue": (-0.1, 0.1),
    }
    for name, (low, high) in ends.items():
        assert is_uniform([dict(steps)[name] for steps in drawn], low, high)


def test_color_adjust_skips_neutral_steps_but_for_the_hue_of_pil_images():
    op = vision.RandomColorAdjust(contrast=0.4)
    assert set(dict(draws(op, 1)[0])) == {"contrast"}
    assert set(dict(draws(op, 1, INPUTS["RGB"]())[0])) == {"contrast", "hue"}


@pytest.mark.parametrize("op", [vision.RandomColor, vision.RandomSharpness])
def test_random_factors_are_uniform(op):
    assert is_uniform(draws(op()), 0.1, 1.9)


@pytest.mark.parametrize("name", ["AutoContrast", "Equalize", "Invert", "Grayscale", "Sharpness"])
def test_an_optional_op_fires_with_its_probability(name):
    op = f"Random{name}(prob=0.2)" if name != "Sharpness" else "RandomAdjustSharpness(3, 0.2)"
    op, image = build(vision, op), INPUTS["RGB"]()
    changed = [not np.array_equal(op(image), image) for _ in range(1000)]
    assert stats.binomtest(sum(changed), 1000, 0.2).pvalue > 0.001


def test_integer_draws_include_both_limits():
    assert set(draws(vision.RandomPosterize((2, 4)))) == {2, 3, 4}
    bands = Counter(map(tuple, draws(vision.RandomSolarize((7, 8)))))
    assert stats.chisquare([bands[7, 7], bands[7, 8], bands[8, 8]], [750, 1500, 750]).pvalue > 0.001


def test_lighting_adds_gaussian_noise_along_the_principal_axes():
    op = vision.RandomLighting(0.3)
    assert stats.kstest(np.ravel(draws(op)) / 0.3, "norm").pvalue > 0.001
    axes = [[-0.5675, 0.7192, 0.4009], [-0.5808, -0.0045, -0.8140], [-0.5836, -0.6948, 0.4203]]
    weights = [0.5, -2, 3]
    exact = (photo() + axes @ np.multiply(weights, [55.46, 4.794, 1.148])).clip(0, 255)
    for wrap, to_integer in [(np.asarray, np.rint), (Image.fromarray, np.trunc)]:
        actual = op._apply(op._accept(wrap(photo())), weights).resolve()
        assert_array_equal(actual, to_integer(exact))


def test_hsv_conversions_equal_colorsys_and_keep_float32_precision():
    values = np.random.default_rng(0).integers(0, 6, (20, 30, 3)) / 5
    for op, convert in [
        (vision.RgbToHsv, colorsys.rgb_to_hsv),
        (vision.HsvToRgb, colorsys.hsv_to_rgb),
    ]:
        expected = [[convert(*pixel) for pixel in row] for row in values.tolist()]
        assert_allclose(op(True)(values), expected, atol=1e-12)
        assert_allclose(op(True)(values.astype(np.float32)), expected, atol=1e-6)


def test_to_numpy_ends_the_pillow_path():
    ops = [vision.ToPIL(), vision.Invert(), vision.ToNumpy(), vision.Equalize()]
    assert_array_equal(transforms.Compose(ops)(photo())[0], vision.Equalize()(255 - photo()))


def test_normalize_pad_adds_a_last_channel():
    op, pixels = vision.NormalizePad([0], [1]), np.array([[[1, 2, 3], [4, 5, 6]]])
    for dtype in (np.uint8, np.float32, np.int64):
        assert op(pixels.astype(dtype)).tolist() == [[[1, 2, 3, 0], [4, 5, 6, 0]]]
    assert op(pixels[0]).tolist() == [[[1, 0], [2, 0], [3, 0]], [[4, 0], [5, 0], [6, 0]]]
    halves = vision.NormalizePad([1], [2], "float16")(pixels.astype(np.uint8))
    assert_array_equal(halves, np.float16([[[0, 0.5, 1, 0], [1.5, 2, 2.5, 0]]]), strict=True)


def test_to_tensor_scales_uint16_and_booleans_to_one():
    for brightest in (np.uint16(65535), np.True_):
        assert vision.ToTensor()(np.full((1, 1), brightest)).item() == 1


def test_float16_can_be_made_planar():
    image = INPUTS["float16"]()
    assert_array_equal(vision.HWC2CHW()(image), image.transpose(2, 0, 1), strict=True)


def test_gamma_applies_gain_after_the_power_and_clips():
    assert vision.AdjustGamma(2, 0.5)(np.float32([[1, 4]])).tolist() == [[0.5, 1]]
    assert vision.AdjustGamma(0.5)(np.float32([[-1, 0.25]])).tolist() == [[0, 0.5]]
    assert not vision.AdjustGamma(2, -1)(photo()).any()


@pytest.mark.parametrize("op", [vision.AdjustGamma(2), vision.AdjustHue(-0.2)])
def test_rgba_pil_images_are_adjusted_and_keep_their_alpha(op):
    image = INPUTS["RGBA"]()
    assert_array_equal(op(image), np.dstack([op(image.convert("RGB")), image.getchannel("A")]))


def test_each_axis_of_a_blur_gets_its_own_default_sigma():
    image = INPUTS["float32"]()
    expected = cv2.GaussianBlur(image, (3, 7), 0.8, sigmaY=1.4)
    assert_allclose(vision.GaussianBlur((3, 7))(image), expected, atol=1e-6)


def test_auto_contrast_honours_a_fractional_cutoff():
    image = np.repeat(np.uint8([0, 100, 151, 255]), [9, 491, 491, 9])[None]
    assert np.unique(vision.AutoContrast(0.9 + 1e-6)(image)).tolist() == [0, 255]


@pytest.mark.parametrize("op", ["Normalize([1], [2])", "AutoContrast()", "Equalize()"])
def test_a_single_row_keeps_its_shape(op):
    assert build(vision, op)(np.uint8([[1, 2, 3, 4]])).shape == (1, 4)


def test_a_planar_grey_image_is_one_channel():
    image = np.uint8([[1, 3], [5, 7]])
    assert vision.Normalize([1], [2], is_hwc=False)(image).tolist() == [[0, 1], [2, 3]]
    with pytest.raises(RuntimeError, match="1 channel"):
        vision.Normalize([1, 2], [2, 2], is_hwc=False)(image)


def test_a_subclass_can_take_only_pil_images_or_convert_them():
    only_pil, native = (
        type("Legacy", (vision.Equalize,), {"_kind": kind})() for kind in (Kind.PYTHON, Kind.NATIVE)
    )
    image = INPUTS["RGB"]()
    assert only_pil(image) == vision.Equalize()(image)
    assert_array_equal(native(image), vision.Equalize()(np.asarray(image)), strict=True)
    with pytest.raises(TypeError, match="needs a PIL image"):
        only_pil(photo())


def test_sharpness_takes_a_broadcast_column():
    column = np.broadcast_to(np.ones((1, 1)), (3, 1))
    assert vision.AdjustSharpness(0)(column).tolist() == [[1]] * 3


def test_linear_transformation_refuses_text():
    with pytest.raises(TypeError, match="LinearTransformation: takes arrays of real numbers"):
        vision.LinearTransformation(np.eye(2), np.array(["a", "b"]))
