"""Files that leave the door: all that is held on one person, and a support bundle."""

from __future__ import annotations

from base64 import b64encode
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec
from msgspec.structs import replace

from veingate.access.events import Query
from veingate.access.people import Activity, EnrolledFinger
from veingate.api.call import Call, handles
from veingate.api.log import LoggedEvent
from veingate.api.messages import Request, Streaming
from veingate.api.people import Profile
from veingate.values import Value

if TYPE_CHECKING:
    from veingate.api.log import LogHandlers
    from veingate.api.people import PeopleHandlers
    from veingate.api.ports import Reader
    from veingate.api.status import StatusHandlers
    from veingate.config import Config
    from veingate.directory.directory import Directory
    from veingate.journal.journal import Journal
    from veingate.store.records import Codes, Records, Samples
    from veingate.store.storage import Storage
    from veingate.wall_clock import WallClock

BUNDLE_EVENTS = 2000
BUNDLE_SECTIONS = ("door", "reader", "camera", "light", "pins")
# Of an event's details, only these go into a support bundle. The rest may hold what someone typed.
IMPERSONAL = ("reason", "advice", "alarm", "count", "live", "seconds", "scheduled", "command")


class Consent(Value):
    at: str
    taken_by: str


class ExportedFinger(Value):
    name: str
    duress: bool
    consent: Consent
    samples: list[str]  # in base64
    codes: list[str]


class Held(Value):
    profile: Profile
    uuid: str
    added: str
    activity: Activity | None
    fingers: list[ExportedFinger]


class PersonExport(Value):
    id: str | None
    held: Held | None  # None once they have been removed


class Bundle(Value, kw_only=True):
    status: dict[str, Any]
    config: dict[str, Any]
    system: dict[str, str]
    packages: list[str]
    events: list[dict[str, Any]]


class ExportPerson(Streaming[PersonExport, list[LoggedEvent]]):
    """Streams their events, and gives the rest."""

    id: str


class SupportBundle(Request[Bundle]):
    needs_database: ClassVar[bool] = False


class PersonExportHandlers:
    def __init__(
        self,
        people: PeopleHandlers,
        log: LogHandlers,
        directory: Directory,
        journal: Journal,
        storage: Storage,
        clock: WallClock,
    ) -> None:
        self._people, self._log, self._directory = people, log, directory
        self._journal, self._storage, self._clock = journal, storage, clock

    @handles(ExportPerson)
    def export(self, request: ExportPerson, call: Call) -> PersonExport:
        roster = self._directory.roster
        uuid = roster.ever_called(request.id)[-1]
        self._journal.record("person-exported", uuid, call.name)
        for events in self._log.pages(Query(people=[uuid]), call):
            call.send(events)
        person = roster.people.get(uuid)
        if person is None:
            return PersonExport(roster.id_of(uuid), None)
        with self._storage.reading() as records:
            fingers = [self._finger(finger, records) for finger in person.fingers]
        profile, added = self._people.profile(person, call), self._clock.text(person.added_at)
        held = Held(profile, uuid, added, self._journal.activity.get(uuid), fingers)
        return PersonExport(person.id, held)

    def _finger(self, finger: EnrolledFinger, records: Records) -> ExportedFinger:
        consent = Consent(self._clock.text(finger.consent_at), finger.consent_taken_by)
        samples, codes = _base64(records.samples(finger.uuid)), _base64(records.codes(finger.uuid))
        return ExportedFinger(finger.name, finger.duress, consent, samples, codes)


def _base64(record: Samples | Codes | None) -> list[str]:
    pieces = [*record.enrolled, *record.learned] if record else []
    return [b64encode(piece).decode() for piece in pieces]


class SupportHandlers:
    def __init__(
        self,
        status: StatusHandlers,
        log: LogHandlers,
        reader: Reader,
        journal: Journal,
        storage: Storage,
        config: Config,
    ) -> None:
        self._status, self._log, self._reader = status, log, reader
        self._journal, self._storage, self._config = journal, storage, config

    @handles(SupportBundle)
    def bundle(self, request: SupportBundle, call: Call) -> Bundle:
        """It is built from a list of what may go in, so nothing personal goes in by default."""
        import platform
        from importlib import metadata  # It is slow to import, and seldom needed.

        self._journal.record("support-bundle", None, call.name)
        recent = [] if self._storage.fault else self._log.pages(Query(), call, BUNDLE_EVENTS)
        status = replace(self._status.describe(call), attention=self._reader.health.attention)
        links = {name: link.ok for name, link in status.links.items()}
        return Bundle(
            status=msgspec.to_builtins(status) | {"links": links},
            config={name: getattr(self._config, name) for name in BUNDLE_SECTIONS},
            system={"platform": platform.platform(), "python": platform.python_version()},
            packages=sorted({f"{one.name} {one.version}" for one in metadata.distributions()}),
            events=[
                {"time": event.time, "kind": event.kind}
                | {name: value for name, value in event.detail.items() if name in IMPERSONAL}
                for events in recent
                for event in events
            ],
        )
