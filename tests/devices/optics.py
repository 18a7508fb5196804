"""The printed reader's optics: how much of each LED's light reaches each pixel.

Sizes are in millimetres on the plane of the finger's pad, and come from hw/scad/parameters.scad.
Nothing here is shared with `veingate.simulator`, so that the two do not share mistakes.
"""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

WINDOW = 70, 28
LED_PITCH = 11
DOT_RADIUS = 1.5
FINGER_LIGHT = 95.0  # of a full pixel each second, through an average finger with all LEDs on


@dataclass(frozen=True)
class Optics:
    frame_length: float = 119
    off_centre: tuple[float, float] = (0, 0)
    quarter_turns: int = 0
    strengths: tuple[float, ...] = (1,) * 5
    brightness: float = 1
    dot: float = 20_000  # an LED seen directly, against its light through a finger
    halo: float = 10  # the same for the flare round it
    glow: float = 8.5  # the standard deviation of an LED's light through an average finger
    shape: tuple[int, int] = (480, 640)

    @classmethod
    def varied(cls, seed):
        """The reader as somebody else would have built it."""
        random = Random(seed)
        frame_length = random.uniform(77, 125)
        return cls(
            frame_length=frame_length,
            off_centre=(random.uniform(-3, 3), random.uniform(-4, 4)),
            quarter_turns=random.choice([0, 0, 2, 1 if frame_length > 105 else 0]),
            strengths=tuple(random.uniform(0.75, 1.25) for _ in range(5)),
            brightness=2 ** random.uniform(-1, 1),
            dot=10 ** random.uniform(2.7, 5),
            halo=10 ** random.uniform(-1, 2),
            glow=random.uniform(8, 10),
        )

    def empty(self):
        """Five dots that blind the sensor, each in a flare."""
        x, y = self._places()
        views = []
        for led in range(5):
            distance = np.hypot(x - (led - 2) * LED_PITCH, y)
            flare = self.halo / (1 + (distance / DOT_RADIUS) ** 2) ** 1.5
            views.append(self.dot * (distance < DOT_RADIUS) + flare)
        return self._sensed(views)

    def finger(self, capture, opacity=1.0):
        """A real capture that fills the window's length, with its tip to the right."""
        x, y = self._places()
        per_mm = capture.shape[1] / WINDOW[0]
        light = (capture.astype(np.float32) / 255) ** 2.2
        middle = light[len(light) * 2 // 5 : len(light) * 3 // 5]
        light = cv2.GaussianBlur(light / middle.mean(), (0, 0), 0.4 * per_mm * (x[0, 1] - x[0, 0]))
        columns, rows = x * per_mm + capture.shape[1] / 2, y * per_mm + len(capture) / 2
        passed = cv2.remap(light, columns, rows, cv2.INTER_LINEAR) / opacity
        passed *= np.abs(y) < WINDOW[1] / 2 + 4
        # Tissue's glow has longer tails than a bell, and is wider in a thicker finger.
        width = self.glow * opacity**0.12
        offsets = (x[:1] - LED_PITCH * np.arange(-2, 3)[:, None]) / width
        glows = 0.8 * np.exp(-0.5 * (offsets / 0.9) ** 2) + 0.2 * np.exp(
            -0.5 * (offsets / 1.4) ** 2
        )
        return self._sensed([passed * glow * LED_PITCH / (2.5 * width) for glow in glows])

    def _places(self):
        rows, columns = self.shape[::-1] if self.quarter_turns % 2 else self.shape
        pixel = self.frame_length / max(self.shape)
        x = (np.arange(columns, dtype=np.float32) - columns / 2) * pixel - self.off_centre[0]
        y = (np.arange(rows, dtype=np.float32) - rows / 2) * pixel - self.off_centre[1]
        return np.meshgrid(x, y)

    def _sensed(self, views):
        scale = FINGER_LIGHT * self.brightness * np.array(self.strengths, np.float32)
        turned = np.rot90(np.array(views, np.float32), self.quarter_turns, (1, 2))
        return np.ascontiguousarray(turned * scale[:, None, None], np.float32)
