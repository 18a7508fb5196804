"""Weekly schedules, typed as people say them, and read against the wall clock."""

import itertools
import re
from collections.abc import Container, Iterator
from datetime import date, datetime, timedelta

from veingate.errors import VeingateError
from veingate.values import Value

DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
HOLIDAY = 7  # a holiday counts as an eighth day, in place of its weekday
DAY_MINUTES = 24 * 60
MAX_LENGTH = 500
DAY_SETS = {
    "daily": range(7),
    "everyday": range(7),
    "weekday": range(5),
    "weekend": range(5, 7),
    "holiday": range(HOLIDAY, HOLIDAY + 1),
}
EXAMPLE = "Write it like `mon-fri 08:00-18:00; sat 9am-1pm`."

_TIME = r"\d{1,2}(?:[:.h]?\d\d)? ?(?:[ap]m)?"
_TOKEN = re.compile(rf"(?P<hours>{_TIME}-{_TIME}|all day)\b|(?P<days>[a-z]+(?:-[a-z]+)?)|[^\s,;]+")
_SYNONYMS = {
    r"\b24/7\b": "daily holidays all day",
    r"\(overnight\)|\.$": "",
    r"(?<=\d)h\b": ":00",
    r"([ap])\.m\.?": r"\1m",
    r"\s*(?:[-–—]|\b(?:to|until|till|through|thru)\b)\s*": "-",
    r"\b(?:and|from|on)\b|[&/]|(?<=[a-z])[:.]": " ",
    r"\bevery day\b": "daily",
    r"\bnoon\b": "12pm",
    r"\bmidnight\b": "12am",
}


class Window(Value, order=True):
    """Minutes from the start of `day`. One that ends after midnight runs into the next day."""

    day: int
    start: int
    end: int


class Schedule(Value):
    windows: tuple[Window, ...]

    def covers(self, moment: datetime, holidays: Container[date]) -> bool:
        """Whether people on this schedule may come in when the clock on the wall reads this."""
        return _inside(moment, self._shifts(*_kind_of_day(moment, holidays)))

    def holds_open(self, moment: datetime, holidays: Container[date]) -> bool:
        """Like `covers`, but no ordinary day's hours run into a holiday, or out of one."""
        today, is_holiday, after_holiday = _kind_of_day(moment, holidays)
        spans = self._spans(HOLIDAY if is_holiday else today)
        if after_holiday:
            spans += self._mornings_after(HOLIDAY)
        elif not is_holiday:
            spans += self._mornings_after((today - 1) % 7)
        return _inside(moment, spans)

    def within(self, other: "Schedule") -> bool:
        """Whether `other` covers every moment that this does, wherever holidays may fall."""
        return all(
            _minutes(self._shifts(*day)) <= _minutes(other._shifts(*day))
            for day in itertools.product(range(7), (False, True), (False, True))
        )

    def _shifts(self, today: int, is_holiday: bool, after_holiday: bool) -> list[range]:
        """The minutes of one day. A shift that has begun goes on, holiday or not."""
        spans = self._spans(HOLIDAY if is_holiday else today)
        if after_holiday:
            spans += self._mornings_after(HOLIDAY)
        # Holiday hours that last until midnight hand over to that night's usual shift.
        hands_over = any(span.stop == DAY_MINUTES for span in self._spans(HOLIDAY))
        if hands_over or not after_holiday:
            spans += self._mornings_after((today - 1) % 7)
        return spans

    def _spans(self, day: int) -> list[range]:
        return [range(window.start, window.end) for window in self.windows if window.day == day]

    def _mornings_after(self, day: int) -> list[range]:
        return [range(span.stop - DAY_MINUTES) for span in self._spans(day)]

    def __str__(self) -> str:
        days_by_hours: dict[str, list[int]] = {}
        for window in self.windows:
            end = window.end if window.end <= DAY_MINUTES else window.end - DAY_MINUTES
            hours = "-".join(f"{m // 60:02}:{m % 60:02}" for m in (window.start, end))
            hours += " (overnight)" * (window.end > DAY_MINUTES)
            days_by_hours.setdefault(hours, []).append(window.day)
        return "; ".join(f"{_name_days(days)} {hours}" for hours, days in days_by_hours.items())


def _kind_of_day(moment: datetime, holidays: Container[date]) -> tuple[int, bool, bool]:
    """Its weekday, whether it is a holiday, and whether the day before was one."""
    today = moment.date()
    return today.weekday(), today in holidays, today - timedelta(1) in holidays


def _inside(moment: datetime, spans: list[range]) -> bool:
    return any(moment.hour * 60 + moment.minute in span for span in spans)


