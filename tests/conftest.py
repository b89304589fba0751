import pytest

from sporeform.core import seeding

#: Run by ``tox -e mindspore,ray,torch``.
collect_ignore = ["with_mindspore", "with_ray", "with_torch"]


@pytest.fixture(autouse=True)
def seeded():
    """Make every test repeatable. A test of unseeded behaviour calls `set_seed(None)` itself."""
    seeding.set_seed(0)


@pytest.fixture
def recorded_pillow(monkeypatch):
    """Round colours like the Pillow beside which MindSpore's values were recorded."""
    monkeypatch.setattr("sporeform.vision._retouched.pillow_version", lambda: 1300)
