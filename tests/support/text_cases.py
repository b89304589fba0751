"""Text ops and inputs whose results are compared with MindSpore's."""

import pickle
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np

LINES = [
    "The quick brown fox isn't jumping over 12 lazy dogs, is it?",
    "  Unaffable\tplayers\r\nplayed: $3.50 + 10% (v2.0) -- e-mail me@example.org\n",
    "今天天气太好了，我们一起去外面玩吧。他来到了网易杭研大厦，不信iPhone6卖5288.5元",
    "天气🙋𠮷我们 a 😀 b",
    "Café cafe\u0301 É ß İstanbul ΑΣ ᾳ ǅ ﬁ ① ＡＢＣ ｶﾞ ½ Å",
    "한국어 \u1112\u1161\u11ab ラーメン が हिन्दी क़ ภาษาไทย مَرْحَبًا Привет, мир!",
    "a\u0315\u0300\u05ae\u0300b a\u00ad\u0301 \u0301x q\u0323\u0307 s\u0307\u0323 \u0b47\u0b3e",
    "a\u00a0b\u0085c\u001cd\u200be\u3000f\u2028g\ufffd\x7f€",
    "x [unused12] [UNUSED3] [unused] [cls] " + "un" * 60,
    "",
    " \t",
]
_WORDS = r"""
[PAD] [UNK] [CLS] [SEP] the quick brown fox un ##aff ##able play ##ers ##ed ##s ##ing jump dog
cafe a b ##b e 天 气 我 们 , . ' ? 1 ##2 ss мир ми ##р [unused12]
"""
WORDS = _WORDS.split()
VECTORS = """\
6 3
the 0.1 -0.25 3e-2
a 1 2 3
a 4 5 6
fox -1.5 0.333333343267440795898 1e10
2gram-#BEGIN#t 1 0.5 0.1
3gram-the 0.7 0.2 0.3
4gram-fox#END# 3 1 2
3gram-#BEGIN#a#END# 5 5 6
2gram-ox 0 0 0
"""
_PATTERNS = r"""
\s+ \s* \p{P} \s+|\p{P} [0-9]+(\.[0-9]+)? (\w+)@(\w+) \b \B\w a*? |a . (?s). (?d). $ ^ (?m)$
(?m)^ \Z \v \V+ \h \R \Q$3.\E \x{1F600}|\0101|\e|\cI|\u00e9 [:alpha:]+ [[:punct:]] [[:^alpha:]]
[\p{L}-[b]]+ [\p{L}&&[^a-m]]+ [\w--\d]+ [a-[b]] []a] [a||b~~c] [^\s\p{Han}]{2,3} \y|\. \p{Han}+?
(?<=a)\w (?<!\w)\w(?=\w) (?>\w+)s \w++\W (?:un){2,}?u (un|la)+ (a|e)(?!\s) (?x)a\x20#c \d{2}
(?i)ss|THE (?i:c)af (?<n>\w)\k<n> (\w)\1 (?<=the|a.)\s (?i)\bs* (a*)*b (?=(\w))\w \w+\s+$
(?i)\b(the|ß|fi|É)\b (?i)[a-cß]+ (?i)[^a-z] (?i)s(?-i)t (?i)(\w)\1 (x)?\1a (?i)\p{Lu}+
"""
PATTERNS = [*_PATTERNS.split(), ""]


def write_files(folder, sentencepiece_model):
    """Write what the ops read, with the jieba package's model in cppjieba's format."""
    jieba = Path(find_spec("jieba").origin).parent
    start, moves, emit = (
        pickle.loads((jieba / "finalseg" / f"prob_{name}.p").read_bytes())
        for name in ("start", "trans", "emit")
    )
    rows = [start, *(moves[state] for state in "BEMS")]
    lines = ["# model", "", *(" ".join(str(row.get(s, -3.14e100)) for s in "BEMS") for row in rows)]
    lines += [",".join(f"{c}:{value}" for c, value in emit[state].items()) for state in "BEMS"]
    (folder / "hmm.txt").write_text("\n".join(lines) + "\n", "utf-8")
    (folder / "pieces.model").write_bytes(sentencepiece_model)
    for name in ("glove.6B.3d.txt", "wiki.vec"):
        (folder / name).write_text(VECTORS, "utf-8")
    return SimpleNamespace(
        hmm=str(folder / "hmm.txt"),
        dictionary=str(jieba / "dict.txt"),
        pieces=str(folder / "pieces.model"),
        glove=str(folder / "glove.6B.3d.txt"),
        fasttext=str(folder / "wiki.vec"),
    )


def _jieba_with_words(text, files):
    op = text.JiebaTokenizer(files.hmm, files.dictionary, with_offsets=True)
    op.add_word("杭研大厦")
    op.add_dict({"天气太": 10**7, "一起去外面玩": 5, "我们": 1})
    return op


def _whole(line):
    return (line,)


def _words(line):
    return (line.split() or ["a"],)


