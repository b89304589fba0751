"""Text transforms."""

from typing import TYPE_CHECKING

from sporeform.core.imports import on_demand
from sporeform.text._base import TextTensorOperation
from sporeform.text._conversions import ToNumber, to_bytes, to_str
from sporeform.text._jieba import JiebaMode, JiebaTokenizer
from sporeform.text._normalizing import CaseFold, FilterWikipediaXML, NormalizeForm, NormalizeUTF8
from sporeform.text._patterns import RegexReplace, RegexTokenizer
from sporeform.text._sentencepiece import (
    SentencePieceModel,
    SentencePieceTokenizer,
    SentencePieceVocab,
    SPieceTokenizerLoadType,
    SPieceTokenizerOutType,
)
from sporeform.text._sequences import AddToken, Ngram, SlidingWindow, Truncate, TruncateSequencePair
from sporeform.text._tokenizers import (
    BasicTokenizer,
    BertTokenizer,
    PythonTokenizer,
    UnicodeCharTokenizer,
    UnicodeScriptTokenizer,
    WhitespaceTokenizer,
    WordpieceTokenizer,
)
from sporeform.text._vectors import CharNGram, FastText, GloVe, ToVectors, Vectors
from sporeform.text._vocab import Lookup, Vocab

if TYPE_CHECKING:
    from sporeform.text import transforms as transforms
    from sporeform.text import utils as utils

__all__ = [
    "AddToken",
    "BasicTokenizer",
    "BertTokenizer",
    "CaseFold",
    "CharNGram",
    "FastText",
    "FilterWikipediaXML",
    "GloVe",
    "JiebaMode",
    "JiebaTokenizer",
    "Lookup",
    "Ngram",
    "NormalizeForm",
    "NormalizeUTF8",
    "PythonTokenizer",
    "RegexReplace",
    "RegexTokenizer",
    "SPieceTokenizerLoadType",
    "SPieceTokenizerOutType",
    "SentencePieceModel",
    "SentencePieceTokenizer",
    "SentencePieceVocab",
    "SlidingWindow",
    "TextTensorOperation",
    "ToNumber",
    "ToVectors",
    "Truncate",
    "TruncateSequencePair",
    "UnicodeCharTokenizer",
    "UnicodeScriptTokenizer",
    "Vectors",
    "Vocab",
    "WhitespaceTokenizer",
    "WordpieceTokenizer",
    "to_bytes",
    "to_str",
]
if not TYPE_CHECKING:
    __getattr__ = on_demand(
        globals(), {name: f"{__name__}.{name}" for name in ("transforms", "utils")}
    )
