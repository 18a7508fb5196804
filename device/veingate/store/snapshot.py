"""A door's data as a stream of pages, free of its key and of SQLite's file format."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from veingate.access.events import Event
from veingate.access.latches import Latches
from veingate.access.origin import Origin, Undone
from veingate.access.people import Activity, Person
from veingate.access.roster import Change, Roster
from veingate.access.rules import Rules
from veingate.errors import VeingateError
from veingate.store import audit
from veingate.store.chain import Chain, Restored
from veingate.store.records import Codes, Former, Records, Samples, fingers_without_samples
from veingate.store.schema import Table
from veingate.values import Message, Value

PAGE_BYTES = 2**20
EVENTS_A_PAGE = 2000
MAX_BRACKETS = 500  # in an event's details, which bounds how deeply they nest
encode = msgspec.msgpack.encode


class Rows(Message):
    table: Table
    rows: list[tuple[str, bytes]]


class Events(Message):
    log: str  # the UUID of the chain that they were first written in
    entries: list[audit.StoredEvent]
    unverified: int


# The calibration belongs to one unit, so no backup holds it.
TABLE_TYPES: dict[str, type] = {
    "people": Person,
    "former": Former,
    "activity": Activity,
    "samples": Samples,
    "codes": Codes,
}
STATE_TYPES: dict[str, type] = {"rules": Rules, "latches": Latches, "origin": Origin}


class Contents(Value):
    roster: Roster
    latches: Latches
    origin: Origin
    without_samples: dict[str, str] = {}  # as `fingers_without_samples` gives them, once it is read


def export(
    records: Records, contents: Contents, unsaved: list[Event], send: Callable[[bytes], None]
) -> dict[str, str]:
    """Sends the pages, and returns the fingers that were left out because they are damaged."""
    roster = contents.roster
    fingers = {finger.uuid for person in roster.people.values() for finger in person.fingers}

    def stored(table: Table, wanted: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        return ((uuid, row) for uuid, row in records.rows(table) if row and uuid in wanted)

    export_roster(contents, send)
    _send_rows("activity", stored("activity", roster.people), send)
    saved = _send_rows("samples", stored("samples", fingers), send)
    _send_rows("codes", stored("codes", fingers), send)
    _send_events(records, unsaved, send)
    return fingers_without_samples(roster.people.values(), saved)


def export_roster(contents: Contents, send: Callable[[bytes], None]) -> None:
    """Sends the pages that need no database."""
    roster = contents.roster
    state = {"rules": roster.rules, "latches": contents.latches, "origin": contents.origin}
    _send_rows("state", ((name, encode(value)) for name, value in state.items()), send)
    _send_rows("people", ((uuid, encode(person)) for uuid, person in roster.people.items()), send)
    _send_rows("former", ((uuid, encode(Former(id))) for uuid, id in roster.former.items()), send)


def _send_rows(
    table: Table, rows: Iterable[tuple[str, bytes]], send: Callable[[bytes], None]
) -> set[str]:
    page: list[tuple[str, bytes]] = []
    sent, size = set(), 0
    for uuid, plain in rows:
        if size > PAGE_BYTES and table != "state":
            send(encode(Rows(table, page)))
            page, size = [], 0
        page.append((uuid, plain))
        sent.add(uuid)
        size += len(plain)
    send(encode(Rows(table, page)))
    return sent


def _send_events(records: Records, unsaved: list[Event], send: Callable[[bytes], None]) -> None:
    chain = records.chain()
    walked = audit.walk(records.connection, chain)
    for log, run in itertools.groupby(walked, lambda found: chain.origin_of(found[0].seq)):
        while page := list(itertools.islice(run, EVENTS_A_PAGE)):
            unverified = sum(problem is not None for _, _, problem in page)
            send(encode(Events(log, [entry for entry, _, _ in page], unverified)))
    lost_tail = audit.lost_tail(records.connection, chain) is not None
    entries = [audit.as_entry(event, chain.uuid) for event in unsaved]
    send(encode(Events(chain.uuid, entries, int(lost_tail))))


def _decode(data: bytes, kind: Any) -> Any:
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except (msgspec.DecodeError, RecursionError, TypeError, UnicodeError) as error:
        raise VeingateError(f"This version of veingate cannot read the backup: {error}.") from None


class Reading:
    """One pass over a backup's pages. They are not trusted to be well formed."""

    def __init__(self, pages: Iterable[bytes]) -> None:
        self._pages = pages
        self._state: dict[str, Any] = {}
        self._people: list[Person] = []
        self._sampled: set[str] = set()
        self._last_event = Origin("", None)

    def __iter__(self) -> Iterator[Events | tuple[Table, str, object]]:
        """Yields the pages of events, and each row of the tables with its record."""
        for data in self._pages:
            page = _decode(data, Rows | Events)
            if isinstance(page, Events):
                self._note_events(page)
                yield page
                continue
            for uuid, plain in page.rows:
                if page.table != "state":
                    record = _decode(plain, TABLE_TYPES[page.table])
                    if isinstance(record, Person):
                        self._people.append(record)
                    elif isinstance(record, Samples):
                        self._sampled.add(uuid)
                    yield page.table, uuid, record
                elif uuid in STATE_TYPES:
                    self._state[uuid] = _decode(plain, STATE_TYPES[uuid])

    def origin(self) -> Origin:
        """Reads no further than it must."""
        for _ in self:
            if "origin" in self._state:
                break
        origin: Origin = self._state.get("origin", self._last_event)
        return origin

    def contents(self) -> Contents:
        """Once every page has been read."""
        if "rules" not in self._state:
            raise VeingateError("The backup is incomplete: it holds no rules.")
        return Contents(
            Roster(self._state["rules"]).after(Change(people=self._people)),
            self._state.get("latches", Latches()),
            self._state.get("origin", self._last_event),
            fingers_without_samples(self._people, self._sampled),
        )

    def _note_events(self, page: Events) -> None:
        if any(e.detail.count("[") + e.detail.count("{") > MAX_BRACKETS for e in page.entries):
            raise VeingateError("The backup holds an event that veingate did not write.")
        if page.entries:
            self._last_event = Origin(page.log, page.entries[-1].time, page.entries[-1].seq)
        else:
            self._last_event = replace(self._last_event, log=page.log)


