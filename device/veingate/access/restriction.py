"""What a change takes away, in a form that can wait for the disk."""

from typing import Any, TypeVar

from msgspec.structs import asdict, replace

from veingate.access.editing import before_and_after, for_the_log
from veingate.access.events import Event
from veingate.access.narrowing import narrowing_part
from veingate.access.people import Person
from veingate.access.roster import Change, Roster
from veingate.access.rules import Rules
from veingate.values import Value

Record = TypeVar("Record", Person, Rules)


class Restriction(Value, kw_only=True):
    """It can be applied to any roster, any number of times, and never widens access."""

    people: list[tuple[Person, Person]]  # each as they were, and as the change wanted them
    former: dict[str, str | None]
    rules: tuple[Rules, Rules] | None
    events: list[Event]
    is_whole: bool  # the change gave nothing, so this is all of it

    @classmethod
    def of(cls, change: Change, roster: Roster) -> "Restriction | None":
        """None if the change takes nothing away."""
        part = narrowing_part(roster, change)
        if part == Change():
            return None
        noted = _with_notes(part, change, roster)
        is_whole = roster.after(noted) == roster.after(change)
        touched = {person.uuid for person in (noted if is_whole else part).people}
        return cls(
            people=[(roster.people[p.uuid], p) for p in change.people if p.uuid in touched],
            former=part.former,
            rules=(roster.rules, change.rules) if change.rules else None,
            events=change.events if is_whole else _events_of(part, change, roster),
            is_whole=is_whole,
        )

    def change_for(self, roster: Roster) -> Change:
        """What is left to do of it."""
        wanted = Change(former=self.former)
        for before, after in self.people:
            if person := roster.people.get(before.uuid):
                wanted.people.append(_patched(person, before, after))
        if self.rules:
            wanted.rules = _patched(roster.rules, *self.rules)
        change = narrowing_part(roster, wanted)
        if self.is_whole:
            change = _with_notes(change, wanted, roster)
        if change != Change():
            change.events = list(self.events)
        return change


def _patched(record: Record, before: Record, after: Record) -> Record:
    """Changes in `record` only what differs from `before` to `after`, so as to undo nothing."""
    changes: dict[str, Any] = {}
    for name, new in asdict(after).items():
        old, current = getattr(before, name), getattr(record, name)
        if new == old:
            continue
        if isinstance(new, dict) and current != old:
            kept = {key: value for key, value in current.items() if key in new or key not in old}
            changes[name] = kept | {key: new[key] for key in new if old.get(key) != new[key]}
        else:
            changes[name] = new
    return replace(record, **changes)


def _with_notes(part: Change, change: Change, roster: Roster) -> Change:
    """Adds to `part` those fields of `change` that have no bearing on access."""
    people = {person.uuid: person for person in part.people}
    for wanted in change.people:
        person = people.get(wanted.uuid) or roster.people.get(wanted.uuid)
        if person and (person.name, person.lists) != (wanted.name, wanted.lists):
            people[person.uuid] = replace(person, name=wanted.name, lists=wanted.lists)
    rules = part.rules
    if change.rules and change.rules.layouts != roster.rules.layouts:
        rules = replace(rules or roster.rules, layouts=change.rules.layouts)
    return Change(people=list(people.values()), former=part.former, rules=rules)


def _events_of(part: Change, change: Change, roster: Roster) -> list[Event]:
    """The change's own events would claim too much, so they lend only their time and actor."""
    if not change.events:
        return []
    model = change.events[0]
    marks = {"partial": True} | {k: v for k, v in model.detail.items() if k == "clock"}

    def event(kind: str, person: str | None, **detail: object) -> Event:
        return Event(model.time, kind, person, model.actor, detail | marks)

    events = [event("person-removed", uuid) for uuid in part.former]
    for person in part.people:
        before = roster.people[person.uuid]
        if person.suspended and not before.suspended:
            events.append(event("person-suspended", person.uuid))
        if replace(person, suspended=before.suspended) != before:
            events.append(
                event("person-edited", person.uuid, **for_the_log(before_and_after(before, person)))
            )
    if part.rules:
        events.append(event("rules-changed", None))
    return events
