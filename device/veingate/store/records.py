"""What a door keeps, as sealed records in the database."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import Literal, NamedTuple, TypeVar, get_args

import msgspec

from veingate.access.events import Event
from veingate.access.latches import Latches
from veingate.access.people import Activity, Person
from veingate.access.roster import Change, Roster
from veingate.access.rules import Rules, SiteRules
from veingate.store import audit
from veingate.store.chain import Chain
from veingate.store.database import Database
from veingate.store.schema import DOOR_RULES, SHARED_TABLES, SITE_RULES, Table
from veingate.store.vault import Vault
from veingate.values import Value

Record = TypeVar("Record")
# What the reader knows of its own rig. The door keeps each as opaque bytes, and in no backup.
RigRecord = Literal["calibration", "holder"]


class Samples(Value):
    """The lasting record of one finger."""

    enrolled: list[bytes]
    learned: list[bytes] = []
    learned_at: float = 0.0


class Codes(Value):
    """A cache of what one version of the encoder makes of a finger's samples."""

    version: str
    enrolled: list[bytes]
    learned: list[bytes] = []


class Former(Value):
    id: str | None


class Revised(NamedTuple):
    """The latest change to one shared record, which may have been its deletion."""

    revision: int
    table: Table
    uuid: str


def fingers_without_samples(people: Iterable[Person], whole: set[str]) -> dict[str, str]:
    """By label, each as in `ana (right-index)`. `whole` has the UUIDs of the samples that open."""
    return {
        person.label(finger): f"{person.id} ({finger.name})"
        for person in people
        for finger in person.fingers
        if finger.uuid not in whole
    }


