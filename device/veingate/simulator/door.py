"""The simulated door: mock pins, the switches wired to them, and the relay's time limit."""

import math
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from gpiozero.pins.mock import MockFactory, MockPin

from veingate.errors import VeingateError
from veingate.hardware.pins import Pins
from veingate.home import short_path
from veingate.values import Value

SwitchName = Literal["exit_button", "door_contact", "tamper"]
TIME_LIMIT_SECONDS = 8.0
PROBE_NAME = "probe.sock"


class Edge(Value):
    """An output being driven to a level, at a time on the monotonic clock."""

    time: float
    pin: int
    high: bool


class RelayCircuit:
    """The coil is on while the relay pin is high and the keepalive has risen recently."""

    def __init__(self, pins: Pins) -> None:
        self._pins = pins
        self._enabled = False
        self._expires = -math.inf

    def feed(self, edge: Edge) -> None:
        if edge.pin == self._pins.relay:
            self._enabled = edge.high
        elif edge.pin == self._pins.relay_keepalive and edge.high:
            self._expires = edge.time + TIME_LIMIT_SECONDS

    def energised(self, now: float) -> bool:
        return self._enabled and now < self._expires


class SimulatedDoor:
    """Each edge on an output is also sent, as JSON, to any datagram socket bound at `PROBE_NAME`.

    That lets a watcher outside the daemon see the pins themselves, and outlive it.
    """

    def __init__(self, pins: Pins, runtime: Path) -> None:
        self._pins = pins
        self.circuit = RelayCircuit(pins)
        self._probe = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._probe_path = short_path(runtime / PROBE_NAME)
        report = self._report

        class WatchedPin(MockPin):  # type: ignore[misc]
            def _change_state(self, value: bool) -> bool:
                changed: bool = super()._change_state(value)
                self.clear_states()  # the history would grow for ever
                if self.function == "output":
                    report(Edge(time.monotonic(), int(self.info.name.removeprefix("GPIO")), value))
                return changed

            def _set_pull(self, value: str) -> None:
                """A switch that is closed wins over the pull-up."""
                self._pull = value

        self.factory = MockFactory(pin_class=WatchedPin)
        at_rest: dict[SwitchName, bool] = {
            "exit_button": False,
            "door_contact": True,
            "tamper": True,
        }
        for name, closed in at_rest.items():
            if getattr(pins, name) != "none":
                self.set_switch(name, closed=closed)

    def set_switch(self, name: SwitchName, *, closed: bool) -> None:
        number = getattr(self._pins, name)
        if number == "none":
            raise VeingateError(f'That switch is not fitted: pins.{name} is "none".')
        pin = self.factory.pin(number)
        pin.drive_low() if closed else pin.drive_high()

    def outputs(self) -> dict[str, bool]:
        names = ("relay", "alarm", "lamp_red", "lamp_green", "buzzer")
        levels = {name: bool(self.factory.pin(getattr(self._pins, name)).state) for name in names}
        return levels | {"coil": self.circuit.energised(time.monotonic())}

    def _report(self, edge: Edge) -> None:
        self.circuit.feed(edge)
        with suppress(OSError):  # nobody is watching
            self._probe.sendto(msgspec.json.encode(edge), self._probe_path)
