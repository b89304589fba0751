"""These tests need PyTorch and Hugging Face's datasets: ``tox -e torch``."""

import os
import sys

os.environ.update(
    HF_HUB_OFFLINE="1",
    HF_DATASETS_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    GLOO_SOCKET_IFNAME="lo0" if sys.platform == "darwin" else "lo",
    OMP_NUM_THREADS="1",
)