class Records:
    """The tables, within one transaction. Each write of a shared record gives it a new revision."""

    def __init__(self, connection: Connection, database: Database, vault: Vault) -> None:
        self.connection = connection
        self._database = database
        self._vault = vault

    # Rows

    def plain(self, table: Table, uuid: str) -> bytes | None:
        """None if the row is absent or does not open."""
        sql = f"SELECT sealed FROM {table} WHERE uuid = ?"
        row = self.connection.execute(sql, (uuid,)).fetchone()
        return row and self._vault.open(f"{table}/{uuid}", row[0])

    def get(self, table: Table, uuid: str, kind: type[Record]) -> Record | None:
        plain = self.plain(table, uuid)
        return None if plain is None else msgspec.msgpack.decode(plain, type=kind)

    def require(self, name: str, kind: type[Record]) -> Record:
        record = self.get("state", name, kind)
        if record is None:
            raise self._database.damaged(f"its {name} record is missing or was changed")
        return record

    def uuids(self, table: Table) -> list[str]:
        return [uuid for (uuid,) in self.connection.execute(f"SELECT uuid FROM {table}")]

    def rows(self, table: Table) -> Iterator[tuple[str, bytes | None]]:
        for uuid, sealed in self.connection.execute(f"SELECT uuid, sealed FROM {table}"):
            yield uuid, self._vault.open(f"{table}/{uuid}", sealed)

    def all(self, table: Table, kind: type[Record]) -> dict[str, Record]:
        decode = msgspec.msgpack.Decoder(kind).decode
        records = {}
        for uuid, plain in self.rows(table):
            if plain is None:
                raise self._database.damaged(f"a row of {table} was changed")
            records[uuid] = decode(plain)
        return records

    def put(self, table: Table, uuid: str, record: object) -> None:
        self._put_plain(table, uuid, msgspec.msgpack.encode(record))
        self._revise(table, uuid)

    def reseal(self, table: Table, uuid: str) -> None:
        """Encrypts a row under the newest key, which is no change to its record."""
        if (plain := self.plain(table, uuid)) is not None:
            self._put_plain(table, uuid, plain)

    def delete(self, uuid: str, *tables: Table) -> None:
        for table in tables:
            if self.connection.execute(f"DELETE FROM {table} WHERE uuid = ?", (uuid,)).rowcount:
                self._revise(table, uuid)

    def clear(self, *tables: Table) -> None:
        for table in tables:
            for uuid in self.uuids(table):
                self._revise(table, uuid)
            self.connection.execute(f"DELETE FROM {table}")

    def reset(self) -> None:
        """Leaves the database as a new door has it."""
        for table in (*get_args(Table), "events", "revisions"):
            self.connection.execute(f"DELETE FROM {table}")
        self.put("state", "log", Chain.new())
        self.put_rules(Rules())
        self.put_latches(Latches())

    def _put_plain(self, table: Table, uuid: str, plain: bytes) -> None:
        sealed = self._vault.seal(f"{table}/{uuid}", plain)
        self.connection.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", (uuid, sealed))

    def _revise(self, table: Table, uuid: str) -> None:
        if table in SHARED_TABLES or (table, uuid) == ("state", SITE_RULES):
            sql = "INSERT OR REPLACE INTO revisions (kind, uuid) VALUES (?, ?)"
            self.connection.execute(sql, (table, uuid))

    # What doors can share

    def revision(self) -> int:
        """The revision of the latest change to any shared record."""
        return self.connection.execute("SELECT max(revision) FROM revisions").fetchone()[0] or 0

    def revised_since(self, revision: int) -> list[Revised]:
        sql = "SELECT revision, kind, uuid FROM revisions WHERE revision > ? ORDER BY revision"
        return [Revised(*row) for row in self.connection.execute(sql, (revision,))]

    def roster(self) -> Roster:
        former = {uuid: record.id for uuid, record in self.all("former", Former).items()}
        people = list(self.all("people", Person).values())
        rules = self.require(DOOR_RULES, Rules).with_site_part(self.require(SITE_RULES, SiteRules))
        return Roster(rules).after(Change(people=people, former=former))

    def put_rules(self, rules: Rules) -> None:
        """A change to the door's own rules leaves the revision of the site's as it was."""
        self.put("state", DOOR_RULES, rules.with_site_part(SiteRules()))
        if self.plain("state", SITE_RULES) != msgspec.msgpack.encode(rules.site_part()):
            self.put("state", SITE_RULES, rules.site_part())

    def apply(self, change: Change, before: Roster) -> bool:
        """Writes a change, and says whether it erased anything."""
        kept = {finger.uuid for person in change.people for finger in person.fingers}
        touched = [*change.former, *(person.uuid for person in change.people)]
        old = [before.people[uuid] for uuid in touched if uuid in before.people]
        lost = [f.uuid for person in old for f in person.fingers if f.uuid not in kept]
        for uuid in lost:
            self.delete(uuid, "samples", "codes")
        for uuid, former_id in change.former.items():
            self.delete(uuid, "people", "activity")
            self.put("former", uuid, Former(former_id))
        for person in change.people:
            self.put("people", person.uuid, person)
        if change.rules:
            self.put_rules(change.rules)
        if change.events:
            self.log(change.events)
        return bool(lost or change.former)

    # Fingers, each by its UUID

    def samples(self, finger: str) -> Samples | None:
        return self.get("samples", finger, Samples)

    def codes(self, finger: str) -> Codes | None:
        return self.get("codes", finger, Codes)

    def put_finger(self, finger: str, bands: list[bytes], version: str, codes: list[bytes]) -> None:
        self.put("samples", finger, Samples(bands))
        self.put("codes", finger, Codes(version, codes))

    def damaged_fingers(self) -> dict[str, str]:
        whole = {uuid for uuid, plain in self.rows("samples") if plain is not None}
        return fingers_without_samples(self.all("people", Person).values(), whole)

    # This door's log

    def chain(self) -> Chain:
        return self.require("log", Chain)

    def log(self, events: Iterable[Event]) -> None:
        chain = self.chain()
        entries = (audit.as_entry(event, chain.uuid) for event in events)
        self.put("state", "log", audit.append(self.connection, chain, entries))

    def activity(self) -> dict[str, Activity]:
        return self.all("activity", Activity)

    def put_activity(self, person: str, activity: Activity) -> None:
        """Nothing is kept of someone who has been erased meanwhile."""
        if self.connection.execute("SELECT 1 FROM people WHERE uuid = ?", (person,)).fetchone():
            self.put("activity", person, activity)

    # What is this door's alone

    def latches(self) -> Latches:
        return self.require("latches", Latches)

    def put_latches(self, latches: Latches) -> None:
        self.put("state", "latches", latches)

    def rig_record(self, name: RigRecord) -> bytes | None:
        return self.plain("state", name)

    def put_rig_record(self, name: RigRecord, data: bytes | None) -> None:
        if data is None:
            self.delete(name, "state")
        else:
            self._put_plain("state", name, data)

    def has_lost_data(self) -> bool:
        return bool(self.get("state", "vanished", bool))
