"""Faults that no part of the door would report by itself. Each text ends with the remedy."""

import time
from contextlib import suppress

from veingate.access.decision import refusal
from veingate.access.door import Door, Switches
from veingate.access.roster import Roster
from veingate.control.home import Home
from veingate.daemon.clock import Clock
from veingate.daemon.registry import Registry
from veingate.errors import VeingateError
from veingate.store.keys import BadKey, read_keys

BOOT_SECONDS = 120.0  # the time that a Pi is given to find its network and NTP
EXIT_STUCK = (
    "The exit button is stuck, and may be keeping the lock released. Free it, or check its wires "
    "for a short circuit."
)
VANISHED = (
    "The database had vanished, so nobody can get in. Run `veingate restore FILE`, or add people."
)
UNTRUSTED_CLOCK = (
    "The clock is not trusted, so people with time limits are refused, and no schedule holds the "
    "door open. Connect the network, or run `veingate clock set TIME`."
)


class ClockCheck:
    """An untrusted clock is a fault only on a door where something depends on the time."""

    def __init__(self, clock: Clock, registry: Registry) -> None:
        self._clock, self._registry = clock, registry
        self._known: tuple[Roster | None, bool] = (None, False)

    def fault(self) -> str | None:
        if self._clock.source:
            return None
        roster, (known, needs_clock) = self._registry.roster, self._known
        if roster is not known:
            needs_clock = _needs_clock(roster)
            self._known = roster, needs_clock
        return UNTRUSTED_CLOCK if needs_clock else None


def _needs_clock(roster: Roster) -> bool:
    door = Door(switches=Switches())
    return roster.rules.hold_open is not None or any(
        refusal(person, roster.rules, door, None) == "clock-untrusted"
        for person in roster.people.values()
    )


def sounds_the_alarm(fault: str) -> bool:
    """A Pi without a real-time clock must not set off the alarm each time that it boots."""
    return fault != UNTRUSTED_CLOCK or time.monotonic() > BOOT_SECONDS


class KeyCheck:
    """The running door holds its key in memory, so only a restart would show that it is gone."""

    def __init__(self, home: Home, registry: Registry) -> None:
        self.fault: str | None = None
        self._home, self._registry = home, registry

    def refresh(self) -> None:
        fault = None
        with suppress(VeingateError, OSError):  # on a Pi, the service may see it but not read it
            vault = self._registry.store.vault
            in_use = {vault.keys[0]}
            try:
                on_disk = read_keys(self._home.key)
                in_use.add(vault.keys[0])  # a rotation may have ended meanwhile
                if in_use.isdisjoint(on_disk):
                    raise BadKey(f"The key in {self._home.key} does not fit the database.")
            except BadKey as error:
                fault = str(error)
        self.fault = fault
