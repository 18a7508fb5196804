"""Importing a staff list."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from veingate.access import editing
from veingate.access.details import ImportOptions, StaffRow
from veingate.access.layout import Layout, remember
from veingate.access.names import fold, some
from veingate.access.people import Person
from veingate.access.roster import Change, Roster
from veingate.access.rules import ALWAYS, Rules
from veingate.api.call import Call, handles
from veingate.api.messages import Confirmable, Request
from veingate.values import Value
from veingate.words import count

if TYPE_CHECKING:
    from veingate.access.events import Event, Kind
    from veingate.access.import_plan import ImportPlan
    from veingate.directory.directory import Directory
    from veingate.journal.journal import Journal
    from veingate.wall_clock import WallClock

MOST_LISTED = 20
FieldChanges = dict[str, dict[str, tuple[Any, Any]]]  # by ID and field: the old and the new value


class Layouts(Value):
    """What is needed to read a file."""

    layouts: list[Layout]
    groups: list[str]


class ImportSummary(Value, kw_only=True):
    """People are named by their IDs."""

    dry_run: bool
    added: list[str]
    added_suspended: list[str]
    replaced: list[str]
    updated: list[str]
    changes: FieldChanges
    withheld: FieldChanges
    kept_group: list[str]
    suspended: list[str]
    missing: list[str]
    spared: list[str]
    without_hours: int
    removed_before: list[str]
    unchanged: int
    still_suspended: list[str]
    list_name: str = msgspec.field(name="list")


class ShowLayouts(Request[Layouts]):
    pass


class ImportPeople(Confirmable[ImportSummary], kw_only=True):
    rows: list[StaffRow]
    options: ImportOptions = ImportOptions()
    layout: Layout | None = None  # to be remembered
    dry_run: bool = False


class ImportHandlers:
    def __init__(self, directory: Directory, journal: Journal, clock: WallClock) -> None:
        self._directory, self._journal, self._clock = directory, journal, clock

    @handles(ShowLayouts)
    def show_layouts(self, request: ShowLayouts, call: Call) -> Layouts:
        rules = self._directory.roster.rules
        return Layouts(list(rules.layouts.values()), [*sorted(rules.groups), ALWAYS])

    @handles(ImportPeople)
    def import_people(self, request: ImportPeople, call: Call) -> ImportSummary:
        if request.dry_run:
            return self._plan(request, self._directory.roster).summary(dry_run=True)
        summaries: list[ImportSummary] = []

        def build(roster: Roster) -> Change:
            planned = self._plan(request, roster)
            summaries.append(summary := planned.summary(dry_run=False))
            for verb, ids in (("Suspend", summary.missing), ("Erase", summary.replaced)):
                if ids:
                    people = count(len(ids), "person", "people")
                    request.require_agreement(f"{verb} {people}: {some(ids, MOST_LISTED)}?")
            change = planned.change(self._journal, call.name)
            change.rules = _remembering(roster.rules, request.layout)
            if change.rules:
                note = self._journal.event(
                    "rules-changed", None, call.name, import_mapping="changed"
                )
                change.events.append(note)
            return change

        self._directory.change(build)
        return summaries[-1]

    def _plan(self, request: ImportPeople, roster: Roster) -> PlannedImport:
        from veingate.access.import_plan import plan_import  # Clients have no use for it.

        now, zone = self._clock.time(), self._clock.now().tzinfo
        plan = plan_import(roster, request.rows, request.options, now, zone)
        return PlannedImport(roster, plan, request.options.suspend_missing)


def _remembering(rules: Rules, layout: Layout | None) -> Rules | None:
    """The rules with this layout in them, or None if there is nothing new to keep."""
    layouts = remember(rules.layouts, layout) if layout else rules.layouts
    return None if layouts == rules.layouts else replace(rules, layouts=layouts)


def _ids(people: list[Person]) -> list[str]:
    return [person.id for person in people]


class PlannedImport:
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

    def summary(self, *, dry_run: bool) -> ImportSummary:
        roster, plan = self._roster, self._plan
        removed = {fold(former) for former in roster.former.values() if former}
        active = [person for person in plan.added if not person.suspended]
        return ImportSummary(
            dry_run=dry_run,
            list_name=plan.list_name,
            added=_ids(plan.added),
            added_suspended=[person.id for person in plan.added if person.suspended],
            replaced=_ids(plan.replaced),
            updated=_ids(self._updated),
            changes={person.id: self._changes[person.uuid] for person in self._updated},
            withheld={
                person.id: editing.before_and_after(person, plan.wanted[person.uuid])
                for person in plan.listed
                if person.uuid in plan.wanted
            },
            kept_group=_ids(plan.kept_group),
            suspended=_ids(self._by_status + self._missing),
            missing=_ids(self._missing),
            spared=_ids(self._spared),
            without_hours=sum(roster.rules.hours_of(p.group) == ALWAYS for p in active),
            removed_before=[person.id for person in plan.added if fold(person.id) in removed],
            unchanged=len(plan.listed) - len({p.uuid for p in self._updated + self._by_status}),
            still_suspended=_ids(plan.still_suspended),
        )

    def change(self, journal: Journal, actor: str) -> Change:
        def event(kind: Kind, person: str | None, **detail: object) -> Event:
            return journal.event(kind, person, actor, **detail)

        plan = self._plan
        suspended = self._by_status + self._missing
        events = [event("person-removed", p.uuid) for p in plan.replaced]
        for person in plan.added:
            events.append(event("person-added", person.uuid, group=person.group))
        for person in self._updated:
            fields = editing.for_the_log(self._changes[person.uuid])
            events.append(event("person-edited", person.uuid, **fields))
        for person in [*suspended, *(person for person in plan.added if person.suspended)]:
            events.append(event("person-suspended", person.uuid))
        if events:
            counts = {"added": plan.added, "updated": self._updated, "suspended": suspended}
            events.append(event("imported", None, **{k: len(v) for k, v in counts.items()}))
        former = editing.earlier_holders(self._roster, plan.added)
        former |= editing.former_labels({p.uuid: p.id for p in plan.replaced}, self._roster)
        return Change(events, plan.added + self._touched + self._missing, former)
