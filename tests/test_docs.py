"""Run the examples in every docstring and every page of the manual."""

import doctest
import importlib
import pkgutil
import re
import warnings

import pytest
import samples
from layout import FOLDERS, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS


def modules():
    yield from ("sporeform.previewing", "sporeform.storage")
    for name in FOLDERS:
        package = importlib.import_module(f"sporeform.{name}")
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            yield found.name


def run(test):
    report = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        runner = doctest.DocTestRunner(optionflags=FLAGS)
        failed, _ = runner.run(test, out=report.append, clear_globs=False)
    assert not failed, "".join(report)


def docstrings():
    names = samples.predefined()
    for name in modules():
        found = doctest.DocTestFinder().find(importlib.import_module(name), extraglobs=names)
        yield from (pytest.param(test, id=test.name) for test in found if test.examples)


@pytest.mark.parametrize("test", list(docstrings()))
def test_docstring_example(test, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(test)


def examples(page):
    blocks = re.findall(r"^```(python|pycon)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [(language == "pycon", code) for language, code in blocks]


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_page_examples(page, tmp_path, monkeypatch):
    """A page's blocks share one namespace, and start in a folder that holds ``photos``."""
    from sporeform.demo import generate_photos

    monkeypatch.chdir(tmp_path)
    generate_photos(tmp_path / "photos", count=8)
    names = {"__name__": "example"}
    for is_transcript, code in examples(page):
        if is_transcript:
            test = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), 0)
            test.globs = names
            run(test)
        else:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)
                exec(compile(code, str(page), "exec"), names)
