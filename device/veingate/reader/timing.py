"""The part of calibration that finds when to change the LEDs, and for how many frames."""

import math
from itertools import islice
from random import Random
from statistics import median

import numpy as np

from veingate.reader.capture import Capture, longest_hold
from veingate.reader.imager import Imager
from veingate.vision import calibration_fits as fits
from veingate.vision.calibration import Calibration, Pace
from veingate.vision.exposure import LEDS, middle_rows
from veingate.vision.presence import PILOT

TOGGLES = 10  # changes of light, spread over a frame's period, by which its timing is found
LOOKS = 14  # at each pace that is tried
GOOD_MISFIT = 0.07
CLEAR_GAIN = 0.7  # a slower pace is worth its time only if it cuts the misfit to this share


def find_pace(imager: Imager, calibration: Calibration, random: Random) -> Pace:
    """The quickest pace at which the finger answers the challenge about as well as at any."""
    delay = _measure_delay(imager, calibration.level)
    response = calibration.response(np.ones(LEDS))
    best, least_misfit = Pace(delay), math.inf
    for hold in range(1, longest_hold(imager) + 1):
        imager.pace = Pace(delay, hold)
        imager.show(PILOT)
        looks = islice(Capture(imager, response, random).looks, LOOKS)
        misfits = [look.answer.misfit if look and look.answer else math.inf for look in looks]
        misfit = median(misfits[LOOKS // 4 :])
        if misfit < CLEAR_GAIN * least_misfit:
            best, least_misfit = imager.pace, misfit
        if least_misfit < GOOD_MISFIT:
            break
    return best


def _measure_delay(imager: Imager, level: float) -> float:
    offsets, changed = [], []

    def look() -> tuple[float, float]:
        picture, exposed_at = imager.read_any()
        return exposed_at, float(imager.tone.light(middle_rows(picture)[:, ::4]).mean())

    lights = [
        imager.tone.light(middle_rows(imager.measure(np.full(LEDS, one)))) for one in (level, 0)
    ]
    lit, dark = (float(light.mean()) for light in lights)
    for toggle in range(TOGGLES):
        imager.clock.sleep(imager.period * toggle / TOGGLES)
        was, light = (lit, dark) if toggle % 2 else (dark, lit)
        changed_at = imager.show(np.full(LEDS, 0.0 if toggle % 2 else level))
        frames = [look()]
        while frames[-1][0] < changed_at + imager.period / 2:
            frames.append(look())
        offsets += [exposed_at - changed_at for exposed_at, _ in frames]
        changed += [(seen - was) / (light - was or 1) for _, seen in frames]
    return fits.delay_of(np.array(offsets), np.array(changed))
