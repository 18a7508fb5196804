"""The part of calibration that finds the exposure, the gain and the tone curve, on a still finger.

Nothing that the camera says of itself is believed: each setting is judged by the light it gives.
"""

import math

import numpy as np

from veingate.errors import VeingateError
from veingate.hardware.settings import MOST_GAIN
from veingate.reader.imager import Imager
from veingate.reader.selftest import AUTOMATIC_GAIN, Finding, drifts_darker, finding
from veingate.vision import exposure
from veingate.vision.exposure import LEDS, USUAL_LEVEL
from veingate.vision.frame import Floats, Image, resize
from veingate.vision.presence import Glass
from veingate.vision.tone import CLIPPED_GREY, STANDARD_GAMMA, TARGET_GREY, Tone, fit_tone

GOOD_LEVELS = (0.24, 0.42)  # a finger twice as thick, or four times as thin, fits the LEDs' range
SHORTEST_US, LONGEST_US, STEP_US = 500, 28_000, 100
QUICK_SHARE = 0.42  # of a frame's period: an exposure that lets each frame have a light of its own
LONGEST_SHARE = 0.85
MOST_ROUNDS = 7
LONGER, LEAST_RISE = 1.3, 0.02  # an exposure this much longer must add this share to the grey
RUNGS = np.array([0.14, 0.23, 0.38, 0.62, 1])  # levels with pulses long enough to come out right
PARTLY = np.array([1, 1, 1, 0, 0])  # so that one picture shows both bright and dim skin

TOO_DARK = (
    "Too little light reaches the camera. Check that its lens has no infrared-cut filter and that "
    "the LEDs have their 5 V, or calibrate with a thinner finger."
)
TOO_BRIGHT = "Too much light reaches the camera. Fit larger LED resistors."