def _numbers(line):
    return (np.array([len(word) for word in line.split(" ")], np.int16),)


def _decimals(line):
    return ([f" {len(word) * 7 - 20}.{sum(map(ord, word))}" for word in line.split(" ")],)


def cases(text, types, files, words=WORDS):
    """Map each name to a maker of the op, and a function from a line to the op's inputs."""
    vocab, form, out = text.Vocab.from_list(words), text.NormalizeForm, text.SPieceTokenizerOutType

    def case(name, *arguments, inputs=_whole, **options):
        return lambda: getattr(text, name)(*arguments, **options), inputs

    def vectors(kind, path, *arguments):
        return lambda: text.ToVectors(kind.from_file(path), *arguments), ascii_words

    def ascii_words(line):
        return _words(line.encode("ascii", "ignore").decode())

    found = {
        "fold": case("CaseFold"),
        "chars": case("UnicodeCharTokenizer", True),
        "whitespace": case("WhitespaceTokenizer", True),
        "scripts": case("UnicodeScriptTokenizer", False, True),
        "scripts kept": case("UnicodeScriptTokenizer", True, True),
        "basic": case("BasicTokenizer", with_offsets=True),
        "basic lower": case("BasicTokenizer", True, with_offsets=True),
        "basic kept": case("BasicTokenizer", False, True, form.NFKC, False, True),
        "basic NFD": case("BasicTokenizer", False, False, form.NFD, True, True),
        "bert": case("BertTokenizer", vocab, keep_whitespace=True),
        "bert lower": case("BertTokenizer", vocab, lower_case=True, with_offsets=True),
        "bert short": case("BertTokenizer", vocab, "", 6, ""),
        "wordpiece": case("WordpieceTokenizer", vocab, with_offsets=True, inputs=_words),
        "jieba words": (lambda: _jieba_with_words(text, files), _whole),
        "lookup": case("Lookup", vocab, "[UNK]", inputs=_words),
        "lookup float": case("Lookup", vocab, "[UNK]", types.float32, inputs=_words),
        "pieces": case("SentencePieceTokenizer", files.pieces, out.STRING),
        "piece ids": case("SentencePieceTokenizer", files.pieces, out.INT),
        "ngram": case("Ngram", [3, 1, 9], ("<", 5), (">", 1), "é", inputs=_words),
        "add first": case("AddToken", "[CLS]", inputs=_words),
        "add last": case("AddToken", "é", False, inputs=lambda line: ([*_words(line)] * 2,)),
        "truncate": case("Truncate", 3, inputs=_words),
        "truncate numbers": case("Truncate", 3, inputs=_numbers),
        "pair": case("TruncateSequencePair", 9, inputs=lambda s: _words(s) + _numbers(s[9:])),
        "window": case("SlidingWindow", 3, inputs=_words),
        "window numbers": case("SlidingWindow", 2, -1, inputs=_numbers),
        "python": case("PythonTokenizer", str.split, inputs=lambda line: (np.array(line),)),
        "vectors": vectors(text.Vectors, files.glove),
        "glove": vectors(text.GloVe, files.glove, [7, 8, 9], True),
        "fasttext": vectors(text.FastText, files.fasttext, None, True),
        "grams": vectors(text.CharNGram, files.glove, None, True),
        "grams unknown": vectors(text.CharNGram, files.glove, [3, 1, 2]),
        "wikipedia": case(
            "FilterWikipediaXML",
            inputs=lambda line: (line.lower().translate(dict.fromkeys(b"[]{}|&\n")),),
        ),
        "replace first": case("RegexReplace", r"(?<v>[aeo])(x)?", r"\$${v}$2$12\n\u0041", False),
    }
    for name in ("NONE", "NFC", "NFKC", "NFD", "NFKD"):
        found[name] = case("NormalizeUTF8", form[name])
    for mode in text.JiebaMode:
        found[f"jieba {mode.name}"] = case(
            "JiebaTokenizer", files.hmm, files.dictionary, mode, True
        )
    for name in ("int32", "int64", "float16", "float32", "float64"):
        found[f"to {name}"] = case("ToNumber", getattr(types, name), inputs=_decimals)
    for pattern in PATTERNS:
        group = "$1" if "(" in pattern.replace("(?", "") else ""
        found[f"replace {pattern}"] = case("RegexReplace", pattern, f"<$0{group}>")
        found[f"split {pattern}"] = case("RegexTokenizer", pattern, r"\S+", True)
    return found


def outcome(op, inputs):
    """Return an op's outputs as plain values: the type, shape and items of each."""
    outputs = op(*inputs)
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    return [[array.dtype.str, list(array.shape), array.tolist()] for array in outputs]


def without_known_faults(outputs):
    """Drop MindSpore's offsets where their number is wrong, as docs/differences.md describes."""
    return outputs[:1] if len(outputs) == 3 and outputs[0][1] != outputs[1][1] else outputs
