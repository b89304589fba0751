"""Read many files whole, giving up the GIL twice in all."""

cimport numpy as cnp
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from posix.fcntl cimport O_CLOEXEC, O_RDONLY, open
from posix.stat cimport S_ISREG, stat, struct_stat
from posix.uio cimport iovec, readv
from posix.unistd cimport close

cnp.import_array()

cdef extern from "Python.h":
    bytes PyUnicode_EncodeFSDefault(str)


cdef struct File:
    const char* path
    cnp.npy_intp size  # -1 once it is given up
    void* data


cdef void measure(File* file) noexcept nogil:
    cdef struct_stat status
    cdef bint is_plain = stat(file.path, &status) == 0 and S_ISREG(status.st_mode)
    file.size = status.st_size if is_plain else -1


cdef void fill(File* file) noexcept nogil:
    # Asking for a byte more shows a file that has grown since it was measured.
    cdef char beyond
    cdef iovec[2] targets = [iovec(file.data, file.size), iovec(&beyond, 1)]
    cdef int handle = open(file.path, O_RDONLY | O_CLOEXEC)
    if handle < 0 or readv(handle, targets, 2) != file.size:
        file.size = -1
    if handle >= 0:
        close(handle)


def read_files(list paths):
    cdef Py_ssize_t i, count = len(paths)
    cdef list names = [PyUnicode_EncodeFSDefault(path) for path in paths], contents = [None] * count
    cdef File* files = <File*>PyMem_Calloc(count, sizeof(File))
    if not files:
        raise MemoryError
    try:
        for i in range(count):
            files[i].path = <bytes>names[i]
        with nogil:
            for i in range(count):
                measure(files + i)
        for i in range(count):
            if 0 <= files[i].size < 1 << 30:
                contents[i] = cnp.PyArray_EMPTY(1, &files[i].size, cnp.NPY_UINT8, 0)
                files[i].data = cnp.PyArray_DATA(contents[i])
        with nogil:
            for i in range(count):
                if files[i].data:
                    fill(files + i)
        return [contents[i] if files[i].size >= 0 else None for i in range(count)]
    finally:
        PyMem_Free(files)
