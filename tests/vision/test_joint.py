"""`Joint` keeps masks, boxes and keypoints on their objects."""

import pickle

import numpy as np
import pytest
from PIL import Image

import sporeform.dataset as ds
from sporeform import transforms
from sporeform import vision as v
from sporeform.core import seeding

LINEAR = v.Inter.LINEAR
BOXES = np.array([[10, 8, 25, 20, 1], [50, 12, 18, 30, 2], [22, 40, 20, 16, 3]], np.float32)
POINTS = np.array([[22, 18, 11], [58, 26, 12], [31, 47, 13]], np.float32)


def drawn():
    """Return an image and a mask that show the boxes in channel 0 and the points in channel 1."""
    mask = np.zeros((64, 80, 2), np.int64)
    for x, y, width, height, label in BOXES.astype(int):
        mask[y : y + height, x : x + width, 0] = label
    for x, y, label in POINTS.astype(int):
        mask[y - 2 : y + 3, x - 2 : x + 3, 1] = label
    return np.dstack([(mask[..., 0] > 0) * 255] * 3).astype(np.uint8), mask


def bounds(region):
    rows, columns = np.nonzero(region)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def edges(box):
    return np.array([box[0], box[1], box[0] + box[2], box[1] + box[3]])


EXACT = [
    [v.HorizontalFlip(), v.VerticalFlip()],
    [v.RandomHorizontalFlip(), v.RandomVerticalFlip(), v.RandomCrop(40)],
    [v.RandomCrop((90, 50), 3, True), v.Pad((1, 2, 3, 4)), v.PadToSize(120)],
    [v.CenterCrop((30, 99)), v.Crop((2, 20), (25, 50)), v.Pad(9)],
    [v.Rotate(90, expand=True), v.Affine(0, (0.25, -0.1), 1, 0)],
]
RESAMPLED = [
    [v.Resize(100), v.RandomHorizontalFlip(), v.RandomCrop(70)],
    [v.RandomResizedCrop((90, 70), (0.3, 1))],
    [v.ResizedCrop(5, 7, 50, 60, 80, v.Inter.CUBIC), v.RandomResize((70, 90))],
    [transforms.RandomApply([v.Resize(90), v.AdjustGamma(2)]), v.RandomVerticalFlip()],
    [transforms.RandomOrder([v.RandomCrop(50), v.Posterize(4), v.Resize((70, 60))])],
    [v.UniformAugment([v.HorizontalFlip(), v.Pad(3), v.Posterize(3)])],
    [v.RandomSelectSubpolicy([[(v.VerticalFlip(), 0.5), (v.Equalize(), 1)], [(v.Resize(80), 1)]])],
]
# These keep the whole of each box in view: its corners, not its clipped outline, set its bounds.
WARPED = [
    [v.RandomRotation(180, LINEAR, expand=True)],
    [v.Pad(30), v.RandomAffine(180, (-0.1, 0.1, -0.1, 0.1), (0.9, 1.1), 10, LINEAR)],
    [v.Perspective([(0, 0), (79, 0), (79, 63), (0, 63)], [(9, 4), (70, 0), (79, 55), (0, 63)])],
    [transforms.RandomChoice([v.RandomPerspective(0.3, 1), v.Affine(8, (0, 0), 0.9, (5, 5))])],
]


@pytest.mark.parametrize(
    ("ops", "slack"),
    [
        (ops, slack)
        for group, slack in ((EXACT, 0.5), (RESAMPLED, 1.1), (WARPED, 1.5))
        for ops in group
    ],
)
def test_boxes_and_points_stay_on_what_was_drawn_into_the_mask(ops, slack):
    joint, seen = v.Joint(ops, min_size=0, drop_keypoints=True), 0
    for _ in range(20):
        image, mask, boxes, points = joint(*drawn(), BOXES, POINTS)
        assert image.shape[:2] == mask.shape[:2] and mask.dtype == np.int64
        shown = mask[..., 0] > 0
        assert shown[image[..., 0] >= 192].all() and not shown[image[..., 0] < 8].any()
        assert set(np.unique(mask[..., 0])) - {0} <= set(boxes[:, 4])
        for box in boxes[boxes[:, 2:4].min(axis=1) > 2 * slack]:
            assert abs(bounds(mask[..., 0] == box[4]) - edges(box)).max() <= slack
            seen += 1
        for x, y, label in points:
            assert mask[int(y + 0.5), int(x + 0.5), 1] == label
            left, top, right, bottom = bounds(mask[..., 1] == label)
            if (
                min(right - left, bottom - top) >= 5
                and min(x, y, mask.shape[1] - x, len(mask) - y) > 6
            ):
                rows, columns = np.nonzero(mask[..., 1] == label)
                assert np.hypot(columns.mean() - x, rows.mean() - y) <= slack
    assert seen


