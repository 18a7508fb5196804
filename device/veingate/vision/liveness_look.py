"""One cycle of the light challenge, read as a picture of a finger and a judgement of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from veingate.errors import UnusableImage
from veingate.vision import exposure, liveness
from veingate.vision.finger import Finger, locate
from veingate.vision.frame import Floats, Image
from veingate.vision.liveness import Answer, Response
from veingate.vision.quality import judge, usable_finger
from veingate.vision.tone import CLIPPED_GREY, TARGET_GREY, Array, Tone

HOLD_STILL = "Hold your finger still."
OPAQUE = "No light comes through. Lay one bare finger flat on the glass."
ROWS, COLUMNS = 18, 60  # of the grid on which the finger's light is measured
MARGIN_ROWS = 5  # left out at each edge of the finger, where light leaks round it
GREATEST_CLIPPING = 0.25  # of the finger, under any one pattern


def _nothing() -> Array:
    return np.zeros(0)


@dataclass(frozen=True, kw_only=True)
class Look:
    seen_at: float  # when the last frame was exposed
    advice: str  # empty if `finger` is worth matching
    began_at: float = 0.0
    picture: Image | None = None  # with the ambient light taken out
    finger: Finger | None = None
    answer: Answer | None = None
    clipped: Array = field(default_factory=lambda: np.zeros(1))  # the share of each zone
    levels: Array = field(default_factory=_nothing)  # the mean of the patterns
    greys: Array = field(default_factory=_nothing)  # of each zone, under those levels
    lobes: Array = field(default_factory=_nothing)  # each LED's light along the finger

    @property
    def is_clipped(self) -> bool:
        return bool(self.clipped.mean() > GREATEST_CLIPPING)

    @property
    def live(self) -> bool:
        return bool(self.answer and self.answer.live and not self.advice and not self.is_clipped)


def take_look(
    dark: Image,
    lit: Sequence[Image],
    shown: Array,
    tone: Tone,
    response: Response,
    span: tuple[float, float],
) -> Look:
    """`lit` are the frames under the levels in `shown`; `span` is when they were all taken."""
    ambient, *lights = (tone.light(frame) for frame in (dark, *lit))
    evening = _evening(shown.mean(0), response, dark.shape[1])
    picture = exposure.develop([light * evening for light in lights], ambient * evening, tone)
    finger: Finger | None
    try:
        finger = locate(picture, "right")
        advice = judge(finger).advice
    except UnusableImage as error:
        finger, advice = None, str(error)

    x, y = skin_grid(finger, picture.shape)
    skins = np.stack([sample_skin(light - ambient, x, y) for light in lights])
    # Clipping flattens an answer, which would make thin paper seem to spread light as tissue does.
    clipped = sample_skin((np.max(lit, 0) >= CLIPPED_GREY).astype(np.float32), x, y) > 0
    if finger and liveness.motion(skins, clipped.astype(np.float32)) > liveness.GREATEST_MOTION:
        advice = HOLD_STILL
    greys = exposure.zone_means(tone.standard_grey(skins.mean(0)).mean(0))
    if shown.mean() > exposure.BRIGHTEST_LEVEL / 2 and greys.max() < TARGET_GREY / 3:
        advice = OPAQUE
    along = (x.mean(0, dtype=np.float64) + 0.5) / picture.shape[1]
    answer = liveness.judge_answer(skins * ~clipped, along, shown, response)
    return Look(
        began_at=span[0],
        seen_at=span[1],
        advice=advice,
        picture=picture,
        finger=finger,
        answer=answer,
        clipped=exposure.zone_means(clipped.mean(0)),
        levels=shown.mean(0),
        greys=greys,
        lobes=response.lobes(along, answer.spread if answer.live else response.usual),
    )


def _evening(levels: Array, response: Response, columns: int) -> Floats:
    """The factor for each column that shows the finger as equal levels would have.

    Exposure control then changes only the noise. Recognition relies on a finger's broad shading,
    which must not depend on the levels that it happened to get.
    """
    lobes = response.lobes((np.arange(columns) + 0.5) / columns, response.usual)
    levels = np.maximum(levels, exposure.DIMMEST_LEVEL / 2)
    factors = (levels.mean() * lobes.sum(0) + 1e-12) / (levels @ lobes + 1e-12)
    return np.asarray(factors, np.float32)


def noise_of(look: Look) -> float:
    """The grain of its picture, in grey levels. Skin has no detail as fine as one pixel."""
    assert look.picture is not None
    skin = exposure.middle_rows(look.picture).astype(np.float32)
    grain = np.diff(np.diff(skin, axis=0), axis=1) / 2
    return float(np.abs(grain).mean() * np.sqrt(np.pi / 2))  # as a standard deviation


def merge(looks: Sequence[Look]) -> Look:
    """The last of these looks at one still finger, with the mean of all their pictures."""
    pictures = [look.picture for look in looks if look.picture is not None]
    picture = np.mean(pictures, 0).round().astype(np.uint8)
    try:
        return replace(looks[-1], picture=picture, finger=usable_finger(picture, "right"))
    except UnusableImage:
        return looks[-1]


def has_moved(earlier: Look, later: Look) -> bool:
    """A finger that slides along its own veins changes too little in one look to be noticed."""
    if earlier.picture is None or later.picture is None or later.finger is None:
        return False
    x, y = skin_grid(later.finger, later.picture.shape)
    pictures = (earlier.picture, later.picture)
    skins = np.stack([sample_skin(picture.astype(np.float32), x, y) for picture in pictures])
    clipped = (skins.max(0) >= CLIPPED_GREY).astype(np.float32)
    return liveness.motion(skins, clipped) > liveness.GREATEST_MOTION


def skin_grid(finger: Finger | None, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Points down the middle of the finger or, failing that, of the picture."""
    if finger:
        x, y = finger.points(ROWS + 2 * MARGIN_ROWS, COLUMNS)
        return x[MARGIN_ROWS:-MARGIN_ROWS], y[MARGIN_ROWS:-MARGIN_ROWS]
    along = np.linspace(0, shape[1] - 1, COLUMNS, dtype=np.float32)
    across = np.linspace(0.4 * shape[0], 0.6 * shape[0], ROWS, dtype=np.float32)
    x, y = np.meshgrid(along, across)
    return x, y


def sample_skin(light: Floats, x: Floats, y: Floats) -> Floats:
    return exposure.sample(light, x, y, (5, 3))
