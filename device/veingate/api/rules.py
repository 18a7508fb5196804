"""Groups, schedules, holidays and the door's other rules. No removal here ever widens access."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from typing import TYPE_CHECKING, Annotated, ClassVar, TypeVar

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import asdict, replace

from veingate.access.dates import parse_date
from veingate.access.names import fold, tidy
from veingate.access.roster import Change, Roster
from veingate.access.rules import ALWAYS, Liveness, Rules
from veingate.access.schedule import parse_schedule
from veingate.api.call import Call, handles
from veingate.api.messages import Confirmable, Request, Role
from veingate.errors import NotFound, VeingateError
from veingate.values import Value

if TYPE_CHECKING:
    from veingate.api.ports import DoorControl
    from veingate.directory.directory import Directory
    from veingate.journal.journal import Journal

Kept = TypeVar("Kept")
MAX_NAME_LENGTH = 64
MAX_EACH = 5000  # groups, schedules or holidays
MAX_HOLIDAY_DAYS = 366
MAX_DAYS = 36_500
Days = Annotated[int, Meta(ge=1, le=MAX_DAYS)]


class Options(Value, kw_only=True):
    """The rules that are one value each. In a request, one that is unset is left as it is."""

    hold_open: str | UnsetType | None = UNSET
    two_fingers: bool | UnsetType = UNSET
    liveness: Liveness | UnsetType = UNSET
    dormant_days: Days | UnsetType = UNSET
    keep_dormant_days: Days | UnsetType | None = UNSET
    keep_events_days: Days | UnsetType | None = UNSET


class GroupRow(Value):
    name: str
    schedule: str | None
    people: int


class ScheduleRow(Value):
    name: str
    hours: str


class HolidayRow(Value):
    date: str
    name: str


class RuleBook(Value, kw_only=True):
    options: Options
    held_open_now: bool
    groups: list[GroupRow]
    schedules: list[ScheduleRow]
    holidays: list[HolidayRow]


class ShowRules(Request[RuleBook]):
    role: ClassVar[Role] = Role.VIEWER


class SetRules(Confirmable[RuleBook]):
    options: Options


class SetGroup(Request[RuleBook]):
    name: str
    schedule: str


class RemoveGroup(Confirmable[RuleBook]):
    name: str


class SetSchedule(Request[RuleBook]):
    name: str
    hours: str


class RemoveSchedule(Confirmable[RuleBook]):
    name: str


class AddHoliday(Request[RuleBook]):
    first: str
    last: str | None = None
    name: str | None = None


class RemoveHoliday(Confirmable[RuleBook]):
    first: str
    last: str | None = None


class RuleHandlers:
    def __init__(self, directory: Directory, journal: Journal, door: DoorControl) -> None:
        self._directory, self._journal, self._door = directory, journal, door

    @handles(ShowRules)
    def show(self, request: ShowRules, call: Call) -> RuleBook:
        return self._rule_book()

    @handles(SetRules)
    def set_rules(self, request: SetRules, call: Call) -> RuleBook:
        given = {name: new for name, new in asdict(request.options).items() if new is not UNSET}
        if given.get("keep_dormant_days") or given.get("keep_events_days"):
            request.require_agreement("From now on, erase for good whatever passes that age?")

        def edit(rules: Rules, _: Roster) -> Rules:
            rules = replace(rules, **given)
            if rules.hold_open is None:
                return rules
            return replace(rules, hold_open=rules.schedule_named(rules.hold_open))

        return self._change(edit, call, **given)

    @handles(SetSchedule)
    def set_schedule(self, request: SetSchedule, call: Call) -> RuleBook:
        name, schedule = _new_name(request.name, "schedule"), parse_schedule(request.hours)

        def edit(rules: Rules, _: Roster) -> Rules:
            return replace(rules, schedules=rules.schedules | {name: schedule})

        return self._change(edit, call, schedule=name, hours=str(schedule))

    @handles(RemoveSchedule)
    def remove_schedule(self, request: RemoveSchedule, call: Call) -> RuleBook:
        def edit(rules: Rules, _: Roster) -> Rules:
            name = rules.schedule_named(request.name)
            users = [f"the group {group}" for group, hours in rules.groups.items() if hours == name]
            if rules.hold_open == name:
                users.append("the hold-open rule")
            if users:
                raise VeingateError(f"{name!r} is used by {', '.join(users)}. Change that first.")
            return replace(rules, schedules=_without(rules.schedules, name))

        request.require_agreement(f"Remove the schedule {request.name}?")
        return self._change(edit, call, schedule=request.name, removed=True)

    @handles(SetGroup)
    def set_group(self, request: SetGroup, call: Call) -> RuleBook:
        name, hours = _new_name(request.name, "group"), fold(request.schedule)

        def edit(rules: Rules, _: Roster) -> Rules:
            schedule = ALWAYS if hours == ALWAYS else rules.schedule_named(request.schedule)
            return replace(rules, groups=rules.groups | {name: schedule})

        return self._change(edit, call, group=name, schedule=hours)

    @handles(RemoveGroup)
    def remove_group(self, request: RemoveGroup, call: Call) -> RuleBook:
        def edit(rules: Rules, roster: Roster) -> Rules:
            name = _new_name(rules.group_named(request.name), "group")
            if count := sum(person.group == name for person in roster.people.values()):
                raise VeingateError(
                    f"The group {name!r} is not empty ({count:,}). Move or remove its people "
                    "first: see `veingate person list --group`."
                )
            return replace(rules, groups=_without(rules.groups, name))

        request.require_agreement(f"Remove the group {request.name}?")
        return self._change(edit, call, group=request.name, removed=True)

    @handles(AddHoliday)
    def add_holiday(self, request: AddHoliday, call: Call) -> RuleBook:
        days = _days(request.first, request.last)
        name = tidy(request.name, "holiday's name", MAX_NAME_LENGTH) if request.name else ""

        def edit(rules: Rules, _: Roster) -> Rules:
            holidays = rules.holidays | dict.fromkeys(days, name)
            return replace(rules, holidays=holidays, half_holidays=rules.half_holidays - set(days))

        return self._change(edit, call, holiday=days[0], days=len(days))

    @handles(RemoveHoliday)
    def remove_holiday(self, request: RemoveHoliday, call: Call) -> RuleBook:
        span = f"{request.first} to {request.last}" if request.last else request.first
        request.require_agreement(f"Let the weekly schedules apply on {span}?")
        days = _days(request.first, request.last)

        def edit(rules: Rules, _: Roster) -> Rules:
            kept = {d: name for d, name in rules.holidays.items() if not days[0] <= d <= days[-1]}
            if kept == rules.holidays and rules.half_holidays.isdisjoint(days):
                raise NotFound(f"{days[0]} is not a holiday. See `veingate holiday list`.")
            return replace(rules, holidays=kept, half_holidays=rules.half_holidays - set(days))

        return self._change(edit, call, holiday=days[0], days=len(days), removed=True)

    def _change(
        self, edit: Callable[[Rules, Roster], Rules], call: Call, **detail: object
    ) -> RuleBook:
        def build(roster: Roster) -> Change:
            rules = edit(roster.rules, roster)
            if max(len(rules.groups), len(rules.schedules), len(rules.holidays)) > MAX_EACH:
                raise VeingateError(
                    f"The limit is {MAX_EACH:,} each of groups, schedules and holidays."
                )
            event = self._journal.event("rules-changed", None, call.name, **detail)
            return Change([event], rules=rules)

        self._directory.change(build)
        return self._rule_book()

    def _rule_book(self) -> RuleBook:
        roster = self._directory.roster
        rules = roster.rules
        members = dict.fromkeys([ALWAYS, *sorted(rules.groups)], 0)
        for person in roster.people.values():
            members[person.group] = members.get(person.group, 0) + 1
        door = self._door.call(self._door.state)  # By then the loop has seen any change of rules.
        return RuleBook(
            options=Options(**{name: getattr(rules, name) for name in Options.__struct_fields__}),
            held_open_now=door.scheduled_hold and door.relay == "unlocked",
            groups=[GroupRow(name, rules.hours_of(name), count) for name, count in members.items()],
            schedules=[ScheduleRow(n, str(rules.schedules[n])) for n in sorted(rules.schedules)],
            holidays=[HolidayRow(str(day), rules.holidays[day]) for day in sorted(rules.holidays)],
        )


def _new_name(typed: str, what: str) -> str:
    name = fold(tidy(typed, f"{what}'s name", MAX_NAME_LENGTH))
    if name in (ALWAYS, "none"):
        raise VeingateError(f"{name!r} has a built-in meaning. Choose another name.")
    return name


def _without(mapping: Mapping[str, Kept], name: str) -> dict[str, Kept]:
    return {key: value for key, value in mapping.items() if key != name}


def _days(first: str, last: str | None) -> list[date]:
    start, end = parse_date(first), parse_date(last or first)
    if not 0 <= (end - start).days < MAX_HOLIDAY_DAYS:
        raise VeingateError(f"The last day must be on or after {start}, and within a year of it.")
    return [start + timedelta(n) for n in range((end - start).days + 1)]
