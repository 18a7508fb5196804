"""Which LEDs are dead or have faded. Neither is concluded from one frame of short pulses."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from veingate.reader.imager import Imager
from veingate.vision.exposure import LEDS
from veingate.vision.presence import FAINTEST_GREYS, Glass, added_greys
from veingate.vision.tone import Array

TEST_LEVEL = 0.5  # one LED at this level shows through a finger, and may stay on for ever
FADED = 0.7  # of an LED's light when it was calibrated
SURVEYS = 4  # that must all find an LED faded

UNLIT = "The camera sees none of the LEDs. Check their supply, and that the glass is not covered."


def light_from_each(imager: Imager, leds: NDArray[np.bool_]) -> Array:
    """The most grey that each of these LEDs adds to the picture, with long pulses."""
    dark = imager.measure(np.zeros(LEDS), 1)
    patterns = TEST_LEVEL * np.eye(LEDS)[leds]
    return np.array([added_greys(imager.measure(pattern, 1), dark) for pattern in patterns])


class LedHealth:
    def __init__(self, imager: Imager) -> None:
        self._imager = imager
        self._dead = np.zeros(LEDS, bool)
        self._in_sight = np.ones(LEDS, bool)
        self._first_glows: Array | None = None
        self._recent = deque([np.ones(LEDS)] * SURVEYS, maxlen=SURVEYS)

    @property
    def strengths(self) -> Array:
        """Each LED's light against what it was. It is 1 unless the LED has surely faded or died."""
        has_faded = np.max(self._recent, 0) < FADED
        return np.asarray(np.where(has_faded, np.median(self._recent, 0), 1) * ~self._dead)

    @property
    def faults(self) -> list[str]:
        if self._dead.all():
            return [UNLIT]
        dead = np.flatnonzero(self._dead)
        return [f"LED {led + 1} gives no light. Check it and its wiring." for led in dead]

    @property
    def attention(self) -> list[str]:
        return [
            f"LED {led} has faded to {strength:.0%} of its light. Clean or replace it."
            for led, strength in enumerate(self.strengths, 1)
            if 0 < strength < 1
        ]

    @property
    def seconds_until_next_survey(self) -> float:
        """Of an empty glass that does not change. It is soon while any LED is in doubt."""
        may_have_faded = (self._recent[-1] < FADED) & (self.strengths == 1)
        may_be_hidden = ~self._in_sight & ~self._dead
        if (may_have_faded | may_be_hidden).any():
            return 1.0
        return 30.0 if self._dead.any() else 600.0

    def compare(self, glass: Glass) -> None:
        """Takes in a survey of the empty glass."""
        self._in_sight = glass.in_sight
        if self._first_glows is None:
            self._first_glows = glass.glows
        calibration = self._imager.calibration
        before = np.array(calibration.glows) if calibration and calibration.glows else None
        self._recent.append(glass.strengths(self._first_glows if before is None else before))

    def find_dead(self, suspects: NDArray[np.bool_]) -> None:
        """An LED that is out of sight may only be behind a finger."""
        dead = suspects.copy()
        if suspects.any():
            dead[suspects] = light_from_each(self._imager, suspects) < FAINTEST_GREYS
        self._dead = dead
