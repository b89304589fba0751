"""Each text op as `mindspore.dataset` spells it, and as its other peers do.

A peer other than NumPy takes tokens as a list. Where our result is an array of tokens or numbers,
a peer's is put in one too; where it is one string, a peer's stays a `str`. The package tokenizers
runs its normalizers and pre-tokenizers only within a whole tokenizer, so it joins only those rows.
"""

import atexit
import functools
import importlib
import itertools
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import flash_tokenizer
import mindspore
import numpy as np
import regex
import rjieba
import sentencepiece
import tokenizers
from harness import MINDSPORE

from suites import text_data

UNKNOWN, WIDTH = "[UNK]", 50


@dataclass
class Case:
    """One op.

    Attributes:
        takes: The kind of its input, as `suites.text` names them.
        make: Builds the op from a library's `text` module.
        peers: For each other peer, a function of no arguments that builds its function.
        required: As `harness.contest` takes it; by default every peer's output equals ours.
        loads_each_call: Whether MindSpore reads its model again for each direct call. That says
            nothing of the op's speed, so it then joins only the rows for `map`.
    """

    takes: str
    make: Callable
    peers: dict[str, Callable] = field(default_factory=dict)
    required: dict[str, str] = field(default_factory=dict)
    loads_each_call: bool = False
    moves: str | None = None


@functools.cache
def files():
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    found, words = text_data.text_cases.write_files(folder, b""), text_data.bert_words()
    # MindSpore counts a gram's length in bytes, a listed defect, so these are all ASCII.
    grams = [f"{len(w)}gram-{w}" for w in words if 2 <= len(w) <= 4 and w.isascii()]
    text_data.write_vectors(found.glove, words[1000:20000] + grams, WIDTH)
    return found


@functools.cache
def vocab(text):
    return text.Vocab.from_list(text_data.bert_words())


def ids_by_word():
    return dict(zip(text_data.bert_words(), itertools.count()))


def op(name, *arguments):
    return lambda text: getattr(text, name)(*arguments)


def in_array(function, dtype=None):
    return lambda value: np.array(function(value), dtype)


@functools.cache
def compiled(path):
    return tokenizers.Tokenizer.from_file(path).compile()


def ids_by_tokenizers(path):
    encode = compiled(path).encode
    return lambda text: np.from_dlpack(encode(text, add_special_tokens=False).ids_dlpack)


def tokens_by_tokenizers(path):
    tokenize = compiled(path).tokenize
    return lambda text: np.array(tokenize(text, add_special_tokens=False))


@functools.cache
def flash():
    return flash_tokenizer.BertTokenizerFlash(text_data.bert_file("vocab.txt")).tokenizer


def ids_by_flash():
    encode = flash().encode
    return lambda text: np.array(encode(text, "longest", 1 << 30), np.int32)[1:-1]


def word_pieces_by_tokenizers():
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids_by_word()))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenize = tokenizer.compile().tokenize
    return lambda words: np.array(tokenize(" ".join(words)))


def by_sentencepiece(kind):
    encode = sentencepiece.SentencePieceProcessor(text_data.t5_file("spiece.model")).encode
    if kind is str:
        return lambda text: np.array(encode(text, return_type=str))
    return lambda text: encode(text, return_type="numpy")


def by_dict():
    ids = ids_by_word()
    get, unknown = ids.get, itertools.repeat(ids[UNKNOWN])
    return lambda tokens: np.fromiter(map(get, tokens, unknown), np.int32, len(tokens))


def by_matrix():
    rows = [line.split(" ") for line in Path(files().glove).read_text("utf-8").split("\n")[:-1]]
    matrix = np.array([*(row[1:] for row in rows), [0] * WIDTH], np.float32)
    get, unknown = {row[0]: i for i, row in enumerate(rows)}.get, itertools.repeat(-1)
    return lambda tokens: matrix.take(np.fromiter(map(get, tokens, unknown), np.intp), axis=0)


