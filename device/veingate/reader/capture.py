"""Taking pictures of one placement, with exposure control and the light challenge in one stream.

The LEDs repeat a cycle of three random patterns and a dark one. The latest frame under each
makes a look at the finger: the dark one gives the ambient light, the differences between the
others are the answer to the challenge, and their mean is the picture that is matched. So the
finger that answered is the finger that is matched. For the first look, a frame that was already
exposed under the pilot light stands in for the dark one, which saves a frame's time.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from random import Random

import cv2
import numpy as np

from veingate.reader.imager import Imager, Shot
from veingate.vision import exposure, liveness, presence
from veingate.vision.exposure import LEDS, USUAL_LEVEL
from veingate.vision.finger import Finger
from veingate.vision.frame import VIEW_WIDTH, Image
from veingate.vision.liveness import PATTERNS, Response
from veingate.vision.liveness_look import (
    HOLD_STILL,
    OPAQUE,
    Look,
    has_moved,
    merge,
    noise_of,
    take_look,
)
from veingate.vision.presence import PILOT, Glass
from veingate.vision.quality import TOO_SHORT
from veingate.vision.tone import TARGET_GREY, Array

FIRST_SHARE = 0.65  # of the usual level: a thin finger must not clip under the brightest pattern
EVEN = 0.08  # the worst zone's distance from the target grey at which adjusting stops
MOST_ADJUSTMENTS = 2  # that a capture waits for; a third gains nothing
HEADROOM_STEP = 0.7  # dims a finger that clips at the target grey, as it may in daylight
CYCLE_SECONDS = 0.8  # frames further apart than this do not make a look
SLOWER_AFTER = 0.45  # seconds without a good look, after which each pattern is held for longer
ANSWER_SECONDS = 1.3  # for a still finger to pass the challenge, at the slower paces too
ARRIVING_SECONDS = 0.6  # for which a finger is expected to move, and gets no advice about it
SETTLING_SECONDS = 2.5  # how long a finger is given to lie still and show itself
GOOD_NOISE = 1.5  # grey levels; in more, recognition begins to lose faint veins
MOST_MERGED = 4
SLOWEST_PATTERN = 0.04  # seconds; with three frames, it is long enough for any camera

LIFTED = "The finger was lifted too soon. Keep it there until the lamp changes."


def longest_hold(imager: Imager) -> int:
    return max(3, round(SLOWEST_PATTERN / imager.period))


class Capture:
    """The challenge is drawn once, so that a longer placement gives a recording no more guesses.

    `glass` is the empty glass on which the finger threw its shadow, if it did.
    """

    def __init__(
        self, imager: Imager, response: Response, random: Random, glass: Glass | None = None
    ) -> None:
        self._imager, self._response, self._glass = imager, response, glass
        self._now = imager.clock.monotonic
        self._factors = np.vstack([liveness.draw_challenge(random), np.zeros(LEDS)])
        calibration = imager.calibration
        self._can_answer = calibration is None or calibration.challenge
        self.hold = imager.pace.hold
        self.levels = np.full(
            LEDS, FIRST_SHARE * (calibration.level if calibration else USUAL_LEVEL)
        )
        self.adjustments = 0
        self._headroom = 1.0
        self._is_sheet = self._is_settled = self._may_have_left = False
        self.is_partly_in = False  # an LED was in sight when that was last checked
        self._adjusted_at = self._now()
        self._shots = imager.stream(self._pattern)
        self.looks = self._take_looks()

    def is_false_alarm(self) -> bool:
        """Whether the LEDs are in sight again in the next frame. Ask before the first look.

        The challenge has begun meanwhile, so a finger that is really there loses no time.
        """
        first = next(self._shots)
        self._shots = chain([first], self._shots)
        return first is not None and self._shows_leds(first)

    def good_look(
        self,
        *,
        after: float = 0.0,
        even: bool = False,
        advise: Callable[[str], None] = lambda _: None,
    ) -> Look:
        """The first look made after `after` that is usable and live, or else the best on offer.

        With `even`, it takes its time. It waits for exposure control to finish, and for the finger
        to cover every LED. If the picture is grainy, it merges several looks that are all live.
        """
        looks = [first := self._first_good_look(after, even, advise)]
        if not (even and first.live):
            return first
        while len(looks) < min((noise_of(first) / GOOD_NOISE) ** 2, MOST_MERGED):
            look = self._first_good_look(looks[-1].seen_at, False, advise)
            if not look.live or has_moved(first, look):
                break
            looks.append(look)
        return merge(looks) if len(looks) > 1 else first

    def _first_good_look(self, after: float, even: bool, advise: Callable[[str], None]) -> Look:
        began = self._now()
        deadline = began + SETTLING_SECONDS
        best = Look(seen_at=began, advice=HOLD_STILL)
        for look in self.looks:
            if look and look.began_at > after:
                is_arriving = self._now() < began + ARRIVING_SECONDS
                if not (is_arriving and look.advice == HOLD_STILL):
                    advise(
                        look.advice or (TOO_SHORT if self.is_partly_in and not is_arriving else "")
                    )
                if look.advice in (OPAQUE, LIFTED):
                    return look
                is_ready = self._is_settled and not (even and self.is_partly_in)
                if not look.advice and (is_ready or not (even or look.is_clipped)):
                    if look.live or self._is_sheet or not self._can_answer:
                        return look
                    deadline = min(deadline, self._now() + ANSWER_SECONDS)
                elif look.advice == HOLD_STILL:
                    deadline = began + SETTLING_SECONDS
                if best.advice or not look.advice or look.seen_at > best.seen_at + ANSWER_SECONDS:
                    best = look
            if self._now() > deadline:
                break
            slowing = int((self._now() - began) / SLOWER_AFTER)
            if best.advice != HOLD_STILL or slowing > 1:
                slower = min(self._imager.pace.hold + slowing, longest_hold(self._imager))
                self.hold = max(self.hold, slower)
        return best

    def on_glass(self, finger: Finger) -> Finger:
        """Recognition knows dirt by its place, which must not depend on the camera's crop."""
        return finger.uncropped(self._imager.geometry.kept)

    def _pattern(self, step: int) -> tuple[Array, int]:
        cycle, place = divmod(step, len(self._factors))
        if place == PATTERNS and (self._may_have_left or self.is_partly_in) and cycle % 2:
            return PILOT, self.hold  # in place of the dark, to see whether the LEDs are in sight
        return self.levels * self._factors[place], self.hold

    def _shows_leds(self, shot: Shot) -> bool:
        """Whether most of them are in sight, which only a frame under the pilot can tell."""
        if self._glass is None or not np.array_equal(shot.levels, PILOT):
            return False
        self.is_partly_in = self._glass.shadowed(shot.picture) < int(self._glass.in_sight.sum())
        # Until the camera is timed, this may really be a frame in which a pattern lit the finger.
        is_timed = self._imager.calibration is not None or shot.step < 0
        return not self._glass.is_covered(shot.picture) and (
            is_timed or presence.is_unchanged(self._glass.shade(shot.picture))
        )

    def _take_looks(self) -> Iterator[Look | None]:
        """An item for each frame, so that the caller keeps time even when no look comes of it."""
        cycle: dict[int, Shot] = {}
        recent: deque[Look] = deque(maxlen=len(self._factors) + 1)
        for shot in self._shots:
            if shot is None or (shot.step < 0 and shot.levels.max() > PILOT.max()):
                yield None
                continue
            if self._shows_leds(shot):
                yield Look(began_at=shot.exposed_at, seen_at=shot.exposed_at, advice=LIFTED)
                continue
            cycle[shot.step % len(self._factors)] = replace(shot, picture=shrunk(shot.picture))
            times = [one.exposed_at for one in cycle.values()]
            if len(cycle) <= PATTERNS or shot.exposed_at - min(times) > CYCLE_SECONDS:
                yield None
                continue
            *lit, dark = (cycle[slot] for slot in sorted(cycle))
            shown = np.stack([one.levels - dark.levels for one in lit])
            look = take_look(
                dark.picture,
                [one.picture for one in lit],
                shown,
                self._imager.tone,
                self._response,
                (min(times), max(times)),
            )
            if not (look.live or look.advice == OPAQUE) and recent and has_moved(recent[0], look):
                look = replace(look, advice=HOLD_STILL)
            recent.append(look)
            self._may_have_left = not look.live
            stamps = [one.exposed_at for one in (*lit, dark)]
            self._imager.tap.look(look, stamps, shown, self._response)
            # Once shown to be a sheet it stays one, or noise would let it pass in the end.
            self._is_sheet |= bool(look.answer and look.answer.is_sheet and not look.advice)
            is_current = min(one.exposed_at for one in lit) > self._adjusted_at
            self._is_settled = is_current and (
                self.adjustments >= MOST_ADJUSTMENTS or exposure.unevenness(look.greys) < EVEN
            )
            yield replace(look, answer=None) if self._is_sheet else look
            is_uneven = exposure.unevenness(look.greys) >= EVEN
            may_adjust = look.advice or not self._is_settled
            if is_current and (look.is_clipped or (is_uneven and may_adjust)):
                self._adjust(look)

    def _adjust(self, look: Look) -> None:
        """A finger on its way in says little about the light that it will need.

        But in very poor light a still one seems to move too, so that cannot be waited out.
        """
        is_overdue = self._now() - self._adjusted_at > SLOWER_AFTER
        if look.advice != HOLD_STILL or (is_overdue and exposure.unevenness(look.greys) > 0.5):
            if look.is_clipped and look.greys.mean() < 1.15 * TARGET_GREY:
                self._headroom *= HEADROOM_STEP
            levels = exposure.balance(look.levels, look.greys, look.lobes, look.clipped)
            self.levels = np.maximum(levels * self._headroom, exposure.DIMMEST_LEVEL)
            self.adjustments = 0 if look.advice else self.adjustments + 1
            self._adjusted_at = self._now()


def shrunk(picture: Image) -> Image:
    """As small as recognition will make it, by a whole factor, which is quick."""
    factor = max(1, picture.shape[1] // VIEW_WIDTH)
    small = cv2.resize(picture, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8)
