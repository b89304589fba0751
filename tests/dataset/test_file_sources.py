"""ImageFolderDataset, CIFAR and MNIST."""

import struct

import numpy as np
import pytest
from PIL import Image

from sporeform import dataset as ds
from sporeform.core import seeding


def columns(data):
    rows = data.create_tuple_iterator(num_epochs=1, output_numpy=True)
    return [np.stack(column) for column in zip(*rows, strict=True)]


def tree(root, *names):
    """Create files that hold their own position in `names`; a trailing slash makes a folder."""
    for index, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).mkdir() if name.endswith("/") else (root / name).write_bytes(bytes([index]))
    return root


def listing(root, **arguments):
    data = ds.ImageFolderDataset(root, **{"shuffle": False, **arguments})
    files, labels = columns(data)
    assert (files.dtype, labels.dtype, len(data)) == (np.uint8, np.int32, len(files))
    return files[:, 0].tolist(), labels.tolist()


def test_folders_and_files_sort_by_bytes_and_empty_folders_take_a_label(tmp_path):
    tree(tmp_path, "B/x.txt", "a10/10.png", "a10/2.png", "a11/", "a2/1.png", "loose.png")
    assert listing(tmp_path) == ([0, 1, 2, 4], [0, 1, 1, 3])
    assert listing(tmp_path, class_indexing={"a2": 7, "B": 9, "absent": 1}) == ([0, 4], [9, 7])


@pytest.mark.parametrize("extensions", [None, [".jpg"], [".JPG"]])
def test_hidden_entries_are_skipped_and_extensions_ignore_case(tmp_path, extensions):
    tree(tmp_path, "cat/1.jpg", "cat/2.JPG", "dog/1.jpg", ".DS_Store", "cat/.DS_Store")
    tree(tmp_path, "cat/._1.jpg", ".ipynb_checkpoints/")
    assert listing(tmp_path, extensions=extensions) == ([0, 1, 2], [0, 0, 1])


def test_shards_stride_and_wrap(tmp_path):
    tree(tmp_path, *(f"a/{i}" for i in range(10)))
    shards = [listing(tmp_path, num_shards=4, shard_id=k)[0] for k in range(4)]
    assert shards == [[0, 4, 8], [1, 5, 9], [2, 6, 0], [3, 7, 1]]
    assert listing(tmp_path, num_shards=4, shard_id=1, num_samples=2)[0] == [1, 5]


def test_shuffled_shards_agree_on_one_order_without_a_seed(tmp_path):
    tree(tmp_path, *(f"a/{i:02}" for i in range(30)))
    seeding.set_seed(None)
    shards = [listing(tmp_path, shuffle=True, num_shards=3, shard_id=k)[0] for k in range(3)]
    assert sorted(sum(shards, [])) == list(range(30))
    assert shards[0] != sorted(shards[0])


def test_decode_gives_pixels(tmp_path):
    Image.new("RGB", (3, 2), (1, 2, 3)).save(tree(tmp_path, "a/") / "a" / "1.png")
    images, _ = columns(ds.ImageFolderDataset(tmp_path, decode=True))
    np.testing.assert_array_equal(images, np.full((1, 2, 3, 3), (1, 2, 3), np.uint8), strict=True)


@pytest.mark.parametrize(
    ("names", "message"), [(["a/"], "no class folder"), (["a/1", "a/b/"], "b is a folder inside")]
)
def test_a_folder_of_the_wrong_form_is_an_error(tmp_path, names, message):
    data = ds.ImageFolderDataset(tree(tmp_path, *names))
    with pytest.raises(RuntimeError, match=message):
        list(data)


def test_a_missing_folder_is_an_error_at_once(tmp_path):
    with pytest.raises(ValueError, match="dataset_dir.*absent"):
        ds.ImageFolderDataset(tmp_path / "absent")


