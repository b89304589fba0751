"""What the geometric ops do beyond the recorded values: arguments, odd inputs and differences."""

import pickle

import numpy as np
import pytest
from geometry_cases import BOXES, END, FRAMES, GREY, PIL_GREY, PIL_RGB, RGB, START, noise
from PIL import Image

import sporeform.dataset as ds
from sporeform import transforms
from sporeform import vision as v
from sporeform.core import seeding

LINEAR, CUBIC = v.Inter.LINEAR, v.Inter.CUBIC
OPS = [
    v.Affine(20, (0.1, 0), 1.1, 5, CUBIC),
    v.CenterCrop((5, 14)),
    v.Crop((1, 1), 3),
    v.HorizontalFlip(),
    v.Pad(2, padding_mode=v.Border.SYMMETRIC),
    v.PadToSize(20),
    v.Perspective(START, END),
    v.RandomAffine(30, (0, 0.2), (0.8, 1.2), 10, LINEAR),
    v.RandomCrop(7, 2, padding_mode=v.Border.EDGE),
    v.RandomHorizontalFlip(),
    v.RandomResize(6),
    v.RandomResizedCrop(6, interpolation=v.Inter.NEAREST),
    v.RandomRotation(90),
    v.RandomRotation(90, CUBIC, expand=True),
    v.RandomVerticalFlip(),
    v.Resize(5, v.Inter.PILCUBIC),
    v.Resize(5, v.Inter.AREA),
    v.ResizedCrop(1, 1, 3, 3, 9, CUBIC),
    v.Rotate(10, LINEAR),
    v.SlicePatches(),
    v.VerticalFlip(),
]
BOX_OPS = [
    v.BoundingBoxAugment(v.RandomRotation(30), 1),
    v.RandomCropWithBBox(5),
    v.RandomHorizontalFlipWithBBox(1),
    v.RandomResizeWithBBox(5),
    v.RandomResizedCropWithBBox(5),
    v.RandomVerticalFlipWithBBox(1),
    v.ResizeWithBBox(5),
]


def assert_same(actual, expected):
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


def mapped(ops, count=1, **columns):
    data = ds.NumpySlicesDataset({k: [x] * count for k, x in columns.items()}, shuffle=False)
    for stage in ops:
        data = data.map(stage, list(columns))
    return list(data.create_tuple_iterator(output_numpy=True))


@pytest.mark.parametrize("op", OPS, ids=repr)
def test_views_give_what_their_copies_give(op):
    whole, frozen = noise((18, 39, 3)), RGB.copy()
    frozen.flags.writeable = False
    views = RGB[::-1, :, ::-1], whole[::2, ::3], whole[:9, 5:18], np.asfortranarray(RGB), frozen
    for view in (*views, np.broadcast_to(RGB[:1], RGB.shape)):
        seeding.set_seed(1)
        expected = pickle.loads(pickle.dumps(op))(view.copy())
        seeding.set_seed(1)
        assert_same(out := op(view), expected)
        assert out.flags.c_contiguous and not np.shares_memory(out, view)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("op", OPS, ids=repr)
