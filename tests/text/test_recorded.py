import json
import pickle

import pytest
import recorded
import text_cases

from sporeform import text
from sporeform.core import dtypes

RESULTS = json.loads(recorded.load("text")["results"].item())


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    model = recorded.load("text")["model"].tobytes()
    files = text_cases.write_files(tmp_path_factory.mktemp("text"), model)
    return text_cases.cases(text, dtypes, files)


def check(op, inputs, name):
    for line, expected in zip(text_cases.LINES, RESULTS[name], strict=True):
        assert text_cases.outcome(op, inputs(line))[: len(expected)] == expected, line


def test_every_case_is_recorded(cases):
    assert cases.keys() == RESULTS.keys()


@pytest.mark.parametrize("name", RESULTS)
def test_op_and_its_pickled_copy_match_mindspore(cases, name):
    make, inputs = cases[name]
    check(op := make(), inputs, name)
    check(pickle.loads(pickle.dumps(op)), inputs, name)


@pytest.mark.parametrize("name", [n for n in RESULTS if n.startswith(("replace", "split"))])
def test_patterns_match_mindspore_on_the_regex_package_too(cases, name, monkeypatch):
    monkeypatch.setattr("sporeform.text._programs.matcher", lambda *arguments: None)
    make, inputs = cases[name]
    check(make(), inputs, name)
