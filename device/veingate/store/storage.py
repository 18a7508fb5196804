"""The running door's database while it can be used, and otherwise the reason why not."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from veingate.access.people import finger_of
from veingate.errors import OutOfService, VeingateError
from veingate.files import replacing
from veingate.home import Home
from veingate.store.keys import read_keys
from veingate.store.records import Records
from veingate.store.store import Store


class Storage:
    """Any thread may read. Reading an attribute does no I/O. Only the `Writer` writes rows."""

    def __init__(self, home: Home) -> None:
        self.has_lost_data = False  # The database vanished, and no backup has been restored.
        self.damaged_fingers: set[str] = set()  # labels, as the last look at the samples found them
        self._damage_note = home.state / "damaged-fingers"
        self._home = home
        self._store: Store | None = None
        self._open_failure: str | None = "The database is not open yet."

    @property
    def fault(self) -> str | None:
        """Why the database is unusable, and the way back. Meanwhile no finger opens the door."""
        if self._open_failure or self._store is None:
            return self._open_failure
        return str(self._store.database.damage or "") or None

    @property
    def store(self) -> Store:
        if self._store is None or self.fault:
            raise OutOfService(self.fault)
        return self._store

    def reading(self) -> AbstractContextManager[Records]:
        return self.store.reading()

    def check(self) -> None:
        """Looks for damage now. Any that is found becomes the `fault`."""
        with suppress(VeingateError):
            self.store.check()

    def find_damaged_fingers(self) -> list[str]:
        with self.reading() as records:
            damaged = records.damaged_fingers()
        self.note_damaged_fingers(damaged)
        return sorted(damaged.values())

    def note_damaged_fingers(self, labels: Iterable[str]) -> None:
        """Reading every sample is too slow for a start, so a file says which to look at again."""
        before, self.damaged_fingers = self.damaged_fingers, set(labels)
        if self.damaged_fingers != before:
            with suppress(OSError, VeingateError), replacing(self._damage_note) as file:
                file.write("\n".join(self.damaged_fingers).encode())

    def _still_damaged_fingers(self, records: Records) -> set[str]:
        try:
            labels = self._damage_note.read_text(errors="replace").split()
        except OSError:
            return set()
        return {label for label in labels if records.plain("samples", finger_of(label)) is None}

    def has_vanished(self) -> bool:
        """Whether the file has gone since the door loaded it."""
        return self._store is not None and not os.access(self._home.database, os.F_OK)

    def is_usable(self) -> bool:
        return not (self.fault or self.has_vanished())

    @contextmanager
    def giving_up_vanished_file(self) -> Iterator[None]:
        """A vanished file is a `fault` within the block, which lets a new one take its place.

        If none does, the door goes on from memory as before.
        """
        if self.fault or not self.has_vanished():
            yield
            return
        database = self.store.database
        database.damaged("the file has vanished")
        try:
            yield
        finally:
            if self.has_vanished():
                database.damage = None

    def unchecked_store(self) -> Store:
        """The file as it is, usable or not. The keys in memory outlast the key file."""
        home = self._home
        keys = self._store.vault.keys if self._store else read_keys(home.key, home.secret("key"))
        return Store(home.database, keys)

    def load(self, read: Callable[[Records], None]) -> None:
        """Opens the file if need be, and has it read into memory. A failure becomes the `fault`."""
        try:
            store = self._store
            if store is None or self.fault:
                store = self.unchecked_store()
                store.open()
            with store.reading() as records:
                self.has_lost_data = records.has_lost_data()
                self.damaged_fingers = self._still_damaged_fingers(records)
                read(records)
        except (VeingateError, OSError) as error:
            self._open_failure = str(error)
        else:
            store.database.take_over()
            self._store, self._open_failure = store, None
