"""Record what MindSpore 2.7.0 reads from TFRecord files."""

import os
import sys
import tempfile
from pathlib import Path

import mindspore.dataset as ds

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "support"))
import recorded
import tfrecord_cases as cases

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    cases.write_files(Path(folder))
    recorded.save("tfrecord", {k: v for c in cases.CASES for k, v in cases.read(ds, c).items()})