class Metering:
    def __init__(self, imager: Imager, glass: Glass) -> None:
        """`glass` is the empty glass, as the whole sensor saw it at the present exposure."""
        self._imager, self._glass = imager, glass
        self.level = USUAL_LEVEL  # of the LEDs, which shows the finger at the target grey
        self._needed = USUAL_LEVEL  # the same, were it not for the LEDs' limits
        self._longest_us = min(LONGEST_US, LONGEST_SHARE * imager.period * 1e6)
        self._black = float(np.median(glass.tone.grey_of(glass.ambient[0])))
        self._is_capped = False

    def require_fixed_gain(self) -> None:
        """Four times the light must give a brighter finger, which then stays as bright."""
        self._find_level()
        level = min(self.level, 0.5)

        def seems_automatic() -> bool:
            dim = self._grey(level / 2, frames=7)
            return drifts_darker(self._imager, 2 * level) or self._grey(2 * level) < dim + 3

        is_readable = 0.2 * TARGET_GREY < self._grey(level / 2) < 0.9 * CLIPPED_GREY
        if is_readable and seems_automatic() and seems_automatic():
            raise VeingateError(AUTOMATIC_GAIN)

    def set_exposure(self) -> None:
        """Gain adds noise, so it is raised only once the exposure is as long as it can be."""
        imager, (low, high) = self._imager, GOOD_LEVELS
        proven_us = 0
        for _ in range(MOST_ROUNDS):
            now = imager.exposure_us, imager.gain
            change = 1 if low <= self._needed <= high else self._needed / USUAL_LEVEL
            better = self._settings_for(math.prod(now) * change)
            if better[0] > proven_us and self._is_honoured(*better):
                proven_us = better[0]
            elif better[0] > proven_us:
                self._longest_us, self._is_capped = 0.85 * better[0], True
                better = self._settings_for(math.prod(now) * change)
            imager.set_exposure(*better)
            if better == now:
                break
            self.level = float(np.clip(self._needed * math.prod(now) / math.prod(better), 0.02, 1))
            self._find_level()

    def aim_at_target(self, tone: Tone) -> Finding:
        """Until the curve was known, the aim was a grey. In a linear camera that is too bright."""
        imager, low = self._imager, GOOD_LEVELS[0]

        def find_level() -> None:
            shown = float(tone.light_of(self._grey(self.level)))
            self._needed = self.level * tone.target / max(shown, 1e-6)
            self.level = float(np.clip(self._needed, 0.02, 1))

        find_level()
        if self.level < low:
            product = imager.exposure_us * imager.gain * self.level / USUAL_LEVEL
            imager.set_exposure(*self._settings_for(product))
            self.level = USUAL_LEVEL
            find_level()
        remedy = TOO_DARK if self._needed > 2.5 else TOO_BRIGHT if self._needed < low / 4 else ""
        cap = ", which is near the longest that the camera really gives" if self._is_capped else ""
        detail = f"{imager.exposure_us} µs{cap}; gain {imager.gain:.1f}; LEDs at {self.level:.0%}"
        return finding("exposure", detail, remedy)

    def measure_tone(self) -> tuple[Tone, Finding]:
        imager = self._imager
        levels = (RUNGS * np.clip(self.level / USUAL_LEVEL, 0.5, 1)).round(2)
        dark = imager.measure(np.zeros(LEDS))
        black = float(np.quantile(resize(dark.astype(np.float32), 24, 32), 0.1))
        lit = np.array([self._patches(imager.measure(level * PARTLY)) for level in levels])
        tone = fit_tone(self._patches(dark), lit, levels, black)
        lights = tone.light_of(np.array([TARGET_GREY / 2, TARGET_GREY, 1.5 * TARGET_GREY]))
        low, high = lights[1:] / lights[:-1]
        detail = f"grey 120 has {low:.1f} times the light of 60, and 180 {high:.1f} times that"
        return tone, finding("tone curve", detail)

    def _settings_for(self, product: float) -> tuple[int, float]:
        """The exposure and the gain whose product is nearest to this one."""
        quick_us = min(max(QUICK_SHARE * self._imager.period * 1e6, 7000), self._longest_us)
        if quick_us < product < quick_us * GOOD_LEVELS[1] / USUAL_LEVEL:
            product = quick_us  # the LEDs can make up the rest
        exposure_us = int(max(min(product, self._longest_us), SHORTEST_US) // STEP_US * STEP_US)
        gain = round(float(np.clip(product / exposure_us, 1, MOST_GAIN)), 1)
        return exposure_us, gain

    def _is_honoured(self, exposure_us: int, gain: float) -> bool:
        """Some cameras stop lengthening the exposure, yet read back whatever is set.

        The PWM would then not fit the true exposure, and its pulses would show as bands. One LED
        fully on has no pulses, and must look brighter in a longer exposure than in this one.
        """
        imager, patches = self._imager, []
        for asked_us in (exposure_us, round(LONGER * exposure_us)):
            imager.set_exposure(asked_us, gain)
            patches.append(self._patches(imager.measure(np.eye(LEDS)[LEDS // 2])))
        shorter, longer = patches
        least = min((shorter.max() + self._black) / 2, TARGET_GREY / 2)
        is_telling = (shorter > least) & (shorter < 0.8 * CLIPPED_GREY)
        if not is_telling.any():
            return True
        return bool(np.median((longer / shorter)[is_telling]) > 1 + LEAST_RISE)

    def _find_level(self) -> None:
        for _ in range(6):
            level, grey = self.level, self._grey(self.level, frames=1)
            self.level = exposure.next_level(level, grey)
            if abs(grey / TARGET_GREY - 1) < 0.06 or level == self.level:
                break
        shortfall = max(TARGET_GREY - self._black, 1) / max(grey - self._black, 1)
        power = STANDARD_GAMMA if abs(shortfall - 1) < 0.1 else 1.5  # too small a step is safe
        self._needed = level * min(shortfall**power, exposure.GREATEST_STEP)

    def _grey(self, level: float, frames: int = 3) -> float:
        picture = self._imager.measure(np.full(LEDS, level), frames)
        return float(np.median(self._patches(picture)))

    def _patches(self, picture: Image) -> Floats:
        """The greys of small patches of the finger, along the row of LEDs."""
        places = self._glass.places
        ends = places[np.argsort(places[:, np.ptp(places, 0).argmax()])[[0, -1]]]
        along = (ends[1] - ends[0]) / 40
        steps, sides = np.mgrid[0:41, -2:3].reshape(2, -1, 1)
        rows, columns = (ends[0] + steps * along + sides * along[::-1] * (1, -1)).T
        side = math.ceil(np.abs(along).max())
        return exposure.sample(picture.astype(np.float32), columns, rows, (side, side))