def contents(pages: Iterable[bytes]) -> Contents:
    reading = Reading(pages)
    for _ in reading:
        continue
    return reading.contents()


def restore(records: Records, pages: Iterable[bytes], before: Roster) -> tuple[Contents, int]:
    """Replaces the people and rules. Also counts the backup's events that did not verify.

    The log is never cut back: events from another door's log are added to its end.
    """
    records.clear("people", "samples", "codes")
    records.delete("vanished", "state")
    records.apply(Change(former=before.former), Roster())  # A new file does not have them yet.
    # What this door knows of removals and last visits is newer than what the backup does.
    newer = {"former": before.former.keys(), "activity": records.activity().keys()}
    reading, chain, unverified = Reading(pages), records.chain(), 0
    records.connection.execute("CREATE INDEX events_by_uuid ON events (uuid)")
    for part in reading:
        if not isinstance(part, Events):
            table, uuid, record = part
            if uuid not in newer.get(table, ()):
                records.put(table, uuid, record)
        elif part.log != chain.uuid:
            chain = _append_foreign(records, chain, part)
            unverified += part.unverified
    records.connection.execute("DROP INDEX events_by_uuid")
    restored = reading.contents()
    lineage = restored.origin.lineage()
    own_last = lineage.pop(chain.uuid, -1)
    undone = [*restored.origin.undone, Undone(chain.uuid, own_last + 1, chain.last)]
    records.put("state", "log", replace(chain, inherited=lineage, undone=undone))
    records.put_rules(restored.roster.rules)
    for uuid in records.uuids("former"):
        if uuid in restored.roster.people:
            records.delete(uuid, "former")
    records.connection.execute("DELETE FROM activity WHERE uuid NOT IN (SELECT uuid FROM people)")
    known = restored.roster.people.keys() | records.all("former", Former).keys()
    dropped = {uuid: person.id for uuid, person in before.people.items() if uuid not in known}
    records.apply(Change(former={**dropped}), restored.roster)
    return restored, unverified


def _append_foreign(records: Records, chain: Chain, page: Events) -> Chain:
    find = records.connection.execute
    sql = "SELECT 1 FROM events WHERE uuid = ?"
    new = [entry for entry in page.entries if not find(sql, (entry.uuid,)).fetchone()]
    if not new:
        return chain
    named = (entry._replace(door=entry.door or page.log) for entry in new)
    chain = audit.append(records.connection, chain, named)
    runs, first = list(chain.restored), chain.last - len(new) + 1
    if runs and runs[-1].log == page.log and runs[-1].last + 1 == first:
        first = runs.pop().first
    return replace(chain, restored=[*runs, Restored(first, chain.last, page.log)])
