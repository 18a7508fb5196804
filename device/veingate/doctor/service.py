"""What a running daemon says of itself. Its reader tests the hardware from inside the sandbox."""

from collections.abc import Iterator

from veingate.api.client import ask
from veingate.api.door import Unlock
from veingate.api.reader import SelfTest
from veingate.api.status import DoorStatus
from veingate.doctor.findings import Finding, failure
from veingate.doctor.rig import PULSE_SECONDS, PULSED, from_self_test
from veingate.errors import VeingateError
from veingate.home import Home


def check_service(home: Home, status: DoorStatus, *, pulse_relay: bool) -> Iterator[Finding]:
    reader = "ready" if status.ready else "not ready"
    detail = f"Version {status.version} is running, and the reader is {reader}."
    yield Finding("service", "ok" if status.ready else "warning", detail)
    for fault in status.faults:
        yield failure("service", fault)
    for note in status.attention:
        yield Finding("service", "warning", note)
    yield Finding("GPIO", "ok", f"The daemon holds the pins. The door is {status.door}.")
    try:
        yield from from_self_test(ask(SelfTest(), home=home))
    except VeingateError as error:
        yield failure("camera", error)
    if pulse_relay:
        try:
            ask(Unlock(PULSE_SECONDS), home=home)
            yield PULSED
        except VeingateError as error:
            yield failure("relay", error)
