"""The one place that wires the door. Each part is given what it needs, and none is given this."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from veingate.api.backup import BackupHandlers
from veingate.api.data import DataHandlers
from veingate.api.dispatch import Dispatcher
from veingate.api.door import DoorHandlers
from veingate.api.enrol import EnrolHandlers
from veingate.api.exports import PersonExportHandlers, SupportHandlers
from veingate.api.log import LogHandlers
from veingate.api.messages import Role
from veingate.api.people import PeopleHandlers
from veingate.api.reader import ReaderHandlers
from veingate.api.rules import RuleHandlers
from veingate.api.staff_import import ImportHandlers
from veingate.api.status import StatusHandlers
from veingate.config import Config
from veingate.directory.directory import Directory
from veingate.directory.retention import RetentionPolicy
from veingate.errors import VeingateError
from veingate.hardware.door_pins import DoorPins
from veingate.hardware.lights import darken
from veingate.home import Home
from veingate.journal.history import History
from veingate.journal.journal import Journal
from veingate.journal.pruning import Pruner
from veingate.links.link import Link
from veingate.service.condition import DoorCondition
from veingate.service.control_socket import ControlSocket
from veingate.service.faults import Faults
from veingate.service.gallery_sync import GallerySync
from veingate.service.gatekeeper import Gatekeeper
from veingate.service.learning import Learner
from veingate.service.relay_loop import RelayLoop
from veingate.service.rigs import DoorRig
from veingate.service.roles import identify
from veingate.service.supervisor import Supervisor
from veingate.store.backlog import Backlog
from veingate.store.latch_keeper import LatchKeeper
from veingate.store.maintenance import Maintenance
from veingate.store.storage import Storage
from veingate.store.writer import Writer
from veingate.threads import in_thread

if TYPE_CHECKING:
    from veingate.links.osdp.link import OsdpLink

LATE_CHECK_SECONDS = 60.0  # Waiting lets the gallery load in peace.


class DoorProcess:
    """Making one loads the stored data and starts the writer. `main` runs the two loops."""

    def __init__(self, home: Home, config: Config, rig: DoorRig, pins: DoorPins) -> None:
        self._home, self._config, self._rig = home, config, rig
        self.event_loop = asyncio.new_event_loop()
        self.clock = clock = rig.clock

        # What is stored.
        self.storage = storage = Storage(home)
        self.backlog = backlog = Backlog(home.runtime)
        self.writer = writer = Writer(storage, backlog)
        self.journal = journal = Journal(clock, backlog, writer)
        self.latch_keeper = latch_keeper = LatchKeeper(home, storage, backlog, writer)
        self.directory = directory = Directory(clock, journal, backlog, writer)
        writer.start([journal, directory, latch_keeper])
        doubt = {"unclean_stop": True} if latch_keeper.stopped_uncleanly else {}
        journal.record("started", None, None, **doubt)
        self.retention = RetentionPolicy(clock, directory, journal, Pruner(clock, storage, writer))

        # The way from a finger to the relay.
        self.reader = reader = Supervisor(
            config,
            directory,
            storage,
            writer,
            new_gallery=partial(GallerySync, directory, journal, storage, writer),
            darken=partial(darken, rig.pin_factory, config.pins),
            scene=rig.scene,
        )
        panel = self._panel_link() if config.osdp.enabled else None
        self.faults = faults = Faults(home, storage, writer, directory, reader, clock, panel)
        self.relay_loop = relay_loop = RelayLoop(
            pins,
            config.door,
            directory,
            journal,
            latch_keeper,
            storage,
            faults,
            clock,
            drives_relay=panel is None,
        )
        self.gatekeeper = Gatekeeper(
            reader.sightings,
            relay_loop,
            pins,
            panel,
            directory,
            journal,
            storage,
            clock,
            config.door,
        )

        # The outside world.
        broker = self._broker_link() if config.mqtt.enabled else None
        self.links: list[Link] = [link for link in (broker, panel) if link]
        self.condition = DoorCondition(
            faults,
            relay_loop,
            reader,
            directory,
            journal,
            self.retention,
            storage,
            backlog,
            writer,
            clock,
            self.links,
        )
        groups = {role: getattr(config.roles, role.name.lower()) for role in Role}
        self.control_socket = ControlSocket(
            home.socket,
            Dispatcher(self._handlers(), groups, journal, storage),
            partial(identify, groups=groups, admin_uids=rig.admin_uids),
        )

    def tasks(self) -> list[Coroutine[Any, Any, None]]:
        """All that runs on the event loop."""
        outcomes = self.gatekeeper.outcomes
        return [
            self.reader.run(),
            self.control_socket.run(),
            Learner(outcomes, self.directory, self.journal, self.storage, self.clock).run(),
            *(link.run() for link in self.links),
            _every(1.0, self.backlog.copy),  # The writer does this too, unless the disk stalls it.
            _every(2.0, self.clock.refresh),
            _every(2.0, self.faults.check_files),
            _every(2.0, self.retention.sweep),
            _after(LATE_CHECK_SECONDS, lambda: self.storage.store.database.check()),
        ]

    def _handlers(self) -> list[object]:
        storage, directory, journal, clock = self.storage, self.directory, self.journal, self.clock
        door, reader, condition, config = self.relay_loop, self.reader, self.condition, self._config
        history = History(journal, storage, self.backlog, self.writer)
        maintenance = Maintenance(storage, self.backlog, self.writer)
        status = StatusHandlers(
            condition, door, reader, directory, storage, clock, method=config.reader.method
        )
        people = PeopleHandlers(directory, journal, clock)
        log = LogHandlers(history, directory, door, clock)
        return [
            status,
            people,
            log,
            DoorHandlers(door, self.latch_keeper, journal, clock, config.door),
            RuleHandlers(directory, journal, door),
            ImportHandlers(directory, journal, clock),
            EnrolHandlers(reader, directory, journal, clock),
            ReaderHandlers(reader, directory, journal),
            BackupHandlers(
                maintenance, storage, directory, journal, history, condition, door, reader, clock
            ),
            DataHandlers(maintenance, self.retention, directory, journal, reader, clock),
            PersonExportHandlers(people, log, directory, journal, storage, clock),
            SupportHandlers(status, log, reader, journal, storage, config),
            *self._rig.handlers(door, self.gatekeeper, reader, condition),
        ]

    # A link that is off is not even imported.

    def _panel_link(self) -> "OsdpLink":
        from veingate.links.osdp.link import OsdpLink

        latch_keeper, directory = self.latch_keeper, self.directory
        return OsdpLink(
            self._config.osdp,
            self._home,
            tampered=lambda: latch_keeper.latches.tampered,
            people=lambda: directory.roster.people.values(),
        )

    def _broker_link(self) -> Link:
        from veingate.links.mqtt.link import MqttLink
        from veingate.service.mqtt_door import MqttDoor

        door = MqttDoor(
            self.relay_loop,
            self.reader,
            self.faults,
            self.directory,
            self.journal,
            self.storage,
            self.clock,
            self._config.door,
        )
        link = MqttLink(self._config.mqtt, self._home, door)
        link.hear_active_alarms(self.relay_loop.door.alarms, self.clock.time())
        on_event_loop = self.event_loop.call_soon_threadsafe
        self.journal.events.subscribe(lambda event: on_event_loop(link.hear, event))
        for feed in (self.relay_loop.changes, self.reader.changes, self.directory.updates):
            feed.subscribe(lambda _: on_event_loop(link.refresh))
        return link


async def _after(seconds: float, work: Callable[[], object]) -> None:
    await asyncio.sleep(seconds)
    with suppress(VeingateError):  # It is a disk fault, which `status` shows already.
        await in_thread(work)


async def _every(seconds: float, work: Callable[[], object]) -> None:
    while True:
        await _after(seconds, work)
