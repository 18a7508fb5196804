"""Meeting the panel without a door: to check the link, or to be given a key. No card is sent."""

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from veingate.errors import VeingateError
from veingate.files import replacing
from veingate.home import Home
from veingate.links.osdp.key import KEY_FILE, read_key
from veingate.links.osdp.link import bus_health, open_bus
from veingate.links.osdp.settings import OsdpSettings

if TYPE_CHECKING:
    from veingate.links.osdp.bus import Bus

HANDSHAKE_SECONDS = 10.0


def await_panel(settings: OsdpSettings, home: Home) -> None:
    """Answer the panel until it polls over the secure channel, or say why it does not."""
    with open_bus(settings, home, read_key(home)) as bus:
        if not _answer_until(bus, lambda: bus_health(bus, settings).ok, HANDSHAKE_SECONDS):
            raise VeingateError(bus_health(bus, settings).detail)


def take_key(settings: OsdpSettings, home: Home, seconds: float) -> None:
    """Wait in install mode for the panel to set a key, then save it and prove it.

    The file is opened first, so that no key is accepted which cannot be kept.
    """
    path = home.key.with_name(KEY_FILE)
    if not os.access(path.parent, os.W_OK):
        raise VeingateError(f"You may not write {path}. Use sudo.")
    if path.exists() and path.read_bytes().strip():
        raise VeingateError(f"{path} exists already. To pair afresh, delete it and restart first.")
    with replacing(path) as file, open_bus(settings, home, None) as bus:
        _answer_until(bus, lambda: bus.key is not None, seconds)
        if bus.key is None:
            if bus.addressed_at < 0:
                raise VeingateError(bus_health(bus, settings).detail)
            raise VeingateError(
                "The panel reached this reader, but sent no key. Start its pairing, which it may "
                "call link mode or install mode, while this command waits."
            )
        file.write(f"{bus.key.hex()}\n".encode())
    await_panel(settings, home)


def _answer_until(bus: "Bus", done: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not done() and time.monotonic() < deadline:
        bus.listen()
        bus.answer()
    return done()
