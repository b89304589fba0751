"""Time the text pipeline on all cores, and the loading of large files, beside the peers.

Usage: python benchmarks/text_files.py [pattern for the workloads' names] [--cpu-time]
"""

import itertools
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
import numpy as np
import text_data
from harness import OURS

BATCH, LENGTH = 256, 128
VECTORS, WIDTH = 400_000, 300


def line_batches(path):
    with open(path, encoding="utf-8") as file:
        while batch := [line.rstrip("\n") for line in itertools.islice(file, BATCH)]:
            yield batch


def pipeline_rivals(path):
    """Each rival goes through the file, and returns its last batch of ids as an array."""
    import flash_tokenizer
    import mindspore.dataset
    import tokenizers

    import sporeform.dataset

    vocab_path = text_data.bert_file("vocab.txt")

    def pipeline(ds):
        vocab = ds.text.Vocab.from_file(vocab_path)
        ops = [ds.text.BertTokenizer(vocab, lower_case=True), ds.text.Lookup(vocab, "[UNK]")]
        data = ds.TextFileDataset(path, shuffle=False).map([*ops, ds.transforms.PadEnd([LENGTH])])
        data = data.batch(BATCH)
        return lambda: last(data.create_tuple_iterator(num_epochs=1, output_numpy=True))

    def last(batches):
        for batch in batches:  # noqa: B007
            pass
        return batch

    compiled = tokenizers.Tokenizer.from_file(text_data.bert_file("tokenizer.json")).compile()
    options = {
        "add_special_tokens": False,
        "padding": tokenizers.Padding(length=LENGTH),
        "truncation": tokenizers.Truncation(LENGTH),
    }
    flash = flash_tokenizer.BertTokenizerFlash(vocab_path).tokenizer

    def by_tokenizers(lines):
        rows = compiled.encode_batch(lines, **options)
        return np.array([np.from_dlpack(row.ids_dlpack) for row in rows])

    def by_flash(lines):
        return np.array(flash.batch_encode(lines, "max_length", LENGTH, True), np.int32)

    return {
        OURS: pipeline(sporeform.dataset),
        "MindSpore": pipeline(mindspore.dataset),
        "tokenizers": lambda: last(map(by_tokenizers, line_batches(path))),
        "flash-tokenizer": lambda: last(map(by_flash, line_batches(path))),
    }


def in_new_process(setup, statement, clock):
    """Return the seconds that `statement` takes, and how many bytes it adds to the peak memory."""
    script = f"""
import re, time
{setup}
def kilobytes(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
before, start = kilobytes("VmRSS"), time.{clock.__name__}()
{statement}
print(time.{clock.__name__}() - start, 1024 * (kilobytes("VmHWM") - before))
"""
    printed = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout
    return tuple(map(float, printed.split()[-2:]))


def main(pattern="", clock=time.perf_counter):
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        corpora = {
            "paragraphs": text_data.paragraphs() * 8,
            "short lines": text_data.lines(text_data.ENGLISH) * 2,
        }
        for kind, lines in corpora.items():
            if re.search(pattern, name := f"Pipeline, per line of {kind}"):
                Path(folder, "corpus.txt").write_text("\n".join(lines), "utf-8")
                times = harness.race(pipeline_rivals(f"{folder}/corpus.txt"), 2, clock=clock)
                results[name] = {rival: seconds / len(lines) for rival, seconds in times.items()}
        if re.search(pattern, name := "Jieba start-up"):
            ours = "from sporeform import text; text.JiebaTokenizer()('你好')"
            results[name] = {
                OURS: in_new_process("import numpy", ours, clock)[0],
                "rjieba": in_new_process("", "import rjieba; rjieba.cut('你好')", clock)[0],
            }
        if re.search(pattern, name := f"GloVe, {VECTORS:,} × {WIDTH}"):
            path = f"{folder}/glove.6B.300d.txt"
            text_data.write_vectors(path, (f"word{i}" for i in range(VECTORS)), WIDTH)
            load = f"text.ToVectors(text.GloVe.from_file({path!r}))('word7')"
            results[name] = {}
            for rival, package in ((OURS, "sporeform"), ("MindSpore", "mindspore.dataset")):
                seconds, peak = in_new_process(f"from {package} import text", load, clock)
                results[name][rival] = seconds
                print(f"{rival} needs {peak / (4 * VECTORS * WIDTH):.2f} times the array's memory")
    harness.report(results)


if __name__ == "__main__":
    patterns = [argument for argument in sys.argv[1:] if argument != "--cpu-time"]
    main(*patterns, clock=time.process_time if "--cpu-time" in sys.argv else time.perf_counter)
