import importlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text_cases import LINES, WORDS

from sporeform import text, transforms
from sporeform.core import dtypes

VOCAB = text.Vocab.from_list(WORDS)
#: Ops that have a way of their own for a str.
DIRECT = [
    text.CaseFold(),
    text.UnicodeCharTokenizer(),
    text.WhitespaceTokenizer(),
    text.RegexReplace("z", ""),
    text.RegexReplace("[yz]", ""),
]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.text("aaaaa \0\x7f\x80é\u07ff\u0800中\uffff😀\U0010ffff", max_size=40),
        min_size=1,
        max_size=4,
    )
)
def test_strings_come_back_as_numpy_would_hold_them(strings):
    op = text.NormalizeUTF8(text.NormalizeForm.NONE)
    expected = np.array(np.array(strings).tolist())
    for value in (strings, np.array(strings, "U50"), np.array(strings, ">U50")):
        np.testing.assert_array_equal(op(value), expected, strict=True)


def test_views_are_read_like_copies():
    words = np.array([["A", "BB", "É"], ["D", "E", "F"]])
    words.flags.writeable = False
    assert text.CaseFold()(words.T[::-1]).tolist() == [["é", "f"], ["bb", "e"], ["a", "d"]]


@pytest.mark.parametrize("line", ["", "\0", "a\0b\0", "é", "й中", "😀 x" * 9], ids=ascii)
@pytest.mark.parametrize("op", DIRECT, ids=repr)
def test_a_str_gives_what_its_array_does(op, line):
    np.testing.assert_array_equal(op(line), op(np.array(line)), strict=True)


@pytest.mark.parametrize("op", DIRECT, ids=repr)
@pytest.mark.parametrize(
    ("value", "error"),
    [
        (b"a", RuntimeError),
        (1, RuntimeError),
        (np.array([], "U1"), RuntimeError),
        (None, TypeError),
        (np.array("a", object), TypeError),
        ("a\ud800", TypeError),
        (np.array("\udfff"), TypeError),
    ],
    ids=ascii,
)
def test_what_is_not_text_is_refused_by_name(op, value, error):
    with pytest.raises(error, match=type(op).__name__):
        op(value)


@pytest.mark.parametrize(
    ("op", "value"),
    [
        (text.WhitespaceTokenizer(), ["a b"]),
        (text.WordpieceTokenizer(VOCAB), [["a"]]),
        (text.Ngram(2), "a"),
        (text.AddToken("a"), "a"),
        (text.Truncate(1), [[[1]]]),
        (text.SlidingWindow(1), [[1]]),
    ],
    ids=repr,
)
def test_wrong_rank_is_refused(op, value):
    with pytest.raises(RuntimeError, match=f"{type(op).__name__}: the input must be .* shape"):
        op(value)


@pytest.mark.parametrize("unknown", ["[UNK]", "<absent>", ""])
@pytest.mark.parametrize("vocab", [VOCAB, text.Vocab.from_list(WORDS[::-1])], ids=["same", "other"])
def test_fused_lookup_equals_the_ops_one_by_one(vocab, unknown):
    ops = [
        text.BertTokenizer(VOCAB, unknown_token=unknown, lower_case=True),
        text.Truncate(20),
        text.AddToken("[CLS]"),
        text.Lookup(vocab, "[PAD]", dtypes.int64),
    ]
    for line in LINES:
        expected = line
        for op in ops:
            expected = op(expected)
        np.testing.assert_array_equal(transforms.Compose(ops)(line), expected, strict=True)


def test_threads_share_an_op_while_its_tables_fill():
    lines = [f"{chr(code)}7 a" * 100 for code in range(0x21000, 0x23000, 40)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(text.RegexReplace(r"\p{Han}\d", "x"), lines))
    assert {row.item() for row in found} == {"x a" * 100}


@pytest.mark.parametrize("module", ["transforms", "utils"])
def test_mindspores_module_names_import(module):
    found = importlib.import_module(f"sporeform.text.{module}")
    assert getattr(text, module) is found
    assert (found.Lookup, found.Vocab) == (text.Lookup, text.Vocab)
