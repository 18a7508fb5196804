"""Keeps the door's latches in the database, and in marks for when the database cannot tell."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from veingate.access.latches import UNCLEAN_STOP, Latches
from veingate.errors import VeingateError
from veingate.home import Home
from veingate.store.backlog import Backlog
from veingate.store.marks import Marks, read_marks, write_marks
from veingate.store.records import Records
from veingate.store.storage import Storage
from veingate.store.writer import Writer

Result = TypeVar("Result")


class LatchKeeper:
    """The door starts with every latch that the database, the marks or the backlog knows of."""

    def __init__(self, home: Home, storage: Storage, backlog: Backlog, writer: Writer) -> None:
        self._home, self._storage, self._backlog, self._writer = home, storage, backlog, writer
        self._marks = read_marks(home.state)  # as they are on the disk, if that is known
        marks = self._marks or Marks()
        self.stopped_uncleanly = marks.unfinished and not backlog.was_handed_over
        backlog.latches |= marks.latches | self._salvage()
        if self.stopped_uncleanly:
            backlog.latches |= Latches(uncleared=frozenset({UNCLEAN_STOP}))
        backlog.lost_events = max(backlog.lost_events, marks.lost_events)

    @property
    def latches(self) -> Latches:
        return self._backlog.latches

    @property
    def has_database(self) -> bool:
        """If not, a latch that is ended now comes back with the database that still holds it."""
        return not self._storage.fault

    def set(self, latches: Latches) -> None:
        """For the relay loop alone. They are in force at once, and are stored afterwards."""
        if latches != self._backlog.latches:
            self._backlog.latches = latches
            self._writer.wake()

    def release(
        self, fewer: Callable[[Latches], Latches], put_in_force: Callable[[], Result]
    ) -> Result:
        """Ending a latch widens access, so that is stored before it is put in force.

        Either function may refuse. The latches that are still in force are then stored again.
        """

        def job() -> Result:
            self._backlog.is_releasing = True
            try:
                self._save(fewer(self.latches))
                return put_in_force()
            finally:
                self._backlog.is_releasing = False

        return self._writer.do(job)

    def settle(self) -> None:
        """Waits until the latches are stored, or raises."""
        if self._backlog.has_unsaved_latches:
            self._writer.settle()
        else:
            self._backlog.copy()

    # For the writer

    def load(self, records: Records) -> None:
        stored = records.latches()
        if self._storage.fault:  # The first look at this file may have failed where this did not.
            self._backlog.latches |= stored
        self._backlog.stored_latches = stored

    def save_backlog(self) -> None:
        self._save(self.latches)

    def finish(self) -> None:
        """Notes what this run leaves unsaved. If it cannot, the next one starts in doubt."""
        backlog = self._backlog
        lost = len(backlog.events) + backlog.lost_events
        unsaved = bool(backlog.revocations or backlog.restrictions)
        marks = Marks(latches=self.latches, unfinished=unsaved, lost_events=lost)
        write_marks(self._home.state, marks)
        backlog.is_final = unsaved

    def _save(self, latches: Latches) -> None:
        """The marks are written even if the database cannot be. Without one, they are enough."""
        try:
            if latches != self._backlog.stored_latches and self.has_database:
                with self._writer.transaction(is_urgent=True) as records:
                    records.put_latches(latches)
        finally:
            self._write_marks(Marks(latches=latches, unfinished=True))
        self._backlog.stored_latches = latches

    def _write_marks(self, marks: Marks) -> None:
        if marks != self._marks:
            self._marks = None
            write_marks(self._home.state, marks)
            self._marks = marks

    def _salvage(self) -> Latches:
        """Damage may have spared the latches. If nothing tells, the door may be in lockdown."""
        with suppress(VeingateError, OSError), self._storage.unchecked_store().reading() as records:
            return records.latches()
        return Latches(lockdown=self._marks is None and os.access(self._home.database, os.F_OK))
