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


class Query(Value, kw_only=True):
    """Which events are wanted. A field that is None lets all of them through."""

    people: list[str] | None = None  # UUIDs
    kinds: list[str] | None = None
    since: float | None = None
    until: float | None = None

    def matches(self, event: Event) -> bool:
        return (
            (self.people is None or event.person in self.people)
            and (self.kinds is None or event.kind in self.kinds)
            and (self.since is None or event.time >= self.since)
            and (self.until is None or event.time <= self.until)
        )
