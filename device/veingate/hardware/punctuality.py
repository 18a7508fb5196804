"""Having the kernel wake lgpio's PWM thread on time.

lgpio makes PWM on an ordinary thread, which it starts when a chip is first opened. On a busy
machine such a thread is often a millisecond late, which is longer than a whole pulse.
"""

import ctypes
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress

PRIORITY = 10  # real-time, and well below the kernel's interrupt threads
PR_SET_TIMERSLACK = 29  # from linux/prctl.h
SCHED_SETATTR = {"aarch64": 274, "x86_64": 314}  # a system call that Python lacks
SCHED_ATTR = struct.Struct("IIQiIQQQ")  # size, policy, flags, nice, priority, then three times
SHORTEST_TURN_NS = 100_000


@contextmanager
def punctual_threads() -> Iterator[None]:
    """Threads that are started in this block inherit real-time priority, as the service allows.

    A door that is run by hand may lack that right. So this thread, and all that it starts from now
    on, also ask for the shortest turns on a core, for which Linux 6.12 and later lets them go
    first. That helps the camera's loop to change the light on time too.
    """
    ctypes.CDLL(None).prctl(PR_SET_TIMERSLACK, ctypes.c_ulong(1))  # nanoseconds, and not 50,000
    _ask_for_short_turns()
    with suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(PRIORITY))
    try:
        yield
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        _ask_for_short_turns()


def _ask_for_short_turns() -> None:
    if call := SCHED_SETATTR.get(os.uname().machine):
        wishes = SCHED_ATTR.pack(
            SCHED_ATTR.size, os.SCHED_OTHER, 0, os.nice(0), 0, SHORTEST_TURN_NS, 0, 0
        )
        ctypes.CDLL(None).syscall(call, 0, wishes, 0)
