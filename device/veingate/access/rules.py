"""The rules that the doors of a site can share, and those that each door has for itself."""

from collections.abc import Collection, Set
from datetime import date, datetime
from typing import Literal

from msgspec.structs import asdict, replace

from veingate.access.layout import Layout
from veingate.access.names import fold, nearest, unknown
from veingate.access.schedule import DAY_MINUTES, HOLIDAY, Schedule, Window
from veingate.values import Value

ALWAYS = "always"  # the built-in group, and what a group without a schedule is said to have
Liveness = Literal["enforce", "log-only"]
_ALL_HOURS = Schedule(tuple(Window(day, 0, DAY_MINUTES) for day in range(HOLIDAY + 1)))
NO_HOURS = Schedule(())


class SiteRules(Value, kw_only=True):
    """Names are folded. A group or schedule that is named but missing lets nobody in."""

    groups: dict[str, str] = {}  # each group's schedule, or ALWAYS
    schedules: dict[str, Schedule] = {}
    holidays: dict[date, str] = {}
    dormant_days: int = 90
    keep_dormant_days: int | None = None
    keep_events_days: int | None = None
    layouts: dict[str, Layout] = {}  # of the staff lists that were imported, oldest first
    # Days that a failing disk left half changed, on which usual and holiday hours must both allow.
    half_holidays: frozenset[date] = frozenset()

    def hours_of(self, group: str) -> str | None:
        return ALWAYS if group == ALWAYS else self.groups.get(group)

    def admits(self, group: str, moment: datetime) -> bool:
        hours = self._schedule_of(group)
        return all(hours.covers(moment, holidays) for holidays in self.calendars())

    def hours_within(self, group: str, other: str) -> bool:
        """Whether a move from `other` to `group` gives no hours that were not had before."""
        return self._schedule_of(group).within(self._schedule_of(other))

    def is_open(self, schedule: str | None, moment: datetime) -> bool:
        """Whether a hold-open on this schedule keeps the door unlocked."""
        hours = self.schedules.get(schedule or "", NO_HOURS)
        return all(hours.holds_open(moment, holidays) for holidays in self.calendars())

    def calendars(self) -> list[Set[date]]:
        """The sets of holidays under each of which a moment must be allowed."""
        holidays = self.holidays.keys()
        return [holidays, holidays ^ self.half_holidays] if self.half_holidays else [holidays]

    def schedule(self, name: str | None) -> Schedule:
        return _ALL_HOURS if name == ALWAYS else self.schedules.get(name or "", NO_HOURS)

    def _schedule_of(self, group: str) -> Schedule:
        return self.schedule(self.hours_of(group))

    def group_named(self, typed: str) -> str:
        return _known("group", typed, [ALWAYS, *self.groups])

    def schedule_named(self, typed: str) -> str:
        return _known("schedule", typed, self.schedules)


class Rules(SiteRules, kw_only=True):
    """What holds at one door: the site's rules, and the door's own, which are the fields below."""

    hold_open: str | None = None  # a schedule
    two_fingers: bool = False
    liveness: Liveness = "enforce"

    def site_part(self) -> SiteRules:
        return SiteRules(**{name: getattr(self, name) for name in SiteRules.__struct_fields__})

    def with_site_part(self, site: SiteRules) -> "Rules":
        return replace(self, **asdict(site))


def _known(what: str, typed: str, names: Collection[str]) -> str:
    if fold(typed) in names:
        return fold(typed)
    raise unknown(what, typed, nearest(typed, names), f"See `veingate {what} list`.")
