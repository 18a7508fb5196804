"""How the door as a whole is, gathered from its parts."""

from collections.abc import Iterator, Sequence

from veingate.api.status import LinkStatus
from veingate.directory.directory import Directory
from veingate.directory.retention import RetentionPolicy
from veingate.journal.journal import Journal
from veingate.links.link import Link
from veingate.service import attention
from veingate.service.faults import UNTRUSTED_CLOCK, Faults
from veingate.service.relay_loop import RelayLoop
from veingate.service.supervisor import Supervisor
from veingate.store.backlog import Backlog
from veingate.store.storage import Storage
from veingate.store.writer import Writer
from veingate.wall_clock import WallClock


class DoorCondition:
    """It is the API's `Condition`."""

    def __init__(
        self,
        faults: Faults,
        relay_loop: RelayLoop,
        reader: Supervisor,
        directory: Directory,
        journal: Journal,
        retention: RetentionPolicy,
        storage: Storage,
        backlog: Backlog,
        writer: Writer,
        clock: WallClock,
        links: Sequence[Link],
    ) -> None:
        self._faults, self._relay_loop, self._reader = faults, relay_loop, reader
        self._directory, self._journal, self._retention = directory, journal, retention
        self._storage, self._backlog, self._writer = storage, backlog, writer
        self._clock, self._links = clock, links

    @property
    def is_ready(self) -> bool:
        return self._reader.health.reading and not self._storage.fault

    @property
    def began_afresh(self) -> bool:
        return self._faults.began_afresh

    def check_files(self) -> str | None:
        return self._faults.check_files()

    def faults(self) -> list[str]:
        return self._faults.current(self._relay_loop.door)

    def attention(self, *, for_admin: bool) -> list[str]:
        return list(self._notes(for_admin=for_admin))

    def links(self) -> dict[str, LinkStatus]:
        return {
            link.name: LinkStatus(link.health.ok, " ".join([link.health.detail, *link.notes()]))
            for link in self._links
        }

    def headline(self) -> str:
        """The line that systemd shows."""
        state = " ".join(self.faults()) or ("Ready." if self.is_ready else "Starting.")
        return state if self._clock.source else f"{state} The clock is not trusted yet."

    def _notes(self, *, for_admin: bool) -> Iterator[str]:
        roster, clock, backlog = self._directory.roster, self._clock, self._backlog
        yield from attention.about_door(
            self._relay_loop.door, backlog.latches.uncleared, roster, clock
        )
        if not clock.source and UNTRUSTED_CLOCK not in self.faults():
            yield (
                "The clock is not trusted, so people with time limits are refused. Connect the "
                "network, or run `veingate clock set TIME`."
            )
        yield from attention.about_reader(self._reader, roster)
        yield from attention.about_people(
            roster, self._journal.activity, clock.trusted_now(), for_admin=for_admin
        )
        yield from attention.about_backlog(backlog, is_held_up=bool(self._writer.trouble))
        if self.began_afresh:
            yield "No backup is taken while the database that had vanished is still empty."
        if self._storage.fault:
            return
        yield from attention.about_disk(self._storage.store.database)
        if self._retention.awaits_confirmation:
            yield (
                "Old events or dormant people are due for erasure. "
                "Review with `veingate retention`."
            )
