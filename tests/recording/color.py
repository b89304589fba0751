"""Record what MindSpore 2.7.0 gives for the colour, numeric and erasing ops, and the policies."""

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

image, checksums = color_cases.policy_image(), {}
for policy in color_cases.POLICIES:
    op = color_cases.build(vision, policy)
    checksums[policy] = np.unique([color_cases.checksum(op(image)) for _ in range(100_000)])
recorded.save("policies", checksums)
