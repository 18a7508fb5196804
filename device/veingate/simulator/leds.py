"""The simulated LEDs: what their pins were told and when, and the light that follows from it."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from gpiozero.pins.mock import MockPWMPin
from numpy.typing import NDArray

from veingate.clocks import Clock
from veingate.simulator.build import Build
from veingate.simulator.stalls import stalls_between

Times = NDArray[np.float64]

HISTORY = 256  # changes that each LED remembers: several seconds of the busiest use


class LedSetting(NamedTuple):
    at: float
    duty: float
    hertz: float | None  # None for a light that does not flicker

    def bands(self, exposure: float) -> bool:
        """Whether rows that are exposed for this long catch unequal shares of the pulses."""
        return 0 < self.duty < 1 and round(exposure * (self.hertz or 0), 6) % 1 != 0


class Led:
    """One thread may add changes while another reads them."""

    def __init__(self, changes: Iterable[LedSetting] = ()) -> None:
        self.changes = deque([LedSetting(0.0, 0.0, None), *changes], maxlen=HISTORY)

    def between(self, start: float, end: float) -> list[LedSetting]:
        """The setting in force at `start`, and the changes from then until `end`."""
        if (latest := self.changes[-1]).at <= start:
            return [latest]
        changes = list(self.changes)
        first, last = (bisect_right(changes, at, key=lambda one: one.at) for at in (start, end))
        return changes[max(first - 1, 0) : max(last, 1)]

    def seconds_lit(self, starts: Times, ends: Times, build: Build) -> Times:
        """For each of a rising series of spans, how long the LED shone during it."""
        lit = self._when_on_time(starts, ends, build.pulse_shortfall)
        for begins, until in stalls_between(build, starts[0], ends[-1]):
            first, last = starts.clip(begins, until), ends.clip(begins, until)
            instant = np.array([begins])
            was_on = self._when_on_time(instant, instant + 1e-6, 0) > 0.5e-6
            lit += was_on * (last - first) - self._when_on_time(first, last, build.pulse_shortfall)
        return lit

    def _when_on_time(self, starts: Times, ends: Times, shortfall: float) -> Times:
        changes = self.between(starts[0], ends[-1])
        lit = np.zeros_like(starts)
        for change, until in zip(changes, [one.at for one in changes[1:]] + [np.inf], strict=True):
            lit += _shone(change, ends.clip(change.at, until), shortfall)
            lit -= _shone(change, starts.clip(change.at, until), shortfall)
        return lit


def _shone(change: LedSetting, until: Times, shortfall: float) -> Times:
    """Seconds of light since the change. Each PWM period starts with its pulse."""
    if change.hertz is None or change.duty == 1:
        return (until - change.at) * change.duty
    duty = max(change.duty - shortfall * change.hertz, 0)
    periods, part = np.divmod((until - change.at) * change.hertz, 1)
    return (periods * duty + np.minimum(part, duty)) / change.hertz


class LedPin(MockPWMPin):  # type: ignore[misc]
    """A mock pin that drives an `Led`, in place of keeping gpiozero's endless list of states."""

    def __init__(self, factory: Any, info: Any, *, led: Led, clock: Clock) -> None:
        self._led, self._clock = led, clock
        super().__init__(factory, info)

    def _change_state(self, value: float) -> bool:
        changed: bool = super()._change_state(value)
        if changed:
            self.clear_states()
            self._led.changes.append(LedSetting(self._clock.monotonic(), value, self.frequency))
        return changed
