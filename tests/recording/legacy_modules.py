"""Record what the legacy modules of MindSpore 2.7.0 give. Run it with that installed."""

import logging
import sys
from pathlib import Path

import mindspore
import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
import legacy_cases
import recorded

logging.disable(logging.WARNING)
arrays = {}
for label, op, inputs in legacy_cases.cases(legacy_cases.modules("mindspore.dataset"), mindspore):
    calls = 30_000 if "AutoAugment" in label else 400
    layouts, rows = zip(*(legacy_cases.outcome(op, inputs) for _ in range(calls)), strict=True)
    (arrays[f"{label}/layout"],) = set(layouts)
    rows = np.stack(rows)
    # Mixing equal images leaves rounding errors, which are no results of their own.
    _, firsts = np.unique(rows.astype(float).round(3), axis=0, return_index=True)
    arrays[label] = rows[firsts]
recorded.save("legacy", arrays)
