"""The entry decision, with no daemon: inputs and the time go in, and effects come out."""

from datetime import UTC, date, datetime, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from veingate.access import entry as machine
from veingate.access.attempts import Attempt
from veingate.access.decision import refusal
from veingate.access.door import Door, DoorSettings, Sound, Switches
from veingate.access.entry import (
    Admit,
    Announce,
    Arrived,
    Entry,
    Left,
    Log,
    PanelAnswered,
    SendCard,
    Show,
    SightLost,
    Situation,
    StillThere,
)
from veingate.access.people import EnrolledFinger, Person
from veingate.access.roster import Change, Roster
from veingate.access.rules import Rules
from veingate.access.schedule import Schedule, Window

MONDAY_NOON = datetime(2030, 3, 4, 12, tzinfo=UTC)
DOOR = Door(switches=Switches())
MORNINGS = Rules(groups={"staff": "am"}, schedules={"am": Schedule((Window(0, 480, 660),))})


def finger(name, duress=False):
    return EnrolledFinger(
        uuid=name, name=name, duress=duress, consent_at=0, consent_taken_by="root"
    )


def person(name, **fields):
    fingers = (finger("index"), finger("middle"), finger("duress", duress=True))
    usual = {"group": "always", "added_at": 0, "fingers": fingers, "card": 7}
    return Person(uuid=name, id=name, name=name, **usual | fields)


def situation(*, rules=None, ana=None, **fields):
    people = [person("ana", **ana or {}), person("ben", card=9)]
    roster = Roster().after(Change(people=people, rules=rules))
    return Situation(**{"roster": roster, "door": DOOR, "moment": MONDAY_NOON} | fields)


def small_cards(card):
    return card < 100


class Visit:
    """A door's entry machine, with a clock that moves only when the test moves it."""

    def __init__(self, **fields):
        self.entry, self.now, self.situation = Entry(), 1000.0, situation(**fields)

    def feed(self, happening):
        self.entry, effects = machine.step(
            self.entry, happening, self.now, self.situation, DoorSettings()
        )
        return effects

    def show(self, label="ana/index", **fields):
        self.feed(Left())
        self.feed(Arrived())
        usual = {"outcome": "match", "seen_at": self.now, "live": True, "label": label}
        return self.feed(Attempt(**usual | fields))

    def fail(self, times):
        for _ in range(times):
            self.now += 10
            effects = self.show(None, outcome="stranger")
        return effects


def only(kind, effects):
    (effect,) = (effect for effect in effects if isinstance(effect, kind))
    return effect


def reason(effects):
    return only(Announce, effects).decision.reason


def test_a_live_match_is_admitted_once():
    visit = Visit()
    effects = visit.show()
    decision = effects[0].decision
    assert effects == [Admit(decision), Show("granted"), Announce(decision)]
    assert (decision.person.id, decision.credential.name) == ("ana", "index")
    assert visit.feed(decision.attempt) == []


@pytest.mark.parametrize(
    ("expected", "fields"),
    [
        ("out-of-service", {"in_service": False}),
        ("lockdown", {"door": replace(DOOR, lockdown=True)}),
        ("tamper", {"door": replace(DOOR, tampered=True)}),
        ("suspended", {"ana": {"suspended": True}}),
        ("clock-untrusted", {"ana": {"valid_until": date(2031, 1, 1)}, "moment": None}),
        ("not-yet-valid", {"ana": {"valid_from": date(2030, 3, 5)}}),
        ("expired", {"ana": {"valid_until": date(2030, 3, 3)}}),
        ("outside-hours", {"ana": {"group": "staff"}, "rules": MORNINGS}),
        (
            "holiday",
            {
                "ana": {"group": "staff"},
                "rules": replace(MORNINGS, holidays={MONDAY_NOON.date(): ""}),
                "moment": MONDAY_NOON.replace(hour=9),
            },
        ),
        ("one-finger", {"ana": {"fingers": (finger("index"),)}, "rules": Rules(two_fingers=True)}),
        ("no-card", {"ana": {"card": None}, "panel_accepts": small_cards}),
        ("no-card", {"ana": {"card": 100}, "panel_accepts": small_cards}),
    ],
)
def test_a_match_without_the_right_is_refused_and_is_no_failure(expected, fields):
    visit = Visit(**fields)
    effects = visit.show()
    decision = effects[0].decision
    assert effects == [Log("denied", decision), Show("denied"), Announce(decision)]
    assert decision.reason == expected
    assert visit.entry.failures.count == 0


