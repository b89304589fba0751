import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sporeform import text
from sporeform.text import _patterns, _programs


def test_rows_are_replaced_separately():
    assert text.RegexReplace("a", "x")(["ab", "ca", "d"]).tolist() == ["xb", "cx", "d"]


@pytest.mark.parametrize(
    ("pattern", "given", "expected"),
    [
        (r"\X", "ae\u0301", "--"),
        (r"(?w)\b", "ab", "-ab-"),
        (r"\N{DIGIT ONE}", "a1", "a-"),
        ("(?i)sss", "ßs sß ßß SſS", "- - ßß -"),
    ],
)
def test_unicode_features_match(pattern, given, expected):
    assert text.RegexReplace(pattern, "-")(given).item() == expected


@pytest.mark.parametrize(
    "pattern",
    ["(?P<n>a)", "a{,2}", "{", "a}", "(?<=a+)b", "(", ")", "[a", "*", "a**", "\\", r"\pL"]
    + [r"\p{Nothing}", r"\2", r"\k<n>", "[z-a]", "a{3,2}", r"\x{110000}", "(" * 2000],
    ids=lambda pattern: pattern[:12],
)
def test_bad_pattern_fails_at_the_first_call(pattern):
    for op in (text.RegexReplace(pattern, ""), text.RegexTokenizer("a", pattern)):
        with pytest.raises(RuntimeError, match="is not a valid pattern"):
            op("a")


@pytest.mark.parametrize("replacement", ["$", "$1", "${n}", "$x"])
def test_bad_replacement_fails_once_something_matches(replacement):
    op = text.RegexReplace("a", replacement)
    assert op("b").item() == "b"
    with pytest.raises(RuntimeError, match="names no group"):
        op("a")


def test_a_failing_pattern_passes_over_a_long_word_once():
    word = "a" * 10**6
    assert text.RegexReplace(r"(\w+)@", "")(word).item() == word


def test_a_literal_start_is_found_at_every_place():
    op = text.RegexReplace(r"\bé(ab)c?", "<$1>")
    for before, after in itertools.product(range(35), ("", "c", " éxb éab")):
        line = f"{'.' * before}éab{after}"
        assert op(line).item() == re.sub(r"\bé(ab)c?", r"<\1>", line)
        assert op(line[: before + 2]).item() == line[: before + 2]


def test_endless_backtracking_is_an_error():
    with pytest.raises(RuntimeError, match="RegexTokenizer: the pattern backtracks too much"):
        text.RegexTokenizer("(?:a+)+b")("a" * 60)


@pytest.mark.parametrize("pattern", [r"(?:a|aa)+(?<=aa?a)\d", r"(?:a|aa)+(?<=aa?a)\d|"])
def test_the_regex_package_runs_out_of_time(pattern, monkeypatch):
    monkeypatch.setattr(_patterns, "_SECONDS", 0)
    ops = text.RegexReplace(pattern, ""), text.RegexReplace(pattern, "$")
    for op in *ops, text.RegexTokenizer(pattern), text.RegexTokenizer(".+", pattern):
        with pytest.raises(RuntimeError, match="Regex.*: the pattern backtracks too much"):
            op("a" * 60)


def test_counts_that_would_fill_memory_are_refused():
    with pytest.raises(RuntimeError, match="spell out over 100000 items"):
        text.RegexReplace("(?:(?:ab){9999}){9999}", "")("a")


ATOMS = st.sampled_from(["a", "é", ".", "[ab]", r"\s", "[^a]", "(?i:É)", "(?i:ss)"])
BEHIND = st.sampled_from(["(?<=aa|é)", "(?<!.b)", r"(?<=\b[aé]{2})"])
ANCHORS = st.sampled_from(["^", "$", r"\b", "(?<=a)", "(?<!é)", "(?=b)", "(?!ab)"]) | BEHIND
COUNTS = st.sampled_from(["", "", "*", "+", "?", "*?", "+?", "??", "++", "{2}", "{1,2}", "{0,2}?"])


def _grow(parts):
    opening = st.sampled_from(["(", "(?:", "(?>"])
    group = st.builds("{}{}|{}){}".format, opening, parts, parts, COUNTS)
    return group | st.builds("{}{}{}".format, parts, ANCHORS | parts, parts)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.recursive(st.builds("{}{}".format, ATOMS, COUNTS), _grow, max_leaves=5))
def test_our_matcher_agrees_with_the_regex_package(pattern):
    lines = ["", "aab éab\n", "ba Éa sS", "éé b\na"]
    replacement = "<$0$1>" if "(" in pattern.replace("(?", "") else "<$0>"
    ours = text.RegexReplace(pattern, replacement)(lines).tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_programs, "matcher", lambda *arguments: None)
        assert text.RegexReplace(pattern, replacement)(lines).tolist() == ours
