"""A database with its keys: creating, checking, migrating and replacing it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import get_args

from veingate.access.rules import Rules
from veingate.store.database import Database
from veingate.store.keys import BadKey
from veingate.store.records import Records, RigRecord
from veingate.store.schema import MIGRATIONS, SITE_RULES, migrate
from veingate.store.sealed_details import seal_old_details
from veingate.store.vault import Vault

CHECK_AT_START_BYTES = 64 * 2**20  # A larger file is checked with the door in service.


class Store:
    def __init__(self, path: Path, keys: list[bytes]) -> None:
        self.database = Database(path)
        self.vault = Vault(keys)

    def open(self) -> None:
        """Makes the file if there is none. One that is unusable raises, and is left as it is."""
        if not self.database.path.exists():
            self.database.set_aside()  # A WAL left behind would be replayed into the new file.
            self.database.create(self._fill_new)
        version = self.database.version()
        if self.database.path.stat().st_size < CHECK_AT_START_BYTES:
            self.database.check()
        with self.reading() as records:
            opened = [plain is not None for _, plain in records.rows("state")]
        if opened and not any(opened):
            raise BadKey(f"The key does not fit the database {self.database.path}.")
        if version < len(MIGRATIONS):
            self._migrate_from(version)

    def check(self) -> None:
        """Looks for any damage that would keep the door out of service at its next start."""
        self.database.check()
        with self.reading() as records:
            for read in (records.roster, records.activity, records.latches, records.chain):
                read()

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

    def _fill_new(self, connection: sqlite3.Connection) -> None:
        records = Records(connection, self.database, self.vault)
        records.reset()
        if self.database.has_vanished:
            records.put("state", "vanished", True)

    def _migrate_from(self, version: int) -> None:
        """One transaction, so a power cut leaves the old format or the new."""
        with self.database.using_reserve(), self.writing() as records:
            migrate(records.connection)
            if version < 2:
                records.put_rules(records.require(SITE_RULES, Rules))  # One record held them all.
                seal_old_details(records.connection, records.chain())


def copy_for_another_rig(original: Path, copy: Path) -> None:
    """Copies a database of any format, without its key, and leaves out what fits only its rig."""
    with Database(original).reading() as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
        with target:
            names = [(name,) for name in get_args(RigRecord)]
            target.executemany("DELETE FROM state WHERE uuid = ?", names)
