import random
import unicodedata

import pytest
import regex

from sporeform import text

ASSIGNED = [c for c in map(chr, range(1, 0x20000)) if unicodedata.category(c) not in "Cn Cs Co"]


@pytest.fixture(scope="module")
def lines():
    rng = random.Random(0)
    marks = [char for char in ASSIGNED if unicodedata.combining(char)]
    composed = [char for char in ASSIGNED if unicodedata.decomposition(char)] + list("가각한")
    pools = [
        marks,
        composed,
        [unicodedata.normalize("NFD", char) for char in composed],
        [*"aE \u11a8\u00ad\u200d\u0941\u034f\U0001d165\U0001d16d", "Sixteen of ASCII"],
    ]
    found = ["".join(rng.choice(rng.choice(pools)) for _ in range(9)) for _ in range(3000)]
    found += ["Xy" * 20 + "\u0301"[:n] + "é" for n in (0, 1)] + ["Az" * 9, "\u0301" + "a" * 16]
    found += ["й" * n + "\u0315\u0316" for n in range(60, 68)]
    return [*found, "".join(composed), "a" + "".join(rng.choices(marks, k=200))]


def nfkc_casefold(line):
    folded = "".join(unicodedata.normalize("NFKC", char).casefold() for char in line)
    return unicodedata.normalize("NFKC", regex.sub(r"\p{Default_Ignorable_Code_Point}", "", folded))


@pytest.mark.parametrize("form", ["NFC", "NFKC", "NFD", "NFKD", "fold"])
def test_forms_equal_pythons_on_clusters_of_marks(form, lines):
    if form == "fold":
        op, expected = text.CaseFold(), list(map(nfkc_casefold, lines))
    else:
        op = text.NormalizeUTF8(text.NormalizeForm[form])
        expected = [unicodedata.normalize(form, line) for line in lines]
    assert [op(line).item() for line in lines] == expected
    # Results have nothing left to change, which is the usual case and has a way of its own.
    assert [op(line).item() for line in expected] == [op([line]).item() for line in expected]
    assert [op([line]).item() for line in lines] == expected


def test_marks_that_survive_lower_casing_are_put_in_order(lines):
    def plain(line):
        parts = unicodedata.normalize("NFD", nfkc_casefold(line))
        kept = (char for char in parts if unicodedata.category(char) != "Mn")
        return regex.sub(r"[\p{Cc}\p{Cf}]", " ", "".join(kept))

    op = text.BasicTokenizer(lower_case=True, keep_whitespace=True)
    assert ["".join(op(line)) for line in lines] == list(map(plain, lines))


def test_a_million_marks_are_put_in_order():
    result = text.NormalizeUTF8(text.NormalizeForm.NFD)("x" + "\u0301\u0323" * 500_000)
    assert result.item() == "x" + "\u0323" * 500_000 + "\u0301" * 500_000


@pytest.mark.parametrize(
    ("markup", "plain"),
    [
        ("Red Rover 12", "red rover one two"),
        ("{{x}}", ""),
        ("#REDIRECT [[a]]", ""),
        ("a <b>gone</b> c\nd", "a c d"),
        ("a&lt;ref&gt;note&lt;/ref&gt; &lt;i&gt;b &amp;nbsp;c", "a b c"),
        ("[http://x.org site] [[a|b]] [[de:Haus]] [[category:cats|z]]", "site b cats"),
        ("[[image:a.png|thumb|left|200px|A café]] {table}", "a caf"),
    ],
)
def test_wikipedia_filter_follows_the_text8_rules(markup, plain):
    assert text.FilterWikipediaXML()(markup).item() == plain


def test_wikipedia_filter_takes_every_element():
    assert text.FilterWikipediaXML()(["one", "two"]).tolist() == ["one", "two"]


@pytest.mark.parametrize("opening", ["<", "&lt;", "[[", "{{", "&", "[[:"])
def test_wikipedia_filter_gets_through_markup_that_never_closes(opening):
    assert text.FilterWikipediaXML()(opening * 300_000 + " end").item() == "end"
