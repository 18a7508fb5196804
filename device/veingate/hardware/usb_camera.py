"""A USB camera, through OpenCV's V4L2 backend."""

import math
import os
import time
from collections import deque
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from veingate.hardware.settings import CameraSettings
from veingate.hardware.source import CameraError, Frame, Wanted
from veingate.hardware.usb_controls import current_format, fix_controls

BY_ID = Path("/dev/v4l/by-id")
FORMATS = ("GREY", "YUYV", "MJPG")  # best first: compression smooths faint veins away
DEPTHS = {"GREY": 1, "YUYV": 2}  # bytes for each pixel, of which the first is its grey
FIRST_FRAME_TRIES = 3  # of a second each: many cameras need more than one to start streaming
FRAME_RATE = 30  # what OpenCV asks for
SLOWEST_RATE = 25
BUFFERS = 8  # a fast camera fills four while one picture is searched for
CONTROL_LAG = 4  # frames that a camera may take to obey a control
SAME_SIZE = 0.015  # two JPEGs of one still scene differ in size by less than this
SAME_GREYS, SAMPLE_STEP = 24, 202  # and two raw frames by less than this, at every 202nd byte
END_OF_JPEG = b"\xff\xd9"

UNKNOWN_FORMAT = (
    f"The camera sends {{}}, and none of {', '.join(FORMATS)}. Use a camera for which "
    "`v4l2-ctl --list-formats` shows one of those."
)


def find_device(settings: CameraSettings) -> Path:
    """The camera's stable path. With several to choose from, it does not guess."""
    found = [Path(settings.device)] if settings.device else sorted(BY_ID.glob("*-video-index0"))
    if len(found) > 1:
        paths = ", ".join(map(str, found))
        raise CameraError(f"There are several USB cameras. Set camera.device to one of {paths}.")
    if not found or not found[0].exists():
        raise CameraError(
            f"There is no camera at {settings.device or BY_ID}. Plug it in, or correct [camera]."
        )
    if not os.access(found[0], os.R_OK | os.W_OK):
        raise CameraError(f"Cannot open {found[0]}. Add this user to the group `video`.")
    return found[0]


class UsbCamera:
    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._capture = cv2.VideoCapture()
        self._device = Path()
        self._format = ""
        self._size = (0, 0)
        self._rate: float = FRAME_RATE
        self._exposure_us = 0
        self._last_given: NDArray[np.uint8] = np.empty(0, np.uint8)
        self._obeyed_from = -math.inf
        self._lags = deque([0.0], maxlen=32)  # from the exposure of recent frames to their arrival
        # In whole seconds. OpenCV reads it once, and waits for ten without it.
        os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = "1"

    def open(self, exposure_us: int, gain: float) -> None:
        try:
            if not self._capture.isOpened():
                self._start()
            # Some cameras forget their controls when streaming starts, so these come after it.
            self._exposure_us = fix_controls(self._device, exposure_us, gain)
        except CameraError:
            self.close()
            raise
        self._lags.append(0.0)  # they will differ under the new exposure
        self._obeyed_from = time.monotonic() + CONTROL_LAG / self._rate

    def grab(self, timeout: float, wanted: Wanted) -> Frame:
        deadline = time.monotonic() + timeout
        after, buffer = max(wanted.after, self._obeyed_from), None
        while True:
            # Waking once for several unwanted frames costs less than waking for each.
            time.sleep(max(min(after + min(self._lags), deadline) - time.monotonic(), 0))
            # isOpened() stays true after unplugging: only a failed grab tells.
            if not self._capture.grab():
                raise CameraError("The camera has stopped. Check its cable and its power.")
            # The driver stamps a frame as it starts to arrive, and the camera may have buffered it.
            arrived_at = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            exposed_at = arrived_at - self._exposure_us / 1e6 - 1 / self._rate
            now = time.monotonic()
            self._lags.append(now - exposed_at)
            is_overdue = now >= deadline
            if exposed_at < after and not is_overdue:
                continue
            is_whole, buffer = self._capture.retrieve(buffer)
            data = cast(NDArray[np.uint8], buffer).ravel() if is_whole else np.empty(0, np.uint8)
            if exposed_at < wanted.unless_same_until and not is_overdue and self._seems_same(data):
                after = exposed_at + wanted.gap
                continue
            if (pixels := self._to_grey(data)) is not None:
                self._last_given = data
                return Frame(pixels, exposed_at, self._exposure_us)
            if is_overdue:
                raise CameraError(
                    f"The camera's {self._format} frames arrive damaged. Plug it straight into "
                    "the Pi with a short cable, or lower camera.width and camera.height."
                )

    def close(self) -> None:
        self._capture.release()

    def _start(self) -> None:
        capture = self._capture
        self._device = device = find_device(self._settings)
        if not capture.open(str(device), cv2.CAP_V4L2):
            if (name := current_format(device).name) not in FORMATS:
                raise CameraError(UNKNOWN_FORMAT.format(name))
            raise CameraError(f"Cannot open {device}. Stop any other program that is using it.")
        self._choose_format()
        capture.set(cv2.CAP_PROP_BUFFERSIZE, BUFFERS)
        capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        if not any(capture.grab() for _ in range(FIRST_FRAME_TRIES)):
            raise CameraError(f"{device} sends no frames. Check its cable and its power.")

    def _choose_format(self) -> None:
        """The best format that keeps up at the size asked for, or else the nearest to that."""
        wanted = (self._settings.height, self._settings.width)
        merits = {}
        for name in FORMATS:
            if self._try_format(name):
                merits[name] = (min(self._rate, SLOWEST_RATE), self._size == wanted)
                if merits[name] == (SLOWEST_RATE, True):
                    return
        if not merits:
            raise CameraError(UNKNOWN_FORMAT.format(self._format))
        self._try_format(max(merits, key=merits.__getitem__))

    def _try_format(self, name: str) -> bool:
        """The driver takes the nearest format, size and rate that it has, and reports success."""
        capture = self._capture
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*name))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._settings.width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._settings.height)
        self._size = (
            int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)),
            int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)),
        )
        rate = capture.get(cv2.CAP_PROP_FPS)
        self._rate = rate if rate > 0 else FRAME_RATE
        self._format, line_bytes = current_format(self._device)
        # OpenCV 5 would shear such a picture. No camera of the USB video class sends one.
        if line_bytes > DEPTHS.get(self._format, math.inf) * self._size[1]:
            self._format += " with padded lines"
        return self._format == name

    def _seems_same(self, data: NDArray[np.uint8]) -> bool:
        """A guess that costs far less than decoding. A wrong one delays the caller a little."""
        last = self._last_given
        if self._format == "MJPG":
            return abs(data.size - last.size) < SAME_SIZE * last.size
        if data.size != last.size:
            return False
        return bool(cv2.norm(data[::SAMPLE_STEP], last[::SAMPLE_STEP], cv2.NORM_INF) < SAME_GREYS)

    def _to_grey(self, buffer: NDArray[np.uint8]) -> NDArray[np.uint8] | None:
        """None for a frame that was cut short or garbled on its way."""
        height, width = self._size
        if self._format == "MJPG":
            if END_OF_JPEG not in buffer.tobytes():  # the decoder would make up the rest
                return None
            pixels = cv2.imdecode(buffer, cv2.IMREAD_GRAYSCALE)
            is_whole = pixels is not None and pixels.shape == self._size
            return cast(NDArray[np.uint8], pixels) if is_whole else None
        depth = DEPTHS[self._format]
        if buffer.size < height * width * depth:
            return None
        return buffer[: height * width * depth].reshape(height, -1)[:, ::depth]
