"""The ``info`` command: what a bug report needs."""

import platform
from importlib import metadata

from sporeform.core import isa
from sporeform.dataset import config

_VARIANTS = {"baseline": "baseline", "v3": "v3 (AVX2)", "v4": "v4 (AVX-512)"}
_LIBRARIES = """
    numpy opencv-python opencv-python-headless pillow scipy sentencepiece simplejpeg
    mindspore ray soundfile torch
"""


def _version(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return "not installed"


def report() -> str:
    """Describe this installation, without importing any of the libraries."""
    facts = {
        "sporeform": _version("sporeform"),
        "Python": platform.python_version(),
        "system": platform.platform(),
        "cores": config._worker_count("info", 2**20),
        "CPU variant": f"{_VARIANTS[isa.LEVEL]}; this CPU runs {', '.join(isa.SUPPORTED)}",
    } | {name: _version(name) for name in _LIBRARIES.split()}
    return "\n".join(f"{name:<24}{value}" for name, value in facts.items())