@pytest.mark.parametrize(
    ("fields", "expected", "answer", "failures"),
    [
        ({"outcome": "stranger"}, "stranger", "denied", 1),
        ({"label": "ana/removed"}, "stranger", "denied", 1),
        ({"live": False}, "not-live", "denied", 1),
        ({"outcome": "unusable"}, "unusable", "try-again", 0),
        ({"seen_at": 997.0}, "late", "try-again", 0),
        ({"outcome": "enrolling"}, "enrolling", "denied", 0),
    ],
)
def test_anything_but_a_fresh_live_match_is_refused(fields, expected, answer, failures):
    visit = Visit()
    effects = visit.show(**fields)
    assert (only(Log, effects).decision.reason, only(Show, effects).answer) == (expected, answer)
    assert visit.entry.failures.count == failures


@pytest.mark.parametrize(("advice", "answer"), [("", "next"), ("Press less.", "try-again")])
def test_the_finger_that_is_being_enrolled_is_not_logged(advice, answer):
    effects = Visit().show(None, outcome="enrolling", advice=advice)
    assert effects[:-1] == [Show(answer)]


def test_hours_admit_and_somebody_without_a_finger_is_told_so():
    nine = MONDAY_NOON.replace(hour=9)
    assert only(Admit, Visit(ana={"group": "staff"}, rules=MORNINGS, moment=nine).show())
    assert refusal(person("ana", fingers=()), Rules(), DOOR, nine) == "not-enrolled"


def test_an_end_in_the_hour_that_comes_twice_means_the_first_time():
    ana = {"valid_until": date(2030, 10, 27), "valid_until_time": time(2, 30)}
    first = datetime(2030, 10, 27, 2, 15, tzinfo=ZoneInfo("Europe/Berlin"))
    assert reason(Visit(ana=ana, moment=first).show()) is None
    assert reason(Visit(ana=ana, moment=first.replace(fold=1)).show()) == "expired"


def test_the_log_names_what_was_unusual():
    effects = Visit(rules=Rules(liveness="log-only")).show("ana/duress", live=False, score=3.14159)
    detail = only(Admit, effects).decision.log_detail(denied=False)
    assert detail == {"finger": "duress", "score": 3.14, "live": False, "duress": True}
    effects = Visit().show(None, outcome="stranger", score=1.0, advice="Wipe it.")
    detail = only(Log, effects).decision.log_detail(denied=True)
    assert detail == {"reason": "stranger", "advice": "Wipe it."}


def test_the_fifth_failure_sounds_the_alarm_and_old_failures_are_forgotten():
    visit = Visit()
    assert Sound("repeated-failures") not in visit.fail(4)
    assert Sound("repeated-failures") in visit.fail(1)
    visit.now += 120
    assert Sound("repeated-failures") not in visit.fail(4)


@pytest.mark.parametrize(("failures", "pause"), [(5, 1), (7, 3), (30, 5)])
def test_a_waiting_match_needs_a_sighting_from_after_the_pause(failures, pause):
    visit = Visit()
    visit.fail(failures)
    assert visit.show() == []
    ends_at = visit.now + pause
    visit.now = ends_at + 0.1
    assert visit.feed(StillThere(ends_at - 0.01)) == []
    assert only(Admit, visit.feed(StillThere(ends_at)))
    assert only(Admit, visit.show())