def ngrams(tokens):
    found = []
    for n in 2, 3:
        found += list(map(" ".join, zip(*(tokens[i:] for i in range(n)), strict=False))) or [""]
    return np.array(found)


def windows(items):
    return np.lib.stride_tricks.sliding_window_view(items, 3).copy()


def normalizing(form):
    return Case(
        "text",
        lambda text: text.NormalizeUTF8(text.NormalizeForm[form]),
        {"unicodedata": lambda: functools.partial(unicodedata.normalize, form)},
    )


def replacing(pattern, replacement):
    template = replacement.replace("$", "\\")
    peers = {
        each.__name__: lambda each=each: functools.partial(each.compile(pattern).sub, template)
        for each in (re, regex)
    }
    # The marks of Devanagari, Thai and decomposed letters are no word characters to `re`.
    required = {"re": "shape"} if re.search(r"\\[wb]", pattern) else {}
    return Case("text", op("RegexReplace", pattern, replacement), peers, required)


def to_number(takes, name):
    peers = {"NumPy": lambda: lambda strings: strings.astype(name)}
    return Case(takes, op("ToNumber", getattr(mindspore, name)), peers)


def sentence_pieces(out_type, kind, by_tokenizers):
    def make(text):
        model = text_data.t5_file("spiece.model")
        return text.SentencePieceTokenizer(model, text.SPieceTokenizerOutType[out_type])

    peers = {
        "sentencepiece": lambda: by_sentencepiece(kind),
        "tokenizers": lambda: by_tokenizers(text_data.t5_file("tokenizer.json")),
    }
    # The package tokenizers spells unknown pieces "<unk>", and normalises whole graphemes.
    return Case("text", make, peers, {"tokenizers": "differs"}, loads_each_call=True)


def bert_ids(text):
    compose = importlib.import_module(text.__name__.replace(".text", ".transforms")).Compose
    return compose([CASES["BertTokenizer"].make(text), CASES["Lookup"].make(text)])


def vectors(kind):
    return lambda text: text.ToVectors(getattr(text, kind).from_file(files().glove))


# Google's BERT deletes format characters and limits a word's length in characters, where
# MindSpore's makes spaces of them, folds compatibility forms and counts bytes.
GOOGLES_BERT = {"tokenizers": "differs", "flash-tokenizer": "differs"}
FIRST = np.array(["[CLS]"])
SPLIT = {"str.split": lambda: in_array(str.split)}
HEAD = {"NumPy": lambda: lambda items: items[:8].copy()}
WINDOWS = {"NumPy": lambda: windows}

