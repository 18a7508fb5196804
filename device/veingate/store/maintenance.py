"""Work on everything that a door stores: backing up, restoring, wiping and changing the key."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, get_args

from veingate.access.events import Event
from veingate.access.origin import Origin
from veingate.access.roster import Change, Roster
from veingate.errors import VeingateError
from veingate.store import snapshot
from veingate.store.backlog import Backlog, outstanding
from veingate.store.keys import KEY_BYTES
from veingate.store.records import Records, fingers_without_samples
from veingate.store.schema import Table
from veingate.store.snapshot import Contents
from veingate.store.storage import Storage
from veingate.store.writer import Writer
from veingate.values import new_uuid

RESEAL_STEP = 200  # rows in one transaction


class Exported(NamedTuple):
    contents: Contents
    damaged_fingers: list[str]  # These were left out.


class Maintenance:
    def __init__(self, storage: Storage, backlog: Backlog, writer: Writer) -> None:
        self._storage, self._backlog, self._writer = storage, backlog, writer

    def export(self, now: float | None, send: Callable[[bytes], None]) -> Exported:
        """Sends what is in force, so a backup can be taken from a disk that takes no writes."""
        backlog = self._backlog
        revocations, restrictions = list(backlog.revocations), list(backlog.restrictions)
        with self._storage.reading() as records:
            stored, chain = records.roster(), records.chain()
            unsaved = outstanding(stored, revocations, restrictions)
            events = [*(backlog.events if self._writer.trouble else []), *unsaved.events]
            origin = Origin(chain.uuid, now, chain.last, chain.inherited, chain.undone)
            contents = Contents(stored.after(unsaved), backlog.latches, origin)
            damaged = snapshot.export(records, contents, events, send)
        self._storage.note_damaged_fingers(damaged)
        return Exported(contents, sorted(damaged.values()))

    def export_from_memory(
        self, roster: Roster, now: float | None, send: Callable[[bytes], None]
    ) -> Exported:
        """Saves the people, rules and latches of a door whose file has vanished."""
        contents = Contents(roster, self._backlog.latches, Origin(new_uuid(), now))
        snapshot.export_roster(contents, send)
        lost = fingers_without_samples(roster.people.values(), set())
        return Exported(contents, sorted(lost.values()))

    def inspect(self, pages: Iterable[bytes]) -> Contents:
        return snapshot.contents(pages)

    def in_force_after_restoring(self, roster: Roster) -> Roster:
        """What was taken away while there was no database to store it in outlasts a restore."""
        if self._storage.is_usable():
            return roster
        backlog = self._backlog
        unsaved = outstanding(roster, list(backlog.revocations), list(backlog.restrictions))
        return roster.after(unsaved)

    def restore(
        self,
        pages: Iterable[bytes],
        current: Callable[[], Roster],
        approve: Callable[[Roster, Contents, int], Change],
    ) -> None:
        """Replaces the people and rules, unless `approve` raises.

        It is given the roster as it was, the backup, and how many of its events did not verify.
        The change that it returns is stored in the same transaction.
        """
        without_samples: list[str] = []

        def work(records: Records) -> None:
            before = current()
            contents, unverified = snapshot.restore(records, pages, before)
            records.apply(approve(before, contents, unverified), contents.roster)
            without_samples.extend(contents.without_samples)

        with self._storage.giving_up_vanished_file():
            self._writer.replace_everything(work)
        self._storage.note_damaged_fingers(without_samples)

    def wipe(self, event: Event) -> None:
        def work(records: Records) -> None:
            records.reset()
            records.log([event])

        self._storage.check()
        self._writer.replace_everything(work)
        self._storage.note_damaged_fingers([])
        for path in self._storage.store.database.set_aside_files():
            path.unlink()

    def rotate_key(self, keys: list[bytes], make_event: Callable[[], Event]) -> None:
        """Rows are resealed a few at a time. Until the last is, the key file opens them all."""
        vault = self._storage.store.vault
        if any(len(key) != KEY_BYTES for key in keys) or vault.keys[0] not in keys:
            raise VeingateError("That key file is not the one that the daemon is using.")
        self._writer.commit(lambda: vault.add(keys))
        for table in get_args(Table):
            with self._storage.reading() as records:
                uuids = records.uuids(table)
            for start in range(0, len(uuids), RESEAL_STEP):
                self._writer.write(partial(_reseal, table, uuids[start : start + RESEAL_STEP]))

        def finish(records: Records) -> None:
            records.log([make_event()])
            self._writer.note_erasure()

        self._writer.write(finish)

    def settle(self) -> None:
        """Waits until no copy is left of what was replaced."""
        self._writer.settle()


def _reseal(table: Table, uuids: list[str], records: Records) -> None:
    for uuid in uuids:
        records.reseal(table, uuid)
