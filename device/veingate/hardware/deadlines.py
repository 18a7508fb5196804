"""A deadline on every call into a camera driver, since any of them can block for ever."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

from veingate.hardware.source import CameraError, CameraStarting, DriverStuck, Frame, Source, Wanted

Result = TypeVar("Result")

PATIENCE_SECONDS = 0.5  # how long a caller is kept waiting, beyond any timeout of its own
OPEN_SECONDS = 30.0  # the first opening imports picamera2, from an SD card, on a busy Zero 2 W
CALL_SECONDS = 3.5


class DeadlineSource:
    """Runs a driver on a thread of its own, one call after another."""

    def __init__(self, driver: Source) -> None:
        self._driver = driver
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], float, Future[Any]]]
        self._calls = queue.SimpleQueue()
        self._due = float("inf")  # when the call now running counts as stuck
        self._opening: Future[None] | None = None
        # Not an executor, whose threads are joined at exit: a stuck one would keep us alive.
        threading.Thread(target=self._serve, name="camera driver", daemon=True).start()

    def open(self, exposure_us: int, gain: float) -> None:
        if self._opening is None:
            self._opening = self._submit(lambda: self._driver.open(exposure_us, gain), OPEN_SECONDS)
        if not self._finishes(self._opening, PATIENCE_SECONDS):
            raise CameraStarting("The camera is starting.")
        opening, self._opening = self._opening, None
        opening.result()

    def grab(self, timeout: float, wanted: Wanted) -> Frame:
        grabbing = self._submit(lambda: self._driver.grab(timeout, wanted), CALL_SECONDS)
        if not self._finishes(grabbing, timeout + PATIENCE_SECONDS):
            raise CameraError("The camera has hung. Check its cable and its power.")
        return grabbing.result()

    def close(self) -> None:
        self._opening = None
        wait([self._submit(self._driver.close, CALL_SECONDS)], PATIENCE_SECONDS)

    def _submit(self, call: Callable[[], Result], allowed: float) -> Future[Result]:
        future: Future[Result] = Future()
        self._calls.put((call, allowed, future))
        return future

    def _finishes(self, future: Future[Any], seconds: float) -> bool:
        with suppress(TimeoutError):
            future.exception(seconds)
            return True
        if time.monotonic() > self._due:
            raise DriverStuck("The camera's driver is stuck. Check the cable and the power.")
        return False

    def _serve(self) -> None:
        while True:
            call, allowed, future = self._calls.get()
            self._due = time.monotonic() + allowed
            try:
                future.set_result(call())
            except Exception as error:
                future.set_exception(error)
            self._due = float("inf")
