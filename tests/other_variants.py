"""Run the tests of the packages with hot kernels on each CPU variant but the default one.

Also check that all variants give the same bits for generated calls of every op.
"""

import os
import subprocess
import sys
from pathlib import Path

from sporeform.core import isa

FOLDERS = [Path(__file__).parent / name for name in ("transforms", "vision", "audio", "text")]
SUPPORT = Path(__file__).parent / "support"


def digests(level):
    command = [sys.executable, "-c", "import trials; trials.print_digests(60)"]
    variables = {**os.environ, "SPOREFORM_ISA": level, "PYTHONPATH": search_path()}
    return set(subprocess.check_output(command, env=variables, text=True).splitlines())


def search_path():
    return os.pathsep.join(filter(None, [str(SUPPORT), os.environ.get("PYTHONPATH")]))


def compare_variants():
    first, *others = map(digests, isa.SUPPORTED)
    for level, found in zip(isa.SUPPORTED[1:], others, strict=True):
        if found != first:
            sys.exit(f"{level} and {isa.SUPPORTED[0]} differ on: {sorted(found - first)}")
    print(f"{', '.join(isa.SUPPORTED)} agree on {len(first)} calls")


if __name__ == "__main__":
    compare_variants()
    for level in isa.SUPPORTED[1:]:
        print(f"CPU variant: {level}", flush=True)
        command = [sys.executable, "-m", "pytest", "-q", *FOLDERS]
        subprocess.run(command, env={**os.environ, "SPOREFORM_ISA": level}, check=True)
