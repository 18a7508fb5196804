"""The pins, the camera and the LEDs, tested directly while no daemon holds them."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from gpiozero import Factory

from veingate.config import Config
from veingate.doctor.findings import Finding, failure
from veingate.errors import VeingateError
from veingate.hardware.door_pins import DoorPins
from veingate.hardware.gpio import open_factory
from veingate.hardware.lights import Lights

PULSE_SECONDS = 1.0
PULSED = Finding(
    "relay",
    "ok",
    "It was pulsed for a second. No wire reports back: if the lock did not click, check the "
    "relay and keepalive wires and the lock's supply.",
)


def from_self_test(report: dict[str, Any]) -> Iterator[Finding]:
    for check in report["checks"]:
        result, remedy = check["ok"], "" if check["ok"] else check["remedy"]
        yield Finding(check["name"], "ok" if result else "failed", check["detail"], remedy)


def check_rig(config: Config, *, simulated: bool, pulse_relay: bool) -> Iterator[Finding]:
    from veingate.hardware.camera import Camera, open_source
    from veingate.hardware.source import Source
    from veingate.reader.imager import Imager
    from veingate.reader.selftest import check_parts

    source: Source
    try:
        if simulated:
            from veingate.simulator.rig import Rig

            rig = Rig(config.pins, config.camera, tip=config.reader.tip)
            factory, source = rig.factory, rig.source
        else:
            factory, source = open_factory(for_pwm=True), open_source(config.camera)
        yield from _check_door_pins(factory, config, simulated=simulated, pulse_relay=pulse_relay)
        lights = Lights(factory, config.pins, config.light)
    except VeingateError as error:
        yield failure("GPIO", error)
        yield Finding("camera", "skipped", "It is tested with the LEDs, which need the pins.")
        return
    with factory, closing(lights), closing(Camera(source, config.camera)) as camera:
        try:
            yield from from_self_test(check_parts(Imager(camera, lights)))
        except VeingateError as error:
            yield failure("camera", error)


def _check_door_pins(
    factory: Factory, config: Config, *, simulated: bool, pulse_relay: bool
) -> Iterator[Finding]:
    with closing(DoorPins(factory, config.pins)) as pins:
        now = time.monotonic()
        doubts = {
            "exit_button reads as pressed": pins.exit_button.is_closed(now),
            "door_contact reads as open": not pins.door_contact.is_closed(now),
            "tamper reads as open": not pins.tamper.is_closed(now),
        }
        while pulse_relay and time.monotonic() < now + PULSE_SECONDS:
            pins.drive_relay(True, time.monotonic())
            time.sleep(0.02)
    yield Finding("GPIO", "ok", "Every pin of the door can be claimed.")
    for doubt, holds in doubts.items():
        if holds and not simulated:
            remedy = 'If that is not so, check its wires. If none is fitted, set it to "none".'
            yield Finding("switches", "warning", f"pins.{doubt}.", remedy)
    if pulse_relay:
        yield PULSED
