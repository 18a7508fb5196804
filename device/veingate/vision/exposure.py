"""The LED levels that light a finger evenly, and the picture that they give.

Pictures here have the fingertip to the right, and greys are those of `Tone.standard_grey`.
"""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from veingate.vision.frame import Floats, Image
from veingate.vision.tone import CLIPPED_GREY, STANDARD_GAMMA, TARGET_GREY, Array, Tone

Shade = TypeVar("Shade", np.uint8, np.float32)

LEDS = 5
USUAL_LEVEL = 0.3  # for an average finger: long pulses are steady, and a thick finger needs more
DIMMEST_LEVEL, BRIGHTEST_LEVEL = 0.02, 0.8  # both leave room for a challenge round them
LEAST_SHARE = 0.15  # of the mean level: every LED stays lit enough to take part in a challenge
GREATEST_STEP = 8.0


def develop(lit: Sequence[Floats], dark: Floats, tone: Tone) -> Image:
    """The LEDs' own light in several frames, as one picture whose middle has the target grey."""
    light = sum(lit[1:], lit[0]) / np.float32(len(lit)) - dark
    middle = float(np.quantile(middle_rows(light)[::2, ::4], 0.6))
    gain = np.clip(tone.target / max(middle, 1e-6), 1, GREATEST_STEP)
    return tone.standard_picture(light * np.float32(gain))


def sample(shades: Floats, x: Array | Floats, y: Array | Floats, size: tuple[int, int]) -> Floats:
    """The mean of a patch of this width and height round each point."""
    columns, rows = (np.atleast_2d(one).astype(np.float32) for one in (x, y))
    smooth = cv2.blur(shades, size)
    sampled = cv2.remap(smooth, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(sampled, np.float32).reshape(x.shape)


def middle_rows(picture: NDArray[Shade]) -> NDArray[Shade]:
    """The fifth of a picture that lies under the LEDs, and that any finger covers."""
    return picture[len(picture) * 2 // 5 : len(picture) * 3 // 5]


def zone_means(profile: Array | Floats) -> Array:
    """The mean of each fifth of the last axis, from the knuckle to the tip."""
    starts = np.arange(LEDS + 1) * profile.shape[-1] // LEDS
    return np.asarray(np.add.reduceat(profile, starts[:-1], -1) / np.diff(starts))


def unevenness(greys: Array) -> float:
    """How far the worst zone is from the target grey, as a share of it."""
    return float(np.abs(greys / TARGET_GREY - 1).max())


def next_level(level: float, grey: float) -> float:
    """One step of all LEDs towards a camera's own target grey. It converges for any tone curve."""
    step = 0.25 if grey > 0.95 * CLIPPED_GREY else (TARGET_GREY / max(grey, 1)) ** 1.4
    return float(np.clip(level * min(step, GREATEST_STEP), DIMMEST_LEVEL, 1))


def balance(levels: Array, greys: Array, lobes: Array, clipped: Array) -> Array:
    """One adjustment: the levels that bring each zone to the target grey.

    `greys` are the zones as `levels` showed them, and `clipped` is the share of each that clipped.
    `lobes` is each LED's light along the finger.

    Lobes overlap, so the five levels are solved together. Where a bright joint lies between
    dark stretches no levels may even it out, and the worst zone is brought as near as it can be.
    """
    reach = zone_means(lobes / (levels @ lobes + 1e-12)).T  # zones by LEDs; times `levels` is 1
    wanted = (TARGET_GREY / np.maximum(greys, 1)) ** STANDARD_GAMMA
    wanted[clipped > 0.75] /= 2  # clipping hides how bright a zone really is
    system = reach / wanted.clip(1 / GREATEST_STEP, GREATEST_STEP)[:, None]
    result = levels / (system @ levels + 1e-12).mean()
    floor = np.clip(LEAST_SHARE * result.mean(), DIMMEST_LEVEL, BRIGHTEST_LEVEL)
    weights = np.ones(LEDS)
    for _ in range(16):
        weighted = system.T * weights
        normal, goal = weighted @ system, weighted.sum(1)
        for led in np.flatnonzero(normal.diagonal() > 1e-12).tolist() * 3:
            step = (goal[led] - normal[led] @ result) / normal[led, led]
            result[led] = min(max(result[led] + step, floor), BRIGHTEST_LEVEL)
        weights *= np.abs(system @ result - 1) + 0.02  # Lawson's way to the least worst error
        weights /= weights.mean()
    return np.asarray(result.clip(DIMMEST_LEVEL, BRIGHTEST_LEVEL))
