"""Sample, at each tick of CPU time, whether the running thread holds the GIL."""

from libc.signal cimport SIGPROF, signal as on_signal

import signal


cdef extern from "Python.h":
    bint PyGILState_Check() nogil


cdef long held, ticks


cdef void note(int number) noexcept nogil:
    global held, ticks
    ticks += 1
    held += PyGILState_Check()


def share(call):
    """Run `call`, and return the share of the process's CPU time that held the GIL."""
    global held, ticks
    held = ticks = 0
    on_signal(SIGPROF, note)
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    try:
        call()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return held / <double>ticks
