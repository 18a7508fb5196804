"""The five infrared LEDs. The door process imports this, so it uses no numpy."""

import threading
import time
from collections.abc import Callable, Iterable

from gpiozero import Factory, PWMOutputDevice

from veingate.hardware.gpio import drive_low, pin_errors
from veingate.hardware.pins import Pins
from veingate.hardware.settings import LightSettings

Levels = tuple[float, ...]  # duty cycles from 0 to 1, from the knuckle to the fingertip

OFF: Levels = (0.0,) * 5
PILOT_LEVEL = 0.1  # the LEDs may stay at this mean level for ever
COOLING_RATE = 3.0  # seconds of on-time that one second of rest gives back
RESTART_SECONDS = 0.03  # lgpio's idle thread looks for new work every 20 ms


def darken(factory: Factory, pins: Pins) -> None:
    """Turn off the LEDs of a reader that has died, and leave their pins free for the next one."""
    drive_low(factory, pins.leds)


class Lights:
    """Time above the pilot level is counted, and at the limit the LEDs rest until it is repaid."""

    def __init__(
        self,
        factory: Factory,
        pins: Pins,
        settings: LightSettings,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._levels = OFF
        self._hertz = self._idle_hertz = self._running_hertz = float(settings.pwm_hz)
        self._on_seconds = 0.0
        self._counted_at = clock()
        self._resting = False
        self._changed = threading.Condition()
        self._leds: list[PWMOutputDevice] = []
        for pin in pins.leds:
            with pin_errors(pin):
                led = PWMOutputDevice(pin, frequency=settings.pwm_hz, pin_factory=factory)
            self._leds.append(led)
        threading.Thread(target=self._guard, name="LED limit", daemon=True).start()

    @property
    def levels(self) -> Levels:
        """What the LEDs really show: whole per cents, and no more than the pilot while resting."""
        with self._changed:
            self._count()
            return self._levels

    @property
    def resting(self) -> bool:
        with self._changed:
            self._count()
            return self._resting

    @property
    def period(self) -> float:
        """Of the PWM, except while the LEDs idle."""
        return 1 / self._hertz

    def suit_exposure(self, exposure_us: int) -> float:
        """Make the exposure a whole number of PWM periods, so that every row gets the same light.

        Returns the seconds for which the light is then unsettled.
        """
        exposure = exposure_us / 1e6
        if abs(exposure * self._idle_hertz - 1) < 1e-3:
            return 0.0
        hertz = max(round(exposure * self._settings.pwm_hz), 1) / exposure
        with self._changed:
            # LEDs that start together share their rising edges, which saves lgpio most of its work.
            for frequency in (None, hertz):
                for led in self._leds:
                    led.frequency = frequency
            self._hertz = self._running_hertz = hertz
            self._idle_hertz = 1 / exposure
            self._show(self._levels)
        return RESTART_SECONDS + self.period

    def set(self, levels: Iterable[float], *, idle: bool = False) -> float:
        """Returns the time from which the new light is steady, to be given to `Camera.read`.

        An `idle` light has one pulse in each exposure. That costs the processor less, but the next
        change comes later, since the running period ends first.
        """
        wanted = tuple(round(min(max(float(level), 0.0), 1.0) * 100) / 100 for level in levels)
        with self._changed:
            self._count()
            running, wanted_hertz = self._running_hertz, self._idle_hertz if idle else self._hertz
            if wanted_hertz != running:
                for led in self._leds:
                    led.frequency = self._running_hertz = wanted_hertz
            self._show(wanted)
            self._changed.notify()
        return self._clock() + 1 / running

    def off(self) -> float:
        return self.set(OFF)

    def close(self) -> None:
        with self._changed:
            for led in self._leds:
                led.off()
                led.close()
            self._leds = []
            self._levels = OFF
            self._changed.notify()

    def _show(self, levels: Levels) -> None:
        if self._resting and _is_bright(levels):
            levels = tuple(min(level, PILOT_LEVEL) for level in levels)
        for led, level in zip(self._leds, levels, strict=True):
            # gpiozero truncates to a whole per cent, and 0.29 * 100 is just below 29.
            led.value = min(level * (1 + 1e-12), 1.0)
        self._levels = levels

    def _count(self) -> None:
        now = self._clock()
        rate = 1.0 if _is_bright(self._levels) else -COOLING_RATE
        self._on_seconds = max(self._on_seconds + rate * (now - self._counted_at), 0.0)
        self._counted_at = now
        if self._on_seconds >= self._settings.max_on_seconds:
            self._on_seconds = self._settings.max_on_seconds
            self._resting = True
            self._show(self._levels)
        elif self._on_seconds == 0:
            self._resting = False

    def _guard(self) -> None:
        """Holds the limit even while the thread that lit the LEDs waits on a camera."""
        with self._changed:
            while self._leds:
                self._count()
                left = self._settings.max_on_seconds - self._on_seconds
                self._changed.wait(left if _is_bright(self._levels) else None)


def _is_bright(levels: Levels) -> bool:
    return round(sum(levels) / len(levels), 6) > PILOT_LEVEL
