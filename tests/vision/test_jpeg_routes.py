"""The window decoder behind the ops, and its store of indexes."""

import io
import itertools
import os
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import simplejpeg
from jpeg_files import SAMPLINGS, encoded, picture
from PIL import Image

from sporeform import dataset as ds
from sporeform import transforms, vision
from sporeform.core import seeding
from sporeform.mindrecord import FileWriter
from sporeform.vision import _codecs, _jpeg
from sporeform.vision._jpeg import store

PICTURE = picture(333, 501, np.random.default_rng(0))
FILE = encoded(PICTURE, quality=90)
CHAINS = {
    "nothing": [],
    "centre": [vision.CenterCrop(100)],
    "centre, too large": [vision.CenterCrop((400, 90))],
    "random": [vision.RandomCrop(64)],
    "random, padded": [vision.RandomCrop(64, 20)],
    "resized": [vision.RandomResizedCrop(40), vision.RandomHorizontalFlip()],
    "resized, whole": [vision.RandomResizedCrop(40, (1, 1), (501 / 333, 501 / 333))],
    "cubic": [vision.RandomResizedCrop(40, interpolation=vision.Inter.BICUBIC)],
    "evaluation": [vision.Resize(256), vision.CenterCrop(224)],
    "thumbnail": [vision.Resize(11), vision.CenterCrop(8)],
    "nearest": [vision.Resize(11, vision.Inter.NEAREST), vision.CenterCrop(8)],
    "flipped": [vision.RandomVerticalFlip(1.0), vision.RandomCrop(64)],
    "retouched": [vision.Invert(), vision.RandomCrop(50)],
    "tensor": [vision.ToTensor()],
    "as an array": [vision.ToNumpy(), vision.Resize(50)],
}


@pytest.fixture
def indexes(monkeypatch):
    """An empty store, in place of the shared one."""
    fresh = store.IndexStore()
    monkeypatch.setattr(_jpeg, "STORE", fresh)
    return fresh


@pytest.fixture
def windows(monkeypatch):
    """The windows that get decoded. Using a library fails the test."""
    seen, real = [], store.IndexStore.open

    def watched(self, data):
        jpeg = real(self, data)
        return SimpleNamespace(
            height=jpeg.height,
            width=jpeg.width,
            window=lambda *given: seen.append(given[:4]) or jpeg.window(*given),
        )

    monkeypatch.setattr(store.IndexStore, "open", watched)
    monkeypatch.delattr(_codecs, "decode_jpeg")
    monkeypatch.delattr(_codecs, "decode_to_pil")
    return seen


def run(ops, value, seed=0):
    seeding.set_seed(seed)
    out = transforms.Compose(ops)(value) if ops else value
    return out[0] if isinstance(out, tuple) else out


@pytest.mark.parametrize("to_pil", [False, True])
@pytest.mark.parametrize("chain", CHAINS)
def test_ops_after_decode_equal_ops_on_the_whole_image(chain, to_pil, windows):
    for seed, sampling in enumerate(SAMPLINGS * 2):
        file = encoded(PICTURE, sampling, dpi=(72, 72))
        whole = Image.open(io.BytesIO(file)).convert("RGB")
        expected = run(CHAINS[chain], whole if to_pil else np.array(whole), seed)
        actual = run([vision.Decode(to_pil), *CHAINS[chain]], file, seed)
        assert type(actual) is type(expected)
        assert getattr(actual, "info", None) == getattr(expected, "info", None)
        np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


@pytest.mark.parametrize("to_pil", [False, True])
def test_a_crop_decodes_only_its_window(to_pil, windows):
    run([vision.Decode(to_pil), vision.CenterCrop((33, 101))], FILE)
    assert windows == [(150, 200, 33, 101)]


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("spelling", ["c_transforms", "py_transforms"])
def test_a_legacy_crop_decodes_only_its_window(spelling, windows):
    module = getattr(vision, spelling)
    run([module.Decode(), module.CenterCrop((33, 101))], FILE)
    assert windows == [(150, 200, 33, 101)]


def folder_of(file, path):
    (path / "a").mkdir()
    file.tofile(path / "a" / "1.jpg")
    return ds.ImageFolderDataset(str(path), decode=True)


def record_of(file, path):
    writer = FileWriter(str(path / "images.mindrecord"))
    writer.add_schema({"image": {"type": "bytes"}})
    writer.write_raw_data([{"image": file.tobytes()}])
    writer.commit()
    return ds.MindDataset(str(path / "images.mindrecord")).map(vision.Decode(), "image")


