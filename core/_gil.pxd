"""Give up the GIL around a kernel, unless its work is so small that doing so would cost more.

Between `release_for` and `reacquire`, call only ``noexcept nogil`` functions.
"""

from cpython.pystate cimport PyThreadState


cdef extern from "Python.h":
    PyThreadState* PyEval_SaveThread()
    void PyEval_RestoreThread(PyThreadState* state)


ctypedef PyThreadState* Released


cdef inline Released release_for(Py_ssize_t byte_count) noexcept:
    return PyEval_SaveThread() if byte_count >= 16384 else NULL


cdef inline void reacquire(Released released) noexcept:
    if released:
        PyEval_RestoreThread(released)
