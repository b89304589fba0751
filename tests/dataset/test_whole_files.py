import os

from sporeform.dataset.sources._whole_files import read_files


def test_plain_files_are_read_and_the_rest_are_left_to_python(tmp_path):
    contents = {"empty": b"", "größe 猫": b"abc", "large": os.urandom(300_001)}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    os.mkfifo(tmp_path / "pipe")
    names = [*contents, "pipe", "missing", "."]
    found = read_files([str(tmp_path / name) for name in names])
    assert [None if data is None else data.tobytes() for data in found] == [
        *contents.values(),
        *[None] * 3,
    ]


def test_a_file_longer_than_its_stated_size_is_left_to_python():
    assert read_files(["/proc/self/status"]) == [None]
