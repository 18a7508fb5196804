"""Groups, schedules, holidays and the other rules of one door."""

from collections.abc import Collection
from datetime import date, datetime
from typing import Literal

from veingate.access.layout import Layout
from veingate.access.names import fold, nearest, unknown
from veingate.access.schedule import DAY_MINUTES, HOLIDAY, Schedule, Window
from veingate.values import Value

ALWAYS = "always"  # the built-in group, and what a group without a schedule is said to have
Liveness = Literal["enforce", "log-only"]
_ALL_HOURS = Schedule(tuple(Window(day, 0, DAY_MINUTES) for day in range(HOLIDAY + 1)))
_NO_HOURS = Schedule(())


class Rules(Value, kw_only=True):
    """Names are folded. A group or schedule that is named but missing lets nobody in."""

    groups: dict[str, str] = {}  # each group's schedule, or ALWAYS
    schedules: dict[str, Schedule] = {}
    holidays: dict[date, str] = {}
    hold_open: str | None = None  # a schedule
    two_fingers: bool = False
    liveness: Liveness = "enforce"
    dormant_days: int = 90
    keep_dormant_days: int | None = None
    keep_events_days: int | None = None
    layouts: dict[str, Layout] = {}  # of the staff lists that were imported, oldest first

    def hours_of(self, group: str) -> str | None:
        return ALWAYS if group == ALWAYS else self.groups.get(group)

    def admits(self, group: str, moment: datetime) -> bool:
        return self._schedule_of(group).covers(moment, self.holidays)

    def hours_within(self, group: str, other: str) -> bool:
        """Whether a move from `other` to `group` gives no hours that were not had before."""
        return self._schedule_of(group).within(self._schedule_of(other))

    def is_open(self, schedule: str | None, moment: datetime) -> bool:
        """Whether a hold-open on this schedule keeps the door unlocked."""
        return self.schedules.get(schedule or "", _NO_HOURS).holds_open(moment, self.holidays)

    def _schedule_of(self, group: str) -> Schedule:
        hours = self.hours_of(group)
        return _ALL_HOURS if hours == ALWAYS else self.schedules.get(hours or "", _NO_HOURS)

    def group_named(self, typed: str) -> str:
        return _known("group", typed, [ALWAYS, *self.groups])

    def schedule_named(self, typed: str) -> str:
        return _known("schedule", typed, self.schedules)


def _known(what: str, typed: str, names: Collection[str]) -> str:
    if fold(typed) in names:
        return fold(typed)
    raise unknown(what, typed, nearest(typed, names), f"See `veingate {what} list`.")