def generator_of(file, path):
    return ds.GeneratorDataset([(file,)], "image").map(vision.Decode(), "image")


@pytest.mark.parametrize("source", [folder_of, record_of, generator_of])
def test_a_source_is_indexed_once_and_decoded_by_window(source, tmp_path, indexes, windows):
    data = source(FILE, tmp_path).map(vision.CenterCrop(33), "image")
    for _ in range(2):
        ((image, *_),) = data.create_tuple_iterator(num_epochs=1, output_numpy=True)
        assert np.array_equal(image, simplejpeg.decode_jpeg(FILE)[150:183, 234:267])
    assert set(windows) == {(150, 234, 33, 33)}
    assert len(indexes.indexes) == 1


@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
def test_a_cut_off_file_raises_wherever_the_crop_falls(ending):
    ops = [vision.Decode(), vision.CenterCrop(8)]
    run(ops, FILE)
    with pytest.raises(RuntimeError, match="Decode: .*cut off"):
        run(ops, FILE[:-100].tobytes() + ending)


def test_a_pipeline_names_the_cut_off_file(tmp_path):
    data = folder_of(FILE[:-100], tmp_path).map(vision.CenterCrop(8), "image").batch(1)
    with pytest.raises(RuntimeError, match=r"(?s)(?=.*1\.jpg).*cut off"):
        list(data)


def test_a_file_that_changes_in_place_gets_an_index_of_its_own(indexes):
    # Padded to one length, so that only the content tells them apart.
    buffer = np.zeros(2 * len(FILE), np.uint8)
    for file in (FILE, encoded(PICTURE[::-1], quality=90), FILE):
        buffer[:] = 0
        buffer[: len(file)] = file
        assert np.array_equal(vision.Decode()(buffer), simplejpeg.decode_jpeg(file))
    assert len(indexes.indexes) == 2


def test_a_known_file_is_not_walked_again(indexes):
    expected = vision.Decode()(FILE)
    ((key, index),) = indexes.indexes.items()
    assert np.array_equal(vision.Decode()(FILE), expected)
    # Another brightness at the first seek point shows that the stored index is the one in use.
    indexes.indexes[key] = (np.frombuffer(index, np.uint64) ^ np.uint64(4)).tobytes()
    assert not np.array_equal(vision.Decode()(FILE), expected)


@pytest.mark.parametrize("quality", [1, 50, 100])
@pytest.mark.parametrize("side", [16, 150, 333])
def test_the_index_stays_under_three_percent(side, quality, indexes):
    files = [encoded(PICTURE[:side, n : side + n], quality=quality) for n in range(30)]
    for file in files:
        vision.Decode()(file)
    held = sum(map(sys.getsizeof, itertools.chain(*indexes.indexes.items())))
    held += sys.getsizeof(indexes.indexes) - sys.getsizeof({})
    assert held <= indexes.used < 0.03 * sum(map(len, files))


def test_files_past_the_budget_run_unindexed(indexes):
    indexes.budget = len(FILE) // 10
    for n in range(10):
        file = encoded(PICTURE[n:], quality=90)
        assert np.array_equal(vision.Decode()(file), simplejpeg.decode_jpeg(file))
    assert 0 < len(indexes.indexes) < 10
    assert indexes.used <= indexes.budget


def test_the_budget_is_a_twentieth_of_memory_unless_it_is_set(monkeypatch):
    monkeypatch.delenv(store.BUDGET_VARIABLE, raising=False)
    assert store.IndexStore().budget == store.memory_bytes() // 20
    monkeypatch.setenv(store.BUDGET_VARIABLE, "3")
    assert store.IndexStore().budget == 3 * 2**20
    monkeypatch.setenv(store.BUDGET_VARIABLE, "1G")
    with pytest.raises(ValueError, match="SPOREFORM_JPEG_INDEX_MB .* '1G'"):
        _ = store.IndexStore().budget


@pytest.mark.parametrize(
    ("groups", "limits", "expected"),
    [
        ("0::/", {"memory.max": "5000"}, 5000),
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "7000"}, 7000),
        ("5:cpu:/\n4:memory:/hidden", {"memory/memory.limit_in_bytes": "9000"}, 9000),
        ("0::/", {"memory.max": "max"}, None),
    ],
)
def test_a_containers_limit_counts_as_memory(groups, limits, expected, tmp_path):
    files = {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    for name, content in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n", encoding="ascii")
    machine = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    assert store.memory_bytes(tmp_path) == (expected or machine)
