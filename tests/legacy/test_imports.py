import pytest
import scripts

from sporeform._old_paths import OLD_PATHS


def run(code):
    assert not scripts.code(code, PYTHONWARNINGS="error").stderr


@pytest.mark.parametrize("root", ["sporeform", "mindspore.dataset"])
@pytest.mark.parametrize("by_import", [False, True])
def test_old_paths_import_silently_and_resolve_as_attributes(root, by_import):
    lines = [f"import {root}, sys"]
    for old, new in OLD_PATHS.items():
        lines += [f"import {root}.{old}"] * by_import
        lines += [f"assert {root}.{old} is sys.modules['sporeform.{new}']"]
    lines += [
        f"from {root}.transforms.vision import Inter, c_transforms",
        f"from {root}.vision.py_transforms import not_random, Border, Resize",
        "assert c_transforms.Inter is Inter",
    ]
    run("\n".join(lines))


def test_current_ops_import_no_legacy_module():
    run(
        "import sys, mindspore.dataset.vision, mindspore.dataset.transforms\n"
        "assert not [name for name in sys.modules if 'legacy' in name.split('.')]"
    )


def test_star_import_brings_only_the_modules_own_names():
    names = {}
    exec("from sporeform.vision.c_transforms import *", names)
    assert {"Resize", "Inter", "ImageTensorOperation"} <= names.keys()
    assert not {"vision", "rules", "Any"} & names.keys()
