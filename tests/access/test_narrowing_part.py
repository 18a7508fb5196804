"""The narrowing part of any change, against the decisions before and after that change."""

from datetime import date, datetime, timedelta

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from veingate.access.decision import refusal
from veingate.access.door import Door, Switches
from veingate.access.people import EnrolledFinger, Person
from veingate.access.restriction import Restriction
from veingate.access.roster import Change, Roster
from veingate.access.rules import Rules
from veingate.access.schedule import parse_schedule

DAYS = [date(2030, 3, 4) + timedelta(days) for days in range(7)]
MOMENTS = [datetime(d.year, d.month, d.day, hour) for d in DAYS for hour in (3, 7, 10, 15, 20, 23)]
HOURS = [
    "mon-fri 08:00-18:00",
    "mon-fri 14:00-22:00; holidays 09:00-11:00",
    "daily 22:00-06:00; holidays all day",
    "daily 20:00-08:00; holidays 22:00-04:00",
    "daily all day",
    "24/7",
]
FINGER = EnrolledFinger(uuid="f", name="right-index", consent_at=0, consent_taken_by="root")

schedules = st.sampled_from([parse_schedule(text) for text in HOURS])
hours_names = st.sampled_from(["a", "b", "always"])
limits = st.none() | st.sampled_from(DAYS)
rules = st.builds(
    Rules,
    schedules=st.fixed_dictionaries({"a": schedules, "b": schedules}),
    groups=st.fixed_dictionaries({"g": hours_names, "h": hours_names}),
    holidays=st.dictionaries(st.sampled_from(DAYS), st.just(""), max_size=2),
    hold_open=st.sampled_from([None, "a", "b"]),
)
people = st.builds(
    Person,
    uuid=st.just("u"),
    id=st.just("ana"),
    name=st.just("Ana"),
    added_at=st.just(0.0),
    fingers=st.just((FINGER,)),
    group=st.sampled_from(["g", "h", "always"]),
    suspended=st.sampled_from([False, False, False, True]),
    valid_from=limits,
    valid_until=limits,
)


def openings(roster):
    door, rules = Door(switches=Switches()), roster.rules
    entries = {at for at in [*MOMENTS, None] if not refusal(roster.people["u"], rules, door, at)}
    return entries | {("held", at) for at in MOMENTS if rules.is_open(rules.hold_open, at)}


@settings(max_examples=400)
@given(rules, people, rules, people, st.sampled_from([None, *Rules.__struct_fields__[:4]]))
def test_it_allows_only_what_both_sides_do(old_rules, old_person, new_rules, new_person, field):
    """One command changes one person, or one kind of rule."""
    before = Roster(old_rules).after(Change(people=[old_person]))
    change = Change(people=[new_person])
    if field:
        change = Change(
            rules=msgspec.structs.replace(old_rules, **{field: getattr(new_rules, field)})
        )
    wanted, result = before.after(change), before
    if restriction := Restriction.of(change, before):
        restriction = msgspec.json.decode(msgspec.json.encode(restriction), type=Restriction)
        result = before.after(restriction.change_for(before))
        assert openings(result.after(restriction.change_for(result))) == openings(result)
        assert restriction.is_whole == (result == wanted)
    assert openings(result) <= openings(before) & openings(wanted)
    if wanted == before:
        assert restriction is None
