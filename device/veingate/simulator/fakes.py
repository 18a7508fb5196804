"""What a placement puts on the glass: the finger itself, or an attacker's imitation of it.

The attacker is given every advantage that the material allows: a perfect picture of the victim's
finger, at the right size and brightness. The pose seeds whatever else varies.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from msgspec.structs import replace

from veingate.simulator.build import LEDS
from veingate.simulator.leds import Led, LedSetting
from veingate.simulator.optics import WELL_LIT_DUTY, Light, Optics, Subject
from veingate.simulator.scene import Placement

ACCOMPLICES = 2**40  # the first seed of fingers that nobody enrols
LATEST_SWAP = 0.45  # seconds; a decision is due by then


@dataclass(frozen=True)
class Act:
    """One thing's time on the glass. Its subject is made only if a frame shows it."""

    after: float  # seconds into the placement
    subject: Callable[[], Subject]
    trembles: bool = True  # as anything does that a hand holds
    recorded: bool = False  # it shows an earlier placement's light, and blocks the LEDs


def acts(placement: Placement, optics: Optics) -> list[Act]:
    def act(make: Callable[[Placement, Optics], Subject], after: float = 0.0) -> Act:
        return Act(after, partial(make, placement, optics))

    match placement.fake:
        case None:
            return [Act(0.0, partial(optics.finger, placement))]
        case "photo":
            return [act(_photo)]
        case "paper":
            return [act(_paper)]
        case "diffuser":
            return [act(_diffuser)]
        case "replay":
            return [Act(0.0, partial(optics.finger, placement), recorded=True)]
        case "frozen":
            return [Act(0.0, partial(_still, placement, optics), trembles=False)]
        case "swap":
            # The exchange takes no time at all, which no hand could manage.
            random = _random(placement)
            pair = [_accomplice, (_photo, _paper)[random.integers(2)]]
            first = int(random.integers(2))
            return [act(pair[first]), act(pair[1 - first], random.uniform(0.03, LATEST_SWAP))]


def replayed(recording: Sequence[Led], recorded_from: float, cue: float) -> list[Led]:
    """The light in a video whose moment `recorded_from` is shown at `cue`."""
    return [
        Led(one._replace(at=one.at - recorded_from + cue) for one in led.changes)
        for led in recording
    ]


def invented_recording() -> list[Led]:
    """Stands in for the attacker's video on a rig where no live finger has been seen yet."""
    duties = WELL_LIT_DUTY * np.random.default_rng(6).uniform(0.4, 1.6, (LEDS, 60))
    return [
        Led(LedSetting(step / 15, duty, None) for step, duty in enumerate(row)) for row in duties
    ]


def _photo(placement: Placement, optics: Optics) -> Subject:
    """An opaque print under the attacker's own lamp. A little LED light bounces round it."""
    random = _random(placement)
    look = _printed(placement, optics)
    bounce, lamp = random.uniform(0, 0.15), random.uniform(0.7, 1.3)
    return optics.backlit(look * bounce, 0.5, glow=look * lamp)


def _paper(placement: Placement, optics: Optics) -> Subject:
    """Paper hardly spreads a beam. At its darkest, the print passes as little as a finger."""
    random = _random(placement)
    clarity, spread = 8 ** random.uniform(0, 1), random.uniform(1.0, 1.25)
    return optics.backlit(_printed(placement, optics) * clarity, optics.build.beam * spread)


def _diffuser(placement: Placement, optics: Optics) -> Subject:
    """A print under a block of wax or opal plastic, chosen to scatter about as a finger does."""
    random = _random(placement)
    clarity, spread = 2 ** random.uniform(-0.7, 0.7), random.uniform(0.8, 1.25)
    return optics.backlit(_printed(placement, optics) * clarity, optics.build.lobe * spread)


def _still(placement: Placement, optics: Optics) -> Subject:
    """One good frame fed in for ever, with fresh noise so that no two frames are equal."""
    look, _ = optics.look(placement)
    return optics.backlit(np.zeros_like(look), optics.build.lobe, glow=look)


def _accomplice(placement: Placement, optics: Optics) -> Subject:
    return optics.finger(replace(placement, finger=ACCOMPLICES + placement.pose))


def _printed(placement: Placement, optics: Optics) -> Light:
    """Ink is never quite black, and paper has a grain."""
    look, _ = optics.look(placement)
    grain = _random(placement).normal(1, 0.02, (len(look) // 2, look.shape[1] // 2))
    return np.asarray((look + 0.01 * look.mean()) * cv2.resize(grain, look.shape[::-1]), np.float32)


def _random(placement: Placement) -> np.random.Generator:
    return np.random.default_rng([7, placement.pose])
