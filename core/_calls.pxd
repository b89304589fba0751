cpdef writable(value)
cpdef read_only(value)