def test_a_map_over_blocks_equals_one_row_by_row(op, dtype):
    if dtype == "f4" and getattr(op, "interpolation", None) is v.Inter.PILCUBIC:
        return
    results = []
    for first in ([], [lambda image: image]):
        seeding.set_seed(1)
        results.append(mapped([[*first, op]], 40, image=RGB.astype(dtype)))
    for (block,), (row,) in zip(*results, strict=True):
        assert_same(block, row)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("Affine(200, (0, 0), 1, 0)", ValueError),
        ("Affine(0, (0, 2), 1, 0)", ValueError),
        ("Affine(0, (0, 0), 0, 0)", ValueError),
        ("Affine(0, (0, 0), 1, (1, 2, 3))", TypeError),
        ("BoundingBoxAugment(abs)", TypeError),
        ("BoundingBoxAugment(v.ToPIL())", TypeError),
        ("CenterCrop([5])", TypeError),
        ("Crop((-1, 0), 2)", ValueError),
        ("Pad((1, 2, 3))", ValueError),
        ("Pad(1, [1, 2, 3])", TypeError),
        ("PadToSize(9, (1,))", ValueError),
        ("Perspective(START[:3], END)", TypeError),
        ("Perspective(START, [(0, 0), (1, 1), (2, 2), (0, 5)])", ValueError),
        ("RandomAffine((5, 1))", ValueError),
        ("RandomAffine(0, shear=(1, 2, 4, 3))", ValueError),
        ("RandomAffine(0, scale=(0, 0))", ValueError),
        ("RandomPerspective(2)", ValueError),
        ("RandomResizedCrop(4, max_attempts=0)", ValueError),
        ("RandomRotation(-1)", ValueError),
        ("Resize(4, 2)", TypeError),
        ("ResizedCrop(0, 0, 0, 2, 2)", ValueError),
        ("Rotate(float('nan'))", ValueError),
        ("SlicePatches(fill_value=(1, 2, 3))", TypeError),
        ("TenCrop(2, 1)", TypeError),
    ],
)
def test_bad_arguments_are_refused_at_construction(call, error):
    with pytest.raises(error, match=f"^{call.partition('(')[0]}: "):
        eval(f"v.{call}")


@pytest.mark.parametrize(
    ("op", "image", "error"),
    [
        (v.CenterCrop(36), RGB, RuntimeError),
        (v.Crop((5, 0), 5), RGB, RuntimeError),
        (v.Crop((0, 0), 1), FRAMES, RuntimeError),
        (v.FiveCrop(2), RGB, TypeError),
        (v.FiveCrop(10), PIL_RGB, ValueError),
        (v.HorizontalFlip(), [[1]], TypeError),
        (v.HorizontalFlip(), np.zeros((0, 3), np.uint8), RuntimeError),
        (v.Pad(1), noise((3, 3, 4)), RuntimeError),
        (v.PadToSize(14, (6, 0)), RGB, RuntimeError),
        (v.Perspective(START, END, v.Inter.PILCUBIC), RGB, RuntimeError),
        (v.RandomAffine(0, (0.3, 0.1)), RGB, RuntimeError),
        (v.RandomAffine(9, resample=v.Inter.ANTIALIAS), PIL_RGB, ValueError),
        (v.RandomCrop(10), RGB, RuntimeError),
        (v.RandomCrop(10), PIL_RGB, ValueError),
        (v.RandomCrop(3, 27), RGB, RuntimeError),
        (v.RandomPerspective(), RGB, ValueError),
        (v.Resize(4), RGB.astype(np.int32), RuntimeError),
        (v.Resize(4), Image.new("RGB", (0, 3)), RuntimeError),
        (v.Resize((9001, 4)), RGB, RuntimeError),
        (v.Resize(4, v.Inter.ANTIALIAS), RGB, TypeError),
        (v.Resize(4, v.Inter.AREA), PIL_RGB, TypeError),
        (v.Resize(4, v.Inter.PILCUBIC), RGB.astype(np.float32), RuntimeError),
        (v.ResizedCrop(0, 0, 20, 2, 2), RGB, RuntimeError),
        (v.Rotate(5), np.zeros((1, 32767), np.uint8), RuntimeError),
        (v.Rotate(5, LINEAR), RGB.astype(np.int8), RuntimeError),
        (v.Rotate(5, v.Inter.ANTIALIAS), RGB, RuntimeError),
        (v.SlicePatches(10), RGB, RuntimeError),
    ],
)
def test_bad_images_are_refused(op, image, error):
    with pytest.raises(error, match=f"^{type(op).__name__}: "):
        op(image)


def test_resizing_the_shorter_side_rounds_in_float32():
    assert v.Resize(224)(np.zeros((224, 227), np.uint8)).shape == (224, 226)


