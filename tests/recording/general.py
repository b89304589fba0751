"""Record what the general transforms of MindSpore 2.7.0 give. Run it with that installed."""

import sys
from pathlib import Path

import mindspore
from mindspore.dataset import transforms

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
import general_cases
import recorded

arrays = {}
for name, op, inputs in general_cases.cases(transforms, mindspore):
    result = op(*inputs)
    for index, output in enumerate(result if isinstance(result, tuple) else [result]):
        arrays[f"{name}/{index}"] = output
recorded.save("general", arrays)
