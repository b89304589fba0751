import os
import pickle

import pytest
import sentencepiece
from text_cases import LINES

import sporeform.dataset as ds
from sporeform import text
from sporeform.text import SentencePieceModel, SentencePieceVocab, SPieceTokenizerOutType

PARAMS = {"hard_vocab_limit": "false", "normalization_rule_name": "identity", "vocab_size": "1"}


@pytest.mark.parametrize("kind", SentencePieceModel, ids=repr)
def test_saved_model_is_standard_and_found_by_its_bare_name(kind, write, tmp_path, monkeypatch):
    path = write("\n".join(LINES[:2]), windows=True)
    vocab = SentencePieceVocab.from_file([path], 80, 1.0, kind, PARAMS)
    SentencePieceVocab.save_model(vocab, str(tmp_path), "m.model")
    monkeypatch.chdir(tmp_path)
    expected = sentencepiece.SentencePieceProcessor("m.model").encode(LINES[0])
    for source in ("m.model", pickle.loads(pickle.dumps(vocab))):
        op = text.SentencePieceTokenizer(source, SPieceTokenizerOutType.INT)
        assert op(LINES[0]).tolist() == expected
    assert os.name != "posix" or os.stat("m.model").st_mode & 0o777 == 0o600


def test_training_reads_the_first_named_column_and_a_pipeline_gives_the_same_ids(write):
    data = ds.GeneratorDataset([("ab", "xy")], ["first", "second"])
    vocab = data.build_sentencepiece_vocab(
        ["second", "first"], 9, 1.0, SentencePieceModel.CHAR, PARAMS
    )
    op = text.SentencePieceTokenizer(vocab, SPieceTokenizerOutType.INT)
    assert op("a")[-1] == 0 != op("x")[-1]
    lines = ["xy a", " ", "y"] * 20
    for kind in SPieceTokenizerOutType:
        op = text.SentencePieceTokenizer(vocab, kind)
        mapped = ds.TextFileDataset(write("\n".join(lines)), shuffle=False).map(op)
        assert [out.asnumpy().tolist() for (out,) in mapped] == [op(s).tolist() for s in lines]
        assert op("xy\0").tolist() == op("xy").tolist()
        assert op("xy").flags.writeable
        with pytest.raises(TypeError, match="SentencePieceTokenizer: .* U.D800"):
            op("\ud800")


@pytest.mark.parametrize(
    ("size", "params", "error"),
    [(9, {"bos_id": 1}, TypeError), (9, {"no_such": "1"}, RuntimeError), (1, {}, RuntimeError)],
)
def test_bad_training_settings_are_reported(write, size, params, error):
    with pytest.raises(error, match="SentencePieceVocab.from_file"):
        SentencePieceVocab.from_file([write("ab\n")], size, 1.0, SentencePieceModel.BPE, params)


def test_missing_or_malformed_model_is_named(write):
    for path in ("absent.model", write("not a model")):
        with pytest.raises(RuntimeError, match=os.path.basename(path)):
            text.SentencePieceTokenizer(path, SPieceTokenizerOutType.STRING)("a")
