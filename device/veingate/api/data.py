"""Retention, changing the key, and wiping the door."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, ClassVar

from veingate.api.call import Call, handles
from veingate.api.messages import Confirmable, Request
from veingate.errors import VeingateError
from veingate.values import Value
from veingate.words import count

if TYPE_CHECKING:
    from veingate.api.ports import Reader
    from veingate.directory.directory import Directory
    from veingate.directory.retention import RetentionPolicy
    from veingate.journal.journal import Journal
    from veingate.store.maintenance import Maintenance
    from veingate.wall_clock import WallClock


class DueForErasure(Value):
    people: list[str]  # IDs
    events: int
    now: str
    erased: bool


class Retention(Request[DueForErasure]):
    """Gives what is due for erasure, and erases it if that is the same as `confirmed`."""

    confirmed: DueForErasure | None = None


class RotateKey(Request[None]):
    keys: list[bytes]  # the new key, then the old ones


class Wipe(Confirmable[None]):
    needs_database: ClassVar[bool] = False


class DataHandlers:
    def __init__(
        self,
        maintenance: Maintenance,
        retention: RetentionPolicy,
        directory: Directory,
        journal: Journal,
        reader: Reader,
        clock: WallClock,
    ) -> None:
        self._maintenance, self._retention, self._directory = maintenance, retention, directory
        self._journal, self._reader, self._clock = journal, reader, clock

    @handles(Retention)
    def review_retention(self, request: Retention, call: Call) -> DueForErasure:
        if not self._clock.source:
            raise VeingateError("Retention waits until the clock is trusted. See `veingate clock`.")
        due, confirmed = self._retention.due(), request.confirmed
        ids, events = sorted(person.id for _, person in due.people), due.events.number
        if confirmed:
            if (confirmed.people, confirmed.events) != (ids, events):
                raise VeingateError("What is due has changed, so nothing was erased. Look again.")
            self._retention.erase_confirmed(due, call.name)
        return DueForErasure(ids, events, self._clock.text(self._clock.time()), bool(confirmed))

    @handles(RotateKey)
    def rotate_key(self, request: RotateKey, call: Call) -> None:
        make_event = partial(self._journal.event, "key-rotated", None, call.name)
        self._maintenance.rotate_key(request.keys, make_event)
        self._maintenance.settle()

    @handles(Wipe)
    def wipe(self, request: Wipe, call: Call) -> None:
        people = self._directory.roster.people.values()
        contents = people_and_fingers(len(people), sum(len(person.fingers) for person in people))
        request.require_agreement(f"Erase {contents}, the rules, the log and the links' secrets?")
        self._maintenance.wipe(self._journal.event("wiped", None, call.name))
        self._reader.restart()
        self._maintenance.settle()


def people_and_fingers(people: int, fingers: int) -> str:
    return f"{count(people, 'person', 'people')} and {count(fingers, 'finger')}"
