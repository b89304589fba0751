"""Every text op and vocabulary function on one core. The ops and their peers are in `text_ops`."""

import collections
import functools
import itertools
from pathlib import Path

import interfaces
import numpy as np
import rjieba
from harness import MINDSPORE, OURS, Row, contest, with_peers
from interfaces import Rival, Workload

from suites import text_data, text_ops

MEGABYTE, PARAGRAPH = 1 << 20, 601
WORD, STRIDED, HUGE, MIXED = "one word", "strided", "1 MB", "all scripts, 220 KB"
EVERY_WAY = ("line", "paragraph")
#: The kinds of input that are the same in every script.
NUMERIC = ("ids", "pair", "integers", "decimals")


@functools.cache
def texts(chinese):
    english = " ".join(text_data.lines(text_data.ENGLISH[::-1]))
    main = "".join(text_data.chinese_lines()[::-1]) if chinese else english
    megabyte = (main * 2).encode()[:MEGABYTE].decode(errors="ignore")
    return {
        WORD: "天气" if chinese else "Playing",
        "line": main[5000 : 5020 if chinese else 5067].strip(),
        "paragraph": main[9000 : 9000 + PARAGRAPH].strip(),
        STRIDED: main[12000 : 12000 + 10 * PARAGRAPH].strip(),
        HUGE: megabyte,
        MIXED: " ".join(text[:11000] for text in text_data.scripts().values()),
    } | {name: text[3000 : 3000 + PARAGRAPH].strip() for name, text in text_data.scripts().items()}


@functools.lru_cache(4)
def arguments(kind, label):
    """Return the arguments of a call, made from one of the texts."""
    text = texts(kind == "Chinese")[label]
    if kind in ("text", "Chinese", "text array"):
        return (np.array(text) if kind == "text array" else text,)
    tokens = [word[:24] for word in text.split()]
    ids = np.arange(len(tokens), dtype=np.int32)
    arrays = {
        "tokens": lambda: [np.array(tokens)],
        "bytes": lambda: [np.char.encode(tokens)],
        "ids": lambda: [ids],
        "pair": lambda: [ids, ids[::2].copy()],
        "integers": lambda: [(ids * 37).astype("U8")],
        "decimals": lambda: [np.round(ids / 7, 3).astype("U9")],
    }[kind]()
    return tuple(array.repeat(2)[::2] if label == STRIDED else array for array in arrays)


def labels(kind):
    if kind in NUMERIC:
        return [WORD, *EVERY_WAY, STRIDED, HUGE]
    return [label for label in texts(False) if label != STRIDED or kind in ("tokens", "bytes")]


@functools.lru_cache(4)
def built(name, rival):
    case = text_ops.CASES[name]
    return case.peers[rival]() if rival in case.peers else case.make(interfaces.library(rival).text)


def rivals(name, label, with_mindspore):
    case, found = text_ops.CASES[name], {}
    for rival in [OURS, *[MINDSPORE] * with_mindspore, *case.peers] if with_peers() else [OURS]:
        given = arguments(case.takes, label)
        if rival not in (OURS, MINDSPORE, "NumPy"):
            given = tuple(x.tolist() if isinstance(x, np.ndarray) else x for x in given)
        found[rival] = Rival(built(name, rival), given)
    return found


def op_rows(name, label):
    case = text_ops.CASES[name]
    for interface in ("eager", "Compose", "Pipeline", "map", "batch"):
        if interface != "eager" and label not in EVERY_WAY:
            break
        if interface == "batch" and name in ("to_bytes", "to_str"):
            continue
        # MindSpore's time for windows grows faster than their number, to minutes for a megabyte.
        quadratic = name.startswith("SlidingWindow") and label in (HUGE, MIXED)
        with_mindspore = not quadratic and (interface == "map" or not case.loads_each_call)
        required = dict.fromkeys([MINDSPORE, *case.peers], "equal") | case.required
        build = functools.partial(rivals, name, label, with_mindspore)
        yield from interfaces.rows(Workload(name, label, build, required, case.moves), [interface])


def over_corpus(functions, corpus, required):
    """Time texts that all differ, so that no cache or branch predictor has learnt them."""

    def run(function):
        for text in corpus:
            result = function(text)
        return result

    calls = {name: functools.partial(run, function) for name, function in functions.items()}
    return contest(calls, len(corpus), required)


