"""Whole pipelines: order, randomness, errors, memory and shutting down."""

import gc
import itertools
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from sporeform import dataset as ds
from sporeform import vision
from sporeform.core import seeding
from sporeform.dataset._engine import pace
from sporeform.demo import MEAN, STD, generate_photos

NOISE = np.random.default_rng(0).integers(0, 256, (40, 20, 20, 3), np.uint8)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    generate_photos(folder, 12)
    return folder


@pytest.fixture(params=[1e-7, 1.0], ids=["one-row tasks", "large tasks"])
def any_task_size(request, monkeypatch):
    """The engine sizes its tasks by the clock; results must not depend on that."""
    monkeypatch.setattr(pace, "TASK_SECONDS", request.param)


def rows(data):
    return list(data.create_tuple_iterator(num_epochs=1, output_numpy=True))


def first_column(data):
    return [row[0].tolist() for row in rows(data)]


def numbers(count):
    return ds.GeneratorDataset(list(range(count)), "x", shuffle=False)


def assert_same_rows(actual, expected):
    for one, other in zip(actual, expected, strict=True):
        for a, b in zip(one, other, strict=True):
            np.testing.assert_array_equal(a, b, strict=True)


def training_ops():
    crop, flip = vision.RandomCropDecodeResize(64), vision.RandomHorizontalFlip()
    return [crop, flip, vision.Normalize(MEAN, STD), vision.HWC2CHW()]


def training(folder, workers, ops=None):
    data = ds.ImageFolderDataset(folder, shuffle=True, num_parallel_workers=workers)
    return data.map(ops or training_ops(), "image", num_parallel_workers=workers).batch(5)


def test_a_seed_gives_the_same_batches_with_any_worker_count(photos, monkeypatch):
    expected = rows(training(photos, 1))
    assert [images.shape for images, _ in expected] == [(n, 3, 64, 64) for n in (5, 5, 2)]
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    for workers, seconds in itertools.product([2, 7, 1000], [1e-7, 1.0]):
        monkeypatch.setattr(pace, "TASK_SECONDS", seconds)
        assert_same_rows(rows(training(photos, workers)), expected)


def test_fused_equals_unfused(photos, any_task_size):
    apart = [step for op in training_ops() for step in (op, np.array)]
    assert_same_rows(rows(training(photos, 2)), rows(training(photos, 2, apart)))


def test_blocks_of_rows_equal_single_rows(tmp_path, any_task_size):
    np.random.default_rng(0).integers(0, 256, (70, 3073), np.uint8).tofile(
        tmp_path / "data_batch_1.bin"
    )
    ops = [vision.RandomCrop(32, 4), vision.RandomHorizontalFlip(), vision.Rescale(1 / 255, 0)]
    ops += [vision.Normalize([0.5, 0.4, 0.3], [0.2, 0.3, 0.4]), vision.HWC2CHW()]
    source = ds.Cifar10Dataset(tmp_path)
    assert_same_rows(rows(source.map(ops).batch(8)), rows(source.map([np.array, *ops]).batch(8)))


def test_each_epoch_differs_and_seeding_again_starts_over(photos):
    data = training(photos, 2)
    first, second = rows(data), rows(data)
    assert not np.array_equal(first[0][0], second[0][0])
    ds.config.set_seed(0)
    iterator = data.create_tuple_iterator(num_epochs=2, output_numpy=True)
    assert_same_rows(list(iterator) + list(iterator), first + second)
    with pytest.raises(RuntimeError, match="all of its 2 epoch"):
        next(iterator)


def twins():
    return ds.GeneratorDataset([(image, image) for image in NOISE], ["a", "b"])


def crops_agree(data):
    return [np.array_equal(a, b) for a, b in rows(data)]


def test_one_op_in_two_maps_draws_alike_only_with_a_seed():
    data = twins().map(vision.RandomCrop(4), "a").map(vision.RandomCrop(4), "b")
    assert all(crops_agree(data))
    seeding.set_seed(None)
    assert sum(crops_agree(data)) < 10


def test_a_second_map_on_one_column_draws_anew():
    flip = vision.RandomHorizontalFlip()
    assert 5 < sum(crops_agree(twins().map(flip, "a").map(flip, "a"))) < 35


def test_ops_called_inside_a_function_draw_per_row():
    def run(workers):
        crop = vision.RandomCrop(1)
        same = ds.GeneratorDataset([NOISE[0]] * 30, "x")
        return first_column(same.map(lambda x: crop(x), num_parallel_workers=workers))

    assert run(1) == run(2)
    assert len(np.unique(run(2), axis=0)) > 20


def test_batches_fill_across_a_repeat_but_not_after_one(any_task_size):
    assert first_column(numbers(3).repeat(2).batch(2)) == [[0, 1], [2, 0], [1, 2]]
    assert first_column(numbers(3).batch(2).repeat(2)) == [[0, 1], [2], [0, 1], [2]]
    assert first_column(numbers(3).batch(4, drop_remainder=True).repeat()) == []
    assert first_column(numbers(4).batch(2).map(lambda x: -x).batch(2)) == [[[0, -1], [-2, -3]]]


def test_shuffle_draws_from_a_sliding_buffer():
    order = first_column(numbers(500).shuffle(20))
    assert sorted(order) == list(range(500)) != order
    assert all(row < position + 20 for position, row in enumerate(order))