def test_a_sighting_that_comes_late_or_from_the_future_proves_nothing():
    visit = Visit()
    visit.fail(9)
    visit.show()
    assert visit.feed(StillThere(visit.now + 6)) == []
    visit.now += 9
    assert visit.feed(StillThere(visit.now - 3)) == []


@pytest.mark.parametrize(
    ("happening", "expected"), [(Left(), "slowed"), (SightLost(), "late"), (Arrived(), "late")]
)
def test_a_waiting_match_is_dropped_when_the_finger_may_have_gone(happening, expected):
    visit = Visit()
    visit.fail(5)
    assert visit.show("ana/duress") == [Sound("duress")]
    assert reason(visit.feed(happening)) == expected
    visit.now += 5
    assert visit.feed(StillThere(visit.now)) == []


def test_rights_are_those_at_the_end_of_the_pause():
    visit = Visit()
    visit.fail(5)
    visit.show()
    visit.now += 1
    visit.situation = situation(ana={"suspended": True})
    assert reason(visit.feed(StillThere(visit.now))) == "suspended"


@pytest.mark.parametrize(
    ("second", "seconds", "expected"),
    [
        ("ana/middle", 15, None),
        ("ana/middle", 15.1, "second-finger"),
        ("ana/index", 1, "second-finger"),
        ("ben/middle", 1, "second-finger"),
    ],
)
def test_two_fingers_are_different_and_one_persons_and_close_in_time(second, seconds, expected):
    visit = Visit(rules=Rules(two_fingers=True))
    assert only(Log, visit.show()).kind == "first-finger"
    visit.now += seconds
    assert reason(visit.show(second)) == expected


def test_a_first_finger_counts_once_and_only_while_it_is_enrolled():
    rules = Rules(two_fingers=True)
    visit = Visit(rules=rules)
    reasons = [reason(visit.show(f"ana/{name}")) for name in ("index", "middle", "index")]
    assert reasons == ["second-finger", None, "second-finger"]
    visit.situation = situation(rules=rules, ana={"fingers": (finger("middle"), finger("ring"))})
    assert reason(visit.show("ana/middle")) == "second-finger"


@pytest.mark.parametrize(("duress_card", "sent"), [(8, 8), (None, 7), (100, 7)])
def test_a_duress_finger_in_a_pair_sends_the_duress_number_if_it_can(duress_card, sent):
    rules = Rules(two_fingers=True)
    visit = Visit(rules=rules, ana={"duress_card": duress_card}, panel_accepts=small_cards)
    assert visit.show("ana/duress")[0] == Sound("duress")
    assert only(SendCard, visit.show()).card == sent


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, None),
        ({"in_service": False}, "out-of-service"),
        ({"roster": Roster()}, "removed"),
        ({"ana": {"suspended": True}}, "suspended"),
        ({"ana": {"card": 8}}, "no-card"),
    ],
)
def test_a_number_that_waits_for_the_panel_is_checked_again(change, expected):
    sent = only(SendCard, Visit(panel_accepts=small_cards).show())
    assert machine.objection(sent, situation(panel_accepts=small_cards, **change)) == expected


@pytest.mark.parametrize(
    ("why", "answer"), [(None, "ready"), ("not-taken", "try-again"), ("lockdown", "denied")]
)
def test_what_became_of_the_number_is_shown(why, answer):
    visit = Visit(panel_accepts=small_cards)
    decision = only(SendCard, visit.show()).decision
    logged = [Log("denied", replace(decision, reason=why))] if why else []
    assert visit.feed(PanelAnswered(decision, why)) == [*logged, Show(answer)]


def test_a_credential_need_not_be_a_finger():
    class Badge(NamedTuple):
        name: str
        duress: bool

    class Badges(NamedTuple):
        rules: Rules
        owner: Person

        def holder(self, label):
            return (self.owner, Badge("badge", False)) if label == "41" else None

    assert only(Admit, Visit(roster=Badges(Rules(), person("cy"))).show("41"))
    suspended = Badges(Rules(), person("cy", suspended=True))
    assert reason(Visit(roster=suspended).show("41")) == "suspended"


