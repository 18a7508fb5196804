"""What a door keeps, as sealed records in the database."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar, get_args

import msgspec
from msgspec.structs import replace

from veingate.access.events import Event
from veingate.access.people import Activity, Person
from veingate.access.roster import Change, Roster
from veingate.access.rules import Rules
from veingate.store import audit, sealed_details
from veingate.store.chain import Chain
from veingate.store.database import Database
from veingate.store.keys import BadKey
from veingate.store.schema import Table
from veingate.store.vault import Vault
from veingate.values import Value

Record = TypeVar("Record")
CHECK_AT_START_BYTES = 64 * 2**20  # a larger file is checked with the door in service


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


class Latches(Value):
    lockdown: bool = False
    tampered: bool = False
    uncleared: frozenset[str] = frozenset()  # alarms since an admin last cleared them

    def __or__(self, other: "Latches") -> "Latches":
        return Latches(
            self.lockdown or other.lockdown,
            self.tampered or other.tampered,
            self.uncleared | other.uncleared,
        )


def fingers_without_samples(people: Iterable[Person], whole: set[str]) -> list[str]:
    """Names each as in `ana (right-index)`. `whole` has the UUIDs of the samples that open."""
    return sorted(f"{p.id} ({f.name})" for p in people for f in p.fingers if f.uuid not in whole)


class Records:
    """The tables, within one transaction."""

    def __init__(self, connection: Connection, database: Database, vault: Vault) -> None:
        self.connection = connection
        self._database = database
        self._vault = vault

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

    def put_plain(self, table: Table, uuid: str, plain: bytes) -> None:
        sealed = self._vault.seal(f"{table}/{uuid}", plain)
        self.connection.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", (uuid, sealed))

    def put(self, table: Table, uuid: str, record: object) -> None:
        self.put_plain(table, uuid, msgspec.msgpack.encode(record))

    def delete(self, uuid: str, *tables: Table) -> None:
        for table in tables:
            self.connection.execute(f"DELETE FROM {table} WHERE uuid = ?", (uuid,))

    def clear(self, *tables: str) -> None:
        for table in tables:
            self.connection.execute(f"DELETE FROM {table}")

    def roster(self) -> Roster:
        former = {uuid: record.id for uuid, record in self.all("former", Former).items()}
        people = list(self.all("people", Person).values())
        return Roster(self.require("rules", Rules)).after(Change(people=people, former=former))

    def activity(self) -> dict[str, Activity]:
        return self.all("activity", Activity)

    def chain(self) -> Chain:
        return self.require("log", Chain)

    def latches(self) -> Latches:
        return self.require("latches", Latches)

    def has_lost_data(self) -> bool:
        return bool(self.get("state", "vanished", bool))

    def damaged_fingers(self) -> list[str]:
        whole = {uuid for uuid, plain in self.rows("samples") if plain is not None}
        return fingers_without_samples(self.all("people", Person).values(), whole)

    def log(self, events: Iterable[Event]) -> None:
        self.put(
            "state", "log", audit.append(self.connection, self.chain(), map(audit.as_entry, events))
        )

    def apply(self, change: Change, before: Roster) -> bool:
        """Write a change, and say whether it erased anything."""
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
            self.put("state", "rules", change.rules)
        if change.events:
            self.log(change.events)
        return bool(lost or change.former)

    def reset(self) -> None:
        self.clear(*get_args(Table), "events")
        self.put("state", "log", Chain.new())
        self.put("state", "rules", Rules())
        self.put("state", "latches", Latches())


class Store:
    def __init__(self, path: Path, keys: list[bytes]) -> None:
        self.database = Database(path)
        self.vault = Vault(keys)
        self._details_sealed = False

    def open(self) -> None:
        """Make the file if there is none. One that is unusable raises, and is left as it is."""
        if not self.database.path.exists():
            self.database.set_aside()  # a WAL left behind would be replayed into the new file
            self.database.create(self._furnish)
        self.database.prepare()
        if self.database.path.stat().st_size < CHECK_AT_START_BYTES:
            self.database.check()
        with self.reading() as records:
            opened = [plain is not None for _, plain in records.rows("state")]
        if opened and not any(opened):
            raise BadKey(f"The key does not fit the database {self.database.path}.")

    def check(self) -> None:
        """Look for any damage that would keep the door out of service at its next start."""
        self.database.check()
        with self.reading() as records:
            for read in (records.roster, records.activity, records.latches, records.chain):
                read()

    def seal_old_details(self) -> bool:
        """Encrypts what release 0.1.0 left readable in the log, and says whether there was any."""
        if self._details_sealed:
            return False
        with self.reading() as records:
            is_needed = not records.chain().details_sealed
        if is_needed:
            with self.writing() as records:
                sealed_details.seal_old_details(records.connection, records.chain())
                records.put("state", "log", replace(records.chain(), details_sealed=True))
        self._details_sealed = True
        return is_needed

    def _furnish(self, connection: Connection) -> None:
        records = Records(connection, self.database, self.vault)
        records.reset()
        if self.database.has_vanished:
            records.put("state", "vanished", True)

    @contextmanager
    def reading(self) -> Iterator[Records]:
        with self.database.reading() as connection:
            yield Records(connection, self.database, self.vault)

    @contextmanager
    def writing(self) -> Iterator[Records]:
        with self.database.writing() as connection:
            yield Records(connection, self.database, self.vault)

    @contextmanager
    def replacing(self) -> Iterator[Records]:
        """A new and empty database, which takes this one's place only once it is whole."""
        draft = Store(self.database.draft_path, self.vault.keys)
        draft.database.discard()
        try:
            draft.open()
            with draft.writing() as records:
                yield records
            self.database.replace_with(draft.database)
        finally:
            draft.database.discard()
