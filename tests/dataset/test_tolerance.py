import os

import numpy as np
import pytest
from PIL import Image
from pipelines import Logged, firsts, iterate, numbers, rows

import sporeform.dataset as ds
from sporeform import vision


def failing(bad, count=10, **options):
    return ds.GeneratorDataset(Logged(count, bad), "x", shuffle=False, **options)


@pytest.mark.parametrize("workers", [1, 2])
def test_failing_rows_are_left_out_and_logged_in_each_epoch(workers, caplog):
    data = failing([0, 4, 9], num_parallel_workers=workers).skip_errors(3).batch(4)
    assert firsts(data) == firsts(data) == [[1, 2, 3, 5], [6, 7, 8]]
    assert len(caplog.messages) == 6
    assert "row 4 of GeneratorDataset" in caplog.messages[1] and "no row 4" in caplog.messages[1]


def test_one_failure_too_many_raises_after_the_good_rows():
    iterator = iterate(failing([1, 3]).skip_errors(1))
    assert [next(iterator)[0], next(iterator)[0]] == [0, 2]
    with pytest.raises(RuntimeError, match="more than 1 row.*row 3"):
        next(iterator)


@pytest.mark.parametrize("between", [lambda d: d, lambda d: d.cache()])
def test_rows_are_read_and_mapped_once_and_in_order(between):
    source, function = Logged(500, range(0, 500, 7)), Logged(500, range(0, 500, 5))
    data = between(ds.GeneratorDataset(source, "x", shuffle=False))
    data = data.map(function.__getitem__, num_parallel_workers=1).skip_errors(500)
    assert firsts(data) == [i for i in range(500) if i % 7 and i % 5]
    assert source.read == list(range(500))
    assert function.read == [i for i in range(500) if i % 7]


def test_a_cut_off_photo_is_named_and_others_keep_their_draws(tmp_path, caplog):
    (tmp_path / "a").mkdir()
    for name in "123":
        noise = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
        Image.fromarray(noise).save(tmp_path / "a" / f"{name}.jpg")

    def photos():
        return ds.ImageFolderDataset(tmp_path, shuffle=False, decode=True).map(
            vision.RandomCrop(60)
        )

    whole = rows(photos())
    os.truncate(tmp_path / "a" / "2.jpg", 1000)
    assert rows(photos().skip_errors(1)) == whole[::2]
    assert "2.jpg" in caplog.text


def test_bad_rows_of_streams_and_whole_batches_can_be_skipped(tmp_path):
    (tmp_path / "t.csv").write_text("x\n1\n?\n3\n")
    table = ds.CSVDataset(tmp_path / "t.csv", column_defaults=[0], shuffle=False)
    assert firsts(table.skip_errors(1)) == [1, 3]
    assert firsts(ds.GeneratorDataset(lambda: [1, None, 3], "x").skip_errors(1)) == [1, 3]
    assert firsts(failing([3], 6).batch(2).skip_errors(1)) == [[0, 1], [4, 5]]


def test_a_dead_worker_is_not_skipped():
    data = numbers().map(lambda x: os._exit(1), None, None, None, 2, True).skip_errors(99)
    with pytest.raises(RuntimeError, match="^map: worker process"):
        rows(data)


@pytest.mark.parametrize(("mode", "expected"), [("SKIP", [1, 3]), ("REPLACE", [1, 1, 3, 3, 3])])
def test_error_samples_mode(mode, expected, monkeypatch):
    monkeypatch.setattr(ds.config, "_error_mode", ds.config._error_mode)
    ds.config.set_error_samples_mode(ds.ErrorSamplesMode[mode])
    assert firsts(numbers(5).map(Logged(5, [0, 2, 4]).__getitem__)) == expected
