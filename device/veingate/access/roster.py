"""Everyone on the door and its rules, as one immutable snapshot, and the changes made to it."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from veingate.access.events import Event
from veingate.access.names import fold, nearest, unknown
from veingate.access.people import MAX_PEOPLE, EnrolledFinger, Person, owner_of
from veingate.access.rules import Rules
from veingate.errors import VeingateError
from veingate.values import Value

RevocationKind = Literal["person-removed", "person-suspended", "finger-removed"]


@dataclass
class Change:
    """What one transaction writes."""

    events: list[Event] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)
    former: dict[str, str | None] = field(default_factory=dict)  # removes any who are present
    rules: Rules | None = None

    def then(self, later: "Change") -> "Change":
        """One change that does both."""
        people = {person.uuid: person for person in [*self.people, *later.people]}
        return Change(
            events=self.events + later.events,
            people=[person for uuid, person in people.items() if uuid not in later.former],
            former=self.former | later.former,
            rules=later.rules or self.rules,
        )


class Revocation(Value, kw_only=True):
    """A loss of access. It holds from the moment it is given, whether or not it is stored yet."""

    kind: RevocationKind
    person: str
    finger: str | None = None  # a UUID
    time: float
    actor: str

    def apply(self, person: Person) -> Person | None:
        if self.kind == "person-removed":
            return None
        if self.kind == "person-suspended":
            return replace(person, suspended=True)
        return replace(person, fingers=tuple(f for f in person.fingers if f.uuid != self.finger))


@dataclass(frozen=True)
class Roster:
    rules: Rules = field(default_factory=Rules)
    people: dict[str, Person] = field(default_factory=dict)  # by UUID
    uuids: dict[str, str] = field(default_factory=dict)  # by folded ID
    # The IDs of removed people, which the log still shows, or None once they are forgotten.
    former: dict[str, str | None] = field(default_factory=dict)

    def after(self, change: Change) -> "Roster":
        people, uuids, former = dict(self.people), dict(self.uuids), self.former | change.former
        for uuid in [*change.former, *(person.uuid for person in change.people)]:
            if old := people.pop(uuid, None):
                del uuids[fold(old.id)]
        for person in change.people:
            if uuids.setdefault(fold(person.id), person.uuid) != person.uuid:
                raise VeingateError(f"Two people cannot share the ID {person.id!r}.")
            people[person.uuid] = person
            former.pop(person.uuid, None)
        if len(people) > MAX_PEOPLE:
            raise VeingateError(f"That makes {len(people):,} people; the limit is {MAX_PEOPLE:,}.")
        return Roster(change.rules or self.rules, people, uuids, former)

    def change_for(self, revocations: list[Revocation]) -> Change:
        """What is left to do of these. Doing them twice does nothing more."""
        change = Change()
        results: dict[str, Person | None] = {}
        for one in revocations:
            before = results.get(one.person, self.people.get(one.person))
            if before and (after := one.apply(before)) != before:
                results[one.person] = after
                gone = [f.name for f in before.fingers if f.uuid == one.finger]
                detail = {"finger": gone[0]} if gone else {}
                change.events.append(Event(one.time, one.kind, one.person, one.actor, detail))
        change.people = [person for person in results.values() if person]
        change.former = {uuid: self.people[uuid].id for uuid, left in results.items() if not left}
        return change

    def with_id(self, typed: str) -> Person | None:
        return self.people.get(self.uuids.get(fold(typed), ""))

    def find(self, typed: str) -> Person:
        if person := self.with_id(typed):
            return person
        known = {fold(p.name): p.uuid for p in self.people.values()} | self.uuids
        parts = (name for name in known if fold(typed) in name.split())
        near = next(parts, None) or nearest(typed, known)
        meant = self.people[known[near]].id if near else None
        raise unknown("person with the ID", typed, meant, "See `veingate person list`.")

    def ever_called(self, typed: str) -> list[str]:
        """The UUIDs of everyone, removed or not, who has had this ID."""
        key = fold(typed)
        removed = [uuid for uuid, old in self.former.items() if old and fold(old) == key]
        return removed if removed and key not in self.uuids else [*removed, self.find(typed).uuid]

    def id_of(self, uuid: str | None) -> str | None:
        person = self.people.get(uuid or "")
        return person.id if person else self.former.get(uuid or "")

    def holder(self, label: str) -> tuple[Person, EnrolledFinger] | None:
        person = self.people.get(owner_of(label))
        if person is None:
            return None
        return next(((person, f) for f in person.fingers if person.label(f) == label), None)

    def card_clashes(self) -> list[tuple[int, Person, Person]]:
        holders: dict[int, Person] = {}
        return [
            (card, holders[card], person)
            for person in self.people.values()
            for card in (person.card, person.duress_card)
            if card is not None and holders.setdefault(card, person) is not person
        ]
