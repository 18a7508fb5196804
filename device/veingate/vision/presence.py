"""The empty glass: what each LED looks like through it, and whether something now covers it.

With nothing on the glass the camera looks straight at the LEDs, so the dimmest light shows them
well: as dots that blind the sensor, or as soft spots behind a frosted pane. A finger passes a small
part of that light, and so arrives as a shadow on them, wherever in the picture they are.

The pilot's pulses are short, and a late one can dim or brighten a whole frame. So nothing here
relies on how bright one frame is, beyond telling an LED from its shadow.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from veingate.vision.exposure import LEDS
from veingate.vision.frame import Floats, Image, blur, resize
from veingate.vision.tone import CLIPPED_GREY, Array, Tone

PILOT = np.full(LEDS, 0.04)
# The pilot and the dark each come twice. The two differ if something moved in between, or if the
# patterns ran into one another.
SURVEY = np.vstack([PILOT, 0 * PILOT, np.diag(PILOT), 0 * PILOT, PILOT])
ROWS, COLUMNS = 96, 128  # of the pictures that a survey works on
BRIGHT = 0.11  # of white: more of the pilot's light than a finger lets through
NARROW = 0.1  # of an LED's light: less than a finger would carry to its neighbour
SHADOW = 0.6  # the share of the pilot's light that a finger takes away, at the least
CLIPPED_SHADOW = 0.35  # and of what shows of it, where the LED is too bright for the camera
CHANGE = 0.2  # and the share by which the light may drift before the glass is surveyed again
FAINTEST_GREYS = 8  # that a working LED adds to some part of the picture
BRIGHTEST_GLOW = 200  # the grey above which a part of what is averaged may have clipped
RINGS = np.array([0, 2, 3, 4.5, 6.5, 9, 13])  # radii round an LED, in the survey's pixels
NARROWEST_BEAM = 0.3  # of the LEDs' spacing: the spot that a shrouded LED throws on a sheet
BLINDING_BEAM = 0.4  # what is assumed of it when the LEDs are too bright to measure

Probes = tuple[NDArray[np.intp], NDArray[np.intp]]  # rows and columns: nine pixels on each LED


@dataclass(frozen=True)
class Glass:
    """What a survey found. Centres and widths are shares of the picture's length."""

    tone: Tone
    places: NDArray[np.intp]  # each LED's row and column
    probes: Probes
    pilot: Array  # `readings` under the pilot
    ambient: Array  # and with the LEDs off
    in_sight: NDArray[
        np.bool_
    ]  # the LEDs that show more brightly or narrowly than through a finger
    glows: Array  # LEDs by `RINGS`: the light round each, or 0 where it is clipped or too faint
    gains: Array  # each LED's light against the others', as far as the empty glass tells
    centres: Array
    pitch: float  # between neighbouring LEDs
    beam: float  # the usual width of an LED's spot
    is_blinding: bool  # the LEDs' spots cannot be measured, so `beam` is assumed
    steady: bool

    @property
    def is_clear(self) -> bool:
        return int(self.in_sight.sum()) > LEDS // 2

    @property
    def brightness(self) -> Array:
        """The pilot's light on each LED, or on a usual one for an LED that is out of sight."""
        added = (self.pilot - self.ambient)[0]
        return np.asarray(np.where(self.in_sight, added, np.median(added)))

    def shadowed(self, picture: Image) -> int:
        """How many of the LEDs that were in sight are now hidden. This runs on every idle frame."""
        return int(np.count_nonzero(picture[self.probes].sum(1) < self._shadow_sums))

    def is_covered(self, picture: Image) -> bool:
        return 2 * self.shadowed(picture) > int(self.in_sight.sum())

    def shade(self, picture: Image) -> Array:
        """The share of the pilot's light that each reading has lost; below 0 if it has gained."""
        return np.asarray((self.pilot - readings(picture, self.tone, self.probes)) / self._scale)

    def follows(self, earlier: "Glass") -> bool:
        """Whether this is the empty glass too, in other ambient light or with an LED changed."""
        now, then = self.pilot - self.ambient, earlier.pilot - earlier.ambient
        in_both = self.in_sight & earlier.in_sight
        if not in_both.any():
            return False
        ratio = float(np.median(now[0, in_both] / then[0, in_both]))
        if ratio > 2:
            return True  # what was taken for the glass had something lying on it
        lanes_now, lanes_then = now[1:].mean(1), then[1:].mean(1)
        expected = lanes_then * lanes_now.sum() / max(lanes_then.sum(), 1e-9)
        widening = (lanes_now - expected) / self._scale[1].mean()
        return is_unchanged(ratio - 1) and is_unchanged(2 * widening)

    def strengths(self, glows: Array) -> Array:
        """Each LED's light against what gave these `glows`, or 1 if its dot hides the change."""
        strengths = np.ones(LEDS)
        for led, (now, then) in enumerate(zip(self.glows, glows, strict=True)):
            if (in_both := (now > 0) & (then > 0)).any():
                strengths[led] = np.max(now[in_both] / then[in_both])
        return strengths

    @cached_property
    def _shadow_sums(self) -> Array:
        is_clipped = self.pilot[0] >= self.tone.light_of(CLIPPED_GREY)
        shadow = np.where(is_clipped, CLIPPED_SHADOW, SHADOW)
        light = self.pilot[0] - shadow * (self.pilot - self.ambient)[0]
        return np.asarray(self.tone.grey_of(light) * self.probes[0].shape[1] * self.in_sight)

    @cached_property
    def _scale(self) -> Array:
        added = self.pilot - self.ambient
        brightest = max(added[0].max(), 1e-3)
        on_leds = np.maximum(added[0], brightest / 4)
        on_patches = np.maximum(added[1:].max(0), brightest / 8)
        return np.repeat([on_leds, on_patches], (1, len(added) - 1), 0)


