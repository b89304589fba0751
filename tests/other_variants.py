"""Run the tests of the packages with hot kernels on each CPU variant but the default one."""

import os
import subprocess
import sys
from pathlib import Path

from sporeform.core import isa

FOLDERS = [Path(__file__).parent / name for name in ("transforms", "vision", "audio", "text")]

if __name__ == "__main__":
    for level in isa.SUPPORTED[1:]:
        print(f"CPU variant: {level}", flush=True)
        command = [sys.executable, "-m", "pytest", "-q", *FOLDERS]
        subprocess.run(command, env={**os.environ, "SPOREFORM_ISA": level}, check=True)
