"""Every op against the values recorded from MindSpore, or from torchaudio where that is wrong."""

import functools

import audio_cases as cases
import numpy as np
import pytest
import recorded

from sporeform import audio


@functools.cache
def expected():
    found = {}
    for file in map(recorded.load, ("audio_mindspore", "audio_torchaudio")):
        rows = zip(file["layouts"].astype(str), file["peaks"], file["samples"], strict=True)
        found.update(zip(file["names"].astype(str), rows, strict=True))
    return found


def assert_matches(name, result, tolerance):
    layout, peak, samples = expected()[name]
    assert f"{result.dtype} {result.shape}" == layout
    np.testing.assert_allclose(cases.sample(result), samples, rtol=0, atol=tolerance * peak)
    np.testing.assert_allclose(abs(result).max(), peak, rtol=tolerance)


@pytest.mark.parametrize(
    ("name", "case", "source"), [pytest.param(*r, id=r[0]) for r in cases.runs()]
)
def test_op_matches_recorded_values(name, case, source):
    result = case.build(audio)(cases.given(case.form, source))
    assert_matches(name, np.asarray(result), case.tolerance)


@pytest.mark.parametrize(("number", "case"), list(enumerate(cases.MATRICES)))
def test_matrix_matches_recorded_values(number, case):
    assert_matches(f"matrix-{number}", case.build(audio), case.tolerance)


def test_every_op_with_a_reference_is_recorded():
    ops = {n for n, kind in vars(audio.transforms).items() if hasattr(kind, "_apply")}
    # InverseMelScale starts from random numbers in MindSpore.
    assert ops - {case.op for case in cases.CASES} == {"AudioTensorOperation", "InverseMelScale"}
