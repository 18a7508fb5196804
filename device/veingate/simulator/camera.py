"""The simulated camera: a rolling shutter, a late and short queue of frames, noise and faults."""

import math
import time
from collections import deque
from collections.abc import Hashable

import cv2
import numpy as np
from numpy.typing import NDArray

from veingate.clocks import Clock
from veingate.hardware.source import CameraError, Frame, Wanted
from veingate.simulator.build import Build
from veingate.simulator.glass import SimulatedGlass

PERIOD = 1 / 30
LATENCY = 2 * PERIOD  # from the start of a frame's exposure to its delivery
BUFFERS = 4
NOISE_STRIDE = 100_003  # a prime, so that every place in the store is used before any comes again


class SimulatedSource:
    """Fits `hardware.source.Source`."""

    def __init__(
        self, glass: SimulatedGlass, build: Build, sensor: tuple[int, int], clock: Clock
    ) -> None:
        self.drawing_seconds = 0.0
        self._glass = glass
        self._build = build
        self._sensor = sensor
        self._clock = clock
        self._row_delays = np.linspace(0, build.readout, sensor[0], dtype=np.float64)
        random = np.random.default_rng([8, build.seed])
        noise = random.standard_normal(2 * math.prod(sensor), dtype=np.float32)
        self._noise = np.rint(build.noise * noise).astype(np.int16)
        self._noise_start = 0
        self._exposure: float | None = None  # None while closed
        self._asked_us, self._gain = 0, 1.0
        self._next_exposure = 0.0
        self._queue: deque[float] = deque()
        self._state: Hashable | None = None
        self._clean = np.zeros(sensor, np.int16)  # the picture of `_state`, without noise
        self._pixels: NDArray[np.uint8] | None = None

    def open(self, exposure_us: int, gain: float) -> None:
        if self._glass.scene.camera_fault == "unplugged":
            raise CameraError("The simulated camera is unplugged.")
        self._exposure = min(exposure_us / 1e6, self._build.longest_exposure)
        self._asked_us, self._gain = exposure_us, gain
        self._next_exposure = self._clock.monotonic()
        self._queue.clear()
        self._state = None

    def close(self) -> None:
        self._exposure = None

    def grab(self, timeout: float, wanted: Wanted | None = None) -> Frame:
        fault = self._glass.scene.camera_fault
        if fault == "unplugged":
            self.close()  # plugging it in again does not restart the stream
            raise CameraError("The simulated camera is unplugged.")
        if (exposure := self._exposure) is None:
            raise CameraError("The simulated camera is not open.")
        now = self._clock.monotonic()
        self._fill_queue(now)
        if fault == "hung" or (not self._queue and self._next_exposure + LATENCY > now + timeout):
            self._queue.clear()
            self._clock.sleep(timeout)
            raise CameraError("The simulated camera sent no frame in time.")
        if not self._queue:
            self._queue.append(self._next_exposure)
            self._next_exposure += PERIOD
        exposed_at = self._queue.popleft()

        # The frame is drawn while a real one would be on its way, so that drawing adds no delay.
        began = time.thread_time()
        self._sleep_until(exposed_at + self._build.readout + exposure)
        if fault != "frozen" or self._pixels is None:
            self._pixels = self._draw(exposed_at, exposure)
        frame = Frame(self._pixels.copy(), exposed_at, self._asked_us)
        self.drawing_seconds += time.thread_time() - began
        self._sleep_until(exposed_at + LATENCY)
        return frame

    def _fill_queue(self, now: float) -> None:
        """As in V4L2, unread frames keep their buffers and it is the newer ones that are lost."""
        arrived = max(0, math.floor((now - LATENCY - self._next_exposure) / PERIOD) + 1)
        kept = min(arrived, BUFFERS - len(self._queue))
        self._queue.extend(self._next_exposure + number * PERIOD for number in range(kept))
        self._next_exposure += arrived * PERIOD

    def _sleep_until(self, moment: float) -> None:
        if (wait := moment - self._clock.monotonic()) > 0:
            self._clock.sleep(wait)

    def _draw(self, exposed_at: float, exposure: float) -> NDArray[np.uint8]:
        build = self._build
        state = self._glass.steady_state(exposed_at, exposure, build.readout)
        if state is None or state != self._state:
            light = self._glass.light(exposed_at + self._row_delays, exposure)
            self._clean = (build.greys(light * np.float32(self._gain)) + 0.5).astype(np.int16)
            self._state = state
        # Noise is cut from a store at a new place each time, which is far quicker than drawing it.
        size = self._clean.size
        self._noise_start = (self._noise_start + NOISE_STRIDE) % size
        noise = self._noise[self._noise_start :][:size].reshape(self._sensor)
        return np.asarray(cv2.add(self._clean, noise, dtype=cv2.CV_8U))
