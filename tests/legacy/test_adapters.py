"""How the legacy classes differ from the current ones, and how they mix with them."""

import inspect
import re
import warnings
from pathlib import Path

import legacy_cases
import numpy as np
import pytest
from image_files import noise, saved
from legacy_cases import CHW, MEAN, PIL, RGB, STD
from numpy.testing import assert_array_equal

from sporeform import dataset as ds
from sporeform import transforms, vision
from sporeform.core import dtypes, seeding
from sporeform.core.deferred import Deferred
from sporeform.core.streams import Stream
from sporeform.legacy._adapting import Legacy
from sporeform.transforms import c_transforms as general_c
from sporeform.transforms import py_transforms as general_py
from sporeform.vision import c_transforms as c
from sporeform.vision import py_transforms as py

pytestmark = pytest.mark.filterwarnings("ignore:.* is deprecated; use :DeprecationWarning")
PHOTO = np.frombuffer(saved(noise(40, 56, 3), "JPEG"), np.uint8)


def mapped(ops, value=PHOTO):
    seeding.set_seed(1)
    data = ds.GeneratorDataset([value] * 8, "image", shuffle=False).map(ops).batch(8)
    return next(iter(data.create_tuple_iterator(num_epochs=1, output_numpy=True)))[0]


def test_each_construction_warns_once_at_the_callers_line():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        cases = list(legacy_cases.cases(legacy_cases.modules("sporeform"), dtypes))
    assert {(w.category, w.filename) for w in caught} == {
        (DeprecationWarning, legacy_cases.__file__)
    }
    warned = {str(w.message).split()[0] for w in caught}
    ops = [op for _, op, _ in cases if isinstance(op, Legacy)]
    assert warned == {f"{op._home}.{type(op).__name__}" for op in ops}

    with pytest.warns(DeprecationWarning) as caught:
        line, op = inspect.currentframe().f_lineno, py.Normalize(MEAN, STD)
        op(CHW)
    assert [(w.lineno, str(w.message)) for w in caught] == [
        (
            line,
            "vision.py_transforms.Normalize is deprecated; "
            "use vision.Normalize(mean, std, is_hwc=False) instead",
        )
    ]


@pytest.mark.parametrize("module", [c, py, general_c, general_py])
def test_replacements_exist_and_the_manual_lists_every_name(module):
    manual = (Path(__file__).parents[2] / "docs" / "legacy.md").read_text("utf-8")
    packages = {"vision": vision, "transforms": transforms}
    for cls in (getattr(module, name) for name in module.__all__):
        if Legacy in getattr(cls, "__mro__", ()):
            named = re.findall(r"(vision|transforms)\.(\w+)", cls._advice.partition("; use")[2])
            assert named and all(hasattr(packages[package], name) for package, name in named)
            assert re.search(rf"`{cls.__name__}\b", manual.partition(f"## `{cls._home}`")[2])


def test_c_pipeline_equals_its_new_spelling():
    def ops(v):
        crop = [v.Decode(), v.RandomResizedCrop(16), v.RandomHorizontalFlip()]
        return [*crop, v.RandomColorAdjust(0.4, 0.4), v.Normalize(MEAN, STD), v.HWC2CHW()]

    mixed = [pair[i % 2] for i, pair in enumerate(zip(ops(c), ops(vision), strict=True))]
    assert_array_equal(mapped(ops(c)), mapped(ops(vision)), strict=True)
    assert_array_equal(mapped(mixed), mapped(ops(vision)), strict=True)


def test_py_pipeline_has_pillows_pixels_and_divides():
    crops = [vision.Decode(True), vision.RandomResizedCrop(16), vision.RandomHorizontalFlip()]
    planes = (mapped(crops).transpose(0, 3, 1, 2) / 255).astype(np.float32)
    mean, std = np.array([MEAN, STD], np.float32)[..., None, None]
    ops = [py.Decode(), py.RandomResizedCrop(16), py.RandomHorizontalFlip(), py.ToTensor()]
    ops.append(py.Normalize(MEAN, STD))
    assert_array_equal(mapped(general_py.Compose(ops)), (planes - mean) / std, strict=True)


def test_legacy_ops_leave_their_work_for_the_batch():
    for ops, value in [
        ([c.Decode(), c.CenterCrop(8), c.Normalize(MEAN, STD), c.HWC2CHW()], PHOTO),
        ([py.ToTensor(), py.Normalize(MEAN, STD)], PIL),
    ]:
        assert isinstance(transforms.Compose(ops)._run((value,), Stream(0))[0], Deferred)


@pytest.mark.parametrize(
    "build",
    [
        lambda v: v.Resize(9),
        lambda v: v.CenterCrop(9),
        lambda v: v.RandomCrop(9, 2),
        lambda v: v.RandomResizedCrop(9),
        lambda v: v.RandomAffine(20, (0.1, 0.2)),
        lambda v: v.RandomRotation(20),
        lambda v: v.Equalize(),
        lambda v: v.RandomColor(),
        lambda v: v.UniformAugment([v.Resize((40, 56)), v.Equalize()]),
    ],
)
def test_position_never_switches_a_legacy_ops_path(build):
    decode = vision.Decode(to_pil=True)
    for start in ([decode], [decode, vision.Invert()], [decode, vision.Resize((40, 56))]):
        on_arrays = mapped([*start, vision.ToNumpy(), build(vision)])
        assert_array_equal(mapped([*start, build(c)]), on_arrays, strict=True)
    on_pil = mapped([decode, build(vision)])
    assert_array_equal(mapped([decode, lambda image: image, build(py)]), on_pil, strict=True)


