"""Time the text ops, called directly on one core, beside the fastest of their peers.

Usage: python benchmarks/text.py [pattern for the workloads' names]
"""

import functools
import re
import sys
import tempfile
from pathlib import Path

import harness

harness.one_core()

import mindspore  # noqa: E402
import numpy as np  # noqa: E402
import text_data  # noqa: E402
from harness import OURS  # noqa: E402

import sporeform  # noqa: E402

LIBRARIES = {OURS: sporeform, "MindSpore": mindspore.dataset}
MEGABYTE = 1 << 20


def op_table(text, files, words):
    """Map each workload to a maker of its op, and the kind of its input."""
    vocab = functools.cache(lambda: text.Vocab.from_list(words))
    form, out = text.NormalizeForm, text.SPieceTokenizerOutType

    def row(kind, name, *arguments):
        return lambda: getattr(text, name)(*arguments), kind

    def vectors(kind):
        return lambda: text.ToVectors(kind.from_file(files.vectors)), "tokens"

    return {
        "AddToken": row("tokens", "AddToken", "[CLS]"),
        "BasicTokenizer": row("English", "BasicTokenizer", True),
        "BasicTokenizer, Chinese": row("Chinese", "BasicTokenizer", True),
        "BertTokenizer": (lambda: text.BertTokenizer(vocab(), lower_case=True), "English"),
        "CaseFold": row("English", "CaseFold"),
        "CaseFold, accents": row("accented", "CaseFold"),
        "FilterWikipediaXML": row("English", "FilterWikipediaXML"),
        "Lookup": (lambda: text.Lookup(vocab(), "[UNK]"), "tokens"),
        "Ngram": row("tokens", "Ngram", [2, 3]),
        "NormalizeUTF8": row("English", "NormalizeUTF8"),
        "NormalizeUTF8, Chinese": row("Chinese", "NormalizeUTF8"),
        "NormalizeUTF8 NFD, accents": row("accented", "NormalizeUTF8", form.NFD),
        "PythonTokenizer": row("array", "PythonTokenizer", str.split),
        "RegexReplace, spaces": row("English", "RegexReplace", r"\s+", "_"),
        "RegexReplace, groups": row("English", "RegexReplace", r"\b(\w+)(ing|ed)\b", "$2-$1"),
        "RegexReplace, any case": row("English", "RegexReplace", r"(?i)\b(the|of|an?)\b", ""),
        "RegexReplace, back-reference": row("English", "RegexReplace", r"(\w)\1+", "$1"),
        "RegexTokenizer": row("English", "RegexTokenizer", r"\s+|\p{P}", r"\p{P}"),
        "SentencePieceTokenizer": row("English", "SentencePieceTokenizer", files.pieces, out.INT),
        "SlidingWindow": row("few tokens", "SlidingWindow", 3),
        "SlidingWindow, numbers": row("ids", "SlidingWindow", 3),
        "ToNumber, float32": row("decimals", "ToNumber", mindspore.float32),
        "ToNumber, int32": row("integers", "ToNumber", mindspore.int32),
        "ToVectors": vectors(text.GloVe),
        "ToVectors, CharNGram": vectors(text.CharNGram),
        "Truncate": row("tokens", "Truncate", 8),
        "Truncate, numbers": row("ids", "Truncate", 8),
        "TruncateSequencePair": row("pair", "TruncateSequencePair", 12),
        "UnicodeCharTokenizer": row("Chinese", "UnicodeCharTokenizer"),
        "UnicodeScriptTokenizer": row("English", "UnicodeScriptTokenizer"),
        "WhitespaceTokenizer": row("English", "WhitespaceTokenizer"),
        "WhitespaceTokenizer, offsets": row("English", "WhitespaceTokenizer", True),
        "WordpieceTokenizer": (lambda: text.WordpieceTokenizer(vocab()), "tokens"),
        "to_bytes": (lambda: text.to_bytes, "tokens"),
        "to_str": (lambda: text.to_str, "bytes"),
    }