CASES = {
    "AddToken": Case(
        "tokens",
        op("AddToken", "[CLS]"),
        {"NumPy": lambda: lambda tokens: np.concatenate((FIRST, tokens))},
        moves="all",
    ),
    "BasicTokenizer": Case("text", op("BasicTokenizer", True)),
    "BertTokenizer": Case(
        "text",
        lambda text: text.BertTokenizer(vocab(text), lower_case=True),
        {
            "tokenizers": lambda: tokens_by_tokenizers(text_data.bert_file("tokenizer.json")),
            "flash-tokenizer": lambda: in_array(flash().tokenize),
        },
        GOOGLES_BERT,
    ),
    "BertTokenizer and Lookup": Case(
        "text",
        bert_ids,
        {
            "tokenizers": lambda: ids_by_tokenizers(text_data.bert_file("tokenizer.json")),
            "flash-tokenizer": ids_by_flash,
        },
        GOOGLES_BERT,
    ),
    # Python's method does only the case, not the compatibility forms and the composition.
    "CaseFold": Case(
        "text", op("CaseFold"), {"str.casefold": lambda: str.casefold}, {"str.casefold": "shape"}
    ),
    # MindSpore deletes every capital R and takes the rules in another order: listed defects.
    "FilterWikipediaXML": Case("text", op("FilterWikipediaXML"), {}, {MINDSPORE: "shape"}),
    # rjieba follows the jieba package, which cuts about a third of all sentences otherwise.
    "JiebaTokenizer": Case(
        "Chinese",
        lambda text: text.JiebaTokenizer(files().hmm, files().dictionary),
        {"rjieba": lambda: in_array(rjieba.cut)},
        {"rjieba": "differs"},
        loads_each_call=True,
    ),
    "Lookup": Case("tokens", lambda text: text.Lookup(vocab(text), UNKNOWN), {"dict": by_dict}),
    "Ngram": Case("tokens", op("Ngram", [2, 3]), {"str.join": lambda: ngrams}),
    **{f"NormalizeUTF8, {form}": normalizing(form) for form in ("NFC", "NFKC", "NFD")},
    "PythonTokenizer": Case("text array", op("PythonTokenizer", str.split), SPLIT),
    "RegexReplace, spaces": replacing(r"\s+", "_"),
    "RegexReplace, groups": replacing(r"\b(\w+)(ing|ed)\b", "$2-$1"),
    "RegexReplace, any case": replacing(r"(?i)\b(the|of|an?)\b", ""),
    "RegexReplace, back-reference": replacing(r"(\w)\1+", "$1"),
    "RegexReplace, literal": replacing(r"https?://\S+", "URL"),
    "RegexReplace, look-behind": replacing(r"(?<=\w\w)[.,]", ""),
    "RegexReplace, by the regex package": replacing(r"(?=(\d))\w", "#$1"),
    "RegexTokenizer": Case(
        "text",
        op("RegexTokenizer", r"\s+|\p{P}", r"\p{P}"),
        {"regex": lambda: in_array(regex.compile(r"[^\s\p{P}]+|\p{P}").findall)},
    ),
    "SentencePieceTokenizer, ids": sentence_pieces("INT", int, ids_by_tokenizers),
    "SentencePieceTokenizer, pieces": sentence_pieces("STRING", str, tokens_by_tokenizers),
    "SlidingWindow": Case("tokens", op("SlidingWindow", 3), WINDOWS, moves="all"),
    "SlidingWindow, bytes": Case("bytes", op("SlidingWindow", 3), WINDOWS, moves="all"),
    "SlidingWindow, numbers": Case("ids", op("SlidingWindow", 3), WINDOWS, moves="all"),
    "ToNumber, float32": to_number("decimals", "float32"),
    "ToNumber, int32": to_number("integers", "int32"),
    "ToVectors": Case("tokens", vectors("GloVe"), {"dict": by_matrix}, moves="output"),
    "ToVectors, CharNGram": Case("tokens", vectors("CharNGram")),
    "Truncate": Case("tokens", op("Truncate", 8), HEAD),
    "Truncate, numbers": Case("ids", op("Truncate", 8), HEAD),
    "TruncateSequencePair": Case("pair", op("TruncateSequencePair", 12)),
    "UnicodeCharTokenizer": Case(
        "text",
        op("UnicodeCharTokenizer"),
        {"NumPy": lambda: lambda text: np.array([text]).view("U1")},
        moves="output",
    ),
    "UnicodeScriptTokenizer": Case("text", op("UnicodeScriptTokenizer")),
    "WhitespaceTokenizer": Case("text", op("WhitespaceTokenizer"), SPLIT),
    "WhitespaceTokenizer, offsets": Case("text", op("WhitespaceTokenizer", True)),
    "WordpieceTokenizer": Case(
        "tokens",
        lambda text: text.WordpieceTokenizer(vocab(text)),
        {"tokenizers": word_pieces_by_tokenizers},
    ),
    "to_bytes": Case("tokens", lambda text: text.to_bytes, {"NumPy": lambda: np.char.encode}),
    "to_str": Case("bytes", lambda text: text.to_str, {"NumPy": lambda: np.char.decode}),
}
