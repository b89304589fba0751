import re
import textwrap
from pathlib import Path

import pytest

from sporeform import cli


@pytest.fixture
def check(tmp_path, capsys, monkeypatch):
    """Check a script, and return each name's status."""
    monkeypatch.chdir(tmp_path)

    def run(source):
        Path("train.py").write_text(textwrap.dedent(source), "utf-8-sig", newline="\r\n")
        assert cli.main(["check", "."]) == 0
        run.output = capsys.readouterr().out
        lines = re.findall(r"^(\w.*?) +mindspore\.(\S+) \(", run.output, re.M)
        return {name: status for status, name in lines}

    return run


def test_names_are_followed_through_every_kind_of_import(check):
    assert check("""
        raise SystemExit("this must not run")
        import mindspore.dataset
        import mindspore as ms, mindspore.nn as nn
        from mindspore.dataset import vision as V, KITTIDataset
        from mindspore.communication import *
        from .mindspore import mine
        T = mindspore.dataset.transforms
        ops = [V.Resize(3, V.Inter.BILINEAR), T.TypeCast(ms.int32), V.Inter.SINC, get_rank()]
        class Net(nn.Cell): ...
    """) == {
        "communication": "supported",
        "communication.get_rank": "supported",
        "dataset": "supported",
        "dataset.transforms": "supported",
        "dataset.transforms.TypeCast": "supported",
        "dataset.vision": "supported",
        "dataset.vision.Inter": "supported",
        "dataset.vision.Resize": "supported",
        "int32": "supported",
        "dataset.KITTIDataset": "needs MindSpore",
        "dataset.vision.Inter.SINC": "needs MindSpore",
        "nn": "needs MindSpore",
        "nn.Cell": "needs MindSpore",
    }
    assert "mindspore.nn.Cell (train.py:10)" in check.output
    assert "python -m sporeform run" in check.output


def test_legacy_names_come_with_their_replacements(check):
    found = check("""
        import mindspore.dataset.vision.py_transforms as P
        P.Cutout(4), P.ToType("float32"), P.Inter.NEAREST
    """)
    assert found["dataset.vision.py_transforms"] == "legacy"
    assert found["dataset.vision.py_transforms.Inter"] == "supported"
    assert re.search(r"legacy .*\.Cutout \(train.py:3\): use vision.CutOut", check.output)
    assert re.search(r"legacy .*\.ToType .*: use transforms.TypeCast", check.output)
    assert "sporeform run" not in check.output


def test_variables_that_hide_a_module_are_not_taken_for_it(check):
    assert check("""
        def load(path):
            return ds.MindDataset(path)
        import mindspore.dataset as ds
        from mindspore.dataset import text
        def clean(text, strip=lambda ds: ds.strip()):
            return text.lower()
        words = [text.split() for text in open("lines")]
        text.Lookup
        ds = ds.TextFileDataset("lines")
        ds.batch(2)
    """) == dict.fromkeys(
        [
            "dataset",
            "dataset.MindDataset",
            "dataset.TextFileDataset",
            "dataset.text",
            "dataset.text.Lookup",
        ],
        "supported",
    )


def test_environments_and_hidden_folders_are_skipped(check):
    for folder in (".git", "env", "src"):
        Path(folder).mkdir()
        Path(folder, "model.py").write_text(f"import mindspore.in_{folder.strip('.')}")
    Path("env/pyvenv.cfg").touch()
    assert check("") == {"in_src": "needs MindSpore"}


def test_unreadable_scripts_are_named_and_the_others_still_checked(tmp_path, capsys):
    (tmp_path / "old.py").write_text("print 'two'")
    (tmp_path / "good.py").write_text("import mindspore.dataset\npattern = '\\d'")
    assert cli.main(["check", str(tmp_path), "absent.py"]) == 1
    output = capsys.readouterr()
    assert "old.py" in output.err and "absent.py" in output.err
    assert "1 file(s): 1 name(s) supported" in output.out


def test_a_folder_without_scripts_is_an_error(tmp_path, capsys):
    assert cli.main(["check", str(tmp_path)]) == 1
    assert "no Python file" in capsys.readouterr().err