@pytest.mark.parametrize("method", [v.Inter.NEAREST, LINEAR, CUBIC])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_warps_fill_every_channel_in_order(method, dtype):
    for op in (
        v.Rotate(45, method, True, None, (1, 2, 3)),
        v.RandomRotation((45, 45), method, True, None, (1, 2, 3)),
    ):
        assert op(noise((30, 30, 3), dtype))[0, 0].tolist() == [1, 2, 3]
    for channels in (4, 6):
        out = v.Rotate(45, method, True, fill_value=7)(noise((30, 30, channels), dtype))
        assert out[0, 0].tolist() == [7] * channels


@pytest.mark.parametrize("degrees", [360, 370, (0, 720)])
def test_a_full_turn_allows_any_angle(degrees):
    op, dot = v.RandomRotation(degrees), np.pad([[0, 0, 0, 0, 0, 0, 1]], ((3, 3), (0, 0)))
    places = {tuple(np.argwhere(op(dot.astype(np.uint8))).ravel()[:2]) for _ in range(400)}
    assert {(3, 6), (0, 3), (3, 0), (6, 3)} <= places


def test_rotating_takes_grey_pil_images_half_floats_and_frames():
    assert_same(v.RandomRotation((90, 90), expand=True)(PIL_GREY), np.rot90(GREY))
    frames = FRAMES.astype(np.float16)
    assert_same(v.Rotate(90, expand=True)(frames), np.rot90(frames, axes=(1, 2)))


@pytest.mark.parametrize(
    "op",
    [
        v.RandomAffine((90, 90)),
        v.RandomAffine(0, shear=(45, 45), fill_value=(1, 2, 3)),
        v.RandomAffine(0, shear=(0, 0, 45, 45), fill_value=9),
        v.RandomAffine(0, (0.2, 0.2, -0.4, -0.4)),
    ],
)
def test_random_affine_moves_a_pil_image_as_it_does_an_array(op):
    image = noise((15, 15, 3))
    assert_same(op(Image.fromarray(image)), op(image))


def test_random_perspective_takes_integers_and_images_one_pixel_high():
    op, line = v.RandomPerspective(1, 1), Image.fromarray(RGB[:1])
    assert op(PIL_RGB).tobytes() != PIL_RGB.tobytes()
    assert_same(op(line), line)


def test_random_crop_cuts_one_window_from_all_frames():
    for _ in range(10):
        assert_same(*v.RandomCrop(3)(np.stack([RGB, RGB])))


@pytest.mark.parametrize(
    "op",
    [
        v.RandomCrop(5),
        v.RandomResizedCrop(5),
        v.RandomResize(5),
        v.RandomHorizontalFlip(),
        v.RandomVerticalFlip(),
    ],
)
def test_one_draw_serves_all_columns(op):
    for image, mask in mapped([op], 20, image=RGB, mask=RGB[..., 0]):
        assert_same(mask, image[..., 0])
    assert all(type(out) is np.ndarray for out in op(PIL_RGB, PIL_RGB))


def test_columns_that_cannot_share_a_draw_are_refused():
    with pytest.raises(RuntimeError, match="takes 1 column"):
        v.RandomRotation(5)(RGB, RGB)
    with pytest.raises(RuntimeError, match="one height and width"):
        v.RandomCrop(5)(RGB, GREY)