def _minutes(spans: list[range]) -> set[int]:
    return {minute for span in spans for minute in span if minute < DAY_MINUTES}


def _name_days(days: list[int]) -> str:
    names = ["holidays" if day == HOLIDAY else DAY_NAMES[day][:3] for day in days]
    unbroken = len(days) > 2 and days[-1] - days[0] == len(days) - 1 and HOLIDAY not in days
    return f"{names[0]}-{names[-1]}" if unbroken else ",".join(names)


def parse_schedule(text: str) -> Schedule:
    if len(text) > MAX_LENGTH:
        raise VeingateError(f"A schedule may have at most {MAX_LENGTH} characters.")
    text = text.lower()
    for pattern, plain in _SYNONYMS.items():
        text = re.sub(pattern, plain, text)
    windows = {window for clause in re.split(r"[;\n]", text) for window in _clause(clause)}
    if not windows:
        raise VeingateError(f"The schedule is empty. {EXAMPLE}")
    return Schedule(tuple(sorted(windows)))


def _clause(text: str) -> Iterator[Window]:
    """Days, then their hours, any number of times. Nothing missing is filled in by a guess."""
    days: list[int] = []
    has_hours = False
    tokens = list(_TOKEN.finditer(text))
    if tokens and tokens[0]["hours"] and not any(token["hours"] for token in tokens[1:]):
        tokens.append(tokens.pop(0))  # "08:00-18:00 mon-fri"
    for token in tokens:
        if token["days"]:
            days = [*([] if has_hours else days), *_days(token["days"])]
            has_hours = False
        elif not token["hours"]:
            raise VeingateError(f"Cannot read {token[0]!r} in the schedule. {EXAMPLE}")
        elif not days:
            raise VeingateError(f"Put the days before {token[0]!r}, or `daily`. {EXAMPLE}")
        else:
            has_hours = True
            yield from (Window(day, *_hours(token["hours"])) for day in days)
    if days and not has_hours:
        raise VeingateError(f"{text.strip()!r} ends without hours; `all day` will do. {EXAMPLE}")


def weekday(word: str) -> int | None:
    """The day that `word` names or abbreviates, Monday being 0."""
    stems = [stem for stem in (word, word.removesuffix("s")) if len(stem) >= 2]
    return next((n for n, name in enumerate(DAY_NAMES) if any(map(name.startswith, stems))), None)


def _days(word: str) -> list[int]:
    if named := DAY_SETS.get(word.removesuffix("s")):
        return list(named)
    ends = word.split("-")
    first, last = weekday(ends[0]), weekday(ends[-1])
    if first is None or last is None:
        raise VeingateError(f"{word!r} is not a day of the week. {EXAMPLE}")
    return [(first + n) % 7 for n in range((last - first) % 7 + 1)]


def _hours(text: str) -> tuple[int, int]:
    if text == "all day":
        return 0, DAY_MINUTES
    first, last = (part.strip() for part in text.split("-"))
    start, end = minute_of_day(first), minute_of_day(last)
    # "9-5", "2-6" and "2-6pm" could each mean two things; "8-18" and "22-6" cannot.
    if first.endswith("m") or last.endswith("m"):
        doubtful = _bare(first) or _bare(last)
    else:
        backwards = end < start < 18 * 60 and _bare(last)
        doubtful = backwards or (start < 6 * 60 and _bare(first) and _bare(last))
    if doubtful:
        raise VeingateError(f"Is {text!r} morning or afternoon? Use 24-hour times, or am and pm.")
    if 0 < end < start < 12 * 60:
        raise VeingateError(
            f"{text!r} would last all day and all night. If you mean that, write two windows."
        )
    if start in (end, DAY_MINUTES):
        raise VeingateError(f"{text!r} has no length, or starts at 24:00. Try `all day` or 00:00.")
    return start, end if end > start else end + DAY_MINUTES


def _bare(time: str) -> bool:
    """Whether this could be on a 12-hour clock, with am or pm left unsaid."""
    return not time.startswith("0") and not time.endswith("m") and minute_of_day(time) < 13 * 60


def minute_of_day(text: str) -> int:
    parts = re.fullmatch(r"(\d{1,2}?)(?:[:.h]?(\d\d))? ?([ap]m)?", text)
    if parts:
        hour, minute = int(parts[1]), int(parts[2] or 0)
        if parts[3] and 1 <= hour <= 12 and minute < 60:
            return (hour % 12 + (12 if parts[3] == "pm" else 0)) * 60 + minute
        if not parts[3] and minute < 60 and hour * 60 + minute <= DAY_MINUTES:
            return hour * 60 + minute
    raise VeingateError(f"{text!r} is not a time of day.")
