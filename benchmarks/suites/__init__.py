"""What `run.py` times. Each suite is a module whose ``rows(photos)`` yields `harness.Row`."""

#: Each suite's modality, and whether it is held to one core.
SUITES = {
    "audio": ("audio", True),
    "pipelines": ("pipelines", False),
    "vision": ("vision", True),
    "jpeg": ("vision", True),
    "legacy": ("vision", True),
    "datasets": ("datasets", True),
    "records": ("datasets", True),
    "workers": ("datasets", False),
    "ray_data": ("datasets", False),
    "text": ("text", True),
    "text_files": ("text", False),
    "joint": ("vision", True),
}
