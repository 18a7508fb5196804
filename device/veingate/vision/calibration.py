"""What is known of one rig, as it is stored, and the response to light that follows from it."""

import math
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from veingate.errors import VeingateError
from veingate.values import Value
from veingate.vision.geometry import Geometry
from veingate.vision.liveness import Response, bell_falloff
from veingate.vision.presence import Glass
from veingate.vision.tone import Array, Tone

VERSION = 1
THIN_SHEET = 1.32  # a sheet widens an LED's spot by less than this, and tissue by more
# Spreads against the usual one at this rig: a thin finger's, and the limits of any finger's.
THIN_FINGER, THINNEST, THICKEST = 0.82, 0.65, 1.6
TIGHTEST, LOOSEST = 0.12, 0.2  # tolerances; the looser it is, the likelier a recording is to fit
REMEMBERED_SPREADS = 25


class Pace(Value):
    """When to change the LEDs, so that each frame sees one pattern."""

    delay: float  # seconds from a frame's time stamp to the middle of its exposure
    hold: int = 1  # frames for which each pattern stays


class Calibration(Value, kw_only=True):
    """It holds one picture, of the empty glass. Of a finger it holds only how light spreads."""

    version: int = VERSION
    exposure_us: int
    gain: float | None = None  # None stands for the configured one
    geometry: Geometry
    pace: Pace
    tone: Tone
    level: float  # the duty that showed the calibrating finger at the target grey
    glows: list[list[float]] = []  # as `Glass.glows`
    falloff: list[list[float]]  # as `Response.falloff`, but with the LEDs' strengths in it
    beam: float  # as `Glass.beam`
    spreads: list[float]  # of the calibrating finger, then of the latest ones enrolled
    tolerance: float  # as `Response.tolerance`
    challenge: bool  # whether a live finger passed it
    background: bytes  # `presence_dirt.background` of the empty glass

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        try:
            calibration = msgspec.msgpack.decode(stored, type=cls)
        except msgspec.DecodeError:
            calibration = None
        if calibration is None or calibration.version != VERSION:
            raise VeingateError(
                "The calibration is damaged or from a newer release: run `veingate calibrate`."
            )
        return calibration

    @property
    def clean_glass(self) -> bytes | None:
        """A calibration without `glows` saw the glass under a dimmer pilot, which is no guide."""
        return self.background if self.glows else None

    def with_spread(self, spread: float) -> Self:
        first, *later = self.spreads
        return replace(self, spreads=[first, *[*later, spread][1 - REMEMBERED_SPREADS :]])

    def response(self, strengths: Array) -> Response:
        """LEDs fade and die, so `strengths` gives the light of each against what it was."""
        usual = float(np.median(self.spreads))
        sheet = THIN_SHEET * self.beam
        least = max(sheet, THINNEST * usual, math.sqrt(sheet * THIN_FINGER * usual))
        falloff = np.array(self.falloff)
        return Response(strengths, falloff, usual, least, THICKEST * usual, self.tolerance)


def uncalibrated_response(glass: Glass, working: NDArray[np.bool_]) -> Response:
    """All that the empty glass tells: a finger shows the same spots as it does, but wider."""
    gains, falloff, beam = glass.gains * working, bell_falloff(glass.centres), glass.beam
    return Response(gains, falloff, 2 * beam, THIN_SHEET * beam, 1.4 * glass.pitch, TIGHTEST)
