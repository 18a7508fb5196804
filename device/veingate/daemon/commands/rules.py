"""Groups, schedules, holidays and the door's other rules. No removal here ever widens access."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from typing import TypeVar

from msgspec import UNSET
from msgspec.structs import asdict, replace

from veingate.access.dates import parse_date
from veingate.access.names import fold, tidy
from veingate.access.roster import Change, Roster
from veingate.access.rules import ALWAYS, Rules
from veingate.access.schedule import parse_schedule
from veingate.control import requests
from veingate.daemon.call import Call, handles
from veingate.daemon.roles import Role
from veingate.errors import VeingateError

Kept = TypeVar("Kept")
MAX_NAME_LENGTH = 64
MAX_EACH = 5000  # groups, schedules or holidays
MAX_HOLIDAY_DAYS = 366
HIDDEN = ("layouts", "half_holidays")


@handles(Role.VIEWER)
def show_rules(request: requests.ShowRules, call: Call) -> object:
    rules, people = call.roster.rules, call.roster.people.values()
    members = dict.fromkeys([ALWAYS, *sorted(rules.groups)], 0)
    for person in people:
        members[person.group] = members.get(person.group, 0) + 1
    shown = {name: value for name, value in asdict(rules).items() if name not in HIDDEN}
    return shown | {
        "held_open_now": call.site.loop.door.scheduled and call.site.loop.unlocked,
        "groups": [
            {"name": name, "schedule": rules.hours_of(name), "people": count}
            for name, count in members.items()
        ],
        "schedules": [
            {"name": n, "hours": str(rules.schedules[n])} for n in sorted(rules.schedules)
        ],
        "holidays": [{"date": day, "name": rules.holidays[day]} for day in sorted(rules.holidays)],
    }


def _change(call: Call, edit: Callable[[Rules, Roster], Rules], **detail: object) -> object:
    def build(roster: Roster) -> Change:
        rules = edit(roster.rules, roster)
        if max(len(rules.groups), len(rules.schedules), len(rules.holidays)) > MAX_EACH:
            raise VeingateError(
                f"The limit is {MAX_EACH:,} each of groups, schedules and holidays."
            )
        return Change([call.event("rules-changed", None, **detail)], rules=rules)

    try:
        call.site.registry.change(build)
    finally:  # a part of it may be in force
        call.site.loop.call(call.site.loop.review_conditions)
    return show_rules(requests.ShowRules(), call)


def _new_name(typed: str, what: str) -> str:
    name = fold(tidy(typed, f"{what}'s name", MAX_NAME_LENGTH))
    if name in (ALWAYS, "none"):
        raise VeingateError(f"{name!r} has a built-in meaning. Choose another name.")
    return name


def _without(mapping: Mapping[str, Kept], name: str) -> dict[str, Kept]:
    return {key: value for key, value in mapping.items() if key != name}


@handles(Role.ADMIN)
def set_rules(request: requests.SetRules, call: Call) -> object:
    given = {name: value for name, value in asdict(request).items() if value is not UNSET}

    def edit(rules: Rules, _: Roster) -> Rules:
        rules = replace(rules, **given)
        if rules.hold_open is None:
            return rules
        return replace(rules, hold_open=rules.schedule_named(rules.hold_open))

    return _change(call, edit, **given)


@handles(Role.ADMIN)
def set_schedule(request: requests.SetSchedule, call: Call) -> object:
    name, schedule = _new_name(request.name, "schedule"), parse_schedule(request.hours)
    return _change(
        call,
        lambda rules, _: replace(rules, schedules=rules.schedules | {name: schedule}),
        schedule=name,
        hours=str(schedule),
    )


@handles(Role.ADMIN)
def remove_schedule(request: requests.RemoveSchedule, call: Call) -> object:
    def edit(rules: Rules, _: Roster) -> Rules:
        name = rules.schedule_named(request.name)
        users = [f"the group {group}" for group, hours in rules.groups.items() if hours == name]
        users += ["the hold-open rule"] if rules.hold_open == name else []
        if users:
            raise VeingateError(f"{name!r} is used by {', '.join(users)}. Change that first.")
        return replace(rules, schedules=_without(rules.schedules, name))

    return _change(call, edit, schedule=request.name, removed=True)


@handles(Role.ADMIN)
def set_group(request: requests.SetGroup, call: Call) -> object:
    name, hours = _new_name(request.name, "group"), fold(request.schedule)

    def edit(rules: Rules, _: Roster) -> Rules:
        schedule = ALWAYS if hours == ALWAYS else rules.schedule_named(request.schedule)
        return replace(rules, groups=rules.groups | {name: schedule})

    return _change(call, edit, group=name, schedule=hours)


@handles(Role.ADMIN)
def remove_group(request: requests.RemoveGroup, call: Call) -> object:
    def edit(rules: Rules, roster: Roster) -> Rules:
        name = _new_name(rules.group_named(request.name), "group")
        if count := sum(person.group == name for person in roster.people.values()):
            raise VeingateError(
                f"The group {name!r} is not empty ({count:,}). Move or remove its people first: "
                "see `veingate person list --group`."
            )
        return replace(rules, groups=_without(rules.groups, name))

    return _change(call, edit, group=request.name, removed=True)


def _days(first: str, last: str | None) -> list[date]:
    start, end = parse_date(first), parse_date(last or first)
    if not 0 <= (end - start).days < MAX_HOLIDAY_DAYS:
        raise VeingateError(f"The last day must be on or after {start}, and within a year of it.")
    return [start + timedelta(n) for n in range((end - start).days + 1)]


@handles(Role.ADMIN)
def add_holiday(request: requests.AddHoliday, call: Call) -> object:
    days = _days(request.first, request.last)
    name = tidy(request.name, "holiday's name", MAX_NAME_LENGTH) if request.name else ""
    return _change(
        call,
        lambda rules, _: replace(
            rules,
            holidays=rules.holidays | dict.fromkeys(days, name),
            half_holidays=rules.half_holidays.difference(days),
        ),
        holiday=days[0],
        days=len(days),
    )


@handles(Role.ADMIN)
def remove_holiday(request: requests.RemoveHoliday, call: Call) -> object:
    days = _days(request.first, request.last)

    def edit(rules: Rules, _: Roster) -> Rules:
        kept = {day: name for day, name in rules.holidays.items() if not days[0] <= day <= days[-1]}
        if kept == rules.holidays and rules.half_holidays.isdisjoint(days):
            raise VeingateError(f"{days[0]} is not a holiday. See `veingate holiday list`.")
        return replace(rules, holidays=kept, half_holidays=rules.half_holidays.difference(days))

    return _change(call, edit, holiday=days[0], days=len(days), removed=True)
