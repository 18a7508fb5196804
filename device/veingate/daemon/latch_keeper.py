"""The latches that a door starts with, and the marks that keep them when the database cannot."""

import os
from collections.abc import Callable
from contextlib import suppress

from veingate.control.home import Home
from veingate.daemon.backlog import UNCLEAN_STOP, Backlog
from veingate.errors import VeingateError
from veingate.store.marks import Marks, read_marks, write_marks
from veingate.store.store import Latches, Store


class LatchKeeper:
    """Only the thread that may write to the database may call `keep` and `finish`."""

    def __init__(self, home: Home, backlog: Backlog) -> None:
        self._home, self._backlog = home, backlog
        self._written = found = read_marks(home.state)
        self._is_finished = False
        self._had_marks = found is not None
        found = found or Marks()
        self.stopped_uncleanly = found.unfinished and not backlog.was_handed_over
        self.at_start = found.latches | (backlog.latches or Latches())
        if self.stopped_uncleanly:
            self.at_start |= Latches(uncleared=frozenset({UNCLEAN_STOP}))
        backlog.lost = max(backlog.lost, found.lost_events)

    def salvage(self, unusable: Callable[[], Store]) -> Latches:
        """The damage may have spared the latches. If nothing tells, the door may be in lockdown."""
        with suppress(VeingateError, OSError), unusable().reading() as records:
            return records.latches()
        return Latches(lockdown=not self._had_marks and os.access(self._home.database, os.F_OK))

    def keep(self, latches: Latches) -> None:
        marks = Marks(latches=latches, unfinished=True)
        if marks != self._written and not self._is_finished:
            self._written = None  # until the write has worked
            write_marks(self._home.state, marks)
            self._written = marks

    def finish(self, latches: Latches) -> None:
        """Notes what this run leaves unsaved. If it cannot, the next one starts in doubt."""
        self._is_finished = True
        lost = len(self._backlog.events) + self._backlog.lost
        unsaved = bool(self._backlog.revocations or self._backlog.restrictions)
        write_marks(self._home.state, Marks(latches=latches, unfinished=unsaved, lost_events=lost))
        self._backlog.is_final = unsaved
