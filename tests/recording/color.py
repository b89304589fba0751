"""Record what MindSpore 2.7.0 gives for the colour, numeric and erasing ops."""

import sys
from pathlib import Path

import numpy as np
from mindspore.dataset import vision

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
import color_cases
import recorded

results = {}
for op, name in color_cases.CASES:
    out = color_cases.build(vision, op)(color_cases.INPUTS[name]())
    results[color_cases.key(op, name, out)] = np.array(out)
recorded.save("color", results)
