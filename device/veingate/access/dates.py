"""Dates and times as people type them. One that could mean two days is an error, never a guess."""

import re
import warnings
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple

from veingate.access.months import in_english
from veingate.access.schedule import minute_of_day, weekday
from veingate.errors import VeingateError

DateOrder = Literal["dmy", "mdy", "excel"]  # The last is for day numbers.
UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
YEARS = range(1900, 10_000)
MAX_LENGTH = 60
DAY_NUMBER = "is a spreadsheet's day number"
EXCEL_DAY_ZERO = datetime(1899, 12, 30)
_DURATION = re.compile(
    r"(\d{1,9}(?:\.\d+)?) ?"
    r"(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)"
)
_TIME_OF_DAY = re.compile(r"(?i)\d(?::\d\d)+(?: ?[ap]m)?|\d ?[ap]m\b")
# A hyphen after a time mostly begins a second time, so it is a minus only in these forms.
_UTC_OFFSET = re.compile(
    r"""(?ix) \+[\d:]+
    | (?: (?:utc|gmt)\ ? | \dT[\d:.]+ | :\d\d:\d\d(?:\.\d+)?\ ? | :\d\d\ (?=-\d{4}$) )
      - (?:0?\d|1[0-2]) (?::?\d\d)? $"""
)

_SPELLINGS = {
    r"(?i)\b(?:utc|gmt) ?(?=[+-])": "",  # dateutil would invert the sign.
    r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]": r"\1-\2-\3 ",
    r"(?i) ?uhr$": "",
    r"(?i)( \d\d?)[.h](\d\d(?: ?[ap]m)?)$": r"\1:\2",  # dateutil would read 17.30 as 17.
    r"[ T]24:00(:00)?$": " 23:59:59",
}


class AmbiguousDate(VeingateError):
    ADVICE = "Write it as YYYY-MM-DD, which can mean only one day."

    def __init__(self, question: str) -> None:
        super().__init__(f"{question} {self.ADVICE}")


class Limit(NamedTuple):
    """One end of someone's validity. No day means no limit, and no time means the whole day."""

    day: date | None = None
    time_of_day: time | None = None


def parse_date(text: str, order: DateOrder | None = None) -> date:
    moment, _ = _parse(text, order)
    if moment.time() != time():
        raise VeingateError(f"{text!r} has a time of day. Only a whole day will do: YYYY-MM-DD.")
    return moment.date()


def parse_limit(text: str, order: DateOrder | None, zone: tzinfo | None) -> Limit:
    """A time with a UTC offset is turned to `zone`, or to the system's zone if that is None."""
    if not text.strip():
        return Limit()
    moment, has_time = _parse(text, order)
    if not has_time:
        return Limit(moment.date())
    if moment.tzinfo and moment.year < YEARS[-1]:  # That year means "never", and can overflow.
        moment = moment.astimezone(zone)
    return Limit(moment.date(), moment.time().replace(microsecond=0, fold=0))


def _parse(text: str, order: DateOrder | None) -> tuple[datetime, bool]:
    """The moment, and whether a time of day was written."""
    text = text.strip()
    if len(text) > MAX_LENGTH:
        raise VeingateError(f"{text[:MAX_LENGTH]!r}... is too long to be a date.")
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        if order != "excel":
            raise VeingateError(f"{text!r} {DAY_NUMBER}. Format it as YYYY-MM-DD.")
        seconds = round(float(text) * UNIT_SECONDS["d"])
        return EXCEL_DAY_ZERO + timedelta(seconds=seconds), not float(text).is_integer()
    order = None if order == "excel" else order
    if re.fullmatch(r"\d{6}", text):
        raise VeingateError(f"Which part of {text!r} is the year? Write it as YYYY-MM-DD.")
    two_times = VeingateError(f"{text!r} has two times. Write one, as in YYYY-MM-DD HH:MM.")
    without_offset, offsets = _UTC_OFFSET.subn("", text)
    if len(_TIME_OF_DAY.findall(without_offset)) > 1:
        raise two_times
    text = in_english(text)
    for pattern, plain in _SPELLINGS.items():
        text = re.sub(pattern, plain, text)
    year_first = re.match(r"\d{4}", text) is not None
    day_first = [False] if year_first else [order == "dmy"] if order else [True, False]
    readings, timed = zip(*(_read(text, day_first=choice) for choice in day_first), strict=True)
    if _has_numeric_offset(readings[0]) and not offsets:  # It was 0900-1700, say.
        raise two_times
    if readings[0] != readings[-1]:
        raise AmbiguousDate(f"Is {text!r} {readings[0]:%-d %B %Y} or {readings[-1]:%-d %B %Y}?")
    # dateutil swaps fields until they fit, so hold it to the order that was written or given.
    numbers = re.match(r"(\d{1,4})[-/. ]+(\d\d?)[-/. ]+(\d{1,4})\b", text)
    if numbers:
        first, second, last = map(int, numbers.groups())
        month = second if year_first or order == "dmy" else first if order else readings[0].month
        if readings[0].month != month or (not year_first and readings[0].year % 100 != last % 100):
            raise VeingateError(f"{text!r} is not a date. Write it as YYYY-MM-DD.")
        if len(numbers[3]) < 4 and not year_first and not order:
            raise AmbiguousDate(f"Which part of {text!r} is the year?")
    return readings[0], timed[0]


