"""gpiozero's lgpio backend, made to find the header by label and to let go of pins safely.

Importing this imports lgpio: go through `gpio.open_factory`.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lgpio
from gpiozero import GPIOPinInUse, PinUnknownPi
from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin

from veingate.errors import VeingateError

HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")  # Pi 5, Pi 4, earlier
CLAIMED_HERE = LGPIOPin.GPIO_IS_LG_INPUT | LGPIOPin.GPIO_IS_LG_OUTPUT | LGPIOPin.GPIO_IS_LG_ALERT


class HeaderFactory(LGPIOFactory):  # type: ignore[misc]
    def __init__(self, devices: Path) -> None:
        super().__init__(chip=_find_chip(devices))
        self.pin_class = _Pin
        try:
            _ = self.board_info
        except PinUnknownPi as error:
            self.close()
            raise VeingateError(f"This board is not a known Raspberry Pi: {error}.") from error


class _Pin(LGPIOPin):  # type: ignore[misc]
    """Closing leaves an output low, and frees the line for another process.

    gpiozero's own pin floats instead, and stays claimed for as long as its factory is open.
    """

    def __init__(self, factory: HeaderFactory, info: Any) -> None:
        with _claiming():
            super().__init__(factory, info)

    def _set_function(self, value: str) -> None:
        with _claiming():
            super()._set_function(value)

    def close(self) -> None:
        handle = self.factory._handle
        mode = 0 if handle is None else lgpio.gpio_get_mode(handle, self._number)
        if mode & self.GPIO_IS_LG_OUTPUT:
            self.frequency = None  # stopping PWM leaves the line at whichever level it had
            lgpio.gpio_write(handle, self._number, 0)
        if mode & CLAIMED_HERE:
            lgpio.gpio_free(handle, self._number)


@contextlib.contextmanager
def _claiming() -> Iterator[None]:
    try:
        yield
    except lgpio.error as error:
        raise GPIOPinInUse(f"another program or an overlay holds it ({error.value})") from error


def _find_chip(devices: Path) -> int:
    refused = []
    for device in sorted(devices.glob("gpiochip[0-9]*")):
        number = int(device.name.removeprefix("gpiochip"))
        try:
            handle = lgpio.gpiochip_open(number)
        except lgpio.error:
            refused.append(str(device))
            continue
        _, _, _, label = lgpio.gpio_get_chip_info(handle)
        lgpio.gpiochip_close(handle)
        if label in HEADER_LABELS:
            return number
    if refused:
        raise VeingateError(f"Cannot open {refused[0]}. Add this user to the group `gpio`.")
    raise VeingateError(
        "No GPIO chip of a Raspberry Pi was found. Without a Pi, try `veingate run --sim DIR`."
    )
