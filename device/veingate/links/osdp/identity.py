"""The serial number by which a panel tells this reader from others."""

import hashlib
import os
from pathlib import Path

from veingate.home import Home

# A Pi has the first, which outlasts its SD card and is not copied with it.
MACHINE_NAMES = (Path("/sys/firmware/devicetree/base/serial-number"), Path("/etc/machine-id"))
LARGEST_SERIAL = 2**31 - 1  # some software reads the four bytes as a signed number


def serial_number(home: Home) -> int:
    """Never 0. The home tells apart simulated doors on one machine."""
    machine = next((path.read_bytes() for path in MACHINE_NAMES if path.exists()), b"")
    digest = hashlib.sha256(machine + os.fsencode(home.state.resolve())).digest()
    return 1 + int.from_bytes(digest) % LARGEST_SERIAL
