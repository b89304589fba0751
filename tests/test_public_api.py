"""Every name in ``public_api.txt`` exists as listed, and is documented."""

import ast
import doctest
import importlib
import inspect
import operator
import runpy
from pathlib import Path

import numpy as np
import pytest

from sporeform.core import dtypes

FOLDER = Path(__file__).parent


def listed():
    for line in (FOLDER / "public_api.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            module = line.strip("[]")
        elif line and not line.startswith("#"):
            name = line.partition("(")[0].partition(" = ")[0]
            yield pytest.param(module, name, line.removeprefix(name), id=f"{module}.{name}")


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [parameter for parameter in found if parameter.name != "self"]


@pytest.mark.parametrize(("module", "name", "definition"), list(listed()))
def test_name_exists_with_its_signature_and_an_example(module, name, definition):
    module = importlib.import_module(f"sporeform.{module}")
    value = operator.attrgetter(name)(module)
    if definition.startswith(" = "):
        members = {key: member.value for key, member in value.__members__.items()}
        assert members == ast.literal_eval(definition.removeprefix(" = "))
    else:
        names = {**vars(module), "np": np, "mstype": dtypes}
        model = eval(f"lambda {definition[1:-1]}: 0", names)
        for ours, wanted in zip(parameters(value), parameters(model), strict=True):
            assert (ours.name, ours.kind) == (wanted.name, wanted.kind)
            # A required argument may have become optional.
            assert wanted.default is wanted.empty or ours.default == wanted.default
    if "." in name:
        assert inspect.getdoc(value)
    else:
        assert name in module.__all__
        assert any(name in e.source for e in doctest.DocTestParser().get_examples(value.__doc__))


def test_the_reference_has_a_section_for_every_name(tmp_path):
    runpy.run_path(FOLDER.parent / "docs" / "write_reference.py")["write"](tmp_path)
    for module, name, _ in (case.values for case in listed()):
        heading = f"\n## {name.partition('.')[0]}\n"
        assert heading in (tmp_path / f"{module}.md").read_text("utf-8")
    assert "\n### Vocab.from_file\n" in (tmp_path / "text.md").read_text("utf-8")
    page = (tmp_path / "vision.md").read_text("utf-8")
    assert "Decode(to_pil=False)" in page
    assert "- `size`: (height, width), or the length of the shorter side.\n" in page
    assert "```pycon\n>>> vision.Resize(" in page