def test_the_image_equals_that_of_the_same_ops_without_joint():
    ops = [v.RandomResizedCrop(30), v.Invert(), v.RandomRotation(20, LINEAR), v.ToTensor()]
    image, mask = drawn()
    seeding.set_seed(3)
    expected = transforms.Compose(ops)(image)
    seeding.set_seed(3)
    np.testing.assert_array_equal(v.Joint(ops, ("mask", "image"))(mask, image)[1], expected)


def test_colour_ops_change_all_images_alike_and_no_mask():
    image = np.random.default_rng(0).integers(0, 256, (20, 20, 3), np.uint8)
    ops = [v.RandomColorAdjust(0.5, 0.5), v.CutOut(9), v.RandomHorizontalFlip(0), v.HWC2CHW()]
    first, mask, second = v.Joint(ops, ("image", "mask", "image"))(image, image, image)
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(mask, image)
    assert not np.shares_memory(mask, image) and (first != image.transpose(2, 0, 1)).any()


@pytest.mark.parametrize("op", [v.Pad(2, 9), v.Rotate(45, fill_value=9), v.CenterCrop(12)])
@pytest.mark.parametrize(("dtype", "fill"), [("u1", 255), ("i8", -100), ("f4", -1), ("?", 1)])
def test_masks_have_their_own_fill(op, dtype, fill):
    joint = v.Joint([op], ("image", "mask"), mask_fill=fill)
    image, mask = joint(np.ones((8, 8, 3), np.uint8), np.zeros((8, 8), dtype))
    assert image[0, 0, 0] == getattr(op, "fill_value", 0)
    assert (mask.dtype, mask[0, 0], mask[4, 4]) == (dtype, fill, 0)


@pytest.mark.parametrize(("method", "expected"), [("LINEAR", [1, 4, 7]), ("NEAREST", [0, 3, 6])])
def test_a_mask_is_sampled_where_the_image_is(method, expected):
    ramp = np.arange(9, dtype=np.uint8)[None]
    image, mask = v.Joint([v.Resize((1, 3), v.Inter[method])], ("image", "mask"))(ramp, ramp)
    assert image.tolist() == mask.tolist() == [expected]


def test_a_palette_mask_keeps_its_indices():
    mask = Image.new("P", (4, 2), 5)
    mask.putpalette(bytes(range(255)))
    out = v.Joint([v.Resize(4)], ("image", "mask"))(Image.new("RGB", (4, 2)), mask)
    assert out[0].shape == (4, 8, 3) and out[1].tolist() == [[5] * 8] * 4


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("xywh", [2, 4, 10, 4], [0, 2, 8, 4]),
        ("xyxy", [2, 4, 12, 8], [0, 2, 8, 6]),
        ("cxcywh", [7, 6, 10, 4], [4, 4, 8, 4]),
        ("yolo", [0.35, 0.6, 0.5, 0.4], [0.25, 0.5, 0.5, 0.5]),
    ],
)
def test_box_formats(name, given, expected):
    joint = v.Joint([v.Crop((2, 4), (8, 16))], ("image", "boxes"), box_format=name)
    boxes = joint(np.zeros((10, 20), np.uint8), np.array([[*given, 2**40 + 1]], np.float64))[1]
    np.testing.assert_allclose(boxes[:, :4], [expected], atol=1e-12)
    assert boxes[0, 4] == 2**40 + 1


