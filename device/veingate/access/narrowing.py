"""The part of a change that takes access away.

The result gives nobody a moment of access that they lack either before the change or after it.
A field that is not named here is left as it was, which is the safe side for any new one.
"""

from collections.abc import Callable

from msgspec.structs import replace

from veingate.access.hours import Comparison, overlap
from veingate.access.people import Person
from veingate.access.roster import Change, Roster
from veingate.access.rules import ALWAYS, NO_HOURS, Rules
from veingate.access.schedule import Schedule


def narrowing_part(roster: Roster, change: Change) -> Change:
    """Holds only the people and rules that differ from the roster's, and no events."""
    rules = _NarrowedRules(roster.rules)
    if change.rules and change.rules != roster.rules:
        rules.move_towards(change.rules)
    part = Change(former={u: kept for u, kept in change.former.items() if u in roster.people})
    for wanted in change.people:
        before = roster.people.get(wanted.uuid)
        if before and (after := _narrowed_person(before, wanted, rules.group_between)) != before:
            part.people.append(after)
    if rules.result != roster.rules:
        part.rules = rules.result
    return part


def _narrowed_person(
    before: Person, wanted: Person, group_between: Callable[[str, str], str]
) -> Person:
    first = wanted if wanted.starts > before.starts else before
    last = wanted if wanted.ends < before.ends else before
    return replace(
        before,
        suspended=before.suspended or wanted.suspended,
        awaiting_enrolment=before.awaiting_enrolment and wanted.awaiting_enrolment,
        valid_from=first.valid_from,
        valid_from_time=first.valid_from_time,
        valid_until=last.valid_until,
        valid_until_time=last.valid_until_time,
        group=group_between(before.group, wanted.group),
        card=before.card if before.card == wanted.card else None,
        fingers=tuple(finger for finger in before.fingers if finger in wanted.fingers),
    )


class _NarrowedRules:
    """Where neither of two schedules is inside the other, it adds one named `old & new`."""

    def __init__(self, rules: Rules) -> None:
        self.result = rules
        self._comparison: Comparison | None = None
        self._moves: dict[tuple[str, str], str] = {}

    def move_towards(self, wanted: Rules) -> None:
        self._change_holidays(wanted)
        for name, old in self.result.schedules.items():
            if (new := wanted.schedules.get(name, old)) != old:
                uses = (False, True) if name == self.result.hold_open else (False,)
                schedules = self.result.schedules | {name: self._between(old, new, uses)}
                self.result = replace(self.result, schedules=schedules)
        for group, hours in self.result.groups.items():
            narrower = self._schedule_between(hours, wanted.groups.get(group, hours))
            if narrower != hours:
                self.result = replace(self.result, groups=self.result.groups | {group: narrower})
        hold_open = None
        if self.result.hold_open and wanted.hold_open:
            hold_open = self._schedule_between(self.result.hold_open, wanted.hold_open, (True,))
        self.result = replace(
            self.result,
            hold_open=hold_open,
            two_fingers=self.result.two_fingers or wanted.two_fingers,
            liveness="enforce" if wanted.liveness == "enforce" else self.result.liveness,
        )

    def group_between(self, old: str, new: str) -> str:
        """The group for someone who is moved from `old` to `new`."""
        if old == new:
            return old
        if (old, new) not in self._moves:
            self._moves[old, new] = self._group_between(old, new)
        return self._moves[old, new]

    def _group_between(self, old: str, new: str) -> str:
        old_hours, new_hours = (self.result.hours_of(group) or "" for group in (old, new))
        hours = self._schedule_between(old_hours, new_hours)
        if hours in (old_hours, new_hours):
            return new if hours == new_hours else old
        name = f"{old} & {new}"
        while self.result.groups.get(name, hours) != hours:
            name += "'"
        self.result = replace(self.result, groups=self.result.groups | {name: hours})
        return name

    def _schedule_between(self, old: str, new: str, uses: tuple[bool, ...] = (False,)) -> str:
        if old == new:
            return old
        old_hours, new_hours = self.result.schedule(old), self.result.schedule(new)
        hours = self._between(old_hours, new_hours, uses)
        if hours == new_hours and new != ALWAYS:  # which alone needs no trusted clock
            return new
        if hours == old_hours:
            return old
        name = f"{old} & {new}"
        while self.result.schedules.get(name, hours) != hours:
            name += "'"
        self.result = replace(self.result, schedules=self.result.schedules | {name: hours})
        return name

    def _between(self, old: Schedule, new: Schedule, uses: tuple[bool, ...]) -> Schedule:
        """`uses` has True if the hours are a hold-open's, and False if they are people's."""
        comparison = self._comparison = self._comparison or Comparison(self.result, self.result)
        for hours in (new, old, overlap(old, new)):
            if all(
                comparison.is_within(hours, limit, hold_open=use)
                for limit in (old, new)
                for use in uses
            ):
                return hours
        return NO_HOURS

    def _change_holidays(self, wanted: Rules) -> None:
        old = self.result
        new = replace(old, holidays=wanted.holidays, half_holidays=wanted.half_holidays)
        if new == old:
            return
        changed = old.holidays.keys() ^ new.holidays.keys()
        for rules in (new, old, replace(old, half_holidays=old.half_holidays | changed)):
            if _opens_no_more(rules, old) and _opens_no_more(rules, new):
                self.result = rules
                return


def _opens_no_more(rules: Rules, other: Rules) -> bool:
    """For two sets of rules that differ only in their holidays."""
    comparison = Comparison(rules, other)
    in_use = {rules.schedule(name) for name in rules.groups.values()}
    hold_open = rules.schedule(rules.hold_open)
    return comparison.is_within(hold_open, hold_open, hold_open=True) and all(
        comparison.is_within(hours, hours) for hours in in_use
    )
