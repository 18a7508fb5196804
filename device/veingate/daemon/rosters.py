"""The roster as it is stored, and as it is in force while something waits for the disk."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from veingate.access.restriction import Restriction
from veingate.access.roster import Change, Revocation, Roster
from veingate.daemon.backlog import Backlog


def outstanding(
    roster: Roster, revocations: list[Revocation], restrictions: list[Restriction]
) -> Change:
    """What these have yet to change in a roster."""
    total = step = roster.change_for(revocations)
    for restriction in restrictions:
        roster = roster.after(step)
        step = restriction.change_for(roster)
        total = total.then(step)
    return total


class Rosters:
    """Reading either roster takes no lock, and nothing here does I/O."""

    def __init__(self, backlog: Backlog) -> None:
        self.stored = self.in_force = Roster()
        self._backlog = backlog
        self._provisional: list[Restriction] = []
        self._lock = threading.Lock()

    def note_stored(self, roster: Roster, *, revocations: int = 0, restrictions: int = 0) -> None:
        """The counts say how many of the oldest in the backlog have been stored with it."""
        with self._lock:
            self.stored = roster
            del self._backlog.revocations[:revocations]
            del self._backlog.restrictions[:restrictions]
            self._update()

    def revoke(self, revocations: list[Revocation]) -> None:
        with self._lock:
            self._backlog.revocations += revocations
            self._update()

    def restrict(self, restriction: Restriction) -> None:
        with self._lock:
            self._backlog.restrictions.append(restriction)
            self._update()

    @contextmanager
    def restricted(self, restriction: Restriction) -> Iterator[None]:
        """Puts it in force for a while, without having it stored."""
        with self._lock:
            self._provisional.append(restriction)
            self._update()
        try:
            yield
        finally:
            with self._lock:
                self._provisional.remove(restriction)
                self._update()

    def _update(self) -> None:
        revocations = self._backlog.revocations
        restrictions = self._backlog.restrictions + self._provisional
        if revocations or restrictions:
            self.in_force = self.stored.after(outstanding(self.stored, revocations, restrictions))
        else:
            self.in_force = self.stored