def test_a_file_that_vanishes_is_named(tmp_path):
    data = ds.ImageFolderDataset(tree(tmp_path, "a/1", "a/gone"))
    assert len(data) == 2
    (tmp_path / "a" / "gone").unlink()
    with pytest.raises(RuntimeError, match="gone"):
        list(data)


IMAGES = np.random.default_rng(0).integers(0, 256, (5, 32, 32, 3), np.uint8)


def write_cifar(path, images, *labels):
    planes = images.transpose(0, 3, 1, 2).reshape(len(images), -1)
    np.column_stack([*labels, planes]).astype(np.uint8).tofile(path)


def test_cifar10_reads_planes_as_pixels(tmp_path):
    write_cifar(tmp_path / "data_batch_1.bin", IMAGES[:3], [4, 5, 6])
    write_cifar(tmp_path / "test_batch.bin", IMAGES[3:], [7, 8])
    images, labels = columns(ds.Cifar10Dataset(tmp_path, shuffle=False))
    np.testing.assert_array_equal(images, IMAGES, strict=True)
    np.testing.assert_array_equal(labels, np.arange(4, 9, dtype=np.uint32), strict=True)
    assert [len(ds.Cifar10Dataset(tmp_path, usage)) for usage in ("train", "test")] == [3, 2]


def test_cifar100_has_two_labels(tmp_path):
    write_cifar(tmp_path / "train.bin", IMAGES[:2], [1, 2], [30, 40])
    data = ds.Cifar100Dataset(tmp_path, shuffle=False)
    assert data.get_col_names() == ["image", "coarse_label", "fine_label"]
    assert [column.tolist() for column in columns(data)[1:]] == [[1, 2], [30, 40]]


def test_a_cut_off_cifar_file_is_named(tmp_path):
    (tmp_path / "data_batch_1.bin").write_bytes(bytes(4000))
    with pytest.raises(RuntimeError, match="data_batch_1.bin has 4000 bytes"):
        len(ds.Cifar10Dataset(tmp_path))


def write_mnist(folder, part, labels, claimed=None):
    pixels = np.repeat(np.array(labels, np.uint8), 28 * 28).tobytes()
    header = struct.pack(">4I", 0x803, claimed or len(labels), 28, 28)
    (folder / f"{part}-images-idx3-ubyte").write_bytes(header + pixels)
    header = struct.pack(">2I", 0x801, len(labels))
    (folder / f"{part}-labels-idx1-ubyte").write_bytes(header + bytes(labels))


def test_mnist_reads_the_test_set_first(tmp_path):
    write_mnist(tmp_path, "train", [1, 2])
    write_mnist(tmp_path, "t10k", [9])
    images, labels = columns(ds.MnistDataset(tmp_path, shuffle=False))
    assert (images.shape, images.dtype, labels.dtype) == ((3, 28, 28, 1), np.uint8, np.uint32)
    assert images[:, 5, 5, 0].tolist() == labels.tolist() == [9, 1, 2]


def test_an_mnist_file_that_claims_more_than_it_holds_is_named(tmp_path):
    write_mnist(tmp_path, "train", [1], claimed=2**31)
    with pytest.raises(RuntimeError, match="train-images-idx3-ubyte is not a whole IDX"):
        len(ds.MnistDataset(tmp_path))


@pytest.mark.parametrize(("side", "message"), [(0, "is empty"), (3, r"of shape \(3, 3, 1\), but")])
def test_mnist_images_of_no_size_or_of_two_sizes_are_named(side, message, tmp_path):
    for part, width in ("t10k", 2), ("train", side):
        images = np.array([0x803, 1, width, width], ">u4").tobytes() + bytes(width * width)
        (tmp_path / f"{part}-images-idx3-ubyte").write_bytes(images)
        (tmp_path / f"{part}-labels-idx1-ubyte").write_bytes(bytes([0, 0, 8, 1, 0, 0, 0, 1, 7]))
    with pytest.raises(RuntimeError, match=f"train-images-idx3-ubyte .*{message}"):
        ds.MnistDataset(tmp_path).get_dataset_size()
