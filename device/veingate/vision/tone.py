"""A camera's tone curve: from its grey levels to the light that made them, and how to measure it.

Light adds up and grey does not, so ambient light is subtracted, and LEDs are compared, only after
the curve has been undone.
"""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from veingate.values import Value
from veingate.vision.frame import Floats, Image

Array = NDArray[np.float64]

STANDARD_GAMMA = 2.2
TARGET_GREY = 120
CLIPPED_GREY = 233  # many USB cameras stop at 235
HEADROOM = 3.5  # between a well-lit finger and clipping, for bright joints and bright patterns
KNOTS = np.array([0.02, 0.05, 0.1, 0.17, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 1.0])
STIFFNESS = 0.02  # how much a fit resists bending, against the weight of all its measurements


class Tone(Value):
    """A power law, bent to fit. Light runs from 0 at the black level to 1 at white."""

    black: float = 0.0
    gamma: float = STANDARD_GAMMA
    bends: tuple[float, ...] = ()  # added to the log of the light at `KNOTS` of the way to white

    def light(self, picture: Image) -> Floats:
        return np.asarray(cv2.LUT(picture, _light_table(self)), np.float32)

    def light_of(self, grey: Array | Floats | float) -> Array:
        """Odd about the black level, so that noise in a dark frame averages to nothing."""
        above = (np.asarray(grey, np.float64) - self.black) / (255 - self.black)
        logs = np.log(np.abs(above) + 1e-9)
        bend = np.interp(logs, np.log(KNOTS), self.bends) if self.bends else 0
        return np.asarray(np.sign(above) * np.exp(self.gamma * logs + bend))

    def grey_of(self, light: Array) -> Array:
        return np.interp(light, _light_table(self), np.arange(256))

    @property
    def target(self) -> float:
        """The light of a well-lit finger."""
        table = _light_table(self)
        return float(min(table[TARGET_GREY], table[CLIPPED_GREY] / HEADROOM))

    def standard_picture(self, light: Floats) -> Image:
        return np.asarray(cv2.convertScaleAbs(self.standard_grey(light)), np.uint8)

    def standard_grey(self, light: Floats) -> Floats:
        """Light as every reader shows it, whatever its camera: the target is `TARGET_GREY`."""
        share = np.maximum(light, 0) / np.float32(self.target)
        return np.asarray(TARGET_GREY * share ** np.float32(1 / STANDARD_GAMMA), np.float32)


@lru_cache(4)
def _light_table(tone: Tone) -> Floats:
    return np.maximum.accumulate(tone.light_of(np.arange(256.0))).astype(np.float32)


def fit_tone(dark: Floats, lit: Floats, levels: Array, black: float) -> Tone:
    """The curve under which the light that the LEDs add is in proportion to their level.

    `dark` has the greys of some patches of a still scene with the LEDs off, and `lit` has a row of
    them for each of the rising `levels`. From one level to the next, the log of each patch's
    light must rise as the log of the level does. That is linear in the curve's values at its
    knots, except for the ambient light, which each round takes from the curve of the last.
    """
    tone = Tone(black)
    is_telling = (lit < CLIPPED_GREY) & (lit > dark + 4)
    rung, patch = np.nonzero(is_telling[:-1] & is_telling[1:])
    if len(rung) < 4 * len(KNOTS):
        return tone
    lower, upper, off = lit[rung, patch], lit[rung + 1, patch], dark[patch]
    weights = np.minimum((lower - off) / 40, 1)  # the darkest greys are the coarsest
    rises = _knot_shares(upper, black) - _knot_shares(lower, black)
    slopes = np.diff(np.eye(len(KNOTS)), axis=0) / np.diff(np.log(KNOTS))[:, None]
    bending = STIFFNESS * np.sqrt((weights**2).sum() / len(KNOTS)) * np.diff(slopes, axis=0)
    for _ in range(6):
        ambient = tone.light_of(off)
        added = [np.log(1 - ambient / tone.light_of(grey)) for grey in (lower, upper)]
        wanted = np.diff(np.log(levels))[rung] + added[0] - added[1]
        system = np.vstack([rises * weights[:, None], bending])[:, :-1]  # white stays at 1
        goal = np.concatenate([wanted * weights, np.zeros(len(bending))])
        logs = np.append(np.linalg.lstsq(system, goal)[0], 0)
        gamma = float(np.clip((logs[1] - logs[0]) / np.log(KNOTS[1] / KNOTS[0]), 0.7, 3))
        tone = Tone(black, gamma, tuple((logs - gamma * np.log(KNOTS)).tolist()))
    return tone


def _knot_shares(greys: Floats, black: float) -> Array:
    """For each grey, how much the value at each knot counts towards the curve there."""
    logs = np.log(np.maximum(greys - black, 1e-3) / (255 - black))
    return np.column_stack([np.interp(logs, np.log(KNOTS), knot) for knot in np.eye(len(KNOTS))])
