from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veingate.access.dates import parse_date, parse_duration, parse_limit, parse_span
from veingate.access.schedule import parse_schedule
from veingate.errors import VeingateError

LONDON = ZoneInfo("Europe/London")
WEDNESDAY = datetime(2027, 3, 3, 12, tzinfo=LONDON)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("mon-fri 08:00-18:00", "mon-fri 08:00-18:00"),
        ("Monday to Friday, 8.30 – 17.00", "mon-fri 08:30-17:00"),
        ("weekdays 8am-6pm; Sat 9 a.m. to noon", "mon-fri 08:00-18:00; sat 09:00-12:00"),
        ("Mon, Wed & Fri: 9-17", "mon,wed,fri 09:00-17:00"),
        ("tues/thurs 0800-1200, 1300-1700", "tue,thu 08:00-12:00; tue,thu 13:00-17:00"),
        ("mon-fri 8-18 sat 10-14", "mon-fri 08:00-18:00; sat 10:00-14:00"),
        ("every day 22:00-06:00", "mon-sun 22:00-06:00 (overnight)"),
        ("fri-mon 22-6", "mon,fri,sat,sun 22:00-06:00 (overnight)"),
        ("8h-18h mon-fri.", "mon-fri 08:00-18:00"),
        ("24/7", "mon,tue,wed,thu,fri,sat,sun,holidays 00:00-24:00"),
        ("weekends and holidays all day", "sat,sun,holidays 00:00-24:00"),
        ("sun 6pm-midnight", "sun 18:00-24:00"),
    ],
)
def test_schedules_read_as_people_say_them(typed, meant):
    assert str(parse_schedule(typed)) == meant
    assert parse_schedule(meant) == parse_schedule(typed)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("mon-fri 9-5", "morning or afternoon"),
        ("mon-fri 9:00-5:30", "morning or afternoon"),
        ("mon 13:00-5:30", "morning or afternoon"),
        ("mon 8am-6am", "all day and all night"),
        ("mon 2-6", "morning or afternoon"),
        ("mon 2-6pm", "morning or afternoon"),
        ("mon-fri", "without hours"),
        ("08:00-18:00", "days before"),
        ("mon-fry 8-18", "not a day"),
        ("mon 08:00-25:00", "not a time"),
        ("mon 08:00-08:00", "no length"),
        ("daily except sun 8-18", "not a day"),
        ("", "empty"),
    ],
)
def test_a_doubtful_schedule_is_refused(typed, cause):
    with pytest.raises(VeingateError, match=cause):
        parse_schedule(typed)


def minutes_covered(schedule, first_day, holidays=()):
    start = datetime.combine(first_day, datetime.min.time(), UTC) + timedelta(hours=12)
    moments = ((start + timedelta(minutes=n)).astimezone(LONDON) for n in range(24 * 60))
    return sum(parse_schedule(schedule).covers(moment, holidays) for moment in moments)


def test_a_night_shift_follows_the_wall_clock_across_daylight_saving():
    assert minutes_covered("sat 22:00-06:00", date(2027, 3, 20)) == 8 * 60
    assert minutes_covered("sat 22:00-06:00", date(2027, 3, 27)) == 7 * 60
    assert minutes_covered("sat 22:00-06:00", date(2027, 10, 30)) == 9 * 60


def test_a_night_shift_belongs_to_the_day_on_which_it_starts():
    saturday, sunday = date(2027, 3, 20), date(2027, 3, 21)
    assert minutes_covered("sat 22:00-06:00", saturday, {sunday}) == 8 * 60
    assert minutes_covered("sat 22:00-06:00", saturday, {saturday}) == 0


def test_holiday_hours_that_reach_midnight_hand_over_to_the_night_shift():
    saturday = date(2027, 3, 20)
    assert minutes_covered("sat 22:00-06:00; holidays all day", saturday, {saturday}) == 18 * 60
    assert minutes_covered("sat 22:00-06:00; holidays 22:00-02:00", saturday, {saturday}) == 4 * 60
    assert minutes_covered("sat 22:00-06:00; holidays 13:00-14:00", saturday, {saturday}) == 60


@pytest.mark.parametrize(
    ("inner", "outer", "within"),
    [
        ("mon-fri 09:00-17:00", "mon-sat 08:00-12:00, 12:00-18:00", True),
        ("daily 22:00-06:00", "24/7", True),
        ("mon-fri 09:00-17:00", "daily 22:00-06:00", False),
        ("mon 09:00-17:00; holidays 09:00-10:00", "daily all day", False),
        ("daily 22:00-06:00", "daily all day", False),  # it runs into a holiday
    ],
)
def test_one_schedule_within_another(inner, outer, within):
    assert parse_schedule(inner).within(parse_schedule(outer)) == within


@pytest.mark.parametrize(
    "typed",
    [
        "2027-03-25",
        "2027/3/25",
        "20270325",
        "25/03/2027",
        "3/25/2027",
        "25.03.2027",
        "25-Mar-27",
        "March 25th, 2027",
        "2027-03-25 00:00:00",
        "25. März 2027",
        "25 mars 2027",
        "25 de marzo de 2027",
        "2027年3月25日",
    ],
)
def test_a_date_that_can_mean_one_day_is_read(typed):
    assert parse_date(typed) == date(2027, 3, 25)


