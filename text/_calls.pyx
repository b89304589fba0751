"""The methods that take a value to a text op's kernel. In Python they would outlast most kernels.

`_base.StringOperation` describes the attributes that they read.
"""

cimport numpy as cnp

from sporeform.text._strings cimport Strings, convert, spread

from sporeform.core.operation import TensorOperation
from sporeform.text._ragged import Ragged

cnp.import_array()


cdef inline bint is_plain(value):
    """Tell whether a direct call's argument needs no check before `accept`."""
    if type(value) is list:
        return len(<list>value) and type((<list>value)[0]) is str
    if cnp.PyArray_CheckExact(value):
        return cnp.PyArray_SIZE(value) and cnp.PyArray_ISNOTSWAPPED(value) and (
            cnp.PyArray_TYPE(value) == cnp.NPY_UNICODE or cnp.PyArray_ISINTEGER(value)
        )
    return type(value) is str


cdef inline bint is_moved(op, cnp.ndarray array) except -1:
    return <Py_UCS4>array.descr.kind in <str?>op._moves


cdef inline bint is_moved_sequence(op, value) except -1:
    return (
        cnp.PyArray_CheckExact(value)
        and cnp.PyArray_NDIM(value) == 1
        and cnp.PyArray_ISNOTSWAPPED(value)
        and is_moved(op, <cnp.ndarray>value)
    )


cpdef from_user(op, value):
    # Making an array of Python strings would cost more than most ops do.
    return value if is_plain(value) else TensorOperation._from_user(op, value)


cdef accepted(op, value):
    try:
        strings = convert(value)
    except TypeError as error:
        raise op._error(str(error), TypeError) from None
    if strings is not None:
        return strings
    array = op._as_array(value)
    if array.dtype.kind == "U":
        return accepted(op, cnp.PyArray_FROM_OF(array, cnp.NPY_ARRAY_ENSUREARRAY))
    if is_moved(op, array):
        return array
    hint = "; decode it with to_str" if array.dtype.kind == "S" else ""
    raise op._error(f"the input must be text, got an array of {array.dtype}{hint}")


cpdef accept(op, value):
    return value if is_moved_sequence(op, value) else accepted(op, value)


cdef applied(op, value):
    cdef bint is_str = type(value) is str
    if is_str:
        direct = op._apply_to_str
        if direct is not None and (out := direct(value)) is not None:
            return out
    elif is_moved_sequence(op, value):
        direct = op._apply_to_array
        return op._apply(value) if direct is None else direct(value)
    given = accepted(op, value)
    out = op._apply(given)
    return spread(value, False) if out is given and is_str else out


cpdef run(op, values, rng):
    if len(values) == 1 == op._columns:
        out = applied(op, values[0])
    elif len(values) == 2 == op._columns:
        out = op._apply(accept(op, values[0]), accept(op, values[1]))
    else:
        return op._run_columns(values, rng)
    return out if type(out) is tuple else (out,)


cdef inline computed(out):
    return (<Strings>out).array() if type(out) is Strings else out


def call(op, *inputs):
    if len(inputs) == 1 == op._columns:
        out = applied(op, from_user(op, inputs[0]))
    else:
        out = run(op, tuple([from_user(op, value) for value in inputs]), None)
    return tuple([computed(part) for part in out]) if type(out) is tuple else computed(out)


def tokenize(op, Strings text not None):
    if text.shape:
        raise op._rank_error("one string", text.shape)
    return op._split(text).with_offsets() if op.with_offsets else op._split(text)


def shaped_like(Strings strings not None, values):
    """Give flat values, one for each string, the shape of `strings`."""
    if strings.row_ends is not None:
        return Ragged.ending_at(values, strings.row_ends)
    return values if len(strings.shape) == 1 else values.reshape(strings.shape)
