# distutils: define_macros=NPY_TARGET_VERSION=NPY_1_25_API_VERSION
"""Reuse the memory of large arrays that have been let go, through NumPy's allocator interface.

Fresh pages cost a fault each, which takes longer than filling them.
"""

cimport numpy as cnp
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from libc.string cimport memcpy, memmove, memset

import numpy as np

cnp.import_array()


cdef extern from "numpy/arrayobject.h":
    ctypedef struct Allocator "PyDataMemAllocator":
        void* ctx
        void* (*malloc)(void*, size_t) noexcept nogil
        void* (*calloc)(void*, size_t, size_t) noexcept nogil
        void* (*realloc)(void*, void*, size_t) noexcept nogil
        void (*free)(void*, void*, size_t) noexcept nogil

    ctypedef struct Handler "PyDataMem_Handler":
        char name[127]
        unsigned char version
        Allocator allocator

    PyObject* PyDataMem_DefaultHandler
    object PyDataMem_SetHandler(object handler)


cdef enum:
    WORTH_REUSING = 65536
    ALIGNMENT = 64
    MOST_KEPT = 256
    # Idle blocks may hold `KEPT_BYTES` or, while in use, this many times the largest of them.
    LARGEST_KEPT = 8
    KEPT_BYTES = 67108864


# This stands right before an array's memory.
cdef struct Block:
    void* start
    size_t capacity


cdef struct Pool:
    int users, count
    size_t idle_bytes
    # Oldest first; guarded by the GIL. A search should not have to visit the blocks themselves.
    void* idle[MOST_KEPT]
    size_t capacities[MOST_KEPT]


cdef Pool pool
cdef Allocator* numpys = &(
    <Handler*>PyCapsule_GetPointer(<object>PyDataMem_DefaultHandler, "mem_handler")
).allocator


cdef inline Block* block_of(void* data) noexcept nogil:
    return <Block*>data - 1


cdef inline size_t margin(size_t capacity) noexcept nogil:
    return sizeof(Block) + (ALIGNMENT if capacity >= WORTH_REUSING else 0)


cdef void* placed(void* start, size_t capacity) noexcept nogil:
    """Return where the array lies in a new block."""
    if not start:
        return NULL
    cdef size_t data = <size_t>start + margin(capacity)
    data -= data % ALIGNMENT if capacity >= WORTH_REUSING else 0
    block_of(<void*>data)[0] = Block(start, capacity)
    return <void*>data


cdef void release(void* data) noexcept nogil:
    cdef Block* block = block_of(data)
    numpys.free(numpys.ctx, block.start, block.capacity + margin(block.capacity))


cdef void* take(int i) noexcept nogil:
    cdef void* data = pool.idle[i]
    pool.count -= 1
    pool.idle_bytes -= pool.capacities[i]
    memmove(pool.capacities + i, pool.capacities + i + 1, (pool.count - i) * sizeof(size_t))
    memmove(pool.idle + i, pool.idle + i + 1, (pool.count - i) * sizeof(void*))
    return data


cdef void* allocate(void* context, size_t size) noexcept nogil:
    cdef int i
    if size >= WORTH_REUSING:
        # The newest is the likeliest to be in the cache.
        for i in reversed(range(pool.count)):
            if pool.capacities[i] // 3 <= size <= pool.capacities[i]:
                return take(i)
        # One that is a little too small has been outgrown. Much smaller ones serve other arrays.
        for i in range(pool.count):
            if size // 2 <= pool.capacities[i] < size:
                release(take(i))
                break
        # Room to spare lets arrays of similar sizes share it. Untouched pages cost nothing.
        size += size // 4
    return placed(numpys.malloc(numpys.ctx, size + margin(size)), size)


cdef void* allocate_zeros(void* context, size_t count, size_t item) noexcept with gil:
    cdef size_t size = count * item
    # Huge arrays of zeros are often sparse, and then most of their pages are never needed.
    if not WORTH_REUSING <= size < KEPT_BYTES // 2:
        return placed(numpys.calloc(numpys.ctx, size + margin(size), 1), size)
    cdef void* data = allocate(context, size)
    if data:
        with nogil:
            memset(data, 0, size)
    return data


cdef void* resize(void* context, void* data, size_t size) noexcept nogil:
    """NumPy may call this without the GIL, so it leaves the pool and NumPy's own cache alone."""
    cdef void* other = placed(numpys.realloc(numpys.ctx, NULL, size + margin(size)), size)
    if other and data:
        memcpy(other, data, min(size, block_of(data).capacity))
        with gil:
            release(data)
    return other


cdef void trim() noexcept nogil:
    cdef size_t limit = KEPT_BYTES
    cdef int i
    if pool.users and pool.idle_bytes > limit:
        for i in range(pool.count):
            limit = max(limit, LARGEST_KEPT * pool.capacities[i])
    while pool.idle_bytes > limit:
        release(take(0))


cdef void give_back(void* context, void* data, size_t unused) noexcept nogil:
    if not data:
        return
    cdef size_t capacity = block_of(data).capacity
    cdef int i, smallest = 0
    if capacity < WORTH_REUSING:
        release(data)
        return
    if pool.count == MOST_KEPT:
        for i in range(pool.count):
            smallest = i if pool.capacities[i] < pool.capacities[smallest] else smallest
        release(take(smallest))
    pool.idle[pool.count], pool.capacities[pool.count] = data, capacity
    pool.count += 1
    pool.idle_bytes += capacity
    trim()


cdef Handler handler
memcpy(handler.name, b"sporeform", 10)
handler.version = 1
handler.allocator = Allocator(NULL, allocate, allocate_zeros, resize, give_back)
cdef object capsule = PyCapsule_New(&handler, "mem_handler", NULL)


cdef class Reservation:
    def __cinit__(self):
        pool.users += 1

    def __dealloc__(self):
        pool.users -= 1
        trim()


def serve_this_thread():
    PyDataMem_SetHandler(capsule)


def empty(shape, dtype):
    before = PyDataMem_SetHandler(capsule)
    try:
        return np.empty(shape, dtype)
    finally:
        PyDataMem_SetHandler(before)
