"""The camera and the LEDs worked together, so that every picture is known with its light."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from statistics import median

import numpy as np

from veingate.clocks import Clock
from veingate.hardware.camera import Camera
from veingate.hardware.lights import Lights
from veingate.hardware.source import CameraError, CameraStarting, Frame, Wanted
from veingate.reader.tap import Tap
from veingate.settings import Tip
from veingate.vision.calibration import Calibration, Pace
from veingate.vision.frame import Image
from veingate.vision.geometry import Geometry
from veingate.vision.tone import Array, Tone

USUAL_READOUT = 0.024  # seconds for a rolling shutter to cross the sensor, until it is measured
FINGER_READOUT = 0.16  # of a frame's period: from reading a finger's middle row to reading its edge
CLEAR_SHARE = 0.75  # the most of a pattern's time that its frame may need; the rest allows lateness
SOONEST_GLANCE, LATEST_GLANCE = 0.028, 0.12  # seconds after the last
FEWEST_GAPS = 3  # between consecutive frames, from which the frame rate is known
MOST_LOST_FRAMES = 200  # in one series of patterns
LOSES_FRAMES = (
    "The camera loses too many frames. Plug it straight into the Pi, and stop other programs."
)


@dataclass(frozen=True)
class Shot:
    picture: Image  # the fingertip points right
    exposed_at: float
    step: int  # which pattern of a stream lit it
    levels: Array


@dataclass
class Showing:
    """A pattern on the LEDs, and the middle of the frame that is meant to see it."""

    step: int
    levels: Array
    clearance: float  # for how long it must shine on either side of a frame's middle
    since: float
    middle: float
    until: float = math.inf

    def lights(self, middle: float) -> bool:
        return self.since + self.clearance <= middle <= self.until - self.clearance


class Imager:
    """`tick` is called before each frame. It may raise, which is how work is interrupted.

    `tone` is the camera's curve, if that is known. It stands until a calibration has measured one.
    """

    def __init__(
        self,
        camera: Camera,
        lights: Lights,
        *,
        tip: Tip = "right",
        tone: Tone | None = None,
        clock: Clock = time,
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        self._camera, self.lights, self.clock = camera, lights, clock
        self._tick = tick
        self.tap = Tap()
        self.settings = settings = camera.settings
        self._configured = Geometry(settings.rotate, settings.mirror, settings.crop, tip)
        self._known_tone = tone
        self._exposed_at = -math.inf
        self._gaps: deque[float] = deque(maxlen=15)
        self._lags = deque([math.inf], maxlen=128)
        self._changed_at = self._steady_from = -math.inf
        self.use(None)

    def use(self, calibration: Calibration | None) -> None:
        """Set the camera as calibrated, or else as configured."""
        self.calibration = calibration
        if calibration:
            self.geometry, self.tone = calibration.geometry, calibration.tone
            if self._known_tone and not self.tone.bends:
                self.tone = self._known_tone
            self.set_exposure(calibration.exposure_us, calibration.gain or self.settings.gain)
            self.pace = calibration.pace
        else:
            self.geometry, self.tone = self._configured, self._known_tone or Tone()
            self.set_exposure(self.settings.exposure_us, self.settings.gain)

    def set_exposure(self, exposure_us: int, gain: float) -> None:
        self.exposure_us, self.gain = exposure_us, gain
        self.pace = Pace((USUAL_READOUT + exposure_us / 1e6) / 2)
        self._camera.set_exposure(exposure_us, gain)

    @property
    def period(self) -> float:
        """Seconds from one frame to the next."""
        while len(self._gaps) < FEWEST_GAPS:
            self.read_any()
        return median(self._gaps)

    def show(self, levels: Iterable[float]) -> float:
        """Set a steady light. Returns the time at which it takes effect, on average."""
        steady_from = self.lights.set(levels)
        self._changed_at = steady_from - self.lights.period / 2
        self._steady_from = max(self._steady_from, steady_from)
        self.tap.light(self._changed_at)
        return self._changed_at

    def read(self) -> tuple[Image, float]:
        """The next frame that the steady light alone has lit, and when it was exposed."""
        while True:
            picture, exposed_at = self.read_any(self._steady_from)
            if exposed_at >= self._steady_from:
                return picture, exposed_at

    def glance(self) -> tuple[Image, float]:
        """As `read`, for a long wait. It may skip frames that come fast or show nothing new."""
        if self._exposed_at < self._steady_from:
            return self.read()
        last = self._exposed_at
        return self._read(Wanted(last + SOONEST_GLANCE, last + LATEST_GLANCE, SOONEST_GLANCE))

    def read_any(self, after: float = -math.inf) -> tuple[Image, float]:
        return self._read(Wanted(after))

    def _read(self, wanted: Wanted) -> tuple[Image, float]:
        frame = self._next_frame(wanted)
        gap = frame.exposed_at - self._exposed_at
        if wanted.after <= self._exposed_at and gap < 0.25:
            self._gaps.append(gap)
        self._exposed_at = frame.exposed_at
        now = self.clock.monotonic()
        self._lags.append(now - frame.exposed_at)
        self.tap.frame(frame, now)
        if unsettled := self.lights.suit_exposure(frame.exposure_us):
            self._steady_from = now + unsettled
        return self.geometry.arrange(frame.pixels), frame.exposed_at

    def measure(self, levels: Iterable[float], frames: int = 3) -> Image:
        """A picture under a steady light, which needs nothing to be known of the camera's timing.

        It is the median of several frames, so that one with a late pulse does no harm.
        """
        while self.lights.resting:
            self.lights.off()
            self.read_any()
        self.show(levels)
        pictures, stamps = zip(*(self.read() for _ in range(frames)), strict=True)
        self.tap.picture(self.lights.levels, stamps)
        return median_picture(pictures)

    def stream(self, pattern: Callable[[int], tuple[Array, int]]) -> Iterator[Shot | None]:
        """Show each step's pattern for its number of frames, without waiting for the answers.

        Frames arrive some time after they are exposed, and are matched to patterns by their time
        stamps. The first to come is step -1, under the light that was on before. A frame that saw
        a change of light comes as None. If this thread runs late, a pattern stays until a whole
        frame has seen it.
        """
        if self.clock.monotonic() - self._exposed_at > 0.5 or self._exposed_at < self._steady_from:
            self.read()  # to learn when frames start
        period = self.period
        waiting = deque([self._showing(-1, 1, self._changed_at)])
        change_at = waiting[0].middle + self.pace.hold * period / 2
        for step in count():
            # A frame that is due just before the change is read after it, so as not to delay it.
            while waiting and self._arrival_of(waiting[0]) + period / 4 < change_at:
                yield self._collect(waiting)
                if self.clock.monotonic() >= change_at and len(waiting) < 3:
                    break
            self.clock.sleep(max(change_at - self.lights.period / 2 - self.clock.monotonic(), 0))
            levels, hold = pattern(step)
            since = self.show(levels)
            if waiting:
                waiting[-1].until = since
            waiting.append(self._showing(step, hold, since))
            change_at = waiting[-1].middle + hold * period / 2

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
                    raise CameraError(LOSES_FRAMES)
                if shot and 0 <= shot.step < len(order):
                    shots[order[shot.step]] = shot
                elif shot and shot.step >= len(order):
                    shots[last] = shot
                    break
        self._steady_from = shots[last].exposed_at
        for _, shot in sorted(shots.items()):
            self.tap.picture(shot.levels, [shot.exposed_at])
        return [shots[index] for index in range(len(patterns))]

    def _showing(self, step: int, hold: int, since: float) -> Showing:
        """The light that is on now, with the first unread frame that can see it whole."""
        period, last_middle = self.period, self._exposed_at + self.pace.delay
        needed = self.exposure_us / 2e6 + FINGER_READOUT * period + self.lights.period / 2
        clearance = min(needed, CLEAR_SHARE * hold * period / 2)
        frames = math.ceil(max((since + clearance - last_middle) / period, 1))
        levels = np.array(self.lights.levels)
        return Showing(step, levels, clearance, since, last_middle + frames * period)

    def _arrival_of(self, showing: Showing) -> float:
        return showing.middle - self.pace.delay + min(self._lags)

    def _collect(self, waiting: deque[Showing]) -> Shot | None:
        """The frame for the oldest pattern that waits for one or, if that was lost, a later one."""
        after = waiting[0].middle - self.pace.delay - self.period / 2
        picture, exposed_at = self.read_any(after)
        middle = exposed_at + self.pace.delay
        showing = waiting.popleft()
        while waiting and middle >= waiting[0].since:
            showing = waiting.popleft()
        if not showing.lights(middle):
            return None
        return Shot(picture, exposed_at, showing.step, showing.levels)

    def _next_frame(self, wanted: Wanted) -> Frame:
        while True:
            self._tick()
            with suppress(CameraStarting):  # each try has already waited for the driver
                return self._camera.read_sensor(wanted)


def median_picture(pictures: Sequence[Image]) -> Image:
    return np.asarray(np.sort(pictures, 0, kind="stable")[len(pictures) // 2], np.uint8)
