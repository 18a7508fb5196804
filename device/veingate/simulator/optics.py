"""How light gets from the LEDs to the sensor, through whatever lies on the glass.

Light is linear here: 1 is what saturates the sensor in the default exposure time. Pictures have
the fingertip to the right until `Optics` turns them to suit the camera.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from veingate.picture import Picture
from veingate.settings import Tip
from veingate.simulator import fingers
from veingate.simulator.build import Build, Mounting, tip_to_the_right
from veingate.simulator.scene import Placement
from veingate.vision.frame import pixels_of
from veingate.vision.tone import STANDARD_GAMMA

Light = NDArray[np.float32]

WELL_LIT_DUTY = 0.2  # on every LED, shows an average finger at `fingers.WELL_LIT`
BARE_GLASS = 10.0  # light in the middle of a beam at full duty
PITCH = 0.2  # between LEDs, as a share of the picture's length


@dataclass(frozen=True)
class Subject:
    """Something on the glass, as the light that the sensor gets from it."""

    passed: Light  # rows, columns: how much of the light that falls there gets through
    lobes: Light  # rows or 1, LEDs, columns or 1: what falls from that LED alone at full duty
    glow: Light | None = None  # what it gives off whatever the LEDs do


class Optics:
    def __init__(self, build: Build, mounting: Mounting, tip: Tip, sensor: tuple[int, int]) -> None:
        self.build = build
        self._mounting = mounting
        self._tip = tip
        # A quarter turn exchanges the sides, whichever way it goes.
        self._shape = mounting.as_sensed(np.empty(sensor, np.bool_), tip).shape
        self._along = np.linspace(0, 1, self._shape[1], dtype=np.float32)
        self._across = np.linspace(-1, 1, self._shape[0], dtype=np.float32)[:, None]
        self._lens = 1 - build.vignetting * ((2 * self._along - 1) ** 2 + self._across**2) / 2

    def linear(self, grey: Light) -> Light:
        """The light that a capture shows as this grey."""
        return (grey / np.float32(255)) ** np.float32(STANDARD_GAMMA)

    def look(self, placement: Placement) -> tuple[Light, float]:
        """The light from a finger when it is evenly and well lit, and the finger's opacity."""
        if isinstance(placement.finger, Picture):
            grey, opacity = self._upright(placement.finger), 1.0
        else:
            drawing = fingers.draw(
                placement.finger, placement.pose, roll_degrees=placement.roll_degrees
            )
            grey, opacity = drawing.grey, drawing.opacity
        return self.linear(self._fit(grey)), placement.opacity or opacity

    def finger(self, placement: Placement) -> Subject:
        """Tissue scatters each beam into a wide lobe, the wider the thicker the finger."""
        look, opacity = self.look(placement)
        tissue = np.random.default_rng([4, placement.pose]).uniform(0.94, 1.06)
        return self.backlit(look / opacity, self.build.lobe * tissue * opacity**0.12)

    def backlit(self, look: Light, spread: float, glow: Light | None = None) -> Subject:
        """What shows `look` at the well-lit duty, and spreads each LED's light by `spread`."""
        offsets = (self._along - np.array(self.build.places)[:, None]) / spread
        lobes = np.exp(-0.5 * offsets**2) * PITCH / (spread * np.sqrt(2 * np.pi))
        lobes *= np.array(self.build.strengths)[:, None] / WELL_LIT_DUTY
        return Subject(
            self._sensed(look * self._lens),
            np.stack([self._sensed(lobe[None]) for lobe in lobes], 1),
            None if glow is None else self._sensed(glow * self._lens),
        )

    @cached_property
    def bare_glass(self) -> Subject:
        """The LEDs shine straight in, through a slot in the light shield that a finger covers."""
        slot = np.exp(-((self._across / 0.4) ** 4)) * np.ones_like(self._along)
        return self.backlit(slot * np.float32(BARE_GLASS * WELL_LIT_DUTY), self.build.beam)

    @cached_property
    def stray_light(self) -> Light:
        """The pattern of ambient light, which gets in by the opening at the knuckle end."""
        return self._sensed((1.4 - 0.8 * self._along) * (1 + 0.15 * self._across))

    @cached_property
    def marks(self) -> Light:
        """Scratches and specks, from 0 to 1. They stay in the same place in every frame."""
        random = np.random.default_rng([5, self.build.seed])
        marks = np.zeros(self._shape, np.float32)
        for reach, width in [(120, 3)] * 14 + [(4, 11)] * 20:
            start = random.uniform(0, self._shape[::-1])
            course = np.array([start, start + random.normal(0, reach, 2)], np.int32)
            cv2.polylines(marks, [course], False, (1.0,), width)
        return self._sensed(np.asarray(cv2.GaussianBlur(marks, (0, 0), 1.5)))

    def _sensed(self, tip_right: NDArray[np.floating]) -> Light:
        return np.ascontiguousarray(self._mounting.as_sensed(tip_right, self._tip), np.float32)

    def _upright(self, picture: Picture) -> Light:
        """A capture's grey says how its own camera was set, so it is taken as an average finger."""
        grey = self._fit(tip_to_the_right(pixels_of(picture), self._tip))
        middle = float(grey[len(grey) * 2 // 5 : len(grey) * 3 // 5].mean())
        return grey * (fingers.WELL_LIT / max(middle, 40))

    def _fit(self, grey: NDArray[np.uint8] | Light) -> Light:
        """Fills the frame's length, centred and in proportion. What is too wide is cut off."""
        rows, columns = self._shape
        spare = max(0, len(grey) - round(grey.shape[1] * rows / columns)) // 2
        grey = grey[spare : len(grey) - spare]
        height = int(np.clip(round(len(grey) * columns / grey.shape[1]), 1, rows))
        how = cv2.INTER_AREA if grey.shape[1] > columns else cv2.INTER_LINEAR
        fitted = cv2.resize(grey, (columns, height), interpolation=how).astype(np.float32)
        above = (rows - height) // 2
        # A plain background, since streaks or a black border would be taken for a finger's edges.
        background = np.median(fitted[[0, -1]])
        return np.pad(fitted, ((above, rows - height - above), (0, 0)), constant_values=background)
