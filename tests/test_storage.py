import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import sporeform
from sporeform import audio, text, transforms, vision

STORED = Path(__file__).parent / "stored" / "pipeline-v1.json"


def round_trip(op, folder):
    sporeform.save(op, folder / "op.json")
    return sporeform.load(folder / "op.json")


def test_a_pipeline_stored_in_format_1_still_opens():
    row = {
        "image": np.arange(12, dtype=np.uint8).reshape(2, 2, 3),
        "line": "云计算好",
        "word": "dog",
        "sound": np.array([0.5, -1], np.float32),
        "grid": np.arange(6).reshape(2, 3),
    }
    out = {name: value.tolist() for name, value in sporeform.load(STORED).transform(row).items()}
    assert out == {
        "image": [[[-0.5]], [[0.0]], [[0.5]]],
        "line": [1, 2, 0],
        "word": [3.0, 4.0, 9.0],
        "sound": [0.25, -0.5],
        "grid": [[1, 2], [4, 5]],
    }


def test_files_that_an_op_read_are_stored_inside(tmp_path):
    words = tmp_path / "words.txt"
    words.write_text("天气 5 n\n好 5 a\n", "utf-8")
    op = text.JiebaTokenizer(mp_path=words, mode=text.JiebaMode.MP)
    op.add_word("今天")
    sporeform.save(op, tmp_path / "first.json")
    words.unlink()
    loaded = round_trip(sporeform.load(tmp_path / "first.json"), tmp_path)
    assert pickle.loads(pickle.dumps(loaded))("今天天气好").tolist() == ["今天", "天气", "好"]


@pytest.mark.parametrize(
    "op",
    [
        transforms.Slice(..., slice(1, None, 2), [0, 1], None),
        transforms.Fill(float("-inf")),
        transforms.Fill(b"\xff"),
        transforms.TypeCast("string"),
        vision.ToType(np.float16),
        vision.RandomSelectSubpolicy([[(vision.Pad(1, (1, 2, 3)), 0.5)]]),
        audio.MFCC(melkwargs={"n_mels": 64, "window": audio.WindowType.KAISER}),
    ],
    ids=lambda op: op._name,
)
def test_arguments_keep_their_types(op, tmp_path):
    assert repr(round_trip(op, tmp_path)) == repr(op)
    json.loads((tmp_path / "op.json").read_text(), parse_constant=pytest.fail)


class Mine(vision.Invert):
    pass


@pytest.mark.parametrize("code", [lambda x: x, Mine(), np.abs])
def test_code_is_refused_and_the_old_file_stays(code, tmp_path):
    path = tmp_path / "op.json"
    path.write_text("old")
    for op in code, transforms.Pipeline(transforms.RandomApply([code])):
        with pytest.raises(TypeError, match="save: .* is code"):
            sporeform.save(op, path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def document(op, **changes):
    return json.dumps({"format": "sporeform.op", "version": 1, "op": op, **changes})


def nested(depth):
    op = {"op": "transforms.Duplicate", "arguments": {}}
    for _ in range(depth):
        op = {"op": "transforms.Compose", "arguments": {"transforms": [op]}}
    return op


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "Expecting value"),
        ("[]", "not a file that sporeform.save wrote"),
        ("[" * 100_000, "recursion|Expecting value|overflow"),
        (document(None, version=2), "format version 2.*upgrade"),
        (document(3), "holds no op"),
        (document({"op": "os.system", "arguments": {}}), "no TensorOperation named 'os.system'"),
        (document({"op": "text.Vocab", "arguments": {}}), "no TensorOperation named"),
        (document({"op": "vision.Resize", "arguments": {"size": 0}}), "Resize: size must be"),
        (document({"op": "vision.Resize", "arguments": {"side": 1}}), "side"),
        (document({"enum": "vision.Inter", "member": "SOFT"}), "'SOFT' is missing or unknown"),
        (document({"array": "AAAAAAAAAAA=", "dtype": "O", "shape": [1]}), "OBJECT"),
        (document({"array": "", "dtype": "<f4", "shape": [2**40]}), "reshape"),
        (document({"op": "text.JiebaTokenizer", "arguments": {"mp_path": "x"}}), "not its path"),
        (document({"array": "", "dtype": ",f4", "shape": [0]}), "f4"),
        (document({"dtype": ",f4"}), "f4"),
        (document(nested(60)), "nest more than 100"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_its_fault(content, message, tmp_path):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(RuntimeError, match=rf"load: cannot read .*bad\.json: .*({message})"):
        sporeform.load(tmp_path / "bad.json")


def test_a_file_saved_again_on_windows_loads(tmp_path):
    path = tmp_path / "op.json"
    sporeform.save(vision.Resize(3), path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert sporeform.load(path).size == 3
