"""Erases old events and dormant people.

A clock that jumps ahead makes everything look old. So only what fell due while the clock ran
steadily goes by itself, people only a few at a time, and nobody suspended. The rest waits
for an admin.
"""

from typing import NamedTuple

from msgspec.structs import replace

from veingate.access.people import Person, last_active
from veingate.access.roster import Change, Revocation
from veingate.directory.directory import Directory
from veingate.journal.journal import Journal
from veingate.journal.pruning import OldEvents, Pruner
from veingate.store.expiry import Expiry
from veingate.wall_clock import WallClock

DAY = 86_400
MAX_UNCONFIRMED_PEOPLE = 3
SWEEP_SECONDS = 3600.0
ACTOR = "retention"


class Due(NamedTuple):
    people: list[tuple[float, Person]]  # each with the time when they fell due
    events: OldEvents


class RetentionPolicy:
    def __init__(
        self, clock: WallClock, directory: Directory, journal: Journal, pruner: Pruner
    ) -> None:
        self.awaits_confirmation = False
        self._clock, self._directory = clock, directory
        self._journal, self._pruner = journal, pruner
        self._swept_at = 0.0
        self._swept_rules = directory.roster.rules

    def due(self) -> Due:
        now, roster = self._clock.time(), self._directory.roster
        rules, is_trusted = roster.rules, bool(self._clock.source)
        people: list[tuple[float, Person]] = []
        if is_trusted and rules.keep_dormant_days:
            for uuid, person in roster.people.items():
                active_at = last_active(person, self._journal.activity.get(uuid))
                if (since := active_at + rules.keep_dormant_days * DAY) <= now:
                    people.append((since, person))
        limit = rules.keep_events_days * DAY if is_trusted and rules.keep_events_days else None
        return Due(people, self._pruner.older_than(limit, now))

    def erase_confirmed(self, due: Due, actor: str) -> None:
        self._erase_people([person for _, person in due.people], actor)
        self._erase_events(due.events.expiry, actor)
        self.awaits_confirmation = False

    def sweep(self) -> None:
        """Erases what needs no confirmation. It looks once an hour, and when the rules change."""
        now, rules = self._clock.time(), self._directory.roster.rules
        if abs(now - self._swept_at) < SWEEP_SECONDS and rules is self._swept_rules:
            return
        self._swept_at, self._swept_rules = now, rules
        due = self.due()
        self._clock.refresh()  # This comes after `due`, so that any jump that it saw is known.
        people, events = _automatic(due, self._clock.steady_since)
        self.awaits_confirmation = len(people) < len(due.people) or events != due.events.expiry
        self._erase_people(people, ACTOR)
        self._erase_events(events, ACTOR)
        if excess := self._pruner.excess():
            self._erase_events(excess, ACTOR)

    def _erase_people(self, people: list[Person], actor: str) -> None:
        now = self._clock.time()
        removals = [
            Revocation(kind="person-removed", person=person.uuid, time=now, actor=actor)
            for person in people
        ]
        if removals:
            self._directory.revoke(removals)

    def _erase_events(self, expiry: Expiry, actor: str) -> None:
        """A removed person's ID is kept only for as long as the log mentions them."""
        if not self._pruner.drop(expiry, actor):
            return
        named = [uuid for uuid, old_id in self._directory.roster.former.items() if old_id]
        if unmentioned := self._pruner.unmentioned(named):
            self._directory.commit(
                lambda roster: Change(former={u: None for u in unmentioned if u in roster.former})
            )


def _automatic(due: Due, steady_since: float) -> tuple[list[Person], Expiry]:
    """The part of what is due that needs no confirmation."""
    people = [p for since, p in due.people if since > steady_since and not p.suspended]
    events = replace(
        due.events.expiry,
        own=due.events.own_since > steady_since - DAY,
        restored=due.events.restored_since > steady_since - DAY,
    )
    return people if len(people) <= MAX_UNCONFIRMED_PEOPLE else [], events
