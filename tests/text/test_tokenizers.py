import json

import numpy as np
import pytest

from sporeform import text

VOCAB = text.Vocab.from_list(["[CLS]", "[", "un", "a", "##a", "##", "cafe", "ok"])


def lists(outputs):
    return [output.tolist() for output in outputs]


@pytest.mark.parametrize(
    "op",
    [text.BasicTokenizer(lower_case=True), text.BertTokenizer(VOCAB, lower_case=True)],
    ids=repr,
)
def test_markers_escape_folding_wherever_they_stand(op):
    assert op("[CLS] A").tolist() == ["[CLS]", "a"]
    assert op("[[CLS] A").tolist() == ["[", "[CLS]", "a"]
    assert op("A[CLS][CLS]A").tolist() == ["a", "[CLS]", "[CLS]", "a"]


def test_abandoned_pieces_leave_no_offsets():
    found = text.BertTokenizer(VOCAB, with_offsets=True)("unz a")
    assert lists(found) == [["[UNK]", "a"], [0, 4], [3, 5]]


def test_the_bare_suffix_mark_in_a_vocabulary_matches_nothing():
    assert text.WordpieceTokenizer(VOCAB)("ab").tolist() == ["[UNK]"]


def test_emoji_and_accents_keep_their_bytes():
    assert lists(text.WhitespaceTokenizer(True)("a 😀 b")) == [
        ["a", "😀", "b"],
        [0, 2, 7],
        [1, 6, 8],
    ]
    assert lists(text.UnicodeCharTokenizer(True)("e\u0301")) == [["e", "\u0301"], [0, 1], [1, 3]]
    for spelling in ("cafe\u0301 ok", "Café ok"):
        assert text.BertTokenizer(VOCAB, lower_case=True)(spelling).tolist() == ["cafe", "ok"]


def test_a_word_of_a_million_characters_is_cut():
    pieces = text.BertTokenizer(VOCAB, max_bytes_per_token=2**31)("a" * 10**6)
    assert pieces.shape == (10**6,) and pieces[-1] == "##a"


def test_long_words_that_differ_only_at_the_end_are_told_apart():
    words = ["x" * length + end for length in range(5, 40) for end in "ab"]
    lookup = text.Lookup(text.Vocab.from_list(words))
    assert lookup(words).tolist() == list(range(len(words)))


@pytest.mark.parametrize(
    ("vocab", "error"), [(None, ValueError), ({}, TypeError), (text.Vocab(), RuntimeError)]
)
def test_a_tokenizer_needs_a_built_vocabulary(vocab, error):
    with pytest.raises(error, match="BertTokenizer"):
        text.BertTokenizer(vocab)


def test_python_tokenizer_keeps_whole_words_in_every_row():
    found = text.PythonTokenizer(str.split)(np.array([b"a b", b"long words"]))
    assert found.tolist() == [["a", "b"], ["long", "words"]]


@pytest.mark.parametrize(
    ("function", "value", "error", "message"),
    [
        (str.split, np.array(["a b", "c"]), RuntimeError, "as many tokens"),
        (str.split, "a b", TypeError, "NumPy array"),
        (str.upper, np.array("a"), RuntimeError, "sequence of tokens"),
        (int, np.array("a"), RuntimeError, "int failed: ValueError"),
    ],
)
def test_python_tokenizer_reports_misuse(function, value, error, message):
    with pytest.raises(error, match=message):
        text.PythonTokenizer(function)(value)


def test_python_tokenizer_names_its_function_in_json():
    assert json.loads(text.PythonTokenizer(str.split).to_json())["tensor_op_name"] == "split"
