"""These tests need the real MindSpore: ``tox -e mindspore``."""

import mindspore
import pytest

import sporeform

REAL_DATASET = mindspore.dataset
assert REAL_DATASET.__name__ == "mindspore.dataset", "MindSpore is not installed"
sporeform.install()


@pytest.fixture
def real():
    """MindSpore's own ``mindspore.dataset``."""
    return REAL_DATASET
