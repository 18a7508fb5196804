"""Adding, changing, listing and removing people."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Literal

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from veingate.access import editing
from veingate.access.details import Details
from veingate.access.lookalikes import ByAppearance, find
from veingate.access.names import searchable
from veingate.access.people import FingerName, Person, last_active
from veingate.access.roster import Change, Revocation, RevocationKind, Roster
from veingate.api.call import Call, handles
from veingate.api.messages import Confirmable, Request, Role
from veingate.errors import NotFound, VeingateError
from veingate.values import Value

if TYPE_CHECKING:
    from veingate.access.events import Kind
    from veingate.directory.directory import Directory
    from veingate.journal.journal import Journal
    from veingate.wall_clock import WallClock

Filter = Literal["unenrolled", "awaiting", "dormant", "suspended"]


class Profile(Value, kw_only=True):
    """A person as callers see them."""

    id: str
    name: str
    group: str
    suspended: bool
    valid_from: str | None
    valid_until: str | None
    fingers: list[str]
    awaiting_enrolment: bool
    dormant: bool
    last_seen: str | None
    # Only admins are given the rest.
    duress_fingers: list[str] | UnsetType = UNSET
    card: int | UnsetType | None = UNSET
    duress_card: int | UnsetType | None = UNSET
    lists: tuple[str, ...] | UnsetType = UNSET


class Erased(Value):
    id: str
    what: str  # in words, as in "the left-ring of ana (Ana Silva)"


class Forgotten(Value):
    forgotten: str


class ListPeople(Request[list[Profile]], kw_only=True):
    role: ClassVar[Role] = Role.VIEWER
    search: str = ""
    group: str | None = None
    only: list[Filter] = []


class ShowPerson(Request[Profile]):
    role: ClassVar[Role] = Role.VIEWER
    id: str


class AddPerson(Request[Profile]):
    details: Details
    invite: bool = False


class EditPerson(Request[Profile]):
    id: str
    details: Details


class Suspend(Request[list[Profile]]):
    ids: list[str]


class Resume(Request[list[Profile]]):
    ids: list[str]


class Invite(Request[list[Profile]]):
    ids: list[str]
    awaiting: bool = True


class RemovePerson(Confirmable[Erased]):
    id: str


class RemoveFinger(Confirmable[Erased]):
    id: str
    finger: FingerName


class ForgetPerson(Confirmable[Forgotten]):
    id: str


FILTERS: dict[Filter, Callable[[Profile], bool]] = {
    "unenrolled": lambda profile: not profile.fingers,
    "awaiting": lambda profile: profile.awaiting_enrolment,
    "dormant": lambda profile: profile.dormant,
    "suspended": lambda profile: profile.suspended,
}


class PeopleHandlers:
    def __init__(self, directory: Directory, journal: Journal, clock: WallClock) -> None:
        self._directory, self._journal, self._clock = directory, journal, clock

    def profile(self, person: Person, call: Call) -> Profile:
        clock, activity = self._clock, self._journal.activity.get(person.uuid)
        idle_days = (clock.time() - last_active(person, activity)) / 86_400
        valid_from, valid_until = person.validity().values()
        public = Profile(
            id=person.id,
            name=person.name,
            group=person.group,
            suspended=person.suspended,
            valid_from=valid_from,
            valid_until=valid_until,
            fingers=[finger.name for finger in person.fingers],
            awaiting_enrolment=person.awaiting_enrolment,
            dormant=bool(clock.source) and idle_days > self._directory.roster.rules.dormant_days,
            last_seen=clock.text(activity.last_seen) if activity else None,
        )
        if not call.is_admin:
            return public
        return replace(
            public,
            duress_fingers=[finger.name for finger in person.fingers if finger.duress],
            card=person.card,
            duress_card=person.duress_card,
            lists=person.lists,
        )

    @handles(ListPeople)
    def list_people(self, request: ListPeople, call: Call) -> list[Profile]:
        roster = self._directory.roster
        group = request.group and roster.rules.group_named(request.group)
        words = searchable(request.search).split()
        found = (
            self.profile(person, call)
            for person in sorted(roster.people.values(), key=lambda person: person.id.casefold())
            if (not group or person.group == group)
            and all(word in searchable(f"{person.id} {person.name}") for word in words)
        )
        return [one for one in found if all(FILTERS[name](one) for name in request.only)]

    @handles(ShowPerson)
    def show(self, request: ShowPerson, call: Call) -> Profile:
        return self.profile(find(self._directory.roster, request.id), call)

    @handles(AddPerson)
    def add(self, request: AddPerson, call: Call) -> Profile:
        def build(roster: Roster) -> Change:
            person = self._edited(editing.blank_person(self._clock.time()), request.details, roster)
            if request.details.group is UNSET and roster.rules.groups:
                raise VeingateError(f"Give --group GROUP. {editing.group_choices(roster.rules)}")
            added = self._journal.event("person-added", person.uuid, call.name, group=person.group)
            people = [replace(person, awaiting_enrolment=request.invite)]
            return Change([added], people, editing.earlier_holders(roster, people))

        return self.profile(self._directory.change(build).people[0], call)

    @handles(EditPerson)
    def edit(self, request: EditPerson, call: Call) -> Profile:
        def build(roster: Roster) -> Change:
            before = find(roster, request.id)
            after = self._edited(before, request.details, roster)
            fields = editing.for_the_log(editing.before_and_after(before, after))
            edited = self._journal.event("person-edited", after.uuid, call.name, **fields)
            former = editing.earlier_holders(roster, [after] if after.id != before.id else [])
            return Change([edited] if after != before else [], [after], former)

        return self.profile(self._directory.change(build).people[0], call)

    @handles(Suspend)
    def suspend(self, request: Suspend, call: Call) -> list[Profile]:
        """Where IDs look the same there is no telling which was meant, so it suspends them all."""
        roster = self._directory.roster
        alike = ByAppearance(roster)
        people = [p for typed in request.ids for p in alike.matching(typed) or [roster.find(typed)]]
        self._revoke("person-suspended", people, call)
        return [self.profile(replace(person, suspended=True), call) for person in people]

    @handles(Resume)
    def resume(self, request: Resume, call: Call) -> list[Profile]:
        return self._set_flag(request.ids, "person-resumed", call, suspended=False)

    @handles(Invite)
    def invite(self, request: Invite, call: Call) -> list[Profile]:
        return self._set_flag(
            request.ids, "person-edited", call, awaiting_enrolment=request.awaiting
        )

    @handles(RemovePerson)
    def remove(self, request: RemovePerson, call: Call) -> Erased:
        person = find(self._directory.roster, request.id)
        what = f"{person.id} ({person.name})"
        request.require_agreement(f"Erase {what}?")
        self._revoke("person-removed", [person], call)
        return Erased(person.id, what)

    @handles(RemoveFinger)
    def remove_finger(self, request: RemoveFinger, call: Call) -> Erased:
        person = find(self._directory.roster, request.id)
        what = f"the {request.finger} of {person.id} ({person.name})"
        request.require_agreement(f"Erase {what}?")
        finger = person.finger_named(request.finger)
        if finger is None:
            raise NotFound(f"{person.id} has no {request.finger} enrolled.")
        self._revoke("finger-removed", [person], call, finger.uuid)
        return Erased(person.id, what)

    @handles(ForgetPerson)
    def forget(self, request: ForgetPerson, call: Call) -> Forgotten:
        def build(roster: Roster) -> Change:
            removed = roster.former.items()
            uuids = [uuid for uuid, old in removed if old and editing.was_called(old, request.id)]
            if not uuids:
                find(roster, request.id)  # This raises for an ID that is not known at all.
                raise VeingateError(f"Remove {request.id!r} first, with `veingate person remove`.")
            events = [self._journal.event("person-forgotten", uuid, call.name) for uuid in uuids]
            return Change(events, former=dict.fromkeys(uuids))

        request.require_agreement(f"Make the events of {request.id} anonymous for good?")
        self._directory.change(build)
        return Forgotten(request.id)

    def _edited(self, person: Person, details: Details, roster: Roster) -> Person:
        edited = editing.Editor(roster.rules, self._clock.now().tzinfo).apply(person, details)
        editing.check_unique(roster, edited)
        return edited

    def _set_flag(self, ids: list[str], kind: Kind, call: Call, **flag: bool) -> list[Profile]:
        def build(roster: Roster) -> Change:
            found = [find(roster, typed) for typed in ids]
            people = {person.uuid: person for person in found}.values()
            changed = [after for p in people if (after := replace(p, **flag)) != p]
            detail = flag if kind == "person-edited" else {}
            events = [self._journal.event(kind, p.uuid, call.name, **detail) for p in changed]
            return Change(events, changed)

        self._directory.change(build)
        return [self.profile(find(self._directory.roster, typed), call) for typed in ids]

    def _revoke(
        self, kind: RevocationKind, people: list[Person], call: Call, finger: str | None = None
    ) -> None:
        now = self._clock.time()
        self._directory.revoke(
            [
                Revocation(kind=kind, person=person.uuid, finger=finger, time=now, actor=call.name)
                for person in people
            ]
        )
