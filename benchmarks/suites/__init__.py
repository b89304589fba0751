"""What `run.py` times. Each suite is a module whose ``rows(photos)`` yields `harness.Row`."""

import sys
from pathlib import Path

# The suites share the tests' writers of files, and their way to start Ray.
sys.path.append(str(Path(__file__).resolve().parents[2] / "tests" / "support"))

#: Each suite's modality, and whether it is held to one core.
SUITES = {
    "pipelines": ("pipelines", False),
    "vision": ("vision", True),
    "jpeg": ("vision", True),
    "joint": ("vision", True),
    "legacy": ("vision", True),
    "audio": ("audio", True),
    "text": ("text", True),
    "text_files": ("text", False),
    "datasets": ("datasets", True),
    "records": ("datasets", True),
    "workers": ("datasets", False),
    "ray_data": ("datasets", False),
}
