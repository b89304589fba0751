import re
import time
from pathlib import Path

import mindspore
import mindspore.dataset as ds
import numpy as np
import pytest
import scripts

import sporeform

LENET = Path(__file__).parents[2] / "examples/train_lenet.py"


def numbers(count=8):
    return ds.NumpySlicesDataset({"x": np.arange(count, dtype=np.float32)[:, None]})


def first_column(data):
    return [row[0].tolist() for row in data.create_tuple_iterator(num_epochs=1, output_numpy=True)]


@pytest.mark.parametrize("options", [[], ["--sink"]], ids=["without sinking", "with sinking"])
def test_an_old_lenet_script_trains(options):
    output = scripts.python("-m", "sporeform", "run", LENET, *options).stdout
    first, *_, last = map(float, re.findall(r"loss (\S+)", output))
    assert last < first / 2
    assert float(re.search(r"accuracy (\S+)", output)[1]) > 0.8


def test_nothing_changes_until_install_and_an_earlier_seed_is_kept():
    scripts.code("""
        import sys, mindspore.dataset
        assert "sporeform" not in sys.modules
        mindspore.set_seed(11)
        import sporeform
        assert mindspore.dataset is not sporeform.dataset
        sporeform.install()
        sporeform.install()
        assert mindspore.dataset is sporeform.dataset
        assert mindspore.dataset.config.get_seed() == 11
    """)


def test_every_way_of_importing_gives_ours():
    import mindspore.dataset.engine as de
    import mindspore.dataset.vision.c_transforms as legacy
    from mindspore.dataset import text
    from mindspore.dataset.audio.transforms import Gain
    from mindspore.dataset.vision.utils import Inter

    assert ds is de is sporeform.dataset and text is sporeform.text
    assert Gain is sporeform.audio.Gain and Inter is sporeform.vision.Inter
    assert issubclass(legacy.Resize, mindspore.dataset.vision.Resize)


def test_iterators_yield_real_tensors_and_ops_take_real_types():
    source = [(mindspore.Tensor([1.5, 2.5]), "word")]
    data = ds.GeneratorDataset(source, ["x", "text"]).map(ds.transforms.TypeCast(mindspore.int32))
    ((x, text),) = data
    assert isinstance(x, mindspore.Tensor) and x.dtype == mindspore.int32
    assert (x.asnumpy().tolist(), text.asnumpy()) == ([1, 2], "word")
    assert ds.transforms.OneHot(3)(mindspore.Tensor(1)).tolist() == [0, 1, 0]


def test_the_global_seed_reaches_both_kinds_of_dataset(real):
    mindspore.set_seed(5)
    assert ds.config.get_seed() == real.config.get_seed() == 5
    order = first_column(numbers())
    mindspore.set_seed(5)
    assert first_column(numbers()) == order


def test_names_that_we_lack_are_mindspores_and_take_our_ops(real):
    from mindspore.dataset import FakeImageDataset
    from mindspore.dataset.engine.datasets_vision import KITTIDataset

    assert KITTIDataset is ds.KITTIDataset is real.KITTIDataset
    data = FakeImageDataset(4, (8, 8, 3)).map([ds.vision.Resize(4), ds.vision.HWC2CHW()], "image")
    assert [image.shape for image, _ in data.batch(2)] == [(2, 3, 4, 4)] * 2
    with pytest.raises(AttributeError, match="no attribute 'Nothing'"):
        ds.vision.Nothing  # noqa: B018


def test_mindspores_readers_take_our_samplers_and_shuffle_modes(tmp_path):
    def labels(sampler):
        return first_column(ds.FakeImageDataset(6, (2, 2, 3), sampler=sampler).project("label"))

    every = labels(ds.SequentialSampler())
    assert labels(ds.DistributedSampler(2, 1, shuffle=False)) == every[1::2]
    assert labels(ds.SubsetSampler([4, 0])) == [every[4], every[0]]
    (tmp_path / "train.csv").write_text("1,title,body\n")
    assert len(ds.AGNewsDataset(str(tmp_path), "train", shuffle=ds.Shuffle.FILES)) == 1


@pytest.mark.parametrize("processes", [False, True])
def test_our_ops_work_in_a_real_map(real, processes):
    images = np.random.default_rng(0).integers(0, 256, (3, 6, 6, 3), np.uint8)
    source = [(image, np.array("a b"), np.ones(8, np.float32)) for image in images]
    ops = {
        "image": [ds.vision.RandomHorizontalFlip(1.0), real.vision.HWC2CHW()],
        "text": ds.text.WhitespaceTokenizer(),
        "wave": ds.audio.Gain(20.0),
    }
    data = real.GeneratorDataset(source, list(ops), shuffle=False)
    for column, op in ops.items():
        data = data.map(op, column, num_parallel_workers=2, python_multiprocessing=processes)
    rows = data.create_tuple_iterator(num_epochs=1, output_numpy=True)
    for given, (image, text, wave) in zip(images, rows, strict=True):
        np.testing.assert_array_equal(image, given[:, ::-1].transpose(2, 0, 1), strict=True)
        assert (text.tolist(), wave.tolist()) == (["a", "b"], [10] * 8)


def test_fit_validates_and_saves_checkpoints(tmp_path):
    x = np.linspace(-1, 1, 32, dtype=np.float32)[:, None]
    train, valid = (ds.NumpySlicesDataset((x, 3 * x)).batch(8) for _ in range(2))
    network = mindspore.nn.Dense(1, 1)
    optimizer = mindspore.nn.SGD(network.trainable_params(), 0.5)
    model = mindspore.Model(network, mindspore.nn.MSELoss(), optimizer, metrics={"mse"})
    saver = mindspore.train.ModelCheckpoint(directory=str(tmp_path))
    model.fit(4, train, valid, callbacks=[saver])
    assert model.eval(valid)["mse"] < 0.01
    assert list(tmp_path.glob("*.ckpt"))


def test_a_device_queue_is_fed_from_our_dataset():
    """On a CPU, `Model` never sinks data, and the queue drops what it is sent."""
    seen = []
    data = numbers().map(lambda x: seen.append(x.item()) or x, num_parallel_workers=1).batch(4)
    assert (data.get_init_step(), data.input_indexs) == (0, ())
    queue = data.device_que()
    queue.send(2)
    deadline = time.monotonic() + 30
    while min(map(seen.count, range(8))) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    queue.release()
    assert min(map(seen.count, range(8))) >= 2
