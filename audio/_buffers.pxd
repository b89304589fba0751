"""Checked access to the memory of arrays. It costs a tenth of what a memoryview does."""

cimport numpy as cnp

cdef enum:
    ALIGNMENT = 64


cdef inline Py_ssize_t size(cnp.ndarray array) except -1:
    if array is None:
        raise TypeError("expected an array")
    return cnp.PyArray_SIZE(array)


cdef inline Py_ssize_t extent(cnp.ndarray array, int from_end) except -1:
    """The length of an axis, where 1 is the last."""
    if size(array) == 0 or cnp.PyArray_NDIM(array) < from_end:
        raise ValueError("an array is empty, or has too few axes")
    return cnp.PyArray_DIM(array, cnp.PyArray_NDIM(array) - from_end)


cdef inline int precision(cnp.ndarray array) except -1:
    """NPY_DOUBLE for float64; NPY_FLOAT for everything else."""
    size(array)
    return cnp.NPY_DOUBLE if cnp.PyArray_TYPE(array) == cnp.NPY_DOUBLE else cnp.NPY_FLOAT


cdef inline void* data(cnp.ndarray array, int kind, Py_ssize_t count) except NULL:
    """The start of a contiguous array that has `count` elements of type `kind`."""
    if size(array) != count or cnp.PyArray_TYPE(array) != kind:
        raise ValueError("an array has the wrong size or type")
    if not cnp.PyArray_ISCARRAY_RO(array):
        raise ValueError("an array is not contiguous")
    return cnp.PyArray_DATA(array)


cdef inline cnp.ndarray blank(cnp.ndarray like, int dropped):
    """A new array of the same type and shape, but for its last `dropped` axes."""
    return cnp.PyArray_EMPTY(
        cnp.PyArray_NDIM(like) - dropped, cnp.PyArray_DIMS(like), cnp.PyArray_TYPE(like), 0
    )


cdef inline cnp.ndarray scratch(Py_ssize_t vectors):
    """Working memory for that many of the widest vectors. Keep it while `aligned` is in use."""
    cdef cnp.npy_intp count = (vectors + 1) * ALIGNMENT
    return cnp.PyArray_EMPTY(1, &count, cnp.NPY_UINT8, 0)


cdef inline void* aligned(cnp.ndarray memory) noexcept:
    return <void*>((<size_t>cnp.PyArray_DATA(memory) // ALIGNMENT + 1) * ALIGNMENT)


cdef inline int require(bint condition) except -1:
    if not condition:
        raise ValueError("a kernel's arguments do not fit each other")
    return 0
