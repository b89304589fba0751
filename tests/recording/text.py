"""Record MindSpore 2.7.0's results for the text cases."""

import json
import sys
import tempfile
from pathlib import Path

import mindspore
import numpy as np
from mindspore.dataset import text

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
import recorded
import text_cases

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "corpus.txt").write_text("\n".join(text_cases.LINES[:4]), "utf-8")
    options = {"normalization_rule_name": "identity"}
    vocab = text.SentencePieceVocab.from_file(
        [str(folder / "corpus.txt")], 120, 1.0, text.SentencePieceModel.BPE, options
    )
    text.SentencePieceVocab.save_model(vocab, name, "trained.model")
    model = (folder / "trained.model").read_bytes()
    results = {}
    cases = text_cases.cases(text, mindspore, text_cases.write_files(folder, model))
    for case, (make, inputs) in cases.items():
        op = make()
        found = [text_cases.outcome(op, inputs(line)) for line in text_cases.LINES]
        results[case] = [text_cases.without_known_faults(outputs) for outputs in found]

recorded.save(
    "text",
    {"model": np.frombuffer(model, np.uint8), "results": np.array(json.dumps(results).encode())},
)
