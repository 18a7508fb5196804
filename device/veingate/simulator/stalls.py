"""The moments at which a busy Pi keeps the PWM's thread waiting, and every LED stays as it is."""

import math
from functools import lru_cache

import numpy as np

from veingate.simulator.build import Build


def stalls_between(build: Build, start: float, end: float) -> list[tuple[float, float]]:
    """The beginning and the end of each stall that overlaps this span."""
    seconds = range(math.floor(start), math.floor(end) + 1)
    stalls = (stall for second in seconds for stall in _stalls_in(build, second))
    return [(begins, ends) for begins, ends in stalls if begins < end and ends > start]


@lru_cache(8)
def _stalls_in(build: Build, second: int) -> list[tuple[float, float]]:
    """The same whenever they are asked for, since frames are drawn late and out of order."""
    random = np.random.default_rng([9, build.seed, abs(second)])
    beginnings = second + np.sort(random.random(random.poisson(build.stalls_a_second)))
    lengths = random.exponential(build.stall, len(beginnings))
    ends = np.minimum(beginnings + lengths, np.append(beginnings[1:], second + 1))
    return list(zip(beginnings.tolist(), ends.tolist(), strict=True))
