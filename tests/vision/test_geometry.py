"""The geometric ops against values recorded from MindSpore."""

import cv2
import geometry_cases as cases
import numpy as np
import pytest
import recorded

from sporeform import vision

RECORDED = recorded.load("geometry")


@pytest.mark.parametrize("call", cases.CALLS)
def test_call_equals_mindspore(call):
    outputs = cases.outputs(call, vision)
    assert f"{call} {len(outputs)}" not in RECORDED
    for i, actual in enumerate(outputs):
        expected = RECORDED[f"{call} {i}"]
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        if actual.dtype.kind == "f":
            np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-6 * np.ptp(expected))
        elif "Perspective" in call and "PIL" in call:
            assert recorded.equal_but_for_ties(actual, expected)
        else:
            np.testing.assert_array_equal(actual, expected)


def test_large_warps_and_resizes_equal_mindspore():
    pairs = zip(cases.LARGE_CALLS, RECORDED["checksums"], strict=True)
    assert [call for call, expected in pairs if cases.checksum(call, vision) != expected] == []


@pytest.mark.parametrize("inner", cases.BOX_AUGMENTS)
def test_bounding_box_augment_equals_mindspore(inner):
    op = vision.BoundingBoxAugment(cases.evaluate(inner, vision), 1)
    image, boxes = op(cases.RGB, cases.BOXES)
    np.testing.assert_array_equal(image, RECORDED[inner], strict=True)
    np.testing.assert_array_equal(boxes, cases.BOXES, strict=True)


def test_random_ops_have_mindspores_distributions():
    count = 1500
    found = cases.statistics(vision, lambda op, x: [np.asarray(op(x)) for _ in range(count)])
    for name, draws in found.items():
        mean, deviation = RECORDED[name]
        # Five standard errors; the deviation's allows for long tails.
        assert (abs(draws.mean(axis=0) - mean) <= 6 * deviation / count**0.5).all(), name
        np.testing.assert_allclose(draws.std(axis=0), deviation, rtol=0.15, err_msg=name)


@pytest.mark.parametrize("enabled", [False, True])
def test_resizing_leaves_opencvs_ipp_switch_alone(enabled):
    before = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(enabled)
    try:
        setting = cv2.ipp.useIPP()
        vision.Resize(5, vision.Inter.CUBIC)(cases.RGB)
        assert cv2.ipp.useIPP() == setting
    finally:
        cv2.ipp.setUseIPP(before)