def bert_on_paragraphs():
    name = "BertTokenizer and Lookup"
    functions = {rival: each.op for rival, each in rivals(name, WORD, True).items()}
    return over_corpus(functions, text_data.paragraphs()[:300], "equal")


def jieba_on_lines(together):
    """Here rjieba's tokens stay in a list, which is quicker than an array."""
    lines = text_data.chinese_lines()[::3]
    corpus = ["".join(lines[i : i + together]) for i in range(0, len(lines), together)]
    functions = {OURS: built("JiebaTokenizer", OURS), "rjieba": rjieba.cut}
    return over_corpus(functions, corpus, text_ops.CASES["JiebaTokenizer"].required)


def by_both(function):
    """Return a call for each library, from a function that takes the library and returns one."""
    names = [OURS, MINDSPORE] if with_peers() else [OURS]
    return {name: function(interfaces.library(name)) for name in names}


def vocab_contest(function, **peers):
    """Time functions that make a vocabulary, and compare their words in order."""
    calls = by_both(lambda ds: functools.partial(function, ds)) | peers

    def in_order(vocab):
        ids = vocab if isinstance(vocab, dict) else vocab.vocab()
        return np.array(sorted(ids, key=ids.get))

    return contest(calls, 1, "equal", dict.fromkeys(calls, in_order), rounds=2)


def numbered(words):
    return dict(zip(words, itertools.count()))


def from_list():
    words = text_data.bert_words()
    return vocab_contest(lambda ds: ds.text.Vocab.from_list(words), dict=lambda: numbered(words))


def from_dict():
    ids = numbered(text_data.bert_words())
    return vocab_contest(lambda ds: ds.text.Vocab.from_dict(ids))


def from_file():
    path = Path(text_data.bert_file("vocab.txt"))
    return vocab_contest(
        lambda ds: ds.text.Vocab.from_file(str(path)),
        dict=lambda: numbered(path.read_text("utf-8").split("\n")[:-1]),
    )


def from_dataset():
    path = Path(text_ops.files().hmm).with_name("corpus.txt")
    path.write_text("\n".join(text_data.lines(text_data.ENGLISH[:2])), "utf-8")

    def build(ds):
        data = ds.TextFileDataset(str(path), shuffle=False, num_parallel_workers=1)
        data = data.map(ds.text.WhitespaceTokenizer(), num_parallel_workers=1)
        return ds.text.Vocab.from_dataset(data, ["text"])

    def by_counter():
        counts = collections.Counter(path.read_text("utf-8").split())
        return numbered(sorted(sorted(counts), key=counts.get, reverse=True))

    return vocab_contest(build, Counter=by_counter)


def translating(method):
    ids = numbered(words := text_data.bert_words())
    tokens = [word for word in texts(False)["paragraph"].split() if word in ids]
    keys, table = (tokens, ids) if method == "tokens_to_ids" else ([ids[t] for t in tokens], words)
    calls = by_both(lambda ds: functools.partial(getattr(text_ops.vocab(ds.text), method), keys))
    return contest(calls | {"Python": lambda: [table[key] for key in keys]}, required="equal")


def as_dict():
    calls = by_both(lambda ds: text_ops.vocab(ds.text).vocab)
    return contest(calls, 1, "equal", dict.fromkeys(calls, sorted), rounds=2)


def rows(photos):
    # No text kernel has CPU variants.
    if not with_peers():
        return
    yield Row("BertTokenizer and Lookup", "300 paragraphs", "eager", bert_on_paragraphs)
    for label, together in ("corpus of lines", 1), ("corpus of ten-line passages", 10):
        yield Row("JiebaTokenizer", label, "eager", functools.partial(jieba_on_lines, together))
    for measure in from_list, from_dict, from_file:
        yield Row(f"Vocab.{measure.__name__}", "30,522 words", "eager", measure)
    yield Row("Vocab.vocab", "30,522 words", "eager", as_dict)
    yield Row("Vocab.from_dataset", "9,000 lines", "eager", from_dataset)
    for method in "tokens_to_ids", "ids_to_tokens":
        yield Row(f"Vocab.{method}", "paragraph", "eager", functools.partial(translating, method))
    for name, case in text_ops.CASES.items():
        for label in labels(case.takes):
            yield from op_rows(name, label)
