"""What has happened but is not in the database yet."""

import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from veingate.access.events import Event
from veingate.access.restriction import Restriction
from veingate.access.roster import Revocation
from veingate.errors import VeingateError
from veingate.files import replacing
from veingate.store.store import Latches
from veingate.values import Value

MAX_WAITING_EVENTS = 20_000
# These two stand among the uncleared alarms, until an admin has seen them.
COPY_LOST = "unsaved-lost"
UNCLEAN_STOP = "unclean-stop"


class Copy(Value):
    revocations: list[Revocation] = []
    latches: Latches = Latches()
    events: int = 0
    restrictions: list[Restriction] = []
    is_final: bool = False  # made as the door stopped, so nothing is missing from it


class Backlog:
    """A copy in the runtime directory, which is in memory, carries it over a restart.

    Revocations, restrictions and latches are carried whole. Events are only counted, as lost.
    """

    def __init__(self, runtime: Path) -> None:
        self._path = runtime / "unsaved.json"
        self._copying = threading.Lock()
        try:
            self._copied = msgspec.json.decode(self._path.read_bytes(), type=Copy)
        except FileNotFoundError:
            self._copied = Copy()
        except (OSError, ValueError, msgspec.DecodeError):
            self._copied = Copy(latches=Latches(uncleared=frozenset({COPY_LOST})))
        self.revocations = list(self._copied.revocations)
        self.restrictions = list(self._copied.restrictions)
        self.was_handed_over = self._copied.is_final
        self.is_final = False
        self.latches: Latches | None = None
        if self._copied.latches != Latches():
            self.latches = self._copied.latches
        self.lost = self._copied.events
        self.events: list[Event] = []
        self.active: set[str] = set()  # people whose activity has changed

    @property
    def urgent(self) -> bool:
        return bool(self.revocations or self.restrictions) or self.latches is not None

    def add(self, event: Event) -> None:
        if len(self.events) < MAX_WAITING_EVENTS:
            self.events.append(event)
        else:
            self.lost += 1

    def copy(self) -> bool:
        """Bring the copy up to date, and say whether that worked."""
        with self._copying, suppress(OSError, VeingateError):
            waiting = len(self.events) + self.lost
            copy = Copy(
                revocations=list(self.revocations),
                restrictions=list(self.restrictions),
                latches=self.latches or Latches(),
                events=waiting,
                is_final=self.is_final,
            )
            if copy == Copy() and self._copied != copy:
                self._path.unlink(missing_ok=True)
            elif copy != self._copied:
                with replacing(self._path) as file:
                    file.write(msgspec.json.encode(copy))
            self._copied = copy
            return True
        return False
