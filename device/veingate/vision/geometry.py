"""From the sensor's picture to the one that the reader works on, whose fingertip points right."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from veingate.settings import Tip
from veingate.values import Value
from veingate.vision.exposure import Shade

Rotation = Literal[0, 90, 180, 270]
Box = tuple[float, float, float, float]  # left, top, right and bottom, from 0 to 1

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)
HALF_TURNS: dict[Rotation, Rotation] = {0: 180, 90: 270, 180: 0, 270: 90}
QUARTER_TURNS = {"right": 0, "down": 1, "left": 2, "up": 3}  # anticlockwise, to point right


class Geometry(Value):
    """How the sensor's picture is arranged, as by the configuration keys of these names."""

    rotate: Rotation = 0
    mirror: bool = False
    crop: Box = WHOLE
    tip: Tip = "right"

    def arrange(self, sensed: NDArray[Shade]) -> NDArray[Shade]:
        """A view of the picture: turned, mirrored, cropped, and with its fingertip right."""
        turned = np.rot90(sensed, -self.rotate // 90) if self.rotate else sensed
        if self.mirror:
            turned = turned[::-1]
        height, width = turned.shape
        left, top, right, bottom = self.crop
        rows = slice(round(top * height), round(bottom * height))
        kept = turned[rows, round(left * width) : round(right * width)]
        return kept if self.tip == "right" else np.rot90(kept, QUARTER_TURNS[self.tip])

    def mirrored(self) -> "Geometry":
        """The same part of the sensor, flipped from one edge of the finger to the other."""
        left, top, right, bottom = self.crop
        if self.tip in ("right", "left"):
            return Geometry(
                self.rotate, not self.mirror, (left, 1 - bottom, right, 1 - top), self.tip
            )
        # A flip from side to side is a half turn and then a flip from top to bottom.
        half_turn = HALF_TURNS[self.rotate]
        return Geometry(half_turn, not self.mirror, (1 - right, top, 1 - left, bottom), self.tip)

    @property
    def kept(self) -> Box:
        """The part of the sensor that a picture shows, once its fingertip points right."""
        left, top, right, bottom = self.crop
        for _ in range(QUARTER_TURNS[self.tip]):
            left, top, right, bottom = top, 1 - right, bottom, 1 - left
        return left, top, right, bottom
