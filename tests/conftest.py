import pytest

from sporeform.core import seeding

#: Run by ``tox -e mindspore``.
collect_ignore = ["with_mindspore"]


@pytest.fixture(autouse=True)
def seeded():
    """Make every test repeatable. A test of unseeded behaviour calls `set_seed(None)` itself."""
    seeding.set_seed(0)
