"""The text pipeline and the training of subword models on all cores, and the loading of files."""

import functools
import io
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import interfaces
import numpy as np
import sentencepiece
import tokenizers
from harness import MINDSPORE, OURS, Result, Row, contest, with_peers
from interfaces import last

from suites import text_data, text_ops

BATCH, LENGTH = 256, 128
PIECES = 1000


def line_batches(path):
    with open(path, encoding="utf-8") as file:
        while batch := [line.rstrip("\n") for line in itertools.islice(file, BATCH)]:
            yield batch


def bert_pipeline(path, lines):
    """Each rival goes through the file, and returns its last batch of ids."""
    path.write_text("\n".join(lines := lines()), "utf-8")

    def pipeline(ds):
        ops = [text_ops.bert_ids(ds.text), ds.transforms.PadEnd([LENGTH])]
        data = ds.TextFileDataset(str(path), shuffle=False).map(ops).batch(BATCH)
        return lambda: last(data.create_tuple_iterator(num_epochs=1, output_numpy=True))

    compiled, flash = text_ops.compiled(text_data.bert_file("tokenizer.json")), text_ops.flash()
    options = {
        "add_special_tokens": False,
        "padding": tokenizers.Padding(length=LENGTH),
        "truncation": tokenizers.Truncation(LENGTH),
    }

    def by_tokenizers(lines):
        rows = compiled.encode_batch(lines, **options)
        return np.array([np.from_dlpack(row.ids_dlpack) for row in rows])

    def by_flash(lines):
        return np.array(flash.batch_encode(lines, "max_length", LENGTH, True), np.int32)

    calls = {name: pipeline(interfaces.library(name)) for name in (OURS, MINDSPORE)} | {
        "tokenizers": lambda: last(map(by_tokenizers, line_batches(path))),
        "flash-tokenizer": lambda: last(map(by_flash, line_batches(path))),
    }
    # Both follow Google's BERT, as `text_ops` describes, and the second adds [CLS] and [SEP].
    required = {MINDSPORE: "equal", "tokenizers": "shape", "flash-tokenizer": "shape"}
    return contest(calls, len(lines), required, rounds=2, clock=time.perf_counter)


def training(path, method):
    path.write_text("\n".join(text_data.lines(["work"])), "utf-8")
    settings = {"vocab_size": PIECES, "character_coverage": 1.0}

    def train(ds):
        source = [[str(path)]]
        if method == "from_dataset":
            source = [ds.TextFileDataset(str(path), shuffle=False), ["text"]]
        make = getattr(ds.text.SentencePieceVocab, method)
        return make(*source, *settings.values(), ds.text.SentencePieceModel.BPE, {})

    def by_library():
        train = sentencepiece.SentencePieceTrainer.train
        train(input=path, model_writer=io.BytesIO(), model_type="bpe", minloglevel=1, **settings)

    calls = {name: functools.partial(train, interfaces.library(name)) for name in (OURS, MINDSPORE)}
    calls["sentencepiece"] = by_library
    # Models depend on the version of sentencepiece, and MindSpore holds its own.
    return contest(
        calls, views=dict.fromkeys(calls, lambda _: 0), rounds=2, clock=time.perf_counter
    )


def in_new_process(setup, statement):
    """Return the seconds that `statement` takes, the bytes that it adds to the peak, and `out`."""
    script = f"""
import re, time
{setup}
def kilobytes(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
before, start = kilobytes("VmRSS"), time.perf_counter()
{statement}
print()
print(time.perf_counter() - start, 1024 * (kilobytes("VmHWM") - before), *out)
"""
    done = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    seconds, peak, *out = done.stdout.splitlines()[-1].split()
    return float(seconds), int(peak), np.array(out)


def loading(scripts, rounds=1):
    """Time each rival's setup and statement, and return the result and our peak memory."""
    found = {
        name: min((in_new_process(*script) for _ in range(rounds)), key=lambda each: each[0])
        for name, script in scripts.items()
    }
    result = Result({name: seconds for name, (seconds, _, _) in found.items()})
    for name in found.keys() - {OURS}:
        result.judge(name, found[OURS][2], found[name][2], "equal")
    return result, found[OURS][1]


def jieba_start_up():
    scripts = {
        OURS: (
            "import numpy",
            "from sporeform import text; out = text.JiebaTokenizer()('你好世界')",
        ),
        "rjieba": ("", "import rjieba; out = rjieba.cut('你好世界')"),
    }
    return loading(scripts, 3)[0]


def vector_file(folder, kind, name, count, width):
    text_data.write_vectors(path := f"{folder}/{name}", (f"word{i}" for i in range(count)), width)
    load = f"out = text.ToVectors(text.{kind}.from_file({path!r}))('word7')"
    packages = {OURS: "sporeform", MINDSPORE: "mindspore.dataset"}
    result, peak = loading({k: (f"from {v} import text", load) for k, v in packages.items()})
    result.figure = f"{peak / (4 * count * width):.2f} times the array's memory"
    return result


def rows(photos):
    # No text kernel has CPU variants.
    if not with_peers():
        return
    corpora = {
        "paragraphs": lambda: text_data.paragraphs() * 2,
        "short lines": lambda: text_data.lines(text_data.ENGLISH),
        "lines in all scripts": lambda: [
            text[i : i + 80].strip()
            for text in text_data.scripts().values()
            for i in range(0, len(text) - 80, 40)
        ],
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corpus.txt")
        for label, lines in corpora.items():
            measure = functools.partial(bert_pipeline, path, lines)
            yield Row("A text file to batches of BERT ids", label, "map", measure)
        for method in "from_file", "from_dataset":
            measure = functools.partial(training, path, method)
            yield Row(f"SentencePieceVocab.{method}", f"{PIECES} pieces", "eager", measure)
        yield Row("JiebaTokenizer's start-up", "349,000 words", "eager", jieba_start_up)
        for kind, name, count, width in [
            ("GloVe", "glove.6B.300d.txt", 400_000, 300),
            ("FastText", "wiki.vec", 100_000, 25),
        ]:
            measure = functools.partial(vector_file, folder, kind, name, count, width)
            yield Row(f"{kind}.from_file", f"{count:,} × {width}", "eager", measure)
