import pytest

from harness import eventually
from veingate.api.sim import SimClock


@pytest.fixture
def office(make_door):
    """Ana is on the staff's hours, and Ben has none. It is Friday 26 March 2027, 09:00."""
    door = make_door('[site]\ntimezone = "Europe/London"').start()
    door.run("schedule", "set", "office", "mon-fri 08:00-18:00")
    door.run("group", "set", "Staff", "--schedule", "office")
    door.add("ana", 1, "--group", "staff")
    door.add("ben", 2, "--group", "always")
    door.run("clock", "set", "2027-03-26 09:00")
    return door


def test_hours_and_holidays_hold_across_daylight_saving(office):
    assert office.present(1)["granted"]
    office.run("clock", "set", "2027-03-29T07:30Z")  # 08:30 in London, now that summer time began
    assert office.present(1)["granted"]
    office.run("clock", "set", "2027-03-29T17:30Z")
    assert office.present(1)["reason"] == "outside-hours"
    assert "18:30" in office.run("why", "ana")
    assert "outside their group's hours" in office.run("why", "ana", "--at", "today 18:35")

    office.run("holiday", "add", "2027-03-30", "2027-03-31", "--name", "Spring")
    assert office.json("why", "ana", "--at", "wed 10:00")["reason"] == "holiday"
    assert office.json("why", "ben", "--at", "wed 10:00")["granted"]
    office.run("holiday", "remove", "2027-03-31", "--yes")
    assert office.json("why", "ana", "--at", "wed 10:00")["granted"]


def test_an_untrusted_clock_stops_only_what_depends_on_it(office):
    office.run("rules", "set", "--hold-open", "office")
    assert office.outputs()["coil"]
    office.ask(SimClock(trusted=False))
    assert not office.outputs()["coil"]
    assert "clock set" in office.run("status")
    assert office.present(1)["reason"] == "clock-untrusted"
    assert office.present(2)["granted"]
    assert "trusted" in office.refused("retention")
    office.run("clock", "set", "2027-03-26 09:00")
    assert office.present(1)["granted"]
    assert office.restart().json("clock")["time"].startswith("2027-03-26T09")


def test_a_scheduled_hold_yields_to_lockdown_and_ends_on_time(office):
    office.run("rules", "set", "--hold-open", "office")
    office.run("door", "lockdown")
    assert not office.outputs()["relay"]
    assert "schedule keeps it unlocked" in office.run("door", "normal")
    office.run("clock", "set", "2027-03-26 17:59:59")
    eventually(lambda: not office.outputs()["relay"])


def test_a_holiday_ends_an_overnight_hold_open_but_cuts_no_night_shift_short(office):
    office.run("schedule", "set", "office", "daily 22:00-06:00; holidays all day")
    office.run("schedule", "set", "bar", "daily 20:00-02:00")
    office.run("rules", "set", "--hold-open", "bar")
    office.run("holiday", "add", "2027-04-07")
    for moment, held_open, admitted in [
        ("2027-04-06 23:50", True, True),
        ("2027-04-07 00:00", False, True),
        ("2027-04-07 23:50", False, True),
        ("2027-04-08 00:30", False, True),
        ("2027-04-08 06:00", False, False),
        ("2027-04-09 00:30", True, True),
    ]:
        office.run("clock", "set", moment)
        assert office.outputs()["coil"] == held_open, moment
        assert office.json("why", "ana")["granted"] == admitted, moment
    assert "whole day" in office.refused("holiday", "add", "2027-12-24 13:00")


def test_valid_dates_honour_their_times_of_day(office):
    visit = ["--valid-from", "2027-03-26 10:00", "--valid-until", "2027-03-26T14:30+02:00"]
    assert office.json("person", "edit", "ben", *visit)["valid_until"] == "2027-03-26 12:30"
    office.restart()
    for moment, reason in [("09:58", "not-yet-valid"), ("10:00", None), ("12:30", "expired")]:
        office.run("clock", "set", f"2027-03-26 {moment}")
        assert office.present(2)["reason"] == reason
    office.run("person", "edit", "ben", "--valid-until", "2027-03-26")
    assert office.json("why", "ben", "--at", "2027-03-26 23:59:59")["granted"]

    office.run("person", "edit", "ben", "--valid-until", "2027-10-31 01:30")  # 01:10 comes twice
    assert office.json("why", "ben", "--at", "2027-10-31T00:10Z")["granted"]
    assert office.json("why", "ben", "--at", "2027-10-31T01:10Z")["reason"] == "expired"


def test_with_groups_in_use_nobody_joins_always_by_default(office):
    assert "--group GROUP" in office.refused("person", "add", "cy", "--name", "Cy")
    assert [person["id"] for person in office.json("person", "list")] == ["ana", "ben"]


def test_what_is_in_use_cannot_be_removed(office):
    assert "the group staff" in office.refused("schedule", "remove", "office", "--yes")
    assert "not empty" in office.refused("group", "remove", "staff", "--yes")
    assert "built-in" in office.refused("group", "set", "always", "--schedule", "office")
    assert "Did you mean 'office'" in office.refused("group", "set", "x", "--schedule", "ofice")
    office.run("person", "remove", "ana", "--yes")
    office.run("group", "remove", "staff", "--yes")
    office.run("schedule", "remove", "office", "--yes")
    assert office.json("schedule", "list") == []


def test_the_two_finger_rule_needs_two_fingers_of_one_person(office):
    office.enrol("ana", 3, "left-index")
    office.run("rules", "set", "--two-fingers", "yes")
    reasons = [office.present(seed)["reason"] for seed in (2, 1, 1, 3, 3)]
    assert reasons == ["one-finger", "second-finger", "second-finger", None, "second-finger"]


def test_a_clock_that_jumps_moves_no_unlock_timer(door):
    door.run("door", "unlock", "--seconds", "300")
    door.jump(days=400)
    assert door.outputs()["coil"]
    door.run("door", "normal")
    door.run("door", "unlock", "--seconds", "1")
    door.jump(days=-800)
    eventually(lambda: not door.outputs()["relay"])
