"""The door as the MQTT link sees it and commands it."""

import asyncio
import time
from functools import partial

from msgspec.structs import asdict

from veingate.access.door import DoorSettings, Normal, Unlock
from veingate.access.people import Person
from veingate.directory.directory import Directory
from veingate.journal.journal import Journal
from veingate.links.mqtt.remote import Command
from veingate.service.faults import Faults
from veingate.service.relay_loop import RelayLoop
from veingate.service.supervisor import Supervisor
from veingate.store.storage import Storage
from veingate.wall_clock import WallClock

ACTOR = "mqtt"


class MqttDoor:
    """It is the link's `DoorView`."""

    def __init__(
        self,
        relay_loop: RelayLoop,
        reader: Supervisor,
        faults: Faults,
        directory: Directory,
        journal: Journal,
        storage: Storage,
        clock: WallClock,
        settings: DoorSettings,
    ) -> None:
        self.has_lock = relay_loop.drives_relay
        self._relay_loop, self._reader, self._faults = relay_loop, reader, faults
        self._directory, self._journal, self._storage = directory, journal, storage
        self._clock, self._settings = clock, settings

    def state(self) -> dict[str, object]:
        return asdict(self._relay_loop.state()) | {
            "ready": self._reader.health.reading and not self._storage.fault,
            "faults": self._faults.current(self._relay_loop.door),
        }

    def person(self, uuid: str) -> Person | None:
        return self._directory.roster.people.get(uuid)

    def time_text(self, timestamp: float) -> str:
        return self._clock.text(timestamp, "milliseconds")

    async def obey(self, command: Command, deadline: float) -> str | None:
        work = partial(self._obey_in_relay_loop, command, deadline)
        return await asyncio.wrap_future(self._relay_loop.submit(work))

    def log_refusal(self, command: Command | None, reason: str) -> None:
        self._journal.record("command-refused", None, ACTOR, command=command, reason=reason)

    def _obey_in_relay_loop(self, command: Command, deadline: float) -> str | None:
        loop, record = self._relay_loop, self._journal.record
        if time.monotonic() > deadline:
            return "late"
        if loop.door.lockdown:  # This goes for LOCK too, since `Normal` would end it.
            return "lockdown"
        if command == "UNLOCK" and self._storage.fault:  # It could not be logged.
            return "out-of-service"
        if command == "LOCK" and (loop.door.scheduled or loop.door.exit_until > time.monotonic()):
            loop.apply(Normal())  # This still ends any release or hold of an admin's.
            return "scheduled-hold" if loop.door.scheduled else "exit"
        if command == "LOCK":
            loop.apply(Normal(), cause=partial(record, "normal", None, ACTOR))
        else:
            seconds = self._settings.unlock_seconds
            loop.apply(Unlock(), cause=partial(record, "unlock", None, ACTOR, seconds=seconds))
        return None