def test_map_picks_pillow_by_position_and_ops_keep_no_state():
    op = v.Resize(4)
    by_pillow, by_opencv = np.asarray(op(PIL_RGB)), op(RGB)
    assert (by_pillow != by_opencv).any()
    assert_same(mapped([[v.ToPIL(), op]], image=RGB)[0][0], by_pillow)
    assert_same(mapped([[v.ToPIL(), lambda x: x, op]], image=RGB)[0][0], by_opencv)
    assert_same(op(RGB), by_opencv)
    same_size = v.Resize(9)
    assert_same(mapped([[v.ToPIL(), same_size], [op]], image=RGB)[0][0], by_opencv)
    assert_same(
        mapped([[v.ToPIL(), same_size, v.Crop((0, 0), (9, 13)), op]], image=RGB)[0][0], by_opencv
    )
    area, lanczos = v.Resize(4, v.Inter.AREA), v.Resize(4, v.Inter.ANTIALIAS)
    assert_same(mapped([[v.ToPIL(), area]], image=RGB)[0][0], area(RGB))
    assert_same(mapped([[Image.fromarray, lanczos]], image=RGB)[0][0], lanczos(PIL_RGB))


@pytest.mark.parametrize("op", BOX_OPS, ids=repr)
def test_box_ops_leave_their_inputs_alone_and_take_no_boxes(op):
    image, boxes, none = RGB.copy(), BOXES.copy(), np.zeros((0, 4), np.float32)
    assert not any(
        np.shares_memory(*pair) for pair in zip(op(image, boxes), (image, boxes), strict=True)
    )
    assert_same(image, RGB)
    assert_same(boxes, BOXES)
    assert_same(op(image, none)[1], none)
    assert_same(mapped([op], image=image, boxes=none)[0][1], none)


@pytest.mark.parametrize("op", BOX_OPS, ids=repr)
@pytest.mark.parametrize(
    ("boxes", "message"),
    [
        (np.zeros(0, np.float32), r"shape \(N, 4"),
        (BOXES.astype(np.float64), "float32"),
        (np.float32([[-1, 0, 2, 2]]), "reaches outside"),
        (np.float32([[1, 0, 12.5, 2]]), "reaches outside"),
        (np.float32([[1, 0, np.nan, 2]]), "finite"),
    ],
)
def test_bad_boxes_are_refused(op, boxes, message):
    with pytest.raises(RuntimeError, match=message):
        op(RGB, boxes)


def test_boxes_follow_the_padding_that_a_small_image_gets():
    image, box = np.ones((4, 4), np.uint8), np.float32([[0, 0, 4, 4]])
    for _ in range(20):
        out, ((x, y, width, height),) = v.RandomCropWithBBox(6, pad_if_needed=True)(image, box)
        assert out.sum() == width * height == out[int(y) : int(y + 4), int(x) : int(x + 4)].sum()


def test_a_box_that_only_touches_the_window_is_dropped():
    op, image = v.RandomCropWithBBox(1), np.uint8([[0, 1]])
    results = [op(image, np.float32([[0, 0, 1, 1]])) for _ in range(20)]
    assert {(out.item(), boxes.shape) for out, boxes in results} == {(0, (1, 4)), (1, (0, 4))}


def test_rounding_never_pushes_a_box_out_of_the_next_ops_image():
    chain = transforms.Compose(
        [v.RandomResizedCropWithBBox(333), v.RandomHorizontalFlipWithBBox()] * 3
    )
    for _ in range(50):
        boxes = chain(RGB, BOXES)[1]
        assert (boxes[:, :2] >= 0).all() and (boxes[:, :2] + boxes[:, 2:4] <= 333.001).all()


def test_bounding_box_augment_skips_specks_and_refuses_another_type():
    assert_same(v.BoundingBoxAugment(v.Invert(), 1)(RGB, np.float32([[1, 1, 0.5, 3]]))[0], RGB)
    with pytest.raises(RuntimeError, match="does not go back"):
        v.BoundingBoxAugment(v.Rescale(1, 0), 1)(RGB, BOXES)


def test_bounding_box_augment_chooses_each_box_by_itself():
    op, boxes = v.BoundingBoxAugment(v.Invert()), np.float32([[x, 0, 1, 1] for x in range(2000)])
    assert 0.26 < np.mean(op(np.zeros((1, 2000, 3), np.uint8), boxes)[0] > 0) < 0.34
