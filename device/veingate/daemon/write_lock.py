"""The sole right to write to the disk, and whether the write in hand has stalled."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from veingate.store.database import DiskTrouble

PATIENCE_SECONDS = 5.0
STALLED = "The disk is not answering, or is busy with a long job."


class WriteLock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._due = math.inf  # when the write in hand ought to have ended

    @property
    def is_stalled(self) -> bool:
        return time.monotonic() > self._due

    @contextmanager
    def held(self, *, wait_for_ever: bool = False) -> Iterator[None]:
        if not self._lock.acquire(timeout=-1 if wait_for_ever else PATIENCE_SECONDS):
            raise DiskTrouble(f"{STALLED} Try again later.")
        try:
            yield
        finally:
            self._lock.release()

    @contextmanager
    def timed(self, seconds: float = PATIENCE_SECONDS) -> Iterator[None]:
        """For the holder of the lock. A block that takes longer than this counts as stalled."""
        self._due = time.monotonic() + seconds
        try:
            yield
        finally:
            self._due = math.inf


def check_not_stalled(folder: Path) -> None:
    """A write to a stalled disk cannot be given up, so another thread tries a small one first."""

    def touch() -> None:
        with suppress(OSError):  # a disk that refuses has answered
            os.utime(folder)

    trial = threading.Thread(target=touch, daemon=True)
    trial.start()
    trial.join(PATIENCE_SECONDS)
    if trial.is_alive():
        raise DiskTrouble(STALLED)
