"""USB cameras as they really behave. Each row of each frame gathers light from the pins' edges."""

import ctypes
import math
import threading
import time
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from devices.kernel import Control, Mode, library
from veingate.hardware.pins import Pins

# From linux/v4l2-controls.h.
GAMMA, GAIN, SHARPNESS = 0x980910, 0x980913, 0x98091B
AUTO_WHITE_BALANCE, AUTO_EXPOSURE, EXPOSURE = 0x98090C, 0x9A0901, 0x9A0902
MANUAL = 1
CONTROL_LAG = 2  # frames before a control takes effect
CURVE_STEPS = 16384


@dataclass(frozen=True)
class Model:
    modes: tuple = (("YUYV", 640, 480, 30),)  # format, width, height, rate, and any line padding
    readout: float = 0.028  # seconds from the first row to the last
    stamped_after: float = 0.001  # from the reading of the first row to the driver's time stamp
    sent_after: float = 0.002  # from the reading of the last row to the frame's arrival
    longest_exposure: float = math.inf  # whatever the control reads back
    gamma: float = 2.2
    bend: float = 0.5  # how far the tone curve is bent into an S
    greys: tuple[int, int] = (16, 235)
    sensitivity: float = 1
    electrons: float = 8000  # in a full pixel
    read_noise: float = 4
    automatic_gain: bool = False  # which no control turns off


MODELS = {
    "webcam": Model(),
    "fast-mjpg": Model(
        modes=(("MJPG", 640, 480, 100),),
        readout=0.0,
        stamped_after=0.008,
        sent_after=0.009,
        longest_exposure=0.0075,
        gamma=1.6,
        bend=0.2,
        greys=(4, 255),
    ),
    "grey": Model(modes=(("GREY", 640, 480, 30),), readout=0.02, gamma=1, bend=0, greys=(8, 255)),
    "slow": Model(modes=(("YUYV", 640, 480, 15),), readout=0.06, sent_after=0.01),
    "dim": Model(sensitivity=0.12, electrons=3000, read_noise=8),
    "automatic-gain": Model(automatic_gain=True),
}


class Webcam:
    """It runs on a thread of its own, from `with` to the end of the block."""

    def __init__(self, board, model, views):
        self.board, self.model = board, model
        self.stray_light = 0.0  # of a full pixel each second
        self.dead_leds = ()
        self.cut_short = 0  # how many of the next frames lose their end
        self._scenes = deque([(-math.inf, views)], maxlen=2)
        self._random = np.random.default_rng(0)
        self._noise = self._random.standard_normal(2 * views[0].size, np.float32)
        self._applied = deque(maxlen=CONTROL_LAG + 1)
        self._automatic_gain = 1.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._stream, daemon=True)

        shared = board.shared
        shared.is_plugged_in, shared.mode_count = True, len(model.modes)
        for place, (name, *figures) in enumerate(model.modes):
            shared.modes[place] = Mode(int.from_bytes(name.encode(), "little"), *figures)
        # The last program to use the camera left its gain and its gamma at odd values.
        controls = [
            Control(AUTO_EXPOSURE, 1, 3, 3, 3),
            Control(EXPOSURE, 1, 5000, 156, 156),
            Control(GAIN, 0, 100, 0, 40),
            Control(GAMMA, 72, 500, 100, 140),
            Control(SHARPNESS, 0, 6, 3, 3),
            Control(AUTO_WHITE_BALANCE, 0, 1, 1, 1),
        ]
        shared.controls[: len(controls)] = controls
        self.controls = {control.id: control for control in shared.controls}
        self._curves = {}

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()

    def show(self, views):
        """Changes what lies in the reader, and gives the time of the change."""
        self._scenes.append((now := time.monotonic(), views))
        return now

    def _stream(self):
        shared, model = self.board.shared, self.model
        first_row_read = time.monotonic()
        while not self._stopping.is_set():
            mode = shared.modes[shared.mode]
            first_row_read += 1 / mode.rate
            arrival = first_row_read + model.readout + model.sent_after
            time.sleep(max(first_row_read + model.readout - time.monotonic(), 0))
            self._applied.append(self._exposure_and_gain(1 / mode.rate))
            is_late = time.monotonic() > arrival + 2 / mode.rate
            if not is_late and self.board.free_buffer() is not None:
                frame = self._encode(self._expose(first_row_read, *self._applied[0]), mode)
                time.sleep(max(arrival - time.monotonic(), 0))
                stamp = first_row_read + model.stamped_after + self._random.uniform(0, 0.0005)
                self.board.deliver(frame, stamp)

    def _exposure_and_gain(self, period):
        is_manual = self.controls[AUTO_EXPOSURE].value == MANUAL
        asked = self.controls[EXPOSURE].value / 10_000 if is_manual else period
        gain = self._automatic_gain * (1 + self.controls[GAIN].value / 14)
        return min(asked, period, self.model.longest_exposure), gain

    def _expose(self, first_row_read, exposure, gain):
        model = self.model
        (_, before), (changed_at, after) = self._scenes[0], self._scenes[-1]
        middle = first_row_read + (model.readout - exposure) / 2
        views = after if middle >= changed_at else before
        rows, columns = views[0].shape
        ends = first_row_read + np.linspace(0, model.readout, rows)
        lit = np.column_stack(
            [self.board.seconds_high(p, ends - exposure, ends) for p in Pins().leds]
        )
        lit[:, list(self.dead_leds)] = 0
        lit = np.ascontiguousarray(lit.clip(0) * model.sensitivity, np.float32)
        noise = self._noise[self._random.integers(rows * columns) :]
        greys = np.empty((rows, columns), np.uint8)
        figures = self.stray_light * exposure, gain, model.electrons, model.read_noise
        library().expose(
            rows,
            columns,
            lit.ctypes,
            views.ctypes,
            *map(ctypes.c_float, figures),
            noise.ctypes,
            self._curve().ctypes,
            greys.ctypes,
        )
        if model.automatic_gain:
            middle = greys[rows // 3 : -rows // 3 : 4, columns // 4 : -columns // 4 : 4]
            step = (100 / max(middle.mean(), 1)) ** 0.3
            self._automatic_gain = min(max(self._automatic_gain * step, 0.25), 8)
        return greys

    def _curve(self):
        model, setting = self.model, self.controls[GAMMA].value
        if setting not in self._curves:
            level = np.linspace(0, 1, CURVE_STEPS) ** (100 / setting / model.gamma)
            level += model.bend * (level**2 * (3 - 2 * level) - level)
            self._curves[setting] = np.interp(level, (0, 1), model.greys).round().astype(np.uint8)
        return self._curves[setting]

    def _encode(self, greys, mode):
        if greys.shape != (mode.height, mode.width):
            greys = cv2.resize(greys, (mode.width, mode.height), interpolation=cv2.INTER_AREA)
        name = mode.fourcc.to_bytes(4, "little").decode()
        if name == "MJPG":
            frame = cv2.imencode(".jpg", greys, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
        else:
            lines = cv2.merge([greys, np.full_like(greys, 128)]) if name == "YUYV" else greys
            frame = lines.reshape(mode.height, -1)
            if mode.padding:
                frame = np.pad(frame, ((0, 0), (0, mode.padding)), constant_values=255)
        if self.cut_short:
            self.cut_short -= 1
            return frame.ravel()[: frame.size // 2]
        return frame.ravel()