def inputs(english, chinese):
    """Map each kind of input to the arguments of a call."""
    tokens = [word[:24] for word in english.split()]
    ids = np.arange(len(tokens), dtype=np.int32)
    accented = english.translate(str.maketrans("eaoU", "éàöÜ"))
    return {
        "English": (english,),
        "Chinese": (chinese,),
        "accented": (accented,),
        "array": (np.array(english),),
        "tokens": (np.array(tokens),),
        # MindSpore's time for windows of strings is quadratic: a megabyte takes many minutes.
        "few tokens": (np.array(tokens[:2000]),),
        "bytes": (np.char.encode(tokens, "utf8"),),
        "ids": (ids,),
        "pair": (ids, ids[::2].copy()),
        "integers": ((ids * 37).astype("U8"),),
        "decimals": (np.round(ids / 7, 3).astype("U9"),),
    }


def op_workloads(files, words):
    english, chinese = text_data.lines(text_data.ENGLISH), text_data.chinese_lines()
    sizes = {
        "line": inputs(english[0], chinese[0]),
        "1 MB": inputs(" ".join(english)[:MEGABYTE], ("".join(chinese) * 2)[: MEGABYTE // 3]),
    }
    tables = {name: op_table(library.text, files, words) for name, library in LIBRARIES.items()}
    for workload, (_, kind) in tables[OURS].items():
        for size, arguments in sizes.items():

            def rivals(workload=workload, arguments=arguments[kind]):
                ops = {name: table[workload][0]() for name, table in tables.items()}
                return {name: functools.partial(op, *arguments) for name, op in ops.items()}

            yield f"{workload} ({size})", rivals, 1


def each(function, texts):
    def run():
        for text in texts:
            function(text)

    return run


def bert_rivals(paragraphs):
    import flash_tokenizer
    import tokenizers

    path = text_data.bert_file("vocab.txt")
    compiled = tokenizers.Tokenizer.from_file(text_data.bert_file("tokenizer.json")).compile()
    flash = flash_tokenizer.BertTokenizerFlash(path).tokenizer
    functions = {
        "tokenizers": lambda text: compiled.encode(text, add_special_tokens=False).ids,
        "flash-tokenizer": lambda text: flash.encode(text, "longest", 512),
    }
    for name, library in LIBRARIES.items():
        text, vocab = library.text, library.text.Vocab.from_file(path)
        ops = [text.BertTokenizer(vocab, lower_case=True), text.Lookup(vocab, "[UNK]")]
        functions[name] = library.transforms.Compose(ops)
    return {name: each(function, paragraphs) for name, function in functions.items()}


def jieba_rivals(texts):
    """MindSpore is left out: it reads the dictionary again for each direct call."""
    import rjieba

    return {OURS: each(sporeform.text.JiebaTokenizer(), texts), "rjieba": each(rjieba.cut, texts)}


def headline_workloads():
    paragraphs, lines = text_data.paragraphs()[:500], text_data.chinese_lines()[::3]
    passages = ["".join(lines[i : i + 10]) for i in range(0, len(lines), 10)]
    yield "Compose of BertTokenizer and Lookup", lambda: bert_rivals(paragraphs), len(paragraphs)
    yield "JiebaTokenizer, lines", lambda: jieba_rivals(lines), len(lines)
    yield "JiebaTokenizer, ten lines", lambda: jieba_rivals(passages), len(passages)


def main(pattern=""):
    words = Path(text_data.bert_file("vocab.txt")).read_text("utf-8").split("\n")[:-1]
    with tempfile.TemporaryDirectory() as folder:
        files = text_data.text_cases.write_files(Path(folder), b"")
        files.pieces, files.vectors = text_data.t5_model(), f"{folder}/glove.6B.50d.txt"
        grams = [f"{n}gram-{word}" for word in words for n in (2, 3, 4) if len(word) == n]
        text_data.write_vectors(files.vectors, words[1000:20000] + grams, 50)
        for workloads in (headline_workloads(), op_workloads(files, words)):
            results = {}
            for name, rivals, calls in workloads:
                if re.search(pattern, name):
                    times = harness.race(rivals(), rounds=2 if "1 MB" in name else 5)
                    results[name] = {rival: seconds / calls for rival, seconds in times.items()}
            if results:
                harness.report(results)
                print(flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
