"""Run the tests that reach the kernels, or else the given script, under the sanitizers.

The package must have been built with ``SPOREFORM_CHECKED``, as ``tox -e sanitizers`` does.
"""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parent
CHOSEN = ["transforms", "vision", "text", "audio", "fuzz", "test_odd_calls.py"]
CHOSEN += ["core/test_streams.py", "dataset/records/test_reader.py", "dataset/test_generator.py"]


def library(name):
    return subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()


if __name__ == "__main__":
    variables = {
        # With the C++ library loaded late, AddressSanitizer would miss how OpenCV throws.
        "LD_PRELOAD": f"{library('libasan.so')} {library('libstdc++.so')}",
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:malloc_context_size=0",
        "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": str(TESTS.resolve() / "support"),
    }
    # A sanitizer's report would be lost if pytest captured the descriptors.
    tests = ["-m", "pytest", "-q", "--capture=sys", *(TESTS / name for name in CHOSEN)]
    command = [sys.executable, *(sys.argv[1:] or tests)]
    sys.exit(subprocess.run(command, env=os.environ | variables).returncode)
