"""Keeps the alarms that wait for the broker in a file, so that a restart does not lose them."""

import threading
import time
from contextlib import suppress

import msgspec

from veingate.access.events import Event
from veingate.control.home import Home
from veingate.errors import VeingateError
from veingate.files import replacing
from veingate.links.mqtt.outbox import Outbox
from veingate.values import Value

NAME = "mqtt-alarms.json"
RETRY_SECONDS = 5.0


class Unsent(Value):
    events: list[Event]  # an alarm's event holds nothing about a person
    lost: int


class AlarmFile:
    """While the disk takes no writes, a newer copy stands in the runtime directory."""

    def __init__(self, home: Home, outbox: Outbox) -> None:
        self._outbox = outbox
        self._on_disk, self._in_memory = home.state / NAME, home.runtime / NAME
        self._saving = threading.Lock()

    def load(self) -> None:
        for path in (self._in_memory, self._on_disk):
            with suppress(OSError, ValueError, KeyError, msgspec.DecodeError):
                unsent = msgspec.json.decode(path.read_bytes(), type=Unsent)
                self._outbox.lost_alarms = unsent.lost
                for event in unsent.events:
                    self._outbox.add(event, time.monotonic())
                return

    def save_for_ever(self) -> None:
        changed, is_saved = self._outbox.alarms_changed, True
        while True:
            changed.wait(None if is_saved else RETRY_SECONDS)
            changed.clear()
            is_saved = self.save()

    def save(self) -> bool:
        """Returns whether the disk is now up to date."""
        with self._saving:
            unsent = Unsent(self._outbox.unsent_alarms(), self._outbox.lost_alarms)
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
