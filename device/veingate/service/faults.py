"""What keeps the door from working as it should. Each text ends with the remedy."""

import shutil
import time
from contextlib import suppress

from veingate.access.decision import refusal
from veingate.access.door import Door, Switches
from veingate.access.roster import Roster
from veingate.directory.directory import Directory
from veingate.errors import VeingateError
from veingate.home import Home
from veingate.links.link import Link
from veingate.service.supervisor import Supervisor
from veingate.store.keys import BadKey, read_keys
from veingate.store.storage import Storage
from veingate.store.writer import Writer
from veingate.wall_clock import WallClock

BOOT_SECONDS = 120.0  # the time that a Pi is given to find its network and NTP
PANEL_SECONDS = 30.0  # A panel may restart without sounding the alarm.
FULL_DISK_BYTES = 2**20
EXIT_STUCK = (
    "The exit button is stuck, and may be keeping the lock released. Free it, or check its wires "
    "for a short circuit."
)
VANISHED = (
    "The database had vanished, so nobody can get in. Run `veingate restore FILE`, or add people."
)
VANISHED_WHILE_RUNNING = (
    "The database file has vanished, and the door is working from memory until it restarts. Run "
    "`veingate backup` with a new file name now, to save the people and rules. Then restore that, "
    "or an earlier backup that has their fingers."
)
DISK_FULL = "The disk is full, so nothing that gives access can be saved. Free some space."
DAMAGED_SAMPLES = (
    "Some stored fingers are damaged or missing, so they may not match, and backups are "
    "incomplete. Run `sudo veingate doctor` to see whose, and enrol them again with --replace."
)
UNTRUSTED_CLOCK = (
    "The clock is not trusted, so people with time limits are refused, and no schedule holds the "
    "door open. Connect the network, or run `veingate clock set TIME`."
)


class Faults:
    """Only `check_files` does I/O, so the relay loop may ask for the rest."""

    def __init__(
        self,
        home: Home,
        storage: Storage,
        writer: Writer,
        directory: Directory,
        reader: Supervisor,
        clock: WallClock,
        panel: Link | None,
    ) -> None:
        self._home, self._storage, self._writer, self._directory = home, storage, writer, directory
        self._reader, self._clock, self._panel = reader, clock, panel
        self._file_fault: str | None = None
        self._is_disk_full = False
        self._last_looked_at: tuple[Roster | None, bool] = (None, False)  # and if it needs a clock

    @property
    def began_afresh(self) -> bool:
        return self._storage.has_lost_data and self._directory.is_empty

    def current(self, door: Door) -> list[str]:
        found = [
            self._storage.fault or self._writer.trouble,
            self._file_fault,
            DISK_FULL if self._is_disk_full else None,
            DAMAGED_SAMPLES if self._has_damaged_samples() else None,
            VANISHED if self.began_afresh else None,
            *self._reader.health.faults,
            EXIT_STUCK if door.exit_stuck else None,
            self._clock_fault(),
            self._panel_fault(),
        ]
        return [fault for fault in found if fault]

    def check_files(self) -> str | None:
        """The door works from memory, so otherwise only a restart would show a lost file."""
        with suppress(OSError):
            self._is_disk_full = shutil.disk_usage(self._home.state).free < FULL_DISK_BYTES
        is_vanished = self._storage.has_vanished() and not self._storage.fault
        self._file_fault = VANISHED_WHILE_RUNNING if is_vanished else self._key_fault()
        return self._file_fault

    def _key_fault(self) -> str | None:
        with suppress(VeingateError, OSError):  # On a Pi, the service may see it but not read it.
            vault = self._storage.store.vault
            in_use = {vault.keys[0]}
            try:
                on_disk = read_keys(self._home.key)
                in_use.add(vault.keys[0])  # A rotation may have ended meanwhile.
                if in_use.isdisjoint(on_disk):
                    raise BadKey(f"The key in {self._home.key} does not fit the database.")
            except BadKey as error:
                return str(error)
        return None

    def _has_damaged_samples(self) -> bool:
        session = self._reader.session
        unusable = session.gallery.unusable if session else set()
        return any(map(self._directory.roster.holder, self._storage.damaged_fingers | unusable))

    def _clock_fault(self) -> str | None:
        """An untrusted clock is a fault only on a door where something depends on the time."""
        if self._clock.source:
            return None
        roster, (looked_at, needs_clock) = self._directory.roster, self._last_looked_at
        if roster is not looked_at:
            needs_clock = _needs_clock(roster)
            self._last_looked_at = roster, needs_clock
        return UNTRUSTED_CLOCK if needs_clock else None

    def _panel_fault(self) -> str | None:
        if self._panel and self._panel.down_seconds() > PANEL_SECONDS:
            return f"OSDP: {self._panel.health.detail}"
        return None


def _needs_clock(roster: Roster) -> bool:
    door = Door(switches=Switches())
    return roster.rules.hold_open is not None or any(
        refusal(person, roster.rules, door, None) == "clock-untrusted"
        for person in roster.people.values()
    )


def sounds_the_alarm(fault: str) -> bool:
    """Some faults are for `status` alone, since the door works as usual meanwhile."""
    if fault == UNTRUSTED_CLOCK:  # A Pi with no real-time clock has this each time that it boots.
        return time.monotonic() > BOOT_SECONDS
    return fault not in (DISK_FULL, DAMAGED_SAMPLES)