def _has_numeric_offset(moment: datetime) -> bool:
    from dateutil import tz

    return isinstance(moment.tzinfo, tz.tzoffset)


def _read(text: str, *, day_first: bool) -> tuple[datetime, bool]:
    """Reading it against two defaults shows whether the year, month, day or hour was left out."""
    from dateutil import parser  # It is slow to import, and clients of the API never use it.

    try:
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            one, other = (
                parser.parse(text, dayfirst=day_first, default=default)
                for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1))
            )
        if one.date() == other.date() and one.year in YEARS:
            one.utcoffset()  # This raises if the offset is a day or more.
            return one, one.hour == other.hour
    except parser.UnknownTimezoneWarning:
        raise VeingateError(
            f"{text!r} names a time zone. Leave it out to mean the door's own time, or write an "
            "offset such as +01:00."
        ) from None
    except (ValueError, ArithmeticError):
        pass
    form = "YYYY-MM-DD HH:MM" if _TIME_OF_DAY.search(text) else "YYYY-MM-DD"
    raise VeingateError(f"{text!r} is not a whole date. Write it as {form}.")


def parse_duration(text: str) -> float:
    """Seconds in "90s", "15 min", "1h30m", "30 days" or "1w"."""
    words = text.lower()[: MAX_LENGTH + 1]
    seconds = sum(float(count) * UNIT_SECONDS[unit[0]] for count, unit in _DURATION.findall(words))
    if not is_duration(words) or not seconds:
        raise VeingateError(f"{text!r} is not a length of time such as 30s, 15m, 2h or 90d.")
    return seconds


def is_duration(text: str) -> bool:
    return 0 < len(text.strip()) <= MAX_LENGTH and not _DURATION.sub("", text.lower()).strip()


def parse_span(text: str, now: datetime, *, ahead: bool = False) -> tuple[float, float]:
    """The first and last timestamp that `text` means: a whole day, or a single moment.

    A weekday is the latest one, or the next if `ahead`. A length of time is that long ago.
    """
    words = text.strip().lower().replace(" at ", " ")
    if (which := re.fullmatch(r"(last|next) (([a-z]+).*)", words)) and weekday(
        which[3]
    ) is not None:
        ahead, words = which[1] == "next", which[2]
        now += timedelta(1 if ahead else -1)  # so that it is never today
    if words == "now":
        return now.timestamp(), now.timestamp()
    if is_duration(ago := words.removesuffix(" ago")):
        then = max(now.timestamp() - parse_duration(ago), 0)
        return then, then
    first, _, rest = words.partition(" ")
    day_number = weekday(first)
    clock = re.compile(r"\d\d?(?::\d\d ?(?:[ap]m)?| ?[ap]m)")
    if clock.fullmatch(words):
        offset, rest = 0, words
    elif first in NAMED_DAYS:
        offset = NAMED_DAYS[first]
    elif day_number is not None and (not rest or clock.fullmatch(rest)):
        offset = (day_number - now.weekday()) % 7 if ahead else -((now.weekday() - day_number) % 7)
    else:
        moment, timed = _parse(text, None)
        return _span(moment.replace(tzinfo=moment.tzinfo or now.tzinfo), whole_day=not timed)
    midnight = datetime.combine(now.date() + timedelta(offset), time(), now.tzinfo)
    minutes = minute_of_day(rest) if rest else 0
    return _span(midnight + timedelta(minutes=minutes), whole_day=not rest)


def _span(start: datetime, *, whole_day: bool) -> tuple[float, float]:
    if start.year >= YEARS[-1]:
        raise VeingateError(f"The year {start.year} is too far ahead.")
    end = datetime.combine(start.date(), time.max, start.tzinfo) if whole_day else start
    return start.timestamp(), end.timestamp()
