"""Adding, changing, listing and removing people."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import UNSET
from msgspec.structs import replace

from veingate.access import editing
from veingate.access.events import Event, Kind
from veingate.access.lookalikes import ByAppearance, find
from veingate.access.names import fold, searchable
from veingate.access.people import Person, last_active
from veingate.access.roster import Change, Revocation, Roster
from veingate.control import requests
from veingate.daemon.call import Call, handles
from veingate.daemon.roles import Role
from veingate.errors import VeingateError


def describe(person: Person, call: Call) -> dict[str, Any]:
    """Which finger is for duress, and the card numbers, are for admins alone."""
    clock, activity = call.site.clock, call.site.registry.activity.get(person.uuid)
    idle_days = (clock.time() - last_active(person, activity)) / 86_400
    public = {
        "id": person.id,
        "name": person.name,
        "group": person.group,
        "suspended": person.suspended,
        **person.validity(),
        "fingers": [finger.name for finger in person.fingers],
        "awaiting_enrolment": person.awaiting_enrolment,
        "dormant": bool(clock.source) and idle_days > call.roster.rules.dormant_days,
        "last_seen": clock.text(activity.last_seen) if activity else None,
    }
    if call.caller.role != Role.ADMIN:
        return public
    duress = [finger.name for finger in person.fingers if finger.duress]
    return public | {
        "duress_fingers": duress,
        "card": person.card,
        "duress_card": person.duress_card,
        "lists": person.lists,
    }


@handles(Role.VIEWER)
def list_people(request: requests.ListPeople, call: Call) -> object:
    group = request.group and call.roster.rules.group_named(request.group)
    words = searchable(request.search).split()
    tests: dict[str, Callable[[dict[str, Any]], object]] = {
        "unenrolled": lambda person: not person["fingers"],
        "awaiting": lambda person: person["awaiting_enrolment"],
        "dormant": lambda person: person["dormant"],
        "suspended": lambda person: person["suspended"],
    }
    found = (
        describe(person, call)
        for person in sorted(call.roster.people.values(), key=lambda person: person.id.casefold())
        if (not group or person.group == group)
        and all(word in searchable(f"{person.id} {person.name}") for word in words)
    )
    return [person for person in found if all(tests[name](person) for name in request.only)]


@handles(Role.VIEWER)
def show_person(request: requests.ShowPerson, call: Call) -> object:
    return describe(find(call.roster, request.id), call)


def _editor(roster: Roster, call: Call) -> editing.Editor:
    return editing.Editor(roster.rules, call.site.clock.now().tzinfo)


def _edited(before: Person, after: Person, call: Call) -> Event:
    fields = editing.for_the_log(editing.before_and_after(before, after))
    return call.event("person-edited", after.uuid, **fields)


@handles(Role.ADMIN)
def add_person(request: requests.AddPerson, call: Call) -> object:
    def build(roster: Roster) -> Change:
        blank = editing.blank_person(call.site.clock.time())
        person = _editor(roster, call).apply(blank, request.details)
        editing.check_unique(roster, person)
        if request.details.group is UNSET and roster.rules.groups:
            raise VeingateError(f"Give --group GROUP. {editing.group_choices(roster.rules)}")
        added = call.event("person-added", person.uuid, group=person.group)
        people = [replace(person, awaiting_enrolment=request.invite)]
        return Change([added], people, editing.earlier_holders(roster, people))

    return describe(call.site.registry.change(build).people[0], call)


@handles(Role.ADMIN)
def edit_person(request: requests.EditPerson, call: Call) -> object:
    def build(roster: Roster) -> Change:
        before = find(roster, request.id)
        after = _editor(roster, call).apply(before, request.details)
        editing.check_unique(roster, after)
        events = [_edited(before, after, call)] if after != before else []
        former = editing.earlier_holders(roster, [after] if after.id != before.id else [])
        return Change(events, [after], former)

    return describe(call.site.registry.change(build).people[0], call)


def _set_flag(call: Call, ids: list[str], kind: Kind, **flag: bool) -> object:
    def build(roster: Roster) -> Change:
        found = [find(roster, typed) for typed in ids]
        people = {person.uuid: person for person in found}.values()
        changed = [after for p in people if (after := replace(p, **flag)) != p]
        detail = flag if kind == "person-edited" else {}
        return Change([call.event(kind, person.uuid, **detail) for person in changed], changed)

    call.site.registry.change(build)
    return [describe(find(call.roster, typed), call) for typed in ids]


@handles(Role.ADMIN)
def resume(request: requests.Resume, call: Call) -> object:
    return _set_flag(call, request.ids, "person-resumed", suspended=False)


@handles(Role.ADMIN)
def invite(request: requests.Invite, call: Call) -> object:
    return _set_flag(call, request.ids, "person-edited", awaiting_enrolment=request.awaiting)


def _revoke(
    call: Call,
    kind: Literal["person-removed", "person-suspended", "finger-removed"],
    people: list[Person],
    finger: str | None = None,
) -> None:
    site, actor = call.site, call.caller.name
    now = site.clock.time()
    site.registry.revoke(
        [Revocation(kind=kind, person=p.uuid, finger=finger, time=now, actor=actor) for p in people]
    )
    site.reader.sync()
    site.registry.settle()


@handles(Role.ADMIN)
def suspend(request: requests.Suspend, call: Call) -> object:
    """Where IDs look the same, there is no telling which was meant, so it suspends them all."""
    alike = ByAppearance(call.roster)
    people = [
        one for typed in request.ids for one in alike.matching(typed) or [call.roster.find(typed)]
    ]
    _revoke(call, "person-suspended", people)
    return [describe(replace(person, suspended=True), call) for person in people]


@handles(Role.ADMIN)
def remove_person(request: requests.RemovePerson, call: Call) -> object:
    person = find(call.roster, request.id)
    _revoke(call, "person-removed", [person])
    return {"removed": person.id}


@handles(Role.ADMIN)
def remove_finger(request: requests.RemoveFinger, call: Call) -> object:
    person = find(call.roster, request.id)
    finger = person.finger_named(request.finger)
    if finger is None:
        raise VeingateError(f"{person.id} has no {request.finger} enrolled.")
    _revoke(call, "finger-removed", [person], finger.uuid)
    return {"id": person.id, "removed": finger.name}


@handles(Role.ADMIN)
def forget_person(request: requests.ForgetPerson, call: Call) -> object:
    def build(roster: Roster) -> Change:
        labels = {fold(request.id), fold(editing.as_former(request.id))}
        uuids = [uuid for uuid, old in roster.former.items() if old and fold(old) in labels]
        if not uuids:
            find(roster, request.id)  # which raises for an ID that is not known at all
            raise VeingateError(f"Remove {request.id!r} first, with `veingate person remove`.")
        return Change(
            [call.event("person-forgotten", u) for u in uuids], former=dict.fromkeys(uuids)
        )

    call.site.registry.change(build)
    call.site.registry.settle()
    return {"forgotten": request.id}
