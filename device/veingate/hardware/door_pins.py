"""The door's pins: the relay and its keepalive, the alarm, lamp, buzzer and switches."""

import math
from contextlib import ExitStack

from gpiozero import Factory, InputDevice, OutputDevice

from veingate.hardware.gpio import pin_errors
from veingate.hardware.pins import Pins
from veingate.hardware.signals import Indicators

KEEPALIVE_HALF_PERIOD = 0.25
DEBOUNCE_SECONDS = 0.02


class Output:
    """An active-high output that starts low, and is written only when it changes."""

    def __init__(self, factory: Factory, number: int) -> None:
        with pin_errors(number):
            self._device = OutputDevice(number, initial_value=False, pin_factory=factory)
        self.high = False

    def set(self, high: bool) -> None:
        if high != self.high:
            self._device.value = self.high = high

    def close(self) -> None:
        self.set(False)
        self._device.close()


class Switch:
    """A contact to ground, polled. A level counts once it has lasted for `DEBOUNCE_SECONDS`."""

    def __init__(self, factory: Factory, number: int | str, *, unfitted: bool) -> None:
        self._device = None
        if isinstance(number, int):
            with pin_errors(number):
                self._device = InputDevice(number, pull_up=True, pin_factory=factory)
        self._closed: bool = self._device.is_active if self._device else unfitted
        self._differs_since = math.inf

    @property
    def is_changing(self) -> bool:
        return self._differs_since < math.inf

    def is_closed(self, now: float) -> bool:
        if self._device is None or self._device.is_active == self._closed:
            self._differs_since = math.inf
        elif now - self._differs_since >= DEBOUNCE_SECONDS:
            self._closed, self._differs_since = not self._closed, math.inf
        else:
            self._differs_since = min(self._differs_since, now)
        return self._closed

    def close(self) -> None:
        if self._device:
            self._device.close()


class DoorPins:
    def __init__(self, factory: Factory, pins: Pins) -> None:
        with ExitStack() as claimed:

            def output(number: int) -> Output:
                claimed.callback((device := Output(factory, number)).close)
                return device

            def switch(number: int | str, *, unfitted: bool) -> Switch:
                claimed.callback((device := Switch(factory, number, unfitted=unfitted)).close)
                return device

            self._relay, self._keepalive = output(pins.relay), output(pins.relay_keepalive)
            self.alarm = output(pins.alarm)
            self._indicators = [output(n) for n in (pins.lamp_red, pins.lamp_green, pins.buzzer)]
            self.exit_button = switch(pins.exit_button, unfitted=False)
            self.door_contact = switch(pins.door_contact, unfitted=True)
            self.tamper = switch(pins.tamper, unfitted=True)
            self._claimed = claimed.pop_all()
        self._toggle_at = -math.inf

    @property
    def is_changing(self) -> bool:
        return (
            self.exit_button.is_changing or self.door_contact.is_changing or self.tamper.is_changing
        )

    def drive_relay(self, energised: bool, now: float) -> None:
        """Call this on every turn of the relay loop: the relay drops by itself once calls stop."""
        self._relay.set(energised)
        if not energised:
            self._keepalive.set(False)
            self._toggle_at = -math.inf
        elif now >= self._toggle_at:
            self._keepalive.set(not self._keepalive.high)
            self._toggle_at = now + KEEPALIVE_HALF_PERIOD

    def show(self, indicators: Indicators) -> None:
        for device, high in zip(self._indicators, indicators, strict=True):
            device.set(high)

    def close(self) -> None:
        self._relay.set(False)
        self._claimed.close()
