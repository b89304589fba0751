import os
import subprocess
import sys
from pathlib import Path

import pytest

from sporeform.core import isa

SCRIPT = "from sporeform.vision import _render; print(_render.__file__)"


def run(level):
    environment = {**os.environ, "SPOREFORM_ISA": level}
    command = [sys.executable, "-c", SCRIPT]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("level", isa.SUPPORTED)
def test_each_supported_variant_can_be_chosen(level):
    folder = Path(run(level).stdout.strip()).parent.name
    assert folder == ("vision" if level == "baseline" else f"_{level}")


def test_an_unknown_variant_is_refused():
    assert "SPOREFORM_ISA is 'v9', but this CPU runs only" in run("v9").stderr
