import numpy as np
import pytest

import sporeform.dataset as ds
from sporeform import text
from sporeform.core import dtypes
from sporeform.text import Vocab


@pytest.mark.parametrize("windows", [False, True])
def test_file_lines_are_numbered(write, windows):
    vocab = Vocab.from_file(write("[PAD]\n[UNK]\nhello\nworld\n", windows=windows))
    assert vocab.vocab() == {"[PAD]": 0, "[UNK]": 1, "hello": 2, "world": 3}


def test_blank_lines_may_repeat_only_at_the_end_of_a_file(write):
    assert Vocab.from_file(write("a\nb\n\n\n\n")).vocab() == {"a": 0, "b": 1, "": 2}
    with pytest.raises(RuntimeError, match="line 3: '' is already in line 2"):
        Vocab.from_file(write("a\n\n\nb\n"))


def test_file_tokens_end_at_any_delimiter_and_are_not_trimmed(write):
    path = write("a,1\nb ;2\n\nc\u2028d\nunread\n")
    vocab = Vocab.from_file(path, ";,", 4, ["<s>"], special_first=False)
    assert vocab.vocab() == {"a": 0, "b ": 1, "": 2, "c\u2028d": 3, "<s>": 4}


@pytest.mark.parametrize(("special", "message"), [(None, "3: 'a' .* line 1"), (["b"], "2: 'b'")])
def test_repeated_token_names_its_line(write, special, message):
    with pytest.raises(RuntimeError, match=rf"file\.txt, line {message}"):
        Vocab.from_file(write("a\nb\na\n"), special_tokens=special)


def test_dataset_tokens_sort_by_count_and_then_by_bytes():
    rows = [(["b", "é", "a", "b"], b"Z"), (["c", "c", "c"], b"b")]
    data = ds.GeneratorDataset(rows, ["words", "tag"])
    assert list(data.build_vocab().vocab()) == ["b", "c", "Z", "a", "é"]
    chosen = data.build_vocab("words", (None, 2), 2, ["<s>"], True)
    assert chosen.vocab() == {"<s>": 0, "b": 1, "a": 2}
    with pytest.raises(RuntimeError, match="special token 'a'"):
        Vocab.from_dataset(data, top_k=1, special_tokens=["a"])
    with pytest.raises(RuntimeError, match="column 'n' does not hold text"):
        ds.GeneratorDataset([1], "n").build_vocab()


def test_one_result_comes_without_a_list():
    vocab = Vocab.from_dict({"a": 3, "b": 7})
    assert [vocab.tokens_to_ids(t) for t in ("a", ["b"], np.array(["a", "z"]))] == [3, 7, [3, -1]]
    assert [vocab.ids_to_tokens(i) for i in (3, [7], np.array([3, 4]))] == ["a", "b", ["a", ""]]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: Vocab.from_list(["a", "a"]), ValueError),
        (lambda: Vocab.from_list(["a"], ["a"]), ValueError),
        (lambda: Vocab.from_list([1]), TypeError),
        (lambda: Vocab.from_list(["\ud800"]), ValueError),
        (lambda: Vocab.from_dict({"a": -1}), ValueError),
        (lambda: Vocab.from_file("absent.txt"), RuntimeError),
        (lambda: Vocab.from_dataset(None, freq_range=(2, 1)), ValueError),
        (lambda: Vocab().vocab(), RuntimeError),
    ],
)
def test_bad_arguments_raise_mindspores_types(call, error):
    with pytest.raises(error, match="Vocab"):
        call()


@pytest.mark.parametrize(
    ("options", "token", "message"),
    [
        ({}, "z", "'z' is not in the vocabulary"),
        ({"unknown_token": "?"}, "a", r"unknown_token '\?'"),
        ({"data_type": dtypes.string}, "a", "must be numeric"),
        ({"data_type": dtypes.int8}, "b", "id 300 does not fit in Int8"),
        ({"data_type": dtypes.float16}, "c", "id 2049 does not fit"),
    ],
)
def test_lookup_fails_at_the_call(options, token, message):
    op = text.Lookup(Vocab.from_dict({"a": 0, "b": 300, "c": 2049}), **options)
    with pytest.raises(RuntimeError, match=message):
        op(token)


def test_lookup_keeps_the_shape():
    op = text.Lookup(Vocab.from_list(["a", "b"]), data_type=dtypes.uint8)
    np.testing.assert_array_equal(op([["b"], ["a"]]), np.array([[1], [0]], np.uint8), strict=True)
    assert op("b").shape == ()
