"""Follow ``docs/architecture.md``: write its files, compile the kernel, and test the new op."""

import re

import pytest
import scripts
from layout import ROOT

pytest.importorskip("Cython")

#: The new files lie in the working folder, and not in the package, so that is searched too.
TRIAL = """
import doctest, runpy, sys
import numpy as np, pytest
from sporeform import vision

tests, benchmarks = sys.argv[1:]
vision.__path__.append("vision")
exec(open("vision/__init__.py").read(), vars(vision))

names = {"np": np, "vision": vision}
assert doctest.testmod(vision._thresholding, extraglobs=names) == (0, 1)

sys.path.append(benchmarks)
(case,) = runpy.run_path("benchmarks/suites/vision_cases/thresholds.py")["cases"](16, 16)
image = np.arange(256, dtype=np.uint8).reshape(16, 16)
assert np.array_equal(case.op(vision)(image), case.others["OpenCV"](image))

sys.path.append(f"{tests}/support")
import trials

with trials.small_limits():
    for seed in range(50):
        trials.check_call("vision.RandomThreshold", seed)
options = "-p no:cacheprovider -k threshold tests".split()
sys.exit(pytest.main([*options, f"{tests}/test_every_op.py"]))
"""


def test_the_example_op_builds_and_passes_its_tests(tmp_path):
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    for name, code in re.findall(r"^```\w+\n# (\S+)\n(.*?)^```", page, re.M | re.S):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(code, "utf-8")
    build = "-m", "Cython.Build.Cythonize", "--inplace", "vision/_thresholds.pyx"
    scripts.python(*build, cwd=tmp_path, CFLAGS="-O0 -g0")
    report = scripts.python("-c", TRIAL, ROOT / "tests", ROOT / "benchmarks", cwd=tmp_path).stdout
    assert "test_thresholding.py ." in report and "test_every_op.py ....." in report
