"""The Pi's header pins, through gpiozero and lgpio. The door process imports this: no numpy."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from gpiozero import Factory, GPIOZeroError

from veingate.errors import VeingateError
from veingate.hardware.punctuality import punctual_threads

DEVICES = Path("/dev")


def open_factory(*, for_pwm: bool = False) -> Factory:
    """The lgpio factory for the header's GPIO chip, whichever number the kernel gave it."""
    try:
        with _scratch_directory():
            import lgpio
    except ImportError:
        lgpio = None
    # pip can install an lgpio that is empty.
    if not hasattr(lgpio, "gpiochip_open"):
        raise VeingateError(
            "lgpio is not installed, so the pins cannot be driven. On a Raspberry Pi, run "
            "`sudo apt install python3-lgpio`; elsewhere, try `veingate run --sim DIR`."
        )
    from veingate.hardware.header import HeaderFactory

    with punctual_threads() if for_pwm else contextlib.nullcontext():
        return HeaderFactory(DEVICES)


def drive_low(factory: Factory, pins: Iterable[int]) -> None:
    """Drive each pin low and let go of it. One that cannot be had does not spare the others."""
    failures = []
    for pin in pins:
        try:
            # Not an OutputDevice: one that fails to claim its pin keeps it reserved.
            with pin_errors(pin), factory.pin(pin) as line:
                line.output_with_state(False)
        except VeingateError as failure:
            failures.append(failure)
    if failures:
        raise failures[0]


@contextlib.contextmanager
def pin_errors(pin: int) -> Iterator[None]:
    """Explains a failure to claim `pin`."""
    try:
        yield
    except GPIOZeroError as error:
        raise VeingateError(f"GPIO {pin} cannot be used: {error}. Check [pins].") from error


@contextlib.contextmanager
def _scratch_directory() -> Iterator[None]:
    """lgpio makes and opens a pipe in the working directory as it is imported.

    That directory may be read-only, and two processes that share it would share the pipe.
    """
    os.environ.pop("LG_WD", None)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        yield