def test_a_batch_that_is_held_is_never_overwritten(any_task_size):
    images = [np.full((100, 100, 4), i, np.float32) for i in range(60)]
    data = ds.GeneratorDataset(images, "x", shuffle=False).batch(2)
    iterator = data.create_tuple_iterator(output_numpy=True)
    kept = [batch[1, :3] for index, (batch,) in enumerate(iterator) if index % 3 == 0]
    assert [np.unique(view).tolist() for view in kept] == [[i] for i in range(1, 60, 6)]


def test_a_function_may_change_its_input_without_changing_the_source():
    def clear(image):
        image[:] = 0
        return image

    source = ds.GeneratorDataset(list(NOISE.copy()), "x", shuffle=False)
    rows(source.map(clear))
    np.testing.assert_array_equal(first_column(source), NOISE)


def test_prefetch_is_bounded():
    made = itertools.count()
    data = ds.GeneratorDataset(lambda: (next(made) for _ in itertools.count()), "x")
    iterator = data.create_tuple_iterator()
    next(iterator)
    time.sleep(0.3)
    assert next(made) < 30_000


@pytest.mark.parametrize("decode", [False, True])
def test_a_broken_image_is_named_after_the_rows_before_it(tmp_path, decode, any_task_size):
    generate_photos(tmp_path, 8)
    victim = tmp_path / "rectangle" / "3.jpg"
    victim.write_bytes(victim.read_bytes()[:9000])
    ops = [vision.Decode()] * (not decode) + [vision.CenterCrop(8)]
    data = ds.ImageFolderDataset(tmp_path, shuffle=False, decode=decode).map(ops)
    for pipeline, good in (data, 5), (data.batch(2), 2):
        iterator = pipeline.create_tuple_iterator()
        assert len(list(itertools.islice(iterator, good))) == good
        for _ in range(2):
            with pytest.raises(RuntimeError, match=r"rectangle.3\.jpg: Decode: .*cut off"):
                next(iterator)


@pytest.mark.parametrize("error", [KeyError, StopIteration])
def test_an_exception_in_a_function_arrives_with_its_traceback(error):
    def fussy(x):
        if x == 3:
            raise error("three")
        return x

    with pytest.raises(RuntimeError, match=r"(?s)row 3 of GeneratorDataset.*in fussy.*three"):
        rows(numbers(9).map(fussy).batch(2))


def test_a_ragged_batch_names_its_column_and_shapes(any_task_size):
    data = ds.GeneratorDataset([np.zeros(2), np.zeros(3)], "x").batch(2)
    with pytest.raises(RuntimeError, match=r"column 'x' must agree.*\([23],\).*\([23],\)"):
        rows(data)


def engine_threads():
    return [thread for thread in threading.enumerate() if thread.name == "sporeform"]


def test_leaving_a_loop_ends_its_threads(photos):
    gc.collect()
    for _ in training(photos, 2).repeat():
        threads = engine_threads()
        break
    for thread in threads:
        thread.join(10)
    assert threads
    assert not any(thread.is_alive() for thread in threads)


STUCK = """
import time, mindspore.dataset as ds
data = ds.GeneratorDataset([0, 1, 2], "x", shuffle=False)
iterator = iter(data.map(lambda x: time.sleep(600 * int(x)) or x))
next(iterator)
print("started", flush=True)
"""


def start(script):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", script], **pipes)


def test_exit_does_not_wait_for_a_stuck_function():
    with start(STUCK) as process:
        assert process.communicate(timeout=60) == ("started\n", "")
    assert process.returncode == 0


def test_exit_with_busy_workers_is_clean(photos):
    script = f"""
import mindspore.dataset as ds
data = ds.ImageFolderDataset({str(photos)!r}, decode=True).repeat()
iterator = iter(data.map(ds.vision.Resize((900, 900), ds.vision.Inter.AREA)).batch(64))
next(iterator)
"""
    with start(script) as process:
        assert process.communicate(timeout=60) == ("", "")
    assert process.returncode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_interrupts_a_waiting_loop():
    handler = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with start(f"{handler}{STUCK}next(iterator)") as process:
        assert process.stdout.readline() == "started\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")


def test_importing_the_datasets_loads_no_large_library():
    script = "import sys, mindspore.dataset.vision; print(*sys.modules)"
    with start(script) as process:
        loaded = set(process.communicate()[0].split())
    assert "sporeform.vision" in loaded
    assert not loaded & {"cv2", "PIL", "scipy", "jieba", "sentencepiece", "regex", "tqdm"}


def test_the_demo_reports_its_speed_and_saves_a_sheet(photos, tmp_path, capsys, monkeypatch):
    from PIL import Image

    from sporeform import cli, demo

    monkeypatch.setattr(demo, "MIN_IMAGES", 20)
    monkeypatch.chdir(tmp_path)
    assert cli.main(["demo", str(photos)]) == 0
    assert "images per second" in capsys.readouterr().out
    with Image.open(Path("sporeform-demo.png")) as sheet:
        assert sheet.size == (8 * 224, 3 * 224)
    assert cli.main(["demo", "absent"]) == 1
    assert "absent" in capsys.readouterr().err
