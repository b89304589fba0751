import os
import random
import signal

import numpy as np
import psutil
import pytest

import sporeform.dataset as ds
from sporeform import text, vision
from sporeform.core import seeding
from sporeform.demo import generate_photos


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    generate_photos(folder := tmp_path_factory.mktemp("photos"), count=14)
    return folder


def training(photos):
    ops = [vision.RandomCropDecodeResize(16), vision.RandomHorizontalFlip(), vision.ToTensor()]
    return ds.ImageFolderDataset(photos).map(ops, "image")


def numbers(count=30):
    return ds.NumpySlicesDataset({"x": np.arange(count)})


def local(data):
    return list(data.create_dict_iterator(num_epochs=1, output_numpy=True))


def assert_same(found, expected):
    assert len(found) == len(expected)
    for row, wanted in zip(found, expected, strict=True):
        assert list(row) == list(wanted)
        for name, value in row.items():
            is_tensor = wanted[name].ndim > 0 and wanted[name].dtype.kind != "U"
            np.testing.assert_array_equal(value, wanted[name], strict=is_tensor)


@pytest.mark.parametrize("blocks", [1, 5])
def test_rows_equal_the_local_runs_however_the_work_is_split(photos, blocks):
    found = training(photos).to_ray(override_num_blocks=blocks).take_all()
    assert_same(found, local(training(photos)))


def test_each_call_is_the_next_epoch():
    data, twin = numbers(), numbers()
    epochs = [local(twin), local(twin)]
    assert epochs[0] != epochs[1]
    for expected in epochs:
        assert_same(data.to_ray().take_all(), expected)


def test_batches_keep_their_types(photos):
    batch = training(photos).to_ray().take_batch(14)
    assert (batch["image"].shape, batch["image"].dtype) == ((14, 3, 16, 16), np.float32)
    assert batch["label"].dtype == np.int32


def records(folder):
    if not (path := folder.parent / "rows.mindrecord").exists():
        ds.NumpySlicesDataset({"x": np.arange(20), "y": np.eye(20)}, shuffle=False).save(path)
    return ds.MindDataset(path, num_shards=2, shard_id=1)


PIPELINES = {
    "uneven images": lambda photos: ds.ImageFolderDataset(photos, decode=True),
    "records": records,
    "tokens": lambda _: ds.GeneratorDataset(
        [("a 孢子 " * i + "end", f"line {i}") for i in range(12)], ["tokens", "title"]
    ).map(text.WhitespaceTokenizer()),
    "stages": lambda _: (
        numbers()
        .map(lambda x: (x, x + random.random()), "x", ["x", "y"])
        .split([20, 10])[0]
        .shuffle(8)
        .repeat(2)
        .skip(3)
        .take(30)
        .map(lambda y: y + np.random.random(), "y")
        .filter(lambda x: x % 3, "x")
        .rename("y", "z")
        .project(["z"])
    ),
    "no rows": lambda _: numbers().skip(30),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_other_pipelines_equal_their_local_runs(photos, name):
    assert_same(PIPELINES[name](photos).to_ray().take_all(), local(PIPELINES[name](photos)))


def test_a_filtered_count_is_true():
    assert numbers().filter(lambda x: x < 7).to_ray().count() == 7


def test_the_driver_reads_no_row(photos, tmp_path):
    def read(path):
        (tmp_path / str(os.getpid())).touch()
        return vision.read_file(path)

    assert len(ds.ImageFolderDataset(photos, decrypt=read).to_ray().take_all()) == 14
    readers = {int(path.name) for path in tmp_path.iterdir()}
    assert readers and os.getpid() not in readers


def test_without_a_seed_a_second_execution_gives_the_same_rows(photos):
    seeding.set_seed(None)
    rows = training(photos).to_ray()
    np.testing.assert_equal(rows.take_all(), rows.take_all())


def test_a_killed_workers_rows_are_made_again(photos, tmp_path):
    driver, killed, calls = os.getpid(), tmp_path / "killed", []

    def die_once(label):
        calls.append(label)
        if len(calls) == 10 and os.getpid() != driver and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return label

    rows = training(photos).repeat(2).map(die_once, "label").to_ray(override_num_blocks=2)
    assert_same(rows.take_all(), local(training(photos).repeat(2)))
    assert killed.exists()


def test_a_bad_file_is_named(tmp_path):
    (tmp_path / "cat").mkdir()
    (tmp_path / "cat" / "bad.jpg").write_bytes(b"<html>")
    with pytest.raises(RuntimeError, match="bad.jpg"):
        training(tmp_path).to_ray().take_all()


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("batch", lambda: numbers().batch(2).map(abs)),
        ("batch", lambda: numbers().padded_batch(2, pad_info={})),
        ("bucket_batch_by_length", lambda: numbers().bucket_batch_by_length("x", [2], [1, 1])),
        ("cache", lambda: numbers().cache()),
        ("concat", lambda: numbers() + numbers()),
        ("zip", lambda: numbers().zip(numbers().rename("x", "y"))),
        ("flat_map", lambda: numbers().flat_map(numbers)),
        ("skip_errors", lambda: numbers().skip_errors(1)),
        ("filter", lambda: numbers().filter(bool).take(2)),
        ("an endless repeat", lambda: numbers().repeat()),
        ("GeneratorDataset", lambda: ds.GeneratorDataset(iter([1]), "x")),
        ("TextFileDataset", lambda: ds.TextFileDataset(__file__)),
    ],
)
def test_what_cannot_be_distributed_is_refused_by_name(name, make):
    with pytest.raises(ValueError, match=f"^to_ray: {name} cannot be distributed; "):
        make().to_ray()


def test_the_instance_uses_only_loopback():
    sockets = []
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        try:
            sockets += process.net_connections()
        except psutil.NoSuchProcess:
            continue
    hosts = {end.ip for socket in sockets for end in (socket.laddr, socket.raddr) if end}
    assert hosts and hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
