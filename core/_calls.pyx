"""The steps that every call and every row takes. In Python they would outlast many kernels.

`_calls.pyi` describes them.
"""

cimport numpy as cnp

from sporeform.core.streams cimport Stream

import numpy as np

from sporeform.core.deferred import Deferred
from sporeform.core.libs import is_torch
from sporeform.core.seeding import eager_stream

cnp.import_array()

cdef Stream UNUSED = Stream(0)
cdef type DEFERRED = Deferred


def run(op, values, Stream rng not None):
    columns = op._columns
    if len(values) != 1 or columns is not None and columns != 1:
        return op._run_columns(values, rng)
    value = op._accept(values[0])
    out = op._apply(value, rng.draw_for(op, value)) if op._random else op._apply(value)
    return out if type(out) is tuple else (out,)


def call(op, *inputs):
    rng = eager_stream() if op._random else UNUSED
    if len(inputs) == 1:
        values = (op._from_user(inputs[0]),)
    else:
        values = tuple([op._from_user(value) for value in inputs])
    return op._to_user(op._run(values, rng), inputs)


cdef own(op, out, tuple inputs):
    if not cnp.PyArray_Check(out):
        return out.resolve() if isinstance(out, DEFERRED) else out
    for given in inputs:
        if out is given or (
            cnp.PyArray_BASE(<cnp.ndarray>out) != NULL
            and (cnp.PyArray_Check(given) or is_torch(given))
            and np.may_share_memory(out, given)
        ):
            return out if getattr(op, "inplace", False) else out.copy()
    return out


cpdef to_user(op, outputs, tuple inputs):
    if len(outputs) == 1:
        return own(op, outputs[0], inputs)
    return tuple([own(op, out, inputs) for out in outputs])


cpdef run_links(list links, values, Stream rng, Py_ssize_t start=0):
    if rng is None or start < 0:
        raise ValueError("expected a stream, and the place of a link")
    while start < len(links):
        op, salt = links[start]
        values = op._run(values, rng.fork(salt) if op._random else rng)
        start += 1
    return values


def run_on_column(step, tuple values, rng):
    cdef Py_ssize_t index = step.column
    if not 0 <= index < len(values):
        known = list(range(len(values)))
        raise RuntimeError(f"Pipeline: no array has index {index}; the indices are {known}")
    out = step.op._run((values[index],), rng)
    if len(out) != 1:
        raise RuntimeError(f"Pipeline: a step must give 1 array, {step.op._name} gave {len(out)}")
    return out if len(values) == 1 else values[:index] + out + values[index + 1 :]


cpdef writable(value):
    if cnp.PyArray_Check(value) and not cnp.PyArray_ISWRITEABLE(value):
        return value.copy()
    return value


cpdef read_only(value):
    if cnp.PyArray_Check(value):
        value = value.view()
        cnp.PyArray_CLEARFLAGS(value, cnp.NPY_ARRAY_WRITEABLE)
    return value


def replace_each(list links, list values):
    cdef tuple guarded = tuple([read_only(value) for value in values])
    cdef Py_ssize_t i
    outputs = run_links(links, guarded, eager_stream())
    for i in range(len(guarded)):
        if (out := outputs[i]) is not guarded[i]:
            values[i] = out.resolve() if isinstance(out, DEFERRED) else writable(out)