@pytest.mark.parametrize(
    ("limits", "kept"),
    [
        ({}, [0, 1]),
        ({"min_size": 0}, [0, 1, 2]),
        ({"min_visibility": 0.3}, [0]),
        ({"min_size": 5}, []),
    ],
)
def test_boxes_with_too_little_left_are_dropped(limits, kept):
    boxes = [[0, 0, 4, 4, 0], [8, 8, 4, 4, 1], [9.5, 0, 4, 4, 2], [10, 0, 4, 4, 3]]
    ops = [v.Crop((0, 0), (10, 20)), v.Crop((0, 0), 10), v.Pad(10)]
    out = v.Joint(ops, ("image", "boxes"), **limits)(np.zeros((20, 20), np.uint8), boxes)[1]
    assert out.shape == (len(kept), 5) and out[:, 4].tolist() == kept


def test_keypoints_keep_their_rows_unless_asked():
    image, points = np.zeros((9, 9), np.uint8), [[1, 1], [5, 6], [np.nan, np.nan]]
    ops, targets = [v.Crop((4, 4), 4), v.Pad(4)], ("image", "keypoints")
    np.testing.assert_array_equal(v.Joint(ops, targets)(image, points)[1], points)
    assert v.Joint(ops, targets, drop_keypoints=True)(image, points)[1].tolist() == [[5, 6]]


@pytest.mark.parametrize(
    "ops",
    [
        [np.fliplr],
        [v.RandAugment()],
        [v.Decode()],
        [v.RandomCropDecodeResize(4)],
        [v.SlicePatches()],
        [v.ToPIL()],
        [v.ResizeWithBBox(4)],
        [v.Resize(4, v.Inter.ANTIALIAS)],
        [v.Pad(1, padding_mode=v.Border.REFLECT)],
        [v.ToTensor(), v.HorizontalFlip()],
        [transforms.RandomApply([v.MixUpBatch()])],
        [transforms.RandomOrder([v.HorizontalFlip(), v.ToTensor()])],
    ],
)
def test_ops_without_a_meaning_for_the_targets_are_refused(ops):
    with pytest.raises(ValueError, match="Joint: cannot take"):
        v.Joint(ops)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (1, np.zeros((3, 3)), "as high and wide"),
        (1, np.zeros((64, 80), np.uint8), "mask_fill -1 does not fit"),
        (2, np.zeros(0), r"boxes must have shape \(N, 4"),
        (2, [[0, 0, -1, 1]], "row 0 is"),
        (2, [[0, np.nan, 1, 1]], "finite"),
        (3, [["a", "b"]], "keypoints must be numbers"),
    ],
)
def test_bad_data_is_named(place, value, message):
    inputs = [*drawn(), BOXES, POINTS]
    inputs[place] = value
    with pytest.raises(RuntimeError, match=f"Joint: .*{message}"):
        v.Joint([v.HorizontalFlip()], mask_fill=-1)(*inputs)


def test_targets_must_match_the_columns_and_include_an_image():
    with pytest.raises(RuntimeError, match="one column for each"):
        v.Joint([v.HorizontalFlip()])(*drawn())
    with pytest.raises(ValueError, match="Joint: targets"):
        v.Joint([v.HorizontalFlip()], ("mask",))


def test_a_pickled_joint_runs_in_map_and_takes_rows_without_boxes():
    image, mask = drawn()
    joint = v.Joint([v.RandomCrop(40), v.RandomHorizontalFlip()], ("image", "mask", "boxes"))
    names = ["image", "mask", "boxes"]
    rows = ds.NumpySlicesDataset(([image] * 9, [mask] * 9, np.zeros((9, 0, 4), np.float32)), names)
    mapped = rows.map(pickle.loads(pickle.dumps(joint)), names)
    found = list(mapped.create_tuple_iterator(output_numpy=True))
    assert len({row[1].tobytes() for row in found}) > 5
    for image, mask, boxes in found:
        np.testing.assert_array_equal(image[..., 0] > 0, mask[..., 0] > 0)
        assert boxes.shape == (0, 4)
