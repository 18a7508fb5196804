"""Empty files beside the database, whose names say what the door must not forget.

A name can be written on a full disk, and read without the key or the database. A mark only ever
locks the door or raises an alarm, so it needs no seal.
"""

import os
from contextlib import suppress
from pathlib import Path

from veingate.access.latches import Latches
from veingate.errors import DiskTrouble
from veingate.files import opened_folder
from veingate.values import Value

PREFIX = "mark."


class Marks(Value, kw_only=True):
    latches: Latches = Latches()
    unfinished: bool = False  # the door is running, or it stopped with something unsaved
    lost_events: int = 0

    def names(self) -> set[str]:
        flags = {
            "kept": True,
            "lockdown": self.latches.lockdown,
            "tampered": self.latches.tampered,
            "unfinished": self.unfinished,
            f"lost-events.{self.lost_events}": self.lost_events > 0,
        }
        alarms = {f"alarm.{alarm}" for alarm in self.latches.uncleared}
        return {name for name, is_set in flags.items() if is_set} | alarms


def read_marks(folder: Path) -> Marks | None:
    """None if no marks have been kept there, so that their absence says nothing."""
    names: set[str] = set()
    with suppress(OSError):
        names = _names_in(folder)
    if not names:
        return None

    def values(kind: str) -> list[str]:
        return [name.removeprefix(kind) for name in names if name.startswith(kind)]

    return Marks(
        latches=Latches("lockdown" in names, "tampered" in names, frozenset(values("alarm."))),
        unfinished="unfinished" in names,
        lost_events=max((int(n) for n in values("lost-events.") if n.isdecimal()), default=0),
    )


def write_marks(folder: Path, marks: Marks) -> None:
    """A crash part of the way through leaves too many marks, and never too few."""
    try:
        present, wanted = _names_in(folder), marks.names()
        for name in sorted(wanted - present, key=lambda name: name == "kept"):
            (folder / f"{PREFIX}{name}").touch(0o600)
        for name in present - wanted:
            (folder / f"{PREFIX}{name}").unlink()
        with opened_folder(folder) as descriptor:
            os.fsync(descriptor)
    except OSError as error:
        raise DiskTrouble(
            f"Cannot write in {folder}: {error.strerror}. Check the disk with `veingate doctor`."
        ) from None


def _names_in(folder: Path) -> set[str]:
    return {path.name.removeprefix(PREFIX) for path in folder.glob(f"{PREFIX}*")}
