import importlib
import pickle

import pytest
import scripts

import sporeform
from sporeform.dropin import aliases

ADVICE = "needs the real MindSpore.*covers mindspore.dataset.*pip install mindspore"


@pytest.mark.parametrize(("name", "ours"), (aliases.DATASET | aliases.STAND_INS).items())
def test_each_name_is_our_module_itself(name, ours):
    assert importlib.import_module(name) is importlib.import_module(ours)


def test_submodules_are_attributes_without_being_imported():
    scripts.code("""
        import sporeform.dataset
        sporeform.dataset.vision
        import mindspore
        assert mindspore.dataset.vision.transforms.Resize is sporeform.vision.Resize
        assert mindspore.dataset.engine.datasets.Dataset is sporeform.dataset.Dataset
        assert mindspore.communication.management.get_rank() == 0
        assert mindspore.common.dtype.int32 is mindspore.dtype.int32 is mindspore.int32
        assert mindspore.common.tensor.Tensor is mindspore.common.Tensor is mindspore.Tensor
    """)


def test_submodules_of_ours_are_not_loaded_twice():
    from mindspore.dataset.vision.utils import Inter

    assert Inter is sporeform.vision.Inter
    assert pickle.loads(pickle.dumps(Inter.LINEAR)) is Inter.LINEAR


@pytest.mark.parametrize(
    ("statement", "name", "error"),
    [
        ("import mindspore.nn as nn", "mindspore.nn", ImportError),
        ("from mindspore import nn", "mindspore.nn", ImportError),
        ("from mindspore.train.callback import Callback", "mindspore.train", ImportError),
        ("from mindspore.dataset import KITTIDataset", "dataset.KITTIDataset", ImportError),
        ("from mindspore.context import set_ps_context", "context.set_ps_context", ImportError),
        ("import mindspore; mindspore.Model", "mindspore.Model", AttributeError),
        ("import mindspore.dataset as ds; ds.KITTIDataset", "dataset.KITTIDataset", AttributeError),
    ],
)
def test_other_names_say_what_is_covered_and_what_to_install(statement, name, error):
    with pytest.raises(error, match=f"{name} {ADVICE}"):
        exec(statement, {})


def test_scripts_can_probe_for_names():
    import mindspore

    assert not hasattr(mindspore, "nn")
    assert getattr(mindspore.dataset, "KITTIDataset", None) is None


def test_importing_datasets_loads_no_large_library():
    scripts.code("""
        import sys, mindspore.dataset
        large = {"cv2", "PIL", "scipy", "google.protobuf", "msgpack", "sqlite3", "fastcrc"}
        assert not large & sys.modules.keys(), large & sys.modules.keys()
    """)


def test_a_real_package_later_on_the_path_is_not_hidden(tmp_path):
    (tmp_path / "mindspore").mkdir()
    (tmp_path / "mindspore/__init__.py").write_text("from mindspore.nn import REAL")
    (tmp_path / "mindspore/nn.py").write_text("REAL = True")
    scripts.code(f"""
        import sys
        sys.path.append({str(tmp_path)!r})
        import mindspore
        assert mindspore.REAL and "sporeform" not in sys.modules
    """)


def test_install_without_mindspore_changes_nothing():
    sporeform.install()
    import mindspore.dataset as ds

    assert ds is sporeform.dataset
