"""Importing a staff list."""

from msgspec.structs import replace

from veingate.access import editing
from veingate.access.events import Event
from veingate.access.import_plan import ImportPlan, plan_import
from veingate.access.layout import Layout, remember
from veingate.access.names import fold
from veingate.access.people import Person
from veingate.access.roster import Change, Roster
from veingate.access.rules import ALWAYS, Rules
from veingate.control.staff_import import ImportPeople, ShowLayouts
from veingate.daemon.call import Call, handles
from veingate.daemon.roles import Role


@handles(Role.ADMIN)
def show_layouts(request: ShowLayouts, call: Call) -> object:
    rules = call.roster.rules
    return {"layouts": list(rules.layouts.values()), "groups": [*sorted(rules.groups), ALWAYS]}


@handles(Role.ADMIN)
def import_people(request: ImportPeople, call: Call) -> object:
    site = call.site
    summary: dict[str, object] = {"dry_run": request.dry_run}

    def build(roster: Roster) -> Change:
        now, zone = site.clock.time(), site.clock.now().tzinfo
        plan = plan_import(roster, request.rows, request.options, now, zone)
        outcome = _Outcome(roster, plan, request.options.suspend_missing)
        summary.update(outcome.summary())
        change = outcome.change(call)
        change.rules = _remembering(roster.rules, request.layout)
        if change.rules:
            change.events.append(call.event("rules-changed", None, import_mapping="changed"))
        return change

    if request.dry_run:
        build(call.roster)
    elif site.registry.change(build).former:
        site.reader.sync()
        site.registry.settle()
    return summary


def _remembering(rules: Rules, layout: Layout | None) -> Rules | None:
    """The rules with this layout in them, or None if there is nothing new to keep."""
    layouts = remember(rules.layouts, layout) if layout else rules.layouts
    return None if layouts == rules.layouts else replace(rules, layouts=layouts)


def _ids(people: list[Person]) -> list[str]:
    return [person.id for person in people]


class _Outcome:
    def __init__(self, roster: Roster, plan: ImportPlan, suspend_missing: bool) -> None:
        self._roster, self._plan = roster, plan
        before = roster.people
        self._touched = [person for person in plan.listed if person != before[person.uuid]]
        self._changes = {
            person.uuid: changes
            for person in self._touched
            if (changes := editing.before_and_after(before[person.uuid], person))
        }
        self._updated = [person for person in self._touched if person.uuid in self._changes]
        self._by_status = [p for p in self._touched if p.suspended and not before[p.uuid].suspended]
        missing, others = (plan.missing, plan.others) if suspend_missing else ([], [])
        self._missing = [replace(p, suspended=True) for p in missing if not p.suspended]
        self._spared = [person for person in others if not person.suspended]

    def summary(self) -> dict[str, object]:
        roster, plan = self._roster, self._plan
        removed = {fold(former) for former in roster.former.values() if former}
        active = [person for person in plan.added if not person.suspended]
        return {
            "list": plan.list_name,
            "added": _ids(plan.added),
            "added_suspended": [person.id for person in plan.added if person.suspended],
            "replaced": _ids(plan.replaced),
            "updated": _ids(self._updated),
            "changes": {person.id: self._changes[person.uuid] for person in self._updated},
            "withheld": {
                person.id: editing.before_and_after(person, plan.wanted[person.uuid])
                for person in plan.listed
                if person.uuid in plan.wanted
            },
            "kept_group": _ids(plan.kept_group),
            "suspended": _ids(self._by_status + self._missing),
            "missing": _ids(self._missing),
            "spared": _ids(self._spared),
            "without_hours": sum(roster.rules.hours_of(p.group) == ALWAYS for p in active),
            "removed_before": [person.id for person in plan.added if fold(person.id) in removed],
            "unchanged": len(plan.listed) - len({p.uuid for p in self._updated + self._by_status}),
            "still_suspended": _ids(plan.still_suspended),
        }

    def change(self, call: Call) -> Change:
        plan = self._plan
        suspended = self._by_status + self._missing
        events: list[Event] = [call.event("person-removed", p.uuid) for p in plan.replaced]
        for person in plan.added:
            events.append(call.event("person-added", person.uuid, group=person.group))
        for person in self._updated:
            fields = editing.for_the_log(self._changes[person.uuid])
            events.append(call.event("person-edited", person.uuid, **fields))
        for person in [*suspended, *(person for person in plan.added if person.suspended)]:
            events.append(call.event("person-suspended", person.uuid))
        if events:
            counts = {"added": plan.added, "updated": self._updated, "suspended": suspended}
            events.append(call.event("imported", None, **{k: len(v) for k, v in counts.items()}))
        former = editing.earlier_holders(self._roster, plan.added)
        former |= {person.uuid: editing.as_former(person.id) for person in plan.replaced}
        return Change(events, plan.added + self._touched + self._missing, former)
