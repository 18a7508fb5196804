"""Threads on which a message of any depth can be decoded.

Python 3.13 lets a message nest 10,000 deep, which would overflow the daemon's small stacks.
"""

import threading
from concurrent.futures import ThreadPoolExecutor

STACK_BYTES = 2**23
_starting = threading.Lock()  # the size of new stacks is one setting for the whole process


def thread_with_a_deep_stack() -> ThreadPoolExecutor:
    with _starting:
        usual = threading.stack_size(STACK_BYTES)
        try:
            worker = ThreadPoolExecutor(1)
            worker.submit(int).result()  # this starts it
        finally:
            threading.stack_size(usual)
    return worker
