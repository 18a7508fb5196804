"""The camera and the LEDs worked together, so that every picture is known with its light."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, pairwise
from statistics import median

import numpy as np
from msgspec.structs import replace

from veingate.hardware.camera import Camera, arrange
from veingate.hardware.lights import Lights
from veingate.hardware.settings import CameraSettings
from veingate.hardware.source import CameraError, CameraStarting, Frame
from veingate.settings import Tip
from veingate.simulator.clock import Clock
from veingate.vision.calibration import Calibration, Geometry, Pace
from veingate.vision.exposure import Array
from veingate.vision.frame import Image

QUARTER_TURNS = {"down": 1, "left": 2, "up": 3}  # anticlockwise, to point right
USUAL_READOUT = 0.024  # seconds for a rolling shutter to cross the sensor, until it is measured
CLEAR_SHARE = 2 / 3  # of a pattern's time must surround a frame's middle; the rest allows lateness
LONGEST_HOLD = 3
MOST_LOST_FRAMES = 200  # in one series of patterns


@dataclass(frozen=True)
class Shot:
    picture: Image  # the fingertip points right
    exposed_at: float
    step: int  # which pattern of a stream lit it
    levels: Array


class Imager:
    """`tick` is called before each frame. It may raise, which is how work is interrupted."""

    def __init__(
        self,
        camera: Camera,
        lights: Lights,
        tip: Tip = "right",
        clock: Clock = time,
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        self._camera, self.lights, self.clock = camera, lights, clock
        self._tick = tick
        given = camera.settings
        self.configured = Geometry(given.rotate, given.mirror, given.crop, tip), given.exposure_us
        self._exposed = deque([-math.inf], maxlen=8)
        self._lags = deque([math.inf], maxlen=128)
        self._steady_from = -math.inf
        self.use(None)

    def use(self, calibration: Calibration | None) -> None:
        """Set the camera as calibrated, or else as configured."""
        self.calibration = calibration
        if calibration:
            self.set_camera(calibration.geometry, calibration.exposure_us)
            self.pace = calibration.pace
        else:
            self.set_camera(*self.configured)

    def set_camera(self, geometry: Geometry, exposure_us: int) -> None:
        self.geometry, self.exposure_us = geometry, exposure_us
        self.pace = Pace((USUAL_READOUT + exposure_us / 1e6) / 2)
        self._camera.configure(replace(self._settings_for(geometry), exposure_us=exposure_us))

    def as_seen(self, sensed: Image, geometry: Geometry) -> Image:
        """What a picture of the whole sensor would have been under this geometry."""
        return _tip_right(arrange(sensed, self._settings_for(geometry)), geometry.tip)

    @property
    def crop(self) -> tuple[float, float, float, float]:
        """The part of the sensor that a picture shows, once its fingertip points right."""
        left, top, right, bottom = self.geometry.crop
        for _ in range(QUARTER_TURNS.get(self.geometry.tip, 0)):
            left, top, right, bottom = top, 1 - right, bottom, 1 - left
        return left, top, right, bottom

    @property
    def period(self) -> float:
        gaps = [b - a for a, b in pairwise(self._exposed) if b - a < 0.25]
        return median(gaps) if gaps else 1 / 30

    def show(self, levels: Iterable[float]) -> float:
        """Set a steady light. Returns the time at which it took effect."""
        self._steady_from = self.lights.set(levels)
        return self._steady_from

    def read(self) -> tuple[Image, float]:
        """The next frame that the steady light alone has lit, and when it was exposed."""
        while True:
            picture, exposed_at = self.read_any()
            if exposed_at >= self._steady_from:
                return picture, exposed_at

    def read_any(self) -> tuple[Image, float]:
        frame = self._next_frame()
        self._exposed.append(frame.exposed_at)
        self._lags.append(self.clock.monotonic() - frame.exposed_at)
        return _tip_right(frame.pixels, self.geometry.tip), frame.exposed_at

    def stream(self, pattern: Callable[[int], tuple[Array, int]]) -> Iterator[Shot | None]:
        """Show each step's pattern for its number of frames, without waiting for the answers.

        Frames arrive some time after they are exposed, and are matched to patterns by their time
        stamps. Those still on their way from the light shown before are step -1, and one that
        saw a change of light comes as None. If this thread runs late, a pattern
        stays until a whole frame has seen it.
        """
        if self.clock.monotonic() - self._exposed[-1] > 0.5:
            self.read_any()  # to learn when frames start
        earlier = self._steady_from, CLEAR_SHARE * self.period / 2, -1, np.array(self.lights.levels)
        shown = deque([earlier], maxlen=16)
        for step in count():
            levels, hold = pattern(step)
            period = self.period
            clearance = CLEAR_SHARE * hold * period / 2
            since = self.show(levels)
            shown.append((since, clearance, step, np.array(self.lights.levels)))
            middle = self._exposed[-1] + self.pace.delay
            middle += math.ceil((since + clearance - middle) / period) * period
            change_at = middle + hold * period / 2
            # A frame that is due just before the change is read after it, so as not to delay it.
            while self._exposed[-1] + min(self._lags) + 1.25 * period < change_at:
                picture, exposed_at = self.read_any()
                yield self._attribute(picture, exposed_at, shown)
                if self.clock.monotonic() >= change_at and self._is_up_to_date(period):
                    break
            self.clock.sleep(max(change_at - self.clock.monotonic(), 0))

    def series(self, patterns: Sequence[Array] | Array, hold: int) -> list[Shot]:
        """One shot under each pattern. The last pattern stays on."""
        shots: dict[int, Shot] = {}
        frames = count()
        last = len(patterns) - 1
        while len(shots) <= last:
            order = [index for index in range(last) if index not in shots]

            def pattern(step: int, order: list[int] = order) -> tuple[Array, int]:
                return patterns[order[step] if step < len(order) else last], hold

            for shot in self.stream(pattern):
                if next(frames) > MOST_LOST_FRAMES:
                    raise CameraError("The camera loses too many frames. Check its cable.")
                if shot and 0 <= shot.step < len(order):
                    shots[order[shot.step]] = shot
                elif shot and shot.step >= len(order):
                    shots[last] = shot
                    break
        self._steady_from = shots[last].exposed_at
        return [shots[index] for index in range(len(patterns))]

    def _is_up_to_date(self, period: float) -> bool:
        return self._lags[-1] < min(self._lags) + period

    def _attribute(
        self, picture: Image, exposed_at: float, shown: Iterable[tuple[float, float, int, Array]]
    ) -> Shot | None:
        middle, until = exposed_at + self.pace.delay, math.inf
        for since, clearance, step, levels in reversed(list(shown)):
            if since + clearance <= middle <= until - clearance:
                return Shot(picture, exposed_at, step, levels)
            until = since
        return None

    def _settings_for(self, geometry: Geometry) -> CameraSettings:
        settings = self._camera.settings
        return replace(settings, rotate=geometry.rotate, mirror=geometry.mirror, crop=geometry.crop)

    def _next_frame(self) -> Frame:
        while True:
            self._tick()
            with suppress(CameraStarting):  # each try has already waited for the driver
                return self._camera.read()


def _tip_right(picture: Image, tip: Tip) -> Image:
    return picture if tip == "right" else np.rot90(picture, QUARTER_TURNS[tip])
