"""Keeps the alarms that wait for the broker in a file, so that a restart does not lose them."""

import asyncio
import threading
import time
from contextlib import suppress

import msgspec

from veingate.access.events import Event
from veingate.errors import VeingateError
from veingate.files import replacing
from veingate.home import Home
from veingate.links.mqtt.outbox import Outbox
from veingate.threads import in_thread
from veingate.values import Value

NAME = "mqtt-alarms.json"
RETRY_SECONDS = 5.0


class Unsent(Value):
    events: list[Event]  # An alarm's event holds nothing about a person.
    lost: int


class AlarmFile:
    """While the disk takes no writes, a newer copy stands in the runtime directory."""

    def __init__(self, home: Home, outbox: Outbox) -> None:
        self._outbox = outbox
        self._on_disk, self._in_memory = home.state / NAME, home.runtime / NAME
        self._unsent = Unsent([], 0)
        self._writing = threading.Lock()

    def load(self) -> None:
        for path in (self._in_memory, self._on_disk):
            with suppress(OSError, ValueError, KeyError, msgspec.DecodeError):
                unsent = msgspec.json.decode(path.read_bytes(), type=Unsent)
                self._outbox.lost_alarms = unsent.lost
                for event in unsent.events:
                    self._outbox.add(event, time.monotonic())
                return

    async def keep_saved(self) -> None:
        changed, is_saved = self._outbox.alarms_changed, True
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(None if is_saved else RETRY_SECONDS):
                    await changed.wait()
            changed.clear()
            self._copy_outbox()
            is_saved = await in_thread(self._write)

    def save(self) -> None:
        self._copy_outbox()
        self._write()

    def _copy_outbox(self) -> None:
        self._unsent = Unsent(self._outbox.unsent_alarms(), self._outbox.lost_alarms)

    def _write(self) -> bool:
        """Writes the latest copy, and returns whether the disk took it."""
        with self._writing:
            unsent = self._unsent
            text = msgspec.json.encode(unsent)
            with suppress(OSError, VeingateError), replacing(self._in_memory) as file:
                file.write(text)
            with suppress(OSError, VeingateError):
                if unsent.events:
                    with replacing(self._on_disk) as file:
                        file.write(text)
                else:
                    self._on_disk.unlink(missing_ok=True)
                self._in_memory.unlink(missing_ok=True)
                return True
        return False
