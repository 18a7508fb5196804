"""Comparing two sets of opening hours, each under its own calendar of holidays."""

from collections.abc import Iterable, Set
from datetime import date, datetime, time, timedelta

from veingate.access.rules import Rules
from veingate.access.schedule import DAY_MINUTES, Schedule, Window

ORDINARY_WEEK = [date(1, 1, 8) + timedelta(days) for days in range(7)]  # before any holiday


class Comparison:
    """Compares hours under the holidays of `first` with hours under the holidays of `second`."""

    def __init__(self, first: Rules, second: Rules) -> None:
        self._first, self._second = first.calendars(), second.calendars()
        calendars = [*self._first, *self._second]
        special = {day for calendar in calendars for day in calendar}
        following = {day + timedelta(1) for day in special if day < date.max}

        def kind_of(day: date) -> tuple[int, ...]:
            days = (day, day - timedelta(1))
            return day.weekday(), *(one in calendar for one in days for calendar in calendars)

        # Hours depend only on the kind of day, so one day of each kind is enough.
        self._days = {kind_of(day): day for day in [*ORDINARY_WEEK, *special, *following]}.values()

    def is_within(self, first: Schedule, second: Schedule, *, hold_open: bool = False) -> bool:
        """Whether the second is open at every moment at which the first is."""
        test = Schedule.holds_open if hold_open else Schedule.covers

        def is_open(hours: Schedule, calendars: Iterable[Set[date]], at: datetime) -> bool:
            return all(test(hours, at, holidays) for holidays in calendars)

        windows = (*first.windows, *second.windows)
        edges = {0} | {edge % DAY_MINUTES for one in windows for edge in (one.start, one.end)}
        moments = (
            datetime.combine(day, time(*divmod(edge, 60))) for day in self._days for edge in edges
        )
        return all(
            is_open(second, self._second, moment)
            for moment in moments
            if is_open(first, self._first, moment)
        )


def overlap(first: Schedule, second: Schedule) -> Schedule:
    """The hours that two schedules have in common on each day."""
    windows = {
        Window(one.day, max(one.start, other.start), min(one.end, other.end))
        for one in first.windows
        for other in second.windows
        if one.day == other.day and max(one.start, other.start) < min(one.end, other.end)
    }
    return Schedule(tuple(sorted(windows)))
