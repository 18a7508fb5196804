"""How one simulated rig was put together. No two home-made rigs are quite alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from veingate.settings import Tip
from veingate.vision.tone import KNOTS, Tone

LEDS = 5
Pixel = TypeVar("Pixel", bound=np.generic)
_TURNS_FROM_RIGHT = {"right": 0, "up": 1, "left": 2, "down": 3}  # anticlockwise


@dataclass(frozen=True, kw_only=True)
class Build:
    """Places and widths are shares of the picture's length, from the knuckle to the tip."""

    seed: int = 0
    strengths: tuple[float, ...] = (1.0,) * LEDS
    places: tuple[float, ...] = (0.1, 0.3, 0.5, 0.7, 0.9)
    beam: float = 0.065  # standard deviation of a shrouded LED's spot on the bare glass
    lobe: float = 0.14  # and of its glow through an average finger
    gamma: float = 2.2
    bend: float = 0.4  # how far the tone curve is bent from that power law into an S
    longest_exposure: float = 0.015  # seconds, whatever the camera is set to
    pulse_shortfall: float = 8e-6  # seconds that each PWM pulse loses
    stalls_a_second: float = 3.0  # of the PWM's thread
    stall: float = 0.0007  # seconds that one lasts, on average
    black: float = 6.0  # grey levels
    noise: float = 1.0  # grey levels
    vignetting: float = 0.1  # the share of light lost in the corners
    readout: float = 0.02  # seconds from the first row's exposure to the last row's

    @classmethod
    def from_seed(cls, seed: int) -> Self:
        """The default rig for seed 0, and for any other a rig with other parts."""
        if seed == 0:
            return cls()
        random = np.random.default_rng([3, seed])
        places = 0.5 + (np.array(cls.places) - 0.5) * random.uniform(0.88, 1.05)
        return cls(
            seed=seed,
            strengths=tuple(random.uniform(0.8, 1.4) * random.uniform(0.8, 1.2, LEDS)),
            places=tuple(places + random.uniform(-0.03, 0.03) + random.normal(0, 0.008, LEDS)),
            beam=random.uniform(0.05, 0.08),
            lobe=random.uniform(0.115, 0.17),
            gamma=random.uniform(1.0, 2.4),
            black=random.uniform(0, 18),
            noise=random.uniform(0.7, 2.5),
            vignetting=random.uniform(0, 0.4),
            readout=random.uniform(0.014, 0.031),
            bend=random.uniform(0, 0.6),
            longest_exposure=random.uniform(0.01, 0.033),
            pulse_shortfall=random.uniform(0, 20e-6),
            stalls_a_second=random.uniform(0, 6),
        )

    def greys(self, light: NDArray[np.float32]) -> NDArray[np.float32]:
        """The camera's tone curve. It goes on past white, so that noise cannot undo clipping."""
        level = light.clip(1e-12, 2) ** np.float32(1 / self.gamma)
        within = np.minimum(level, 1)
        level += np.float32(self.bend) * within * (within * (3 - 2 * within) - 1)
        return np.asarray(level * np.float32(255 - self.black) + np.float32(self.black))

    @cached_property
    def tone(self) -> Tone:
        """The same curve as calibration would describe it."""
        lights = np.geomspace(1e-6, 1, 1000, dtype=np.float32)
        shares = (self.greys(lights) - self.black) / (255 - self.black)
        bends = np.interp(KNOTS, shares, np.log(lights)) - self.gamma * np.log(KNOTS)
        return Tone(self.black, self.gamma, tuple(bends.tolist()))


@dataclass(frozen=True)
class Mounting:
    """How the camera is fitted, given as the `camera.rotate` and `camera.mirror` that undo it."""

    rotate: int = 0
    mirror: bool = False

    def as_sensed(self, tip_right: NDArray[Pixel], tip: Tip) -> NDArray[Pixel]:
        """A view of the picture as it falls on the sensor. The first two axes are turned."""
        corrected = np.rot90(tip_right, _TURNS_FROM_RIGHT[tip])
        return np.rot90(corrected[::-1] if self.mirror else corrected, self.rotate // 90)


def tip_to_the_right(picture: NDArray[Pixel], tip: Tip) -> NDArray[Pixel]:
    return np.rot90(picture, -_TURNS_FROM_RIGHT[tip])
