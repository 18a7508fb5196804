"""What release 0.1.0 stored, as `make.py` had it write, opens whole and keeps its meaning."""

import gzip
import json
from collections import Counter
from pathlib import Path

import pytest

from harness import eventually
from veingate.api.log import Why
from veingate.store.event_log import EventLog
from veingate.store.keys import read_keys
from veingate.store.store import Store
from veingate.vision.calibration import Calibration

RELEASE = Path(__file__).with_name("0.1.0")
CONFIG = '[site]\ntimezone = "Europe/London"'
LOGGED = [json.loads(line) for line in (RELEASE / "log.jsonl").read_text().splitlines()]
DEFAULTS = {
    "group": "always",
    "suspended": False,
    "awaiting_enrolment": False,
    "valid_from": None,
    "valid_until": None,
    "fingers": [],
    "duress_fingers": [],
    "card": None,
    "duress_card": None,
}
PEOPLE = {
    "ana": {
        "name": "Ana Testperson",
        "group": "staff",
        "fingers": ["right-index", "left-index"],
        "duress_fingers": ["left-index"],
        "card": 100,
        "duress_card": 911,
    },
    "007": {"valid_from": "2027-03-01", "valid_until": "2027-03-31", "fingers": ["right-index"]},
    "cy": {"group": "cleaners", "awaiting_enrolment": True},
    "di": {"suspended": True},
    "E7": {"name": "Eva Plain", "group": "staff"},
    "E\u200b7": {"name": "Eli Hidden", "group": "st\u00adaff"},
}
# Someone who has no finger is refused as "not-enrolled" only if nothing else refuses them.
DECISIONS = [
    ("007", "2027-02-28 23:59:59", "not-yet-valid"),
    ("007", "2027-03-01 00:00", None),
    ("007", "2027-03-31 23:59:59", None),
    ("007", "2027-04-01 00:00", "expired"),
    ("ana", "2027-03-25 08:00", None),
    ("ana", "2027-03-25 18:00", "outside-hours"),
    ("ana", "2027-03-26 12:00", "holiday"),
    ("cy", "2027-03-25 05:59", "not-enrolled"),
    ("cy", "2027-03-25 12:00", "outside-hours"),
    ("di", "2027-03-25 12:00", "suspended"),
    ("E7", "2027-03-25 12:00", "not-enrolled"),
    ("E\u200b7", "2027-03-25 12:00", "outside-hours"),
    ("gone", "2027-03-25 12:00", "removed"),
]


def with_released_data(make_door):
    door = make_door(CONFIG)
    door.home.state.mkdir()
    door.home.key.write_bytes((RELEASE / "key").read_bytes())
    door.home.key.chmod(0o600)
    door.home.database.write_bytes(gzip.decompress((RELEASE / "veingate.db.gz").read_bytes()))
    return door


@pytest.fixture
def upgraded(make_door):
    return with_released_data(make_door).start()


def check_people_and_rules(door):
    door.run("clock", "set", "2027-03-02 09:00")
    found = {person["id"]: person for person in door.json("person", "list")}
    assert found.keys() == PEOPLE.keys()
    for person_id, fields in PEOPLE.items():
        expected = DEFAULTS | fields
        assert {name: found[person_id][name] for name in expected} == expected
    for person_id, moment, reason in DECISIONS:
        assert door.ask(Why(person_id, moment))["reason"] == reason, (person_id, moment)
    assert door.ask(Why("ana", "2027-03-06 11:00"))["held_open"]
    assert door.json("rules")["dormant_days"] == 60
    assert door.json("holiday", "list") == [{"date": "2027-03-26", "name": "Good Friday"}]


def check_fingers(door):
    # A later encoder has to rebuild their codes from the samples first.
    eventually(lambda: door.status()["ready"] and "rebuilt" not in str(door.status()["attention"]))
    results = [door.present(seed) for seed in (1, 3, 2, 9)]
    assert [(result["person"], result["granted"]) for result in results] == [
        ("ana", True),
        ("007", True),
        ("ana", True),
        (None, False),
    ]
    assert "duress" in [event["detail"]["alarm"] for event in door.events("--kind", "alarm")]


def test_the_database_opens_whole(upgraded):
    check_people_and_rules(upgraded)
    assert upgraded.status()["faults"] == []
    assert upgraded.json("person", "show", "007")["last_seen"].startswith("2027-03-01T09:00")
    for now, then in zip(upgraded.events()[: len(LOGGED)], LOGGED, strict=True):
        assert {name: now[name] for name in then} == then
    check_fingers(upgraded)
    assert upgraded.json("log", "verify")["ok"]


def test_the_samples_and_the_calibration_are_enough_without_the_cached_codes(upgraded):
    upgraded.stop()
    with Store(upgraded.home.database, read_keys(upgraded.home.key)).writing() as records:
        records.clear("codes")
        assert Calibration.decode(records.rig_record("calibration")).version
    upgraded.start().run("clock", "set", "2027-03-02 09:00")
    check_fingers(upgraded)


def test_ids_that_differ_by_an_invisible_character_can_be_told_apart_and_mended(upgraded):
    assert "$'E\\u200b7'" in upgraded.run("person", "list")
    assert "taken by" in upgraded.refused("person", "add", "E\u20607", "--name", "Third")
    suspended = upgraded.json("person", "suspend", "E7")
    assert [person["name"] for person in suspended] == ["Eva Plain", "Eli Hidden"]
    upgraded.run("person", "edit", "E\u200b7", "--valid-until", "2027-01-01")
    upgraded.run("person", "edit", "E7", "--id", "E8")
    assert upgraded.json("person", "show", "E7")["name"] == "Eli Hidden"


def test_the_backup_restores_onto_a_new_door(make_door):
    door = make_door(CONFIG).start()
    door.env["VEINGATE_PASSPHRASE"] = "released"
    door.run("restore", RELEASE / "door.backup", "--yes")
    check_people_and_rules(door)
    granted = door.events("--kind", "granted")
    assert [event["person"] for event in granted] == ["ana", "007"]
    check_fingers(door)
    assert door.json("log", "verify")["ok"]


def test_the_migration_splits_the_rules_and_gives_every_shared_record_a_revision(upgraded):
    upgraded.stop()
    with Store(upgraded.home.database, read_keys(upgraded.home.key)).reading() as records:
        assert "hold_open" not in records.get("state", "rules", dict)
        assert records.roster().rules.hold_open == "market"
        revised = Counter(record.table for record in records.revised_since(0))
        doors = [entry.door for entry, _, problem in EventLog(records).walk() if not problem]
        assert doors[: len(LOGGED)] == [None] * len(LOGGED)
        assert doors[-1] == records.chain().uuid
    assert revised == {"people": len(PEOPLE), "former": 1, "samples": 3, "state": 1}


def test_a_wrong_key_leaves_the_old_format_as_it_is(make_door):
    door = with_released_data(make_door)
    door.home.key.write_text("ab" * 32)
    before = door.home.database.read_bytes()
    assert "does not fit" in door.start(ready=False).refused("status", "--check")
    assert door.home.database.read_bytes() == before
