"""Record MindSpore 2.7.0's results for the geometric ops."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))

import geometry_cases as cases
import mindspore.dataset as ds
import numpy as np
import recorded
from mindspore.dataset import vision


def in_map(op, **columns):
    rows = ds.NumpySlicesDataset({name: [value] for name, value in columns.items()})
    return next(rows.map(op, list(columns)).create_tuple_iterator(num_epochs=1, output_numpy=True))


def many_calls(op, image):
    return [np.asarray(op(image)) for _ in range(4000)]


values = {
    f"{call} {i}": out for call in cases.CALLS for i, out in enumerate(cases.outputs(call, vision))
}
values["checksums"] = [cases.checksum(call, vision) for call in cases.LARGE_CALLS]
for inner in cases.BOX_AUGMENTS:
    op = vision.BoundingBoxAugment(cases.evaluate(inner, vision), 1.0)
    values[inner] = in_map(op, image=cases.RGB, boxes=cases.BOXES)[0]
for name, draws in cases.statistics(vision, many_calls).items():
    values[name] = [draws.mean(axis=0), draws.std(axis=0)]
recorded.save("geometry", values)