def is_unchanged(shade: Array | float) -> bool:
    return bool(np.abs(shade).max() < CHANGE)


def has_drifted(shades: Sequence[Array]) -> bool:
    """Whether some reading has changed the same way in every one of these frames."""
    return bool(np.min(shades, 0).max() > CHANGE or np.max(shades, 0).min() < -CHANGE)


def readings(picture: Image, tone: Tone, probes: Probes) -> Array:
    """The light on each LED, then in three rows of patches across the middle of the picture."""
    rows, columns = picture.shape
    lines = np.linspace(0.2 * rows, 0.8 * rows, 30).astype(np.intp)
    greys = np.ascontiguousarray(picture[lines, :: max(columns // 100, 1)])
    patches = resize(tone.light(greys), 3, LEDS)
    return np.vstack([tone.light(picture[probes]).mean(1, dtype=np.float64), patches])


def added_greys(lit: Image, dark: Image) -> float:
    """The most that a light adds to any small part of the picture."""
    return float(blur(_small(lit) - _small(dark), 1.0).max())


def survey(pictures: Sequence[Image], tone: Tone, earlier: Glass | None = None) -> Glass:
    """From a picture under each pattern of `SURVEY`, and the empty glass if that is known."""
    first, dark, *singles, dark_again, last = pictures
    # The darker of the two, in case a pattern ran into one; by whole pictures, so as not to
    # favour noise.
    unlit = min(_small(dark), _small(dark_again), key=np.ndarray.mean)
    smalls = np.array([_small(single) for single in singles])
    places = np.array([_place_of(single, dark) for single in singles])
    if earlier:  # an LED that is dark now is still watched where it was
        is_dark = [added_greys(single, dark) < 2 * FAINTEST_GREYS for single in singles]
        places[is_dark] = earlier.places[is_dark]
    probes = _probes_at(places, last.shape)
    before, off, off_again, after = (
        readings(picture, tone, probes) for picture in (first, dark, dark_again, last)
    )
    ambient = np.minimum(off, off_again)
    together = (after - ambient)[0]
    # A row for each LED that is lit, and a column for each that is looked at.
    alone = np.array([readings(single, tone, probes)[0] for single in singles]) - ambient[0]
    own, others = alone.diagonal(), np.where(np.eye(LEDS), 0, alone)
    is_seen = tone.grey_of(own + ambient[0]) > tone.grey_of(ambient[0]) + 2 * FAINTEST_GREYS
    is_narrow = is_seen & (others.max(1) < NARROW * own) & (together > own / 2)
    bright = (1 - CHANGE) * earlier.brightness if earlier else BRIGHT
    in_sight = np.minimum(own, together) > bright
    in_sight |= is_narrow & (own > bright / 4 if earlier else True)

    spots = [tone.light_of(small) - tone.light_of(unlit) for small in smalls]
    shrunk = (places + 0.5) * (ROWS / len(last), COLUMNS / last.shape[1]) - 0.5
    glows = np.array([_glow(*each, unlit) for each in zip(spots, smalls, shrunk, strict=True)])
    centres = (places[:, 1] + 0.5) / last.shape[1]
    gains, widths = np.ones(LEDS), np.zeros(LEDS)
    is_blinding = smalls.max() > CLIPPED_GREY
    if in_sight.any() and not is_blinding:
        row = round(np.median(shrunk[in_sight, 0]))
        along = [spot[max(row - 4, 0) : row + 5].mean(0) for spot in spots]
        gains, centres, widths = np.array([_bell(profile) for profile in along]).T
    gaps = np.diff(np.sort(centres[in_sight]))
    pitch = max(float(np.median(gaps)), 0.05) if len(gaps) else 1 / LEDS
    beam = max(float(np.median(widths)), NARROWEST_BEAM * pitch)

    # Every LED that shows under the pilot must have shown alone too, and at a place of its own.
    is_apart = (own >= others.max(0) / 2) & (own > together / 4)
    distances = np.abs(places[:, None] - places).max(2) + np.diag([np.inf] * LEDS)
    is_apart &= distances[:, in_sight].min(1, initial=np.inf) > 0.02 * max(last.shape)
    has_strayed = (np.max(smalls - unlit, (1, 2)) > CLIPPED_GREY / 2) & ~is_seen
    drift = np.abs([(after - before)[0] / 2, (off_again - off)[0]]).max()
    return Glass(
        tone=tone,
        places=places,
        probes=probes,
        pilot=(before + after) / 2,
        ambient=ambient,
        in_sight=in_sight,
        glows=glows,
        gains=np.maximum(gains, 1e-9),
        centres=centres,
        pitch=pitch,
        beam=BLINDING_BEAM * pitch if is_blinding else beam,
        is_blinding=bool(is_blinding),
        steady=bool(
            drift <= CHANGE * together.max() and is_apart[in_sight].all() and not has_strayed.any()
        ),
    )


def _small(picture: Image) -> Floats:
    return resize(picture.astype(np.float32), ROWS, COLUMNS)


def _place_of(lit: Image, dark: Image) -> tuple[int, int]:
    """The row and column at the middle of what a light brightens most."""
    added = cv2.blur(cv2.subtract(lit, dark), (5, 5))
    top = cv2.moments((added >= 0.9 * added.max()).view(np.uint8), binaryImage=True)
    return round(top["m01"] / top["m00"]), round(top["m10"] / top["m00"])


def _probes_at(places: NDArray[np.intp], shape: tuple[int, ...]) -> Probes:
    rows, columns = np.indices((3, 3)).reshape(2, 1, -1) - 1 + places.T[:, :, None]
    return rows.clip(0, shape[0] - 1), columns.clip(0, shape[1] - 1)


def _glow(spot: Array, lit: Floats, place: Array, unlit: Floats) -> Array:
    rows, columns = np.ogrid[:ROWS, :COLUMNS]
    rings = np.digitize(np.hypot(rows - place[0], columns - place[1]), RINGS) - 1
    glow = np.zeros(len(RINGS) - 1)
    for ring in range(len(glow)):
        inside = rings == ring
        # Next to a dot that blinds the camera, a shift of one pixel would pass for a change.
        is_clipped = lit[inside | (rings == ring - 1)].max() > BRIGHTEST_GLOW
        if not is_clipped and np.median((lit - unlit)[inside]) > FAINTEST_GREYS:
            glow[ring] = np.median(spot[inside])
    return glow


def _bell(spot: Array) -> tuple[float, float, float]:
    """The area, centre and width of a spot, which the picture's end may have cut short."""
    places = (np.arange(len(spot)) + 0.5) / len(spot)
    peak = int(spot.argmax())
    top = spot > max(0.15 * spot[peak], 0)
    if np.count_nonzero(top) >= 3:
        bend, slope, base = np.polyfit(places[top], np.log(spot[top]), 2, w=spot[top])
        if bend < -1 and -0.25 < (centre := -slope / (2 * bend)) < 1.25:
            width = np.sqrt(-0.5 / bend)
            return np.exp(base + slope * centre / 2) * width * np.sqrt(2 * np.pi), centre, width
    return float(spot.mean()), float(places[peak]), 0.0
