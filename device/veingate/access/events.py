"""What the log records."""

from typing import Any, Literal

from veingate.values import Value

Kind = Literal[
    # At the door
    "granted",
    "denied",
    "first-finger",
    "card-sent",
    "exit",
    "door-opened",
    "door-closed",
    "unlocked",
    "relocked",
    "alarm",
    "alarm-ended",
    # Commands for the door
    "unlock",
    "hold",
    "lockdown",
    "normal",
    "alarms-cleared",
    # People
    "person-added",
    "person-edited",
    "person-suspended",
    "person-resumed",
    "person-removed",
    "person-forgotten",
    "person-exported",
    "imported",
    "enrolled",
    "enrolment-failed",
    "finger-removed",
    "finger-restored",
    "finger-learned",
    # Upkeep
    "rules-changed",
    "clock-set",
    "calibrated",
    "watched",
    "recorded",
    "backup",
    "restored",
    "key-rotated",
    "wiped",
    "support-bundle",
    "log-pruned",
    "command-refused",
    "started",
    "stopped",
    "events-lost",
]


class Event(Value):
    """No field holds a name or an ID: erasing a person must not need the chain to be rewritten."""

    time: float
    kind: str
    person: str | None = None  # a UUID
    actor: str | None = None  # the Unix user or the link that gave the command
    detail: dict[str, Any] = {}
