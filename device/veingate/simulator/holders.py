"""Lit parts of a finger holder that stay at one place in the frame, to set beside any capture."""

from dataclasses import dataclass

import numpy as np

from veingate.vision.frame import Floats, Image, blur

SIDE = 320  # sizes are in pixels of a frame this long
NOISE = 1.5  # grey levels


@dataclass(frozen=True)
class Holder:
    """A band along the finger. A seed picks its side, breadth, brightness, tilt and texture."""

    grain: float = 0  # the share by which its shade is mottled
    ribs: float = 0  # and by which it is ribbed, at any angle
    roundness: float = 0  # the share of light that it loses towards its edges
    bow: float = 0  # rows by which a lens bends it
    waves: float = 0  # rows by which its edges wander, as those of a part cut by hand do

    def beside(self, frame: Image, seed: int = 0) -> Image:
        """The frame, with its tip to the right, made taller by this part. The noise is its own."""
        random = np.random.default_rng(seed)
        scale = frame.shape[1] / SIDE
        breadth, margin, overlap = random.uniform((32, 0, 0), (85, 14, 18))
        added = round((breadth + margin - overlap + 4) * scale)
        is_below = random.random() < 0.5
        scene = np.pad(frame[::-1] if is_below else frame, ((added, 0), (0, 0)), mode="edge")
        scene = scene.astype(np.float32)
        scene[:added] = np.median(scene[added])

        y, x = np.indices(scene.shape, np.float32) / scale
        along = x[0] / SIDE * 2 - 1
        line = margin + random.uniform(-4, 4) * along + self.bow * along**2
        top, bottom = (
            line + row + self.waves * np.sin(random.uniform(2, 6) * along + random.uniform(0, 6))
            for row in (0, breadth)
        )
        across = ((y - top) / (bottom - top) * 2 - 1).clip(-1, 1)
        shade = random.uniform(90, 210) * (1 - self.roundness * across**2)
        shade *= (1 - random.uniform(0, 0.3) * along**2) * self._texture(x, y, scale, random)
        scene += (np.minimum(y - top, bottom - y) / 1.5 + 0.5).clip(0, 1) * (shade - scene)
        noise = np.random.default_rng([seed, int(frame.sum())]).normal(0, NOISE, scene.shape)
        grey = (scene + noise).round().clip(0, 255)
        return np.ascontiguousarray(grey[::-1] if is_below else grey, np.uint8)

    def _texture(self, x: Floats, y: Floats, scale: float, random: np.random.Generator) -> Floats:
        angle = random.choice([0, np.pi / 2, random.uniform(0, np.pi)])
        ribs = np.sin((x * np.cos(angle) + y * np.sin(angle)) * 2 * np.pi / random.uniform(8, 30))
        softness = random.uniform(1, 4) * scale
        grain = blur(random.standard_normal(x.shape, np.float32), softness)
        return np.asarray(1 + self.ribs * ribs + self.grain * grain / grain.std(), np.float32)


HOLDERS = {
    "plain strip": Holder(),
    "mottled wall": Holder(grain=0.06),
    "ribbed rail": Holder(grain=0.02, ribs=0.15),
    "round rod": Holder(grain=0.03, roundness=0.4),
    "bowed wall": Holder(grain=0.05, bow=6),
    "hand-cut wall": Holder(grain=0.05, waves=2),
}
