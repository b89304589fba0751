"""Ops that rewrite each string in a standard way."""

import re
from typing import cast

from sporeform.core.enums import IntChoice
from sporeform.core.operation import operation
from sporeform.text import _unicode
from sporeform.text._base import StringOperation
from sporeform.text._strings import Strings, from_list


class NormalizeForm(IntChoice):
    """A Unicode normalisation form. NONE changes nothing.

    Examples:
        >>> text.NormalizeUTF8(text.NormalizeForm.NFD)("é").item() == "e\\u0301"
        True
    """

    NONE = 0
    NFC = 1
    NFKC = 2
    NFD = 3
    NFKD = 4


def form_name(form: NormalizeForm) -> _unicode.Form:
    return cast(_unicode.Form, form.name)


@operation
class CaseFold(StringOperation):
    """Apply NFKC_Casefold: fold case and compatibility forms, and drop invisible characters.

    Examples:
        >>> text.CaseFold()(["Straße", "ＡＢ"]).tolist()
        ['strasse', 'ab']
    """

    _elementwise = True

    def _prepare(self) -> None:
        self._normalizer = _unicode.normalizer("fold")
        self._apply_to_str = self._normalizer.apply_to_str

    def _apply(self, texts: Strings) -> Strings:
        return self._normalizer.apply(texts)


@operation
class NormalizeUTF8(StringOperation):
    """Put each string in a Unicode normalisation form.

    Args:
        normalize_form: The form.

    Examples:
        >>> text.NormalizeUTF8()("ﬁ①").item()
        'fi1'
    """

    normalize_form: NormalizeForm = NormalizeForm.NFKC

    _elementwise = True

    def _prepare(self) -> None:
        self._normalizer = _unicode.normalizer(form_name(self.normalize_form))
        self._apply_to_str = self._normalizer.apply_to_str

    def _apply(self, texts: Strings) -> Strings:
        return self._normalizer.apply(texts) if self.normalize_form else texts


# Each rule is the text with which its matches start, the rest of its pattern, and the replacement.
# (*SKIP) keeps an opening that is never closed from being scanned again, which would be quadratic.
_MARKUP = [
    ("<", r"(?:.*>|.*(*SKIP)(*FAIL))", ""),
    ("&amp;", "", "&"),
    ("&lt;", "", "<"),
    ("&gt;", "", ">"),
    ("<ref", r"[^<]*+</ref>", ""),
    ("<", r"[^>]*+(*SKIP)>", ""),
    ("[http:", r"[^\] ]*", "["),
    ("|", r"(?:thumb|left|right|\d++px)", ""),
    ("[[image:", r"[^\[\]]*\|", ""),
    ("[[category:", r"([^|\]]*+)[^\]]*+(*SKIP)\]\]", r"[[\1]]"),
    ("[[", r"[a-z-]*+:[^\]]*+(*SKIP)\]\]", ""),
    ("[[", r"[^|\]]*+(*SKIP)\|", "[["),
    ("{{", r"[^}]*+(*SKIP)\}\}", ""),
    ("{", r"[^}]*+(*SKIP)\}", ""),
    ("[", "", ""),
    ("]", "", ""),
    ("&", r"[^;]*+(*SKIP);", " "),
]
_DIGIT_NAMES = b"zero one two three four five six seven eight nine".split()
_LETTERS_AND_DIGITS = bytes(b if bytes([b]).isalnum() else 32 for b in range(256)).lower()


def _plain_words(text: str) -> str:
    if "#redirect" in text or "#REDIRECT" in text:
        return ""
    for start, rest, replacement in _MARKUP:
        if start in text:
            text = _unicode.compiled(re.escape(start) + rest).sub(replacement, text)
    plain = text.encode().translate(_LETTERS_AND_DIGITS)
    for digit, name in enumerate(_DIGIT_NAMES, ord("0")):
        if digit in plain:
            plain = plain.replace(bytes([digit]), b" %b " % name)
    return b" ".join(plain.split()).decode()


@operation
class FilterWikipediaXML(StringOperation):
    """Reduce Wikipedia markup to lower-case words, as for the text8 corpus.

    Captions and the text of links stay, digits are spelled out, and a redirect becomes empty.

    Examples:
        >>> text.FilterWikipediaXML()("{{cite}}[[Mars|The Red Planet]], 4th").item()
        'the red planet four th'
    """

    _elementwise = True

    def _apply(self, texts: Strings) -> Strings:
        return from_list([_plain_words(text) for text in texts.tolist()], texts)
