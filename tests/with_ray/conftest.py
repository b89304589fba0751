"""These tests need Ray: ``tox -e ray``."""

import local_ray
import pytest


@pytest.fixture(scope="session", autouse=True)
def instance():
    with local_ray.started(cores=2):
        import ray

        ray.data.DataContext.get_current().execution_options.preserve_order = True
        yield
