from sporeform.vision._plan cimport Frame, Plan


cdef Py_ssize_t scratch_bytes(const Plan* plan) noexcept nogil
cdef void start_rendering(const Plan* plan, unsigned char* scratch) noexcept nogil
cdef void render_frame(
    const Plan* plan, const Frame* frame, const unsigned char* src, Py_ssize_t stride,
    unsigned char* out, unsigned char* scratch, const unsigned char* coming, Py_ssize_t coming_bytes
) noexcept nogil