def mostly(usual, *others):
    return st.sampled_from([usual] * 3 * len(others) + list(others))


SITUATIONS = st.builds(
    situation,
    rules=st.builds(Rules, two_fingers=mostly(False, True), liveness=mostly("enforce", "log-only")),
    ana=mostly({}, {"suspended": True}, {"valid_until": date(2030, 1, 1)}, {"card": None}),
    door=mostly(DOOR, replace(DOOR, lockdown=True), replace(DOOR, tampered=True)),
    in_service=mostly(True, False),
    panel_accepts=mostly(None, small_cards),
)
AGES = mostly(0.0, 0.4, 2.5)  # In the drawn inputs, `seen_at` holds how long ago that was.
ATTEMPTS = st.builds(
    Attempt,
    outcome=mostly("match", "stranger", "unusable", "enrolling"),
    seen_at=AGES,
    label=st.sampled_from(["ana/index", "ana/middle", "ana/duress", "ben/index", "nobody", None]),
    live=mostly(True, False),
)
STRAYS = st.sampled_from([Arrived(), Left(), SightLost()]) | ATTEMPTS
SIGHTINGS = st.lists(st.builds(StillThere, AGES), max_size=3)
PLACEMENTS = st.builds(lambda attempt, seen: [Arrived(), attempt, *seen], ATTEMPTS, SIGHTINGS)
STORIES = st.lists(
    st.tuples(PLACEMENTS | st.lists(STRAYS, max_size=2), SITUATIONS, mostly(0.5, 0.0, 2.0, 16.0)),
    min_size=4,
    max_size=12,
)


@seed(15)
@settings(max_examples=200, deadline=None, database=None)
@given(mostly(5, 0, 8), STORIES)
def test_nobody_gets_in_without_every_condition(failures, story):
    visit = Visit()
    if failures:
        visit.fail(failures)
    failed_at, may_decide, accepted = visit.now, False, []
    for happenings, visit.situation, seconds in story:
        rules, door = visit.situation.roster.rules, visit.situation.door
        for happening in happenings:
            visit.now += seconds
            if isinstance(happening, Attempt | StillThere):
                happening = replace(happening, seen_at=visit.now - happening.seen_at)
            effects = visit.feed(happening)
            decisions = [effect.decision for effect in effects if isinstance(effect, Announce)]
            openings = [effect for effect in effects if isinstance(effect, Admit | SendCard)]
            assert len(decisions) <= may_decide
            assert len(openings) == sum(decision.reason is None for decision in decisions)
            may_decide = may_decide and not decisions and happening != Left()
            may_decide = may_decide or happening == Arrived()
            for decision in decisions:
                if decision.reason in (None, "second-finger", "stranger", "not-live"):
                    assert visit.now - happening.seen_at <= 2
                    assert failures < 5 or happening.seen_at >= failed_at + min(failures - 4, 5)
                if decision.reason in ("stranger", "not-live"):
                    failures = failures + 1 if visit.now - failed_at < 120 else 1
                    failed_at = visit.now
                if decision.reason == "second-finger":
                    accepted = [(decision.attempt.label, visit.now)]
            for opening in openings:
                attempt = opening.decision.attempt
                holder, _ = visit.situation.roster.holder(attempt.label)
                assert attempt.outcome == "match"
                assert attempt.live or rules.liveness == "log-only"
                assert visit.situation.in_service and not door.lockdown and not door.tampered
                assert not holder.suspended and not holder.valid_until
                assert isinstance(opening, Admit) == (visit.situation.panel_accepts is None)
                if rules.two_fingers:
                    first, shown_at = accepted.pop()
                    assert first != attempt.label and first.startswith(f"{holder.uuid}/")
                    assert visit.now - shown_at <= 15
                failures = 0