def test_soft_dvpp_classes_decode_and_resize():
    assert_array_equal(
        mapped(c.SoftDvppDecodeResizeJpeg(20)), mapped([vision.Decode(), vision.Resize(20)])
    )
    old = c.SoftDvppDecodeRandomCropResizeJpeg(9, (0.2, 0.5), (1, 2), 3)
    new = vision.RandomCropDecodeResize(9, (0.2, 0.5), (1, 2), max_attempts=3)
    assert_array_equal(
        old._run((PHOTO,), Stream(1))[0].array(), new._run((PHOTO,), Stream(1))[0].array()
    )


def test_c_containers_give_bare_arrays():
    assert_array_equal(general_c.Compose([py.ToPIL(), py.Invert()])(RGB), 255 - RGB, strict=True)
    assert_array_equal(general_c.Compose([vision.Resize(4)])(PIL), c.Resize(4)(RGB), strict=True)
    assert type(general_c.RandomApply([c.Invert()], 0)(PIL)) is np.ndarray


def test_one_fill_value_is_for_every_channel():
    assert py.Pad(1, 7)(PIL).getpixel((0, 0)) == (7, 7, 7)
    assert py.RandomCrop((8, 10), 1, fill_value=7)(PIL).getpixel((0, 0)) == (7, 7, 7)


def test_cutout_erases_even_when_it_is_as_large_as_the_image():
    image = np.ones((1, 4, 4))
    assert {int((py.Cutout(4)(image) == 0).sum()) for _ in range(200)} == {4, 6, 8, 9, 12, 16}
    assert image.all()


def test_normalize_pad_keeps_each_pixel_whole():
    padded = c.NormalizePad([0], [1])(np.array([[[1, 2, 3], [4, 5, 6]]], np.uint8))
    assert padded.tolist() == [[[1, 2, 3, 0], [4, 5, 6, 0]]]


def test_random_order_leaves_the_callers_list():
    members = [abs, round, int, float]
    op = general_py.RandomOrder(members)
    for _ in range(5):
        op(1)
    assert members == [abs, round, int, float]


def test_rotation_range_is_used_as_given():
    angles = [py.RandomRotation((0, 450))._draw(PIL, Stream(i)) % 360 for i in range(2000)]
    assert np.mean(np.less(angles, 90)) == pytest.approx(0.4, abs=0.04)


def test_numpy_casts_also_take_mindspores_types():
    assert py.ToType(dtypes.int8)(RGB).dtype == py.ToTensor(dtypes.int8)(RGB).dtype == np.int8


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: c.Decode(False)(PHOTO), RuntimeError),
        (lambda: c.Resize(4, c.Inter.ANTIALIAS)(PIL), TypeError),
        (lambda: c.RgbToBgr()(RGB[..., 0]), RuntimeError),
        (lambda: c.UniformAugment([py.Invert(), c.Invert()]), TypeError),
        (lambda: c.UniformAugment([abs], 1), TypeError),
        (lambda: py.Resize(4)(RGB), TypeError),
        (lambda: py.Invert()(RGB), TypeError),
        (lambda: py.RandomAffine(10)(RGB), ValueError),
        (lambda: py.RandomPerspective()(RGB), ValueError),
        (lambda: py.RandomCrop(99)(PIL), ValueError),
        (lambda: py.Decode()(b"junk"), ValueError),
        (lambda: py.Normalize([2], [1]), ValueError),
        (lambda: py.Normalize([0], [1])(RGB), NotImplementedError),
        (lambda: py.Normalize([0], [1])(CHW[0]), TypeError),
        (lambda: py.Normalize([0], [1])(PIL), TypeError),
        (lambda: py.Normalize([0, 0], [1, 1])(CHW), ValueError),
        (lambda: py.ToTensor()(RGB[None]), TypeError),
        (lambda: py.ToType(np.int8)(PIL), TypeError),
        (lambda: py.HWC2CHW()(PIL), TypeError),
        (lambda: py.Cutout(7)(CHW), ValueError),
        (lambda: py.RgbToBgr()(RGB), TypeError),
        (lambda: py.RandomColorAdjust(hue=1e6)(PIL), ValueError),
        (lambda: general_c.TypeCast(np.int32), TypeError),
        (lambda: general_c.Mask(transforms.Relational.EQ, 1), TypeError),
        (lambda: general_c.Plugin("libdecode.so", "Decode"), NotImplementedError),
        (lambda: general_py.OneHotOp(3)(np.array(-1)), ValueError),
        (lambda: general_py.OneHotOp(3)(np.array(3)), ValueError),
        (lambda: general_py.OneHotOp(3)(1), ValueError),
        (lambda: general_py.RandomApply([c.Invert()]), ValueError),
    ],
)
def test_misuse_raises_mindspores_kind_of_error(call, error):
    with pytest.raises(error, match=r"^[A-Z]\w+: "):
        call()
