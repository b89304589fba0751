"""Count the lines on which each text op differs from MindSpore's.

Usage: python benchmarks/text_agreement.py [pattern for the cases' names] [lines of each kind]
"""

import random
import re
import sys
import tempfile
import unicodedata
from pathlib import Path

import mindspore
import numpy as np
from mindspore.dataset import text as theirs
from suites import text_data
from suites.text_data import text_cases

from sporeform import text as ours


def mixed_lines(count):
    """Draw from all scripts, with many marks and characters that normalisation changes."""
    rng = random.Random(0)
    known = [c for c in map(chr, range(1, 0x20000)) if unicodedata.category(c) not in "Cn Cs Co"]
    marks = [c for c in known if unicodedata.category(c)[0] == "M"]
    composed = [c for c in known if unicodedata.decomposition(c)]
    decomposed = [unicodedata.normalize("NFD", c) for c in [*composed, *"한글가"]]
    pools = [known, marks, composed, decomposed, "abE 1.,\n", "中文分词的了，"]
    return ["".join(rng.choice(rng.choice(pools)) for _ in range(20)) for _ in range(count)]


def their_results(op, inputs, lines):
    """Some ops load their files again for each direct call, so those run in a pipeline."""
    if not isinstance(op, theirs.JiebaTokenizer | theirs.SentencePieceTokenizer):
        return [text_cases.outcome(op, inputs(line)) for line in lines]
    names = ["tokens", "starts", "limits"] if isinstance(op, theirs.JiebaTokenizer) else ["tokens"]
    data = mindspore.dataset.GeneratorDataset(lambda: map(np.array, lines), ["text"])
    rows = data.map(op, ["text"], names).create_tuple_iterator(num_epochs=1, output_numpy=True)
    return [text_cases.outcome(tuple, [row]) for row in rows]


def main(pattern="", count=10_000):
    count = int(count)
    corpora = {
        "English": text_data.lines(text_data.ENGLISH)[:count],
        "Chinese": text_data.chinese_lines()[:count],
        "mixed": mixed_lines(count),
    }
    words, model = text_data.bert_words(), Path(text_data.t5_file("spiece.model")).read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        files = text_cases.write_files(Path(folder), model)
        tables = [text_cases.cases(text, mindspore, files, words) for text in (ours, theirs)]
        print({name: len(lines) for name, lines in corpora.items()})
        for name in filter(re.compile(pattern).search, tables[0]):
            (make, inputs), (make_theirs, _) = (table[name] for table in tables)
            op, their_op = make(), make_theirs()
            for corpus, lines in corpora.items():
                wrong = []
                results = their_results(their_op, inputs, lines)
                for line, expected in zip(lines, results, strict=True):
                    expected = text_cases.without_known_faults(expected)
                    if text_cases.outcome(op, inputs(line))[: len(expected)] != expected:
                        wrong.append(line)
                if wrong:
                    print(f"{name}: {len(wrong)} {corpus} lines, such as {min(wrong, key=len)!a}")
    print("All other results are equal.")


if __name__ == "__main__":
    main(*sys.argv[1:])