@pytest.mark.parametrize(
    "typed",
    ["01/02/2027", "1.2.27", "25/03/27", "2027-25-03", "March 2027", "46471", "270630", "soon"],
)
def test_any_other_date_is_a_question(typed):
    with pytest.raises(VeingateError, match="YYYY-MM-DD"):
        parse_date(typed)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2027-06-25", None),
        ("25 June 2027", None),
        ("2027-06-25 00:00", time(0)),
        ("2027-06-25T09:00", time(9)),
        ("25.06.2027 17.30", time(17, 30)),
        ("25.06.2027, 17:30 Uhr", time(17, 30)),
        ("2027-06-25 17h30", time(17, 30)),
        ("June 25, 2027 at 5pm", time(17)),
        ("6/25/2027 5.30 pm", time(17, 30)),
        ("2027-06-25 24:00", time(23, 59, 59)),
        ("2027-06-25T16:30:15.5Z", time(17, 30, 15)),
        ("2027-06-24 23:00:00-05:00", time(5)),
    ],
)
def test_a_limit_keeps_its_time_of_day(typed, meant):
    assert parse_limit(typed, None, LONDON) == (date(2027, 6, 25), meant)


@pytest.mark.parametrize("typed", ["2027-06-25 09:00-12:00", "2027-06-25 25:00", "17:00"])
def test_a_doubtful_time_of_day_is_refused(typed):
    with pytest.raises(VeingateError, match="YYYY-MM-DD"):
        parse_limit(typed, None, LONDON)


def test_a_time_of_day_is_never_dropped_from_a_date():
    with pytest.raises(VeingateError, match="whole day"):
        parse_date("2027-12-24 13:00")


def test_a_given_order_is_held_to():
    assert parse_date("01/02/2027", "dmy") == date(2027, 2, 1)
    assert parse_date("01/02/27", "mdy") == date(2027, 1, 2)
    assert parse_limit("46419.7395833333", "excel", None) == (date(2027, 2, 1), time(17, 45))
    assert parse_limit("46419", "excel", None) == (date(2027, 2, 1), None)
    assert parse_date("25-Mar-27", "dmy") == date(2027, 3, 25)
    assert parse_date("2027-01-02", "dmy") == date(2027, 1, 2)
    with pytest.raises(VeingateError):
        parse_date("25/03/2027", "mdy")


@pytest.mark.parametrize(
    ("typed", "start", "hours"),
    [
        ("today", "2027-03-03 00:00", 24),
        ("yesterday 6pm", "2027-03-02 18:00", 0),
        ("08:15", "2027-03-03 08:15", 0),
        ("mon", "2027-03-01 00:00", 24),
        ("last wed at 9am", "2027-02-24 09:00", 0),
        ("2027-03-01 20:30 UTC+2", "2027-03-01 18:30", 0),
        ("1h30m", "2027-03-03 10:30", 0),
        ("2h ago", "2027-03-03 10:00", 0),
        ("2027-03-28", "2027-03-28 00:00", 23),
        ("2027-07-01T10:00Z", "2027-07-01 11:00", 0),
    ],
)
def test_moments_and_whole_days(typed, start, hours):
    first, last = parse_span(typed, WEDNESDAY)
    assert f"{datetime.fromtimestamp(first, LONDON):%Y-%m-%d %H:%M}" == start
    assert round((last - first) / 3600) == hours


PIECES = "mon fri daily holidays all day today ago to - : . / ; , am pm h d Z + T mar 0 1 9 12 24"
NEAR_MISSES = st.lists(st.sampled_from([*PIECES.split(), " ", "2027", "9999", "٣"])).map("".join)


@given(st.text(max_size=40) | NEAR_MISSES)
def test_any_text_is_read_or_clearly_refused(text):
    with suppress(VeingateError):
        schedule = parse_schedule(text)
        assert parse_schedule(str(schedule)) == schedule
    with suppress(VeingateError):
        assert parse_date(text).year >= 1900
    with suppress(VeingateError):
        assert parse_duration(text) > 0
    with suppress(VeingateError):
        assert parse_limit(text, None, LONDON).day or not text.strip()
    with suppress(VeingateError):
        first, last = parse_span(text, WEDNESDAY)
        assert first <= last


@pytest.mark.parametrize(
    "hours",
    [
        *("9am-5pm", "9:00am-5:00pm", "09:00-17:00 Uhr", "0900-1700", "0900-1200", "09:00-12:00"),
        *("09:00 -17:00", "9am to 5pm", "09:00–17:00", "09:00 17:00", "09:00:00-17:00:00"),
    ],
)
def test_a_range_of_hours_is_not_a_utc_offset(hours):
    with pytest.raises(VeingateError, match="two times"):
        parse_limit(f"2027-01-05 {hours}", None, LONDON)


@pytest.mark.parametrize(
    "rest", ["T09:00-05:00", " 09:00:00-05", " 09:00:00.5 -05:00", " 09:00 -0500", " 9am UTC-5"]
)
def test_a_real_offset_west_of_greenwich_is_read(rest):
    assert parse_limit(f"2027-01-05{rest}", None, LONDON) == (date(2027, 1, 5), time(14))


@pytest.mark.parametrize(
    ("typed", "cause"), [("2027-01-04 17:00 CET", "time zone"), ("today 17:00", "DD HH:MM")]
)
def test_the_advice_for_a_bad_limit_keeps_its_time(typed, cause):
    with pytest.raises(VeingateError, match=cause):
        parse_limit(typed, None, LONDON)
