"""What other tools expect of a library."""

import importlib.machinery
import io
from pathlib import Path

import numpy as np
import pytest
import scripts
from layout import FOLDERS
from tqdm import tqdm

import sporeform
import sporeform.dataset as ds


def test_the_package_is_marked_as_typed_and_every_kernel_has_a_stub():
    assert Path(sporeform.__file__).with_name("py.typed").exists()
    folders = [Path(importlib.import_module(f"sporeform.{p}").__file__).parent for p in FOLDERS]
    ending = importlib.machinery.EXTENSION_SUFFIXES[0]
    stubs = [
        kernel.with_name(kernel.name.replace(ending, ".pyi"))
        for folder in folders
        for kernel in folder.rglob(f"*{ending}")
        if kernel.parent.name not in ("_v3", "_v4") and "_cython_runtime" not in kernel.name
    ]
    assert stubs and [stub for stub in stubs if not stub.exists()] == []


def test_tqdm_shows_a_total():
    data = ds.NumpySlicesDataset(np.arange(9)).batch(2)
    assert len(list(tqdm(data, file=(shown := io.StringIO())))) == 5
    assert "5/5" in shown.getvalue()


def test_ordinary_use_imports_no_bridge_and_leaves_logging_as_it_was():
    scripts.code("""
        import logging, sys
        import numpy as np
        from sporeform import audio, dataset, text, vision

        vision.RandomCrop(1)(np.zeros((2, 2), np.uint8))
        list(dataset.NumpySlicesDataset([1]))
        assert not {"torch", "ray", "soundfile", "sporeform.bridges"} & set(sys.modules)
        assert not logging.root.handlers and not logging.getLogger("sporeform").handlers
    """)


@pytest.mark.parametrize("extra", ["torch", "ray"])
def test_a_bridge_without_its_library_says_what_to_install(extra):
    source = f"""
        import sys
        import sporeform.dataset as ds

        sys.modules["{extra}"] = None
        ds.NumpySlicesDataset([1]).to_{extra}()
    """
    assert f"pip install 'sporeform[{extra}]'" in scripts.code(source, status=1).stderr
