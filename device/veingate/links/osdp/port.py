"""Which serial device `osdp.port` means, and what to do when it cannot be used."""

from pathlib import Path

from veingate.errors import VeingateError

HEADER = "header"
DEVICES = Path("/dev")
CONSOLES = Path("/sys/class/tty/console/active")
HEADER_REMEDY = "With OSDP enabled, run `sudo veingate-setup boot`, then reboot."


def is_header(port: str) -> bool:
    """/dev/serial0 is the usual name for the header's port, so it means that on a Pi 5 too."""
    return port in (HEADER, "/dev/serial0")


def find_device(port: str) -> Path:
    """Only a Pi 5 has ttyAMA10: it is the debug connector, to which serial0 leads there.

    On the other boards serial0 is the header, and ttyAMA0 belongs to Bluetooth.
    """
    if not is_header(port):
        return Path(port)
    return DEVICES / ("ttyAMA0" if (DEVICES / "ttyAMA10").exists() else "serial0")


def usable_device(port: str) -> Path:
    """As `find_device`, but refuses a port that is turned off, or that Linux talks on itself."""
    device = find_device(port)
    if is_header(port) and not device.exists():
        raise VeingateError(
            f"Cannot use {device}: the serial port on GPIO 14 and 15 is turned off. {HEADER_REMEDY}"
        )
    if CONSOLES.exists() and device.resolve().name in CONSOLES.read_text().split():
        remedy = "Take its `console=` out of /boot/firmware/cmdline.txt, then reboot."
        raise VeingateError(
            f"Cannot use {device}: it is Linux's console, which puts a login prompt on the bus. "
            + (HEADER_REMEDY if is_header(port) else remedy)
        )
    return device
