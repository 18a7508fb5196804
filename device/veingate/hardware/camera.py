"""One camera interface over any driver: fresh, unrepeated frames, or a prompt error."""

import time
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from veingate.hardware.settings import CameraSettings
from veingate.hardware.source import CameraError, Frame, Source, Wanted
from veingate.vision.geometry import Geometry

DEADLINE_SECONDS = 1.5
OLDEST_SECONDS = 0.25  # a frame exposed longer than this before a read could show another finger
REMEMBERED_FRAMES = 32  # more than any driver has buffers, so that a loop of them is caught
PLAIN_GREYS = 8  # how near to a picture's darkest or brightest grey a plain part of it lies
PLAIN_SHARE = 0.98


def open_source(settings: CameraSettings) -> Source:
    """The configured camera's driver. Nothing is touched until the first frame is read."""
    from veingate.hardware.deadlines import DeadlineSource
    from veingate.hardware.pi_camera import PiCamera
    from veingate.hardware.usb_camera import UsbCamera

    return DeadlineSource(PiCamera(settings) if settings.kind == "pi" else UsbCamera(settings))


class Camera:
    """Opens its source at the first read, and again at the read after any failure."""

    def __init__(
        self, source: Source, settings: CameraSettings, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._source = source
        self._clock = clock
        self.settings = settings
        self._exposure = settings.exposure_us, settings.gain
        self._is_open = False
        self._last_exposed_at = float("-inf")
        # Kept across reconnections: a camera may come back still showing its last picture.
        self._checksums: deque[int] = deque(maxlen=REMEMBERED_FRAMES)

    def set_exposure(self, exposure_us: int, gain: float) -> None:
        """It holds for the next frame that is read."""
        if (exposure_us, gain) != self._exposure:
            self._exposure, self._is_open = (exposure_us, gain), False

    def read(self, after: float = float("-inf")) -> Frame:
        """As `read_sensor`, but turned, mirrored and cropped as the settings say."""
        frame, settings = self.read_sensor(Wanted(after)), self.settings
        pixels = Geometry(settings.rotate, settings.mirror, settings.crop).arrange(frame.pixels)
        return replace(frame, pixels=np.ascontiguousarray(pixels))

    def read_sensor(self, wanted: Wanted) -> Frame:
        """A new frame of the whole sensor, none of it exposed before `wanted.after`."""
        if not self._is_open:
            self._source.open(*self._exposure)
            self._is_open = True
        try:
            frame = self._next_fresh(wanted)
        except CameraError:
            self.close()
            raise
        self._last_exposed_at = frame.exposed_at
        return frame

    def close(self) -> None:
        self._is_open = False
        self._source.close()

    def _next_fresh(self, wanted: Wanted) -> Frame:
        now = self._clock()
        earliest = max(wanted.after, now - OLDEST_SECONDS)
        deadline = max(wanted.after, now) + DEADLINE_SECONDS
        while True:
            frame = self._source.grab(deadline - now, wanted._replace(after=earliest))
            now = self._clock()
            if self._is_repeat(frame.pixels):
                fault = "is frozen: it repeats one picture"
            elif frame.exposed_at > now + OLDEST_SECONDS:
                fault = "dates its frames in the future, so their age is unknown"
            elif frame.exposed_at < earliest or frame.exposed_at <= self._last_exposed_at:
                fault = "delivers only old frames"
            else:
                return frame
            if now >= deadline:
                raise CameraError(f"The camera {fault}. Check its cable and its power.")

    def _is_repeat(self, pixels: NDArray[np.uint8]) -> bool:
        """Sensor noise makes every picture unique, unless clipping or compression removed it."""
        sample = np.ascontiguousarray(pixels[::8, ::8])
        checksum = zlib.crc32(sample.data)
        if checksum not in self._checksums:
            self._checksums.append(checksum)
            return False
        darkest, brightest = int(sample.min()), int(sample.max())
        is_plain = (sample < darkest + PLAIN_GREYS) | (sample > brightest - PLAIN_GREYS)
        return bool(is_plain.mean() < PLAIN_SHARE)
