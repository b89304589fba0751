import itertools
import tracemalloc

import numpy as np
import pytest
from text_cases import LINES, WORDS

import sporeform.dataset as ds
from sporeform import text, transforms
from sporeform.core import dtypes

VOCAB = text.Vocab.from_list(WORDS)
CORPUS = [line for line in "\n".join(LINES).replace("\r", "").split("\n") if line] * 30
BERT, LOOKUP = text.BertTokenizer(VOCAB, lower_case=True), text.Lookup(VOCAB, "[UNK]")


def rows(data):
    return [row[0] for row in data.create_tuple_iterator(output_numpy=True)]


def lines(data):
    return [row.item() for row in rows(data)]


@pytest.mark.parametrize("windows", [False, True])
def test_each_line_that_is_not_empty_is_a_row(write, windows):
    data = ds.TextFileDataset(write("é b\n\n \nlast", windows=windows), shuffle=False)
    assert (lines(data), len(data), data.get_col_names()) == (["é b", " ", "last"], 3, ["text"])
    assert rows(data.batch(2))[0].tolist() == ["é b", " "]


def test_files_are_sorted_and_shards_wrap_around(write):
    paths = [write("d\ne\n", "2.txt"), write("a\nb\nc\n", "1.txt")]
    shards = [ds.TextFileDataset(paths, shuffle=False, num_shards=2, shard_id=i) for i in (0, 1)]
    assert [lines(shard) for shard in shards] == [["a", "b", "c"], ["d", "e", "a"]]


def test_rows_are_shuffled_by_default(write):
    numbers = [str(number) for number in range(100)]
    found = lines(ds.TextFileDataset(write("\n".join(numbers))))
    assert found != numbers and sorted(found, key=int) == numbers


def test_memory_does_not_follow_the_size_of_the_file(write):
    data = ds.TextFileDataset(write(("x" * 999 + "\n") * 40_000), None, 1, False).map(
        text.CaseFold()
    )
    tracemalloc.start()
    count = sum(1 for _ in data.map(LOOKUP).batch(100))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 400 and peak < 20 << 20


def test_failures_name_the_file_and_line(write, tmp_path):
    data = ds.TextFileDataset(write("1\n\n2\nx\n"), shuffle=False).map(text.ToNumber(dtypes.int32))
    iterator = iter(data)
    assert [row[0].asnumpy() for row in itertools.islice(iterator, 2)] == [1, 2]
    with pytest.raises(RuntimeError, match=r"file\.txt, line 4: ToNumber: 'x'"):
        next(iterator)
    (tmp_path / "latin.txt").write_bytes(b"a\ncaf\xe9\n")
    with pytest.raises(RuntimeError, match=r"latin\.txt, line 2: byte 0xe9"):
        rows(ds.TextFileDataset(tmp_path / "latin.txt"))


CHAINS = {
    "tokens": [BERT],
    "ids": [BERT, LOOKUP],
    "padded": [BERT, LOOKUP, transforms.PadEnd([16], -1)],
    "framed": [
        BERT,
        text.Truncate(9),
        text.AddToken("[SEP]", False),
        LOOKUP,
        text.Truncate(7),
        transforms.TypeCast(dtypes.int64),
        transforms.PadEnd([8]),
    ],
    "padded tokens": [text.WhitespaceTokenizer(), transforms.PadEnd([6], "[PAD]"), LOOKUP],
    "pieces": [text.CaseFold(), text.WhitespaceTokenizer(), text.WordpieceTokenizer(VOCAB)],
    "grams": [text.RegexTokenizer(r"\W+"), text.RegexReplace("a", "é"), text.Ngram([2, 3])],
    "windows": [text.RegexTokenizer(r"(?<=\w\w) "), text.SlidingWindow(2)],
    "python": [text.PythonTokenizer(list), text.Truncate(3)],
    "chinese": [text.JiebaTokenizer(mode=text.JiebaMode.HMM)],
}


@pytest.mark.parametrize("name", CHAINS)
def test_a_pipeline_equals_direct_calls(write, name):
    expected = [np.array(line) for line in CORPUS]
    for op in CHAINS[name]:
        expected = [op(value) for value in expected]
    data = ds.TextFileDataset(write("\n".join(CORPUS)), shuffle=False).map(CHAINS[name])
    for found, wanted in zip(rows(data), expected, strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)
    if isinstance(CHAINS[name][-1], transforms.PadEnd):
        np.testing.assert_array_equal(np.concatenate(rows(data.batch(50))), expected, strict=True)


def test_padded_ids_are_made_a_block_at_a_time(write, monkeypatch):
    for kind in {type(op) for op in CHAINS["framed"]}:
        monkeypatch.setattr(kind, "_run", None)
    data = ds.TextFileDataset(write("a b\nb\n"), shuffle=False).map(CHAINS["framed"]).batch(2)
    assert rows(data)[0][:, :4].tolist() == [[19, 20, 3, 0], [20, 3, 0, 0]]


def test_offsets_fill_three_columns(write):
    data = ds.TextFileDataset(write("a bc\n")).map(
        text.WhitespaceTokenizer(True), None, list("tsl")
    )
    assert [[x.asnumpy().tolist() for x in row] for row in data] == [[["a", "bc"], [0, 2], [1, 4]]]
