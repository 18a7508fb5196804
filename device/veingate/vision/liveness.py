"""The light challenge: random patterns, and whether a picture answers them as a finger does.

Dividing each lit frame by the mean of them all cancels the finger's own shading and leaves only
how the light changed along it. That must follow the patterns just shown, which a photo or a
recording cannot know, and must be spread out as tissue spreads it, which paper does not do.
"""

from dataclasses import dataclass
from random import Random

import numpy as np

from veingate.vision.exposure import LEDS
from veingate.vision.frame import Floats, blur, resize
from veingate.vision.tone import Array

PATTERNS = 3
PLACES = (np.arange(32) + 0.5) / 32  # along the picture, where each LED's light is tabulated
LANES = 3  # strips side by side along the finger, each of which must answer
SPREADS = np.geomspace(0.03, 0.4, 128)  # widths of an LED's glow, as shares of the picture's length
FEWEST_LEDS = LEDS - 1  # with fewer, a recording could guess the patterns
GREATEST_MOTION = 0.5


def draw_challenge(random: Random) -> Array:
    """Factors for each LED's level, a row for each pattern.

    Each LED goes once round a sine wave from a random phase, so the patterns' mean is 1: together
    they show the finger just as steady light would. Neighbours differ enough to show the spread,
    but are never opposed, since tissue would blur that away.
    """
    steps = [random.choice((-1, 1)) * random.uniform(0.6, 2.3) for _ in range(LEDS)]
    phases = random.uniform(0, 2 * np.pi) + np.cumsum(steps)
    depths = np.array([random.uniform(0.45, 0.7) for _ in range(LEDS)])
    turns = 2 * np.pi * np.arange(PATTERNS)[:, None] / PATTERNS
    return np.asarray(1 + depths * np.cos(phases + turns))


@dataclass(frozen=True)
class Response:
    """How this rig's LEDs show through a finger."""

    gains: Array  # each LED's strength; 0 if it is dead
    falloff: Array  # LEDs by `PLACES`: the log of an LED's light, times the spread squared
    usual: float  # the spread of an ordinary finger
    least: float
    most: float
    tolerance: float  # the greatest `Answer.misfit` of a live finger

    def lobes(self, along: Array, spread: float | Array) -> Array:
        """Each LED's light at these places, up to a factor that all LEDs at a place share."""
        falloff = np.stack([np.interp(along, PLACES, row) for row in self.falloff])
        logs = (falloff - falloff.max(0)) / np.asarray(spread)[..., None, None] ** 2
        return np.asarray(self.gains[:, None] * np.exp(logs))


def bell_falloff(centres: Array) -> Array:
    """The falloff of LEDs whose glow is a bell curve, for when no finger has been measured."""
    return np.asarray(-0.5 * (PLACES - centres[:, None]) ** 2)


@dataclass(frozen=True)
class Answer:
    spread: float  # the one that explains the frames best
    misfit: float  # what it leaves unexplained in the worst lane: 0 is nothing, 1 is everything
    live: bool
    is_sheet: bool  # it follows the patterns, but more sharply than tissue could


def judge_answer(skins: Floats, along: Array, shown: Array, response: Response) -> Answer:
    """`skins` is the LEDs' light on the finger under each of the levels in `shown`.

    Its axes are the pattern, across the finger and along it. `along` places its columns.
    """
    lanes = np.stack([resize(skin, LANES, skin.shape[1]) for skin in skins])
    mean = np.maximum(lanes.mean(0), 1e-6)
    weights = np.minimum(3 * mean / np.quantile(mean, 0.75), 1) ** 2  # the darkest parts are noise
    weights /= weights.sum(1, keepdims=True)
    seen = lanes / mean - 1

    expected = shown @ response.lobes(along, SPREADS)
    expected = (expected / (expected.mean(1, keepdims=True) + 1e-30) - 1)[:, :, None]
    errors = ((seen - expected) ** 2 * weights).sum((1, 3))
    best = int(errors.sum(1).argmin())
    sizes = (expected[best] ** 2 * weights).sum((0, 2))
    misfit = float(np.sqrt(errors[best] / (sizes + 1e-9)).max())
    spread = float(SPREADS[best])
    fits = misfit <= response.tolerance and int(np.count_nonzero(response.gains)) >= FEWEST_LEDS
    is_tissue = response.least <= spread <= response.most
    return Answer(spread, misfit, fits and is_tissue, fits and spread < response.least)


def motion(skins: Floats, clipped: Floats) -> float:
    """How much the veins differ between frames, against how much they show.

    It is near 0 for one still finger and above 1 for unrelated things. The LEDs vary the light
    along the finger, so only detail across it is compared, away from where `clipped` is not 0.
    """
    details = []
    trusted = blur(clipped, 1.5, 3.0) < 0.05
    for skin in skins:
        broad = blur(skin, 1.5, 3.0)
        detail = (blur(skin, 1.5, 0.8) - broad) / (broad + 0.2 * abs(skin.mean()) + 1e-6)
        details.append(detail * trusted)
    common = np.mean(details, 0)
    return float(np.sqrt(((details - common) ** 2).mean((1, 2)).max() / (common.var() + 1e-9)))
