import numpy as np
import pytest
from pipelines import firsts, iterate, rows

import sporeform.dataset as ds
from sporeform import vision


@pytest.mark.parametrize(
    ("data", "names", "expected"),
    [
        ([[1, 2], [3, 4]], ["column_0"], [[[1, 2]], [[3, 4]]]),
        (([1, 2], ["a", "bcd"]), ["column_0", "column_1"], [[1, "a"], [2, "bcd"]]),
        (
            {"b": np.array(["x", "y"], object), "a": [[1], [1, 2]]},
            ["b", "a"],
            [["x", [1]], ["y", [1, 2]]],
        ),
        (np.arange(4).reshape(2, 2).T, ["column_0"], [[[0, 2]], [[1, 3]]]),
    ],
)
def test_slices(data, names, expected):
    dataset = ds.NumpySlicesDataset(data, shuffle=False)
    assert (dataset.get_col_names(), rows(dataset)) == (names, expected)


@pytest.mark.parametrize("data", [np.zeros((2, 2)), [np.zeros(1), np.zeros(2)]])
def test_slices_are_safe_from_the_caller_and_from_functions(data):
    dataset = ds.NumpySlicesDataset(data).map(lambda x: x.__iadd__(1))
    data[0][0] = 5
    assert {x[0] for x in firsts(dataset) + firsts(dataset)} == {1}


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: ds.NumpySlicesDataset(3), TypeError),
        (lambda: ds.NumpySlicesDataset([]), ValueError),
        (lambda: ds.NumpySlicesDataset([None]), TypeError),
        (lambda: ds.NumpySlicesDataset(([1, 2], [1])), ValueError),
        (lambda: ds.NumpySlicesDataset(([1], [1]), ["a"]), ValueError),
        (lambda: ds.PaddedDataset([]), ValueError),
        (lambda: ds.PaddedDataset([1]), TypeError),
        (lambda: ds.PaddedDataset([{"a": 1}, {"b": 1}]), ValueError),
    ],
)
def test_bad_arguments(make, error):
    with pytest.raises(error):
        make()


def test_random_rows_differ_but_stay_from_epoch_to_epoch():
    data = ds.RandomDataset(4, shuffle=False)
    first = rows(data)
    assert first == rows(data) and first[0] != first[1] and len(first) == 4
    assert data.get_col_names()[0] == "c0"


def test_random_rows_follow_a_schema():
    schema = ds.Schema()
    schema.add_column("image", "uint8", [2, 3])
    schema.add_column("label", "int32", [])
    schema.add_column("score", "float32", [-1])
    for image, label, score in iterate(data := ds.RandomDataset(3, schema)):
        assert (image.shape, label.shape, score.ndim) == ((2, 3), (), 1)
    assert data.output_types() == [np.uint8, np.int32, np.float32]
    assert ds.RandomDataset(3, schema, ["label"]).get_col_names() == ["label"]
    assert rows(ds.GeneratorDataset(list(iterate(data)), schema=schema).project("label"))


def zeroed(image):
    image[:] = 0
    return image


@pytest.mark.parametrize("side", [4, 100])
@pytest.mark.parametrize("by_op", [False, True])
def test_changing_a_row_in_place_leaves_the_source_as_it_was(by_op, side):
    op = vision.Erase(0, 0, side, side, inplace=True) if by_op else zeroed
    images = np.ones((5, side, side, 3), np.uint8)
    data = ds.NumpySlicesDataset({"image": images})
    for mapped, total in (data.map(op), 0), (data, images.size):
        assert sum(row.sum() for (row,) in mapped.create_tuple_iterator(output_numpy=True)) == total
    assert images.all()
