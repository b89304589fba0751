"""Record the MindRecord files that MindSpore 2.7.0 writes."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from mindspore.mindrecord import FileWriter

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
import record_cases
import recorded

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    for case in record_cases.CASES:
        record_cases.write(FileWriter, folder, case)
    recorded.save("mindrecord", {p.name: np.fromfile(p, np.uint8) for p in folder.iterdir()})
