"""Watching the glass under the pilot light, for a finger to arrive or to leave."""

import math

import numpy as np

from veingate.reader.imager import LONGEST_HOLD, Imager
from veingate.vision import presence
from veingate.vision.calibration import uncalibrated_response
from veingate.vision.exposure import LEDS, Array, Tone
from veingate.vision.frame import Image
from veingate.vision.liveness import Response
from veingate.vision.presence import PILOT, SURVEY, Glass
from veingate.vision.presence_dirt import is_dirty

LOOK_SECONDS, GLANCE_CHANGE = 0.25, 0.03  # between full looks at the glass, unless a glance differs
SETTLED_SECONDS = 0.3  # a change that is no shadow must last this long before it is looked into
RESURVEY_SECONDS = 1.5  # between surveys of a covered glass
DOUBT_SECONDS = 5.0  # after this, a glass that is dimmer than before, but clear, counts as empty
UNLIT_SECONDS = 3.0
COVERED_SECONDS = 20.0
DIRT_SECONDS = 3.0
FADED = 0.7  # of an LED's light when it was calibrated

UNLIT = "The camera sees none of the LEDs. Check their supply, and that the glass is not covered."
DIRTY = "The glass is dirty. Wipe it with a soft cloth."
COVERED = "Something has been lying on the glass for a while. Take it off."


class Sentry:
    """Knows the empty glass, and from it the state of the LEDs."""

    def __init__(self, imager: Imager) -> None:
        self._imager = imager
        self._now = imager.clock.monotonic
        self.glass: Glass | None = None
        self._latest: Glass | None = None  # the last survey, even of a covered glass
        self._first_gains: Array | None = None
        self._covered_since = math.inf
        self._fading: list[str] = []
        self._is_dirty, self._dirt_due = False, -math.inf

    def forget(self) -> None:
        """The camera's settings have changed, so nothing measured before holds."""
        self.glass = self._latest = self._first_gains = None

    @property
    def response(self) -> Response:
        assert self.glass is not None
        if calibration := self._imager.calibration:
            return calibration.response(self.glass.gains)
        return uncalibrated_response(self.glass)

    @property
    def faults(self) -> list[str]:
        """With most LEDs dead the glass seems covered, but a finger would let some light by."""
        glass = self.glass
        if self._covered_for() > UNLIT_SECONDS and self._latest:
            if not self._latest.gains.any():
                return [UNLIT]
            if self._latest.bright_leds:
                glass = self._latest
        return [
            f"LED {led} gives no light. Check it and its wiring."
            for led, gain in enumerate(glass.gains if glass else [], 1)
            if gain == 0
        ]

    @property
    def attention(self) -> list[str]:
        covered = [COVERED] if self._covered_for() > COVERED_SECONDS else []
        return [*covered, *([DIRTY] if self._is_dirty else []), *self._fading]

    def is_empty(self) -> bool:
        """Take a look, with a survey unless the glass is just as it was."""
        self._imager.show(PILOT)
        if self.glass and presence.is_unchanged(self.glass.shade(self._imager.read()[0])):
            self._covered_since = math.inf
            return True
        return self._survey()

    def await_finger(self) -> None:
        """Returns once something lies on a glass that was empty. The pilot must be on."""
        settling, usual, look_due = Settling(), 0, -math.inf
        while True:
            assert self.glass is not None
            picture, at = self._imager.read()
            glance = self.glass.glance(picture)
            if at < look_due and abs(glance - usual) < GLANCE_CHANGE * usual:
                continue
            shade, look_due = self.glass.shade(picture), -math.inf
            if presence.is_unchanged(shade):
                settling, usual, look_due = Settling(), glance, at + LOOK_SECONDS
                self._look_for_dirt(picture, at)
            elif presence.is_shadow(shade):
                self._covered_since = self._now()
                return
            elif settling.seconds(shade, at) > SETTLED_SECONDS and not self._survey():
                return

    def await_lift(self) -> None:
        self._imager.show(PILOT)
        settling, surveyed_at, empty_frames = Settling(), self._now(), 0
        while empty_frames < 2:
            picture, at = self._imager.read()
            due = self._now() - surveyed_at > RESURVEY_SECONDS
            if self.glass:
                shade = self.glass.shade(picture)
                empty_frames = empty_frames + 1 if presence.is_unchanged(shade) else 0
                due |= settling.seconds(shade, at) > SETTLED_SECONDS and settling.has_moved
            elif self._latest:
                light = presence.readings(picture, Tone(), self._latest.probes) + 1e-2
                due |= settling.seconds(np.log(light), at) > 0 and settling.has_moved
            if due and not empty_frames:
                if self._survey():
                    break
                settling, surveyed_at = Settling(), self._now()
        self._covered_since = math.inf

    def _look_for_dirt(self, picture: Image, at: float) -> None:
        if at >= self._dirt_due:
            calibration = self._imager.calibration
            self._is_dirty = is_dirty(picture, calibration.background if calibration else None)
            self._dirt_due = at + DIRT_SECONDS

    def _survey(self) -> bool:
        """Light each LED in turn, and keep the result if the glass proves to be empty."""
        self._latest = glass = survey_glass(self._imager, self.glass.tone if self.glass else None)
        as_before = self.glass is None or glass.follows(self.glass)
        is_clear = glass.steady and glass.is_bright
        if not is_clear or not (as_before or self._covered_for() > DOUBT_SECONDS):
            self._covered_since = min(self._covered_since, self._now())
            return False
        self.glass, self._covered_since = glass, math.inf
        self._look_for_fading(glass.gains)
        return True

    def _look_for_fading(self, gains: Array) -> None:
        if self._first_gains is None:
            self._first_gains = gains
        calibration = self._imager.calibration
        before = calibration.gains if calibration else self._first_gains
        self._fading = [
            f"LED {led} has faded to {now / then:.0%} of its light. Clean or replace it."
            for led, (now, then) in enumerate(zip(gains, before, strict=True), 1)
            if 0 < now < FADED * then
        ]

    def _covered_for(self) -> float:
        return self._now() - self._covered_since


def survey_glass(imager: Imager, tone: Tone | None = None) -> Glass:
    """If the patterns ran into one another, they are shown again more slowly."""
    tone = imager.calibration.tone if imager.calibration else tone
    for hold in (imager.pace.hold, LONGEST_HOLD):
        glass = presence.survey([shot.picture for shot in imager.series(SURVEY, hold)], tone)
        if glass.steady or not glass.is_bright:
            break
    return glass


def await_clear_glass(imager: Imager) -> Glass:
    """For calibration, which needs every LED."""
    while True:
        glass = survey_glass(imager)
        if glass.steady and glass.bright_leds == LEDS:
            return glass


class Settling:
    """Times how long the zones have stayed as they are."""

    def __init__(self) -> None:
        self.has_moved = False
        self._zones: Array | None = None
        self._since = 0.0

    def seconds(self, zones: Array, at: float) -> float:
        if self._zones is None or not presence.is_unchanged(zones - self._zones):
            self.has_moved = self._zones is not None
            self._zones, self._since = zones, at
        return at - self._since
