import tracemalloc

import numpy as np
import pytest
from pipelines import firsts, iterate, rows

import sporeform.dataset as ds
from sporeform.dataset.sources import csv_file


@pytest.fixture
def read(tmp_path):
    def make(*texts, **options):
        for index, text in enumerate(texts):
            (tmp_path / f"{index}.csv").write_bytes(text.encode())
        return ds.CSVDataset(tmp_path / "*.csv", **{"shuffle": False, **options})

    return make


def counting(start, stop):
    return "x\n" + "".join(f"{i}\n" for i in range(start, stop))


CLEAN = '"a",b,c\n1,2.5,"x, ""y""\n\nz"\n-3.0,1e1,\n'


@pytest.mark.parametrize(
    "text", [CLEAN, "\ufeff" + CLEAN.replace("\n", "\r\n"), "\n" + CLEAN + " \n,,\n\n", CLEAN[:-1]]
)
def test_types_quoting_and_windows_files(read, text):
    data = read(text, column_defaults=[0, 0.0])
    assert rows(data) == [[1, 2.5, 'x, "y"\n\nz'], [-3, 10.0, ""]]
    assert (data.get_col_names(), len(data)) == (["a", "b", "c"], 2)
    assert data.output_types() == [np.int32, np.float32, np.dtype("U")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a;b\n1;2\n", "give field_delim=';'"),
        ("a\tb\n1\t2\n", r"give field_delim='\\t'"),
        ("Report,,\na,b,c\n", "title above"),
        ("Report\na,b\n", "title above"),
    ],
)
def test_another_delimiter_or_a_title_is_named_as_the_cause(read, text, cause):
    with pytest.raises(RuntimeError, match=cause):
        rows(read(text))


def test_given_names_make_the_first_line_data(read):
    assert rows(read("a;b\n", field_delim=";", column_names=["p", "q"])) == [["a", "b"]]


def test_quoted_lines_may_span_blocks(read, monkeypatch):
    monkeypatch.setattr(csv_file, "_BLOCK_BYTES", 3)
    assert firsts(read("x\n" + '"aaaa\nbbbb"\n' * 3)) == ["aaaa\nbbbb"] * 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1", "1 field"),
        ("1,2,3", "3 field"),
        (",2", "'a' is int32, got ''"),
        ("1.7,2", "'a' is int32, got '1.7'"),
        ("99999999999,2", "'a' is int32"),
        ("1,1e99", "'b' is float32"),
        ('1,"2', "not valid CSV"),
    ],
)
def test_a_bad_line_is_named(read, line, message):
    with pytest.raises(RuntimeError, match=f"0.csv, line 3: .*{message}"):
        rows(read(f"a,b\n1,2\n{line}\n", column_defaults=[0, 0.0]))


@pytest.mark.parametrize(
    ("texts", "message"),
    [([""], "no line of column names"), (["a,a\n"], "must differ"), (["a\n", "b\n"], "earlier")],
)
def test_bad_headers(read, texts, message):
    with pytest.raises(RuntimeError, match=message):
        rows(read(*texts))


def test_shards_are_equal_runs_that_wrap(read):
    files = counting(0, 4), counting(4, 4), counting(4, 10)
    shards = [read(*files, column_defaults=[0], num_shards=4, shard_id=k) for k in range(4)]
    assert list(map(firsts, shards)) == [[0, 1, 2], [3, 4, 5], [6, 7, 8], [9, 0, 1]]
    assert list(map(len, shards)) == [3] * 4
    assert firsts(read(*files, column_defaults=[0], num_samples=5)) == list(range(5))


def test_shuffle_modes(read):
    def epochs(shuffle):
        data = read(counting(0, 9), counting(9, 18), column_defaults=[0], shuffle=shuffle)
        return [firsts(data) for _ in range(12)]

    plain = list(range(18))
    assert set(map(tuple, epochs(ds.Shuffle.FILES))) == {tuple(plain), tuple(plain[9:] + plain[:9])}
    assert all(sorted(e[:9]) + sorted(e[9:]) == plain != e for e in epochs(ds.Shuffle.INFILE))
    assert all(sorted(e) == plain and min(e[:9]) < 9 <= max(e[:9]) for e in epochs(True))


def test_a_file_is_streamed(read):
    data = read("x\n" + ("y" * 999 + "\n") * 12_000).take(10**6)
    tracemalloc.start()
    try:
        assert len(data) == 12_000
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3_000_000
    assert len(next(iterate(data))[0].item()) == 999


def test_bad_arguments(read, tmp_path):
    with pytest.raises(ValueError, match="no file matches"):
        ds.CSVDataset(tmp_path / "absent.csv")
    with pytest.raises(ValueError, match="field_delim"):
        read("a\n", field_delim="ab")
