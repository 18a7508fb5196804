"""What has happened but is not in the database yet."""

import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from veingate.access.events import Event
from veingate.access.latches import COPY_LOST, Latches
from veingate.access.restriction import Restriction
from veingate.access.roster import Change, Revocation, Roster
from veingate.errors import VeingateError
from veingate.files import replacing
from veingate.values import Value

MAX_WAITING_EVENTS = 20_000


class Copy(Value):
    revocations: list[Revocation] = []
    latches: Latches = Latches()
    events: int = 0
    restrictions: list[Restriction] = []
    is_final: bool = False  # It was made as the door stopped, so nothing is missing from it.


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


class Backlog:
    """A copy in the runtime directory, which is in memory, carries it over a restart.

    Revocations, restrictions and latches are carried whole. Events are only counted, as lost.
    The directory changes the first two, the latch keeper the latches, and the journal the events.
    """

    def __init__(self, runtime: Path) -> None:
        self._path = runtime / "unsaved.json"
        self._copying = threading.Lock()
        self._counting = threading.Lock()  # It is never held across I/O.
        try:
            self._copied = msgspec.json.decode(self._path.read_bytes(), type=Copy)
        except FileNotFoundError:
            self._copied = Copy()
        except (OSError, ValueError, msgspec.DecodeError):
            self._copied = Copy(latches=Latches(uncleared=frozenset({COPY_LOST})))
        self.was_handed_over = self._copied.is_final
        self.is_final = False
        self.revocations = list(self._copied.revocations)
        self.restrictions = list(self._copied.restrictions)
        self.narrowings = 0  # how often either of those two has been added to
        self.latches = self._copied.latches  # as they are in force
        self.stored_latches = Latches()
        self.is_releasing = False  # A write that ends a latch is under way.
        self.events: list[Event] = []
        self.lost_events = self._copied.events

    @property
    def has_unsaved_latches(self) -> bool:
        return self.is_releasing or self.latches != self.stored_latches

    @property
    def is_urgent(self) -> bool:
        return bool(self.revocations or self.restrictions) or self.has_unsaved_latches

    def add_event(self, event: Event) -> None:
        with self._counting:
            if len(self.events) < MAX_WAITING_EVENTS:
                self.events.append(event)
            else:
                self.lost_events += 1

    def drop_events(self, written: int, lost: int = 0) -> None:
        """Call this once the oldest events, and a count of lost ones, are in the log."""
        with self._counting:
            del self.events[:written]
            self.lost_events -= lost

    def copy(self) -> bool:
        """Brings the copy up to date, and says whether that worked."""
        with self._copying, suppress(OSError, VeingateError):
            copy = Copy(
                revocations=list(self.revocations),
                restrictions=list(self.restrictions),
                latches=self.latches if self.has_unsaved_latches else Latches(),
                events=len(self.events) + self.lost_events,
                is_final=self.is_final,
            )
            if copy == self._copied:
                return True
            if copy == Copy():
                self._path.unlink(missing_ok=True)
            else:
                with replacing(self._path) as file:
                    file.write(msgspec.json.encode(copy))
            self._copied = copy
            return True
        return False
