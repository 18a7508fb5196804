"""Watching the glass under the pilot light, for a finger to arrive or to leave."""

import math
from collections import deque

from veingate.reader.imager import Imager
from veingate.reader.led_health import LedHealth
from veingate.vision import presence
from veingate.vision.calibration import uncalibrated_response
from veingate.vision.exposure import LEDS
from veingate.vision.frame import Image
from veingate.vision.liveness import Response
from veingate.vision.presence import PILOT, SURVEY, Glass
from veingate.vision.presence_dirt import is_dirty
from veingate.vision.tone import Array

LOOK_SECONDS, LOOKS = 0.24, 3  # a change that is no shadow must last this many looks
SURVEYS_IN_DOUBT = 2  # in a row, after which the glass counts as covered
RESURVEY_SECONDS = 3.5  # between surveys of a covered glass
DOUBT_SECONDS = 5.0  # after this, a glass that is dimmer than before, but clear, counts as empty
UNLIT_SECONDS = 3.0
COVERED_SECONDS = 20.0
DIRT_SECONDS = 3.0

DIRTY = "The glass is dirty. Wipe it with a soft cloth."
COVERED = "Something has been lying on the glass for a while. Take it off."


class GlassWatcher:
    """Knows the empty glass, and from it the state of the LEDs."""

    def __init__(self, imager: Imager) -> None:
        self._imager = imager
        self._now = imager.clock.monotonic
        self._covered_since = math.inf
        self._dirt: deque[bool] = deque([False], maxlen=2)
        self._dirt_due = -math.inf
        self.forget()

    def forget(self) -> None:
        """The camera's settings have changed, so nothing measured before holds."""
        self.glass: Glass | None = None
        self._whole: Glass | None = None  # the last in which every LED was in sight
        self._latest: Glass | None = None  # the last survey, even of a covered glass
        self._leds = LedHealth(self._imager)
        self._survey_due = math.inf
        self._most_shadowed = 0

    @property
    def response(self) -> Response:
        assert self.glass is not None
        if calibration := self._imager.calibration:
            return calibration.response(self._leds.strengths)
        return uncalibrated_response(self._whole or self.glass, self._leds.strengths > 0)

    @property
    def faults(self) -> list[str]:
        return self._leds.faults

    @property
    def attention(self) -> list[str]:
        covered = [COVERED] if self._covered_for() > COVERED_SECONDS else []
        return [*covered, *([DIRTY] if all(self._dirt) else []), *self._leds.attention]

    @property
    def sight(self) -> str:
        """What the reader has seen while it waited, and what to do about it."""
        if self.glass and self._covered_for() < 0:
            if not self._most_shadowed:
                return (
                    "The LEDs stayed in plain sight, so nothing came between them and the camera. "
                    "If a finger was there, aim the camera with `veingate watch`."
                )
            return (
                f"Something hid {self._most_shadowed} of the {LEDS} LEDs, and a finger must hide "
                "most of them. Slide it further in."
            )
        if self._latest and self._latest.is_clear and self._latest is not self.glass:
            return (
                "The LEDs were in sight, but the picture kept changing. Shield the reader from "
                "lamps. If that is not it, the camera's automatic gain cannot be turned off."
            )
        in_sight = int(self._latest.in_sight.sum()) if self._latest and not self.glass else 0
        return (
            f"The camera saw {in_sight} of the {LEDS} LEDs directly, so the glass seemed covered. "
            "Clear it, and check with `veingate watch` that the empty reader shows all five."
        )

    def is_empty(self) -> bool:
        """Take a look, with a survey unless every LED is where it was."""
        self._imager.show(PILOT)
        if self.glass and any(not self.glass.shadowed(self._imager.read()[0]) for _ in range(2)):
            self._covered_since = math.inf
            return True
        return self._survey()

    def await_finger(self) -> bool:
        """Returns once something may lie on a glass that was empty. The pilot must be on.

        It is sure only if this returns True. A shadow in one frame may be a late pulse instead.
        """
        shades: deque[Array] = deque(maxlen=LOOKS)
        look_due, doubts, self._covered_since = -math.inf, 0, math.inf
        while True:
            assert self.glass is not None
            picture, at = self._imager.glance()
            if self.glass.is_covered(picture):
                self._covered_since, self._most_shadowed = self._now(), 0
                return False
            if at < look_due:
                continue
            look_due = at + LOOK_SECONDS
            shades.append(self.glass.shade(picture))
            has_drifted = len(shades) == LOOKS and presence.has_drifted(shades)
            if has_drifted:
                self._most_shadowed = max(self._most_shadowed, self.glass.shadowed(picture))
            if has_drifted or self._now() > self._survey_due:
                shades.clear()
                # What throws no shadow, yet is unlike the glass, may be a sheet or a late pulse.
                doubts = 0 if self._survey() else doubts + 1
                if doubts == SURVEYS_IN_DOUBT:
                    return True
                self._covered_since = math.inf
            elif presence.is_unchanged(shades[-1]):
                doubts = 0
                if len(shades) == 1 and self._imager.calibration:  # which proves the exposure
                    self._imager.lights.set(PILOT, idle=True)
                self._look_for_dirt(picture, at)

    def await_lift(self) -> None:
        self._imager.show(PILOT)
        survey_due, bare_frames = min(self._covered_since, self._now()) + RESURVEY_SECONDS, 0
        while bare_frames < 2:
            picture, _ = self._imager.read() if bare_frames else self._imager.glance()
            if self.glass:
                bare_frames = bare_frames + 1 if self._is_bare(picture, self.glass) else 0
            elif self._latest and self._has_brightened(picture, self._latest):
                survey_due = -math.inf
            if self._now() > survey_due and not bare_frames:
                if self._survey():
                    break
                survey_due = self._now() + RESURVEY_SECONDS
        if bare_frames and self.faults:  # what seemed to cover the glass was dead LEDs
            self._survey_due = -math.inf
        self._covered_since = math.inf

    def _is_bare(self, picture: Image, glass: Glass) -> bool:
        if self._latest is not glass and self._latest and self._latest.is_clear:
            return presence.is_unchanged(glass.shade(picture))  # what lay there threw no shadow
        return not glass.shadowed(picture)

    def _has_brightened(self, picture: Image, before: Glass) -> bool:
        """With no empty glass to go by, any sign that the LEDs are in sight is worth a survey."""
        brightest = float(self._imager.tone.light_of(float(picture[::2, ::2].max())))
        return before.is_clear or brightest > 3 * before.pilot[0].max() + 0.02

    def _look_for_dirt(self, picture: Image, at: float) -> None:
        if at >= self._dirt_due:
            calibration = self._imager.calibration
            self._dirt.append(is_dirty(picture, calibration.clean_glass if calibration else None))
            self._dirt_due = at + DIRT_SECONDS

    def _survey(self) -> bool:
        """Light each LED in turn, and keep the result if the glass proves to be empty."""
        self._latest = glass = survey_glass(self._imager, self.glass)
        as_before = self.glass is None or glass.follows(self.glass)
        is_empty = glass.steady and glass.is_clear
        is_empty &= as_before or self._covered_for() > DOUBT_SECONDS
        if is_empty or self._covered_for() > UNLIT_SECONDS:
            self._leds.find_dead(~glass.in_sight)
            self._imager.show(PILOT)
        if is_empty:
            self.glass, self._covered_since = glass, math.inf
            self._whole = glass if glass.in_sight.all() else self._whole
            self._leds.compare(glass)
            self._survey_due = self._now() + self._leds.seconds_until_next_survey
        else:
            self._covered_since = min(self._covered_since, self._now())
        return is_empty

    def _covered_for(self) -> float:
        return self._now() - self._covered_since


def survey_glass(imager: Imager, earlier: Glass | None = None) -> Glass:
    """If the patterns ran into one another or a pulse was late, they are shown again slowly."""
    # The briefest overlap with another LED's pattern would show that LED's dot too.
    hold = max(math.ceil(imager.exposure_us / 1e6 / imager.period + 0.6), imager.pace.hold)
    pictures = [shot.picture for shot in imager.series(SURVEY, hold)]
    glass = presence.survey(pictures, imager.tone, earlier)
    if glass.is_clear and glass.steady:
        return glass
    # Until the camera's timing has been proved, a glass that seems covered may be the wrong frames.
    if not glass.is_clear and (imager.calibration or earlier):
        return glass
    return presence.survey([imager.measure(levels, 1) for levels in SURVEY], imager.tone, earlier)
