"""How two rosters differ: what a restore would do, and the events that record it."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import asdict

from veingate.access.editing import before_and_after, for_the_log
from veingate.access.events import Event
from veingate.access.names import some
from veingate.access.people import EnrolledFinger, Person
from veingate.access.roster import Roster
from veingate.access.rules import Rules


def differences(now: Roster, backup: Roster) -> dict[str, Any]:
    """Who would gain or lose by a restore, by ID, and which rules would change."""
    restored = backup.people
    both = [(now.people[uuid], person) for uuid, person in restored.items() if uuid in now.people]
    absent = [person for uuid, person in restored.items() if uuid not in now.people]
    groups = {
        "added": [person for person in absent if person.uuid not in now.former],
        "come_back": [person for person in absent if person.uuid in now.former],
        "resumed": [old for new, old in both if new.suspended and not old.suspended],
        "suspended": [old for new, old in both if old.suspended and not new.suspended],
        "fingers_back": [old for new, old in both if _only_in(old, new)],
        "terms_changed": [old for new, old in both if _terms(old) != _terms(new)],
        "lost": [person for uuid, person in now.people.items() if uuid not in restored],
        "fingers_lost": [new for new, old in both if _only_in(new, old)],
    }
    return {
        **{name: sorted(person.id for person in people) for name, people in groups.items()},
        "rules": list(_rule_changes(now.rules, backup.rules)),
    }


def events_between(before: Roster, after: Roster, event: Callable[..., Event]) -> Iterator[Event]:
    """`event` makes one from its kind, its person and its details."""
    for uuid in before.people:
        if uuid not in after.people:
            yield event("person-removed", uuid)
    for uuid, person in after.people.items():
        old = before.people.get(uuid)
        if old is None:
            state = {"suspended": True} if person.suspended else {}
            yield event("person-added", uuid, group=person.group, **state)
        elif old != person:
            yield from _events_for(old, person, event)
    if changes := list(_rule_changes(before.rules, after.rules)):
        yield event("rules-changed", None, changes=changes)


def _events_for(old: Person, new: Person, event: Callable[..., Event]) -> Iterator[Event]:
    if old.suspended != new.suspended:
        yield event("person-suspended" if new.suspended else "person-resumed", new.uuid)
    changes = for_the_log(before_and_after(old, new))
    if old.awaiting_enrolment != new.awaiting_enrolment:
        changes["awaiting_enrolment"] = new.awaiting_enrolment
    if changes:
        yield event("person-edited", new.uuid, **changes)
    for finger in _only_in(old, new):
        yield event("finger-removed", new.uuid, finger=finger.name)
    for finger in _only_in(new, old):
        yield event("finger-restored", new.uuid, finger=finger.name)


def _only_in(person: Person, other: Person) -> list[EnrolledFinger]:
    return [finger for finger in person.fingers if finger not in other.fingers]


def _terms(person: Person) -> tuple[object, ...]:
    return (
        *(person.group, person.starts, person.ends),
        *(person.card, person.duress_card, person.awaiting_enrolment),
    )


def _rule_changes(now: Rules, then: Rules) -> Iterator[str]:
    for field, old in asdict(now).items():
        name, new = field.replace("_", "-"), getattr(then, field)
        if old == new:
            continue
        if field == "layouts":
            yield "the remembered columns of staff lists"
        elif isinstance(old, dict):
            changed = sorted(str(key) for key in old | new if old.get(key) != new.get(key))
            yield f"{name} ({some(changed)})"
        elif isinstance(old, frozenset):
            yield f"{name} ({some(sorted(map(str, old ^ new)))})"
        else:
            yield f"{name} becomes {str(new).lower()}"
