"""A Ray instance that listens on loopback only, and contacts no other address."""

import contextlib
import os
import site
import sys
import tempfile
from pathlib import Path

assert "ray" not in sys.modules, "import local_ray first: Ray reads its settings on import"
os.environ.update(
    # On any system, this makes the node's address 127.0.0.1. Otherwise Ray finds one by opening
    # a socket towards a public DNS server, and listens on every interface.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_DATA_DISABLE_PROGRESS_BARS="1",
    PYTHONUSERBASE=site.getuserbase(),
)


@contextlib.contextmanager
def started(cores, store_bytes=200 << 20):
    from unittest import mock

    import ray

    with tempfile.TemporaryDirectory(prefix="ray") as home, mock.patch.dict(os.environ, HOME=home):
        # Without this file, Ray asks the clouds' metadata servers where it runs, even when the
        # dashboard and usage reporting are off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n", encoding="utf-8")
        try:
            ray.init(
                address="local",
                num_cpus=cores,
                num_gpus=0,
                # A TPU would be described by a metadata server too.
                resources={"TPU": 0},
                include_dashboard=False,
                object_store_memory=store_bytes,
                log_to_driver=False,
                _temp_dir=home,
            )
            yield
        finally:
            ray.shutdown()
