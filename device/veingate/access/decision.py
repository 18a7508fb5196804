"""Whether a known person may come in at a given moment, and if not, why."""

from datetime import datetime

from veingate.access.door import Door
from veingate.access.people import Person
from veingate.access.rules import ALWAYS, Rules

REASONS = {
    "unusable": "the picture was not good enough",
    "stranger": "the finger matched nobody",
    "not-live": "the finger did not answer the light challenge",
    "late": "the reader's answer came too late to be trusted",
    "slowed": "the finger was lifted during the pause that follows repeated failures",
    "enrolling": "the reader was enrolling a finger",
    "second-finger": "this door needs a second finger from the same person",
    "out-of-service": "the database could not be used",
    "lockdown": "the door is in lockdown",
    "tamper": "the tamper alarm has not been cleared",
    "removed": "they have been removed",
    "suspended": "they are suspended",
    "clock-untrusted": "they have time limits, and the clock is not trusted",
    "not-yet-valid": "it is before their valid-from date",
    "expired": "it is after their valid-until date",
    "holiday": "it is a holiday, which their group's schedule does not cover",
    "outside-hours": "it is outside their group's hours",
    "not-enrolled": "they have no finger enrolled",
    "one-finger": "this door needs two fingers, and they must enrol another",
    "card-sent": "their card number went to the panel, which decides",
    "not-taken": "the panel did not take their card number in time",
    "no-card": "they have no card number that the panel could take",
}


def refusal(person: Person, rules: Rules, door: Door, moment: datetime | None) -> str | None:
    """A key of `REASONS`, or None to let them in. `moment` is None while the clock is untrusted."""
    if door.lockdown:
        return "lockdown"
    if door.tampered:
        return "tamper"
    if person.suspended:
        return "suspended"
    if reason := _time_refusal(person, rules, moment):
        return reason
    if not person.fingers:
        return "not-enrolled"
    return "one-finger" if rules.two_fingers and not person.has_two_fingers else None


def _time_refusal(person: Person, rules: Rules, moment: datetime | None) -> str | None:
    hours = rules.hours_of(person.group)
    if hours == ALWAYS and not person.valid_from and not person.valid_until:
        return None
    if moment is None:
        return "clock-untrusted"
    wall_clock = moment.replace(tzinfo=None)
    if wall_clock < person.starts:
        return "not-yet-valid"
    if wall_clock >= person.ends or _ended_before_the_clocks_went_back(person, moment):
        return "expired"
    if rules.admits(person.group, moment):
        return None
    return "holiday" if moment.date() in rules.holidays else "outside-hours"


def _ended_before_the_clocks_went_back(person: Person, moment: datetime) -> bool:
    """An hour then comes twice, and an end that falls in it means the first time."""
    if not moment.fold or person.valid_until != moment.date():
        return False
    return person.ends.replace(tzinfo=moment.tzinfo).timestamp() <= moment.timestamp()
