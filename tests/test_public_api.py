"""Every name in ``public_api.txt`` exists as listed, and is documented."""

import ast
import doctest
import importlib
import inspect
import operator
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


def test_the_reference_lists_every_module():
    """The site's build checks that each listed module's names all have an entry."""
    page = (FOLDER.parent / "docs" / "api.md").read_text("utf-8")
    for module in {case.values[0] for case in listed()}:
        assert f"| `sporeform.{module}` |" in page
