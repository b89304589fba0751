import pytest

from sporeform.core import textfiles


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"a\n\nb\n", ["a", "", "b"]),
        (b"\xef\xbb\xbfa\r\n\r\nb", ["a", "", "b"]),
        (b"a\rb\xc2\x85\n\xef\xbb\xbf", ["a\rb\x85", "\ufeff"]),
        (b"\xef\xbb\xbf", []),
        (b"a\rb\r", ["a", "b"]),
        (b"", []),
    ],
)
def test_only_a_leading_mark_and_line_endings_are_dropped(tmp_path, content, expected):
    (path := tmp_path / "a.txt").write_bytes(content)
    assert list(textfiles.lines("Reader", str(path))) == list(enumerate(expected, 1))


def test_blocks_hold_whole_lines(tmp_path):
    (path := tmp_path / "a.txt").write_bytes("é\r\nlong line\r\na\nb\nc".encode())
    found = list(textfiles.blocks("Reader", str(path), size=3))
    assert found == [(1, "é\n".encode()), (2, b"long line\n"), (3, b"a\nb\n"), (5, b"c\n")]


def test_errors_name_the_file_and_line(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"a\nb\ncaf\xe9\n")
    with pytest.raises(RuntimeError, match=r"Reader: .*a\.txt, line 3: byte 0xe9 is not UTF-8"):
        list(textfiles.blocks("Reader", str(path), size=2))
    with pytest.raises(RuntimeError, match=r"Reader: cannot read .*absent"):
        list(textfiles.lines("Reader", str(tmp_path / "absent")))
