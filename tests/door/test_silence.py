"""Faults that must not pass unnoticed, or open the door, or bring the daemon down."""

import sqlite3
from contextlib import closing

import pytest

from harness import eventually
from veingate.api.sim import SimClock, SimScene
from veingate.errors import VeingateError
from veingate.simulator.scene import Placement, Scene
from veingate.store.store import Store


def stage(door, **fields):
    door.ask(SimScene(Scene(**fields), list(fields)))


@pytest.mark.parametrize("upset", ["unplugged", "hung", "frozen", "watched"])
def test_a_match_that_waits_out_the_pause_is_dropped_once_the_reader_is_blind(door, upset):
    door.add("ana", 1)
    door.enrol("ana", 2, "left-index", "--duress")
    for stranger in range(100, 108):
        door.present(stranger)
    stage(door, placement=Placement(finger=2, pose=1))
    eventually(lambda: "duress" in door.status()["alarms"])  # which shows that the match waits
    watcher = door.spawn("watch") if upset == "watched" else None
    if not watcher:
        stage(door, camera_fault=upset)
    (decision,) = eventually(lambda: door.events("--kind", "granted,denied")[8:])
    if watcher:
        watcher.kill()
        watcher.communicate()
    assert (decision["kind"], decision["detail"]["reason"]) == ("denied", "late")


def test_a_stuck_exit_button_is_a_fault(make_door):
    door = make_door()
    hurry = "from veingate.access import door\ndoor.STUCK_SECONDS = 0.2\n"
    door.patch(hurry)
    door.start().switch("exit_button", closed=True)
    eventually(lambda: door.outputs()["alarm"])
    assert "exit button is stuck" in door.refused("status", "--check")
    door.switch("exit_button", closed=False)
    eventually(lambda: not door.outputs()["alarm"])
    door.run("status", "--check")


def test_a_duress_finger_is_not_one_of_the_two(door):
    door.add("ana", 1)
    door.enrol("ana", 2, "left-index", "--duress")
    door.run("rules", "set", "--two-fingers", "yes", "--yes")
    assert [door.present(seed)["reason"] for seed in (1, 2)] == ["one-finger"] * 2
    assert "must enrol another: ana" in door.run("status")
    door.enrol("ana", 3, "right-middle")
    assert [door.present(seed)["granted"] for seed in (1, 2)] == [False, True]
    assert "duress" in door.refused("status", "--check")


def test_an_untrusted_clock_is_a_fault_once_anyone_depends_on_it(door):
    door.add("ana")
    door.ask(SimClock(trusted=False))
    door.run("status", "--check")
    door.run("person", "edit", "ana", "--valid-until", "2099-01-01")
    assert "clock is not trusted" in door.refused("status", "--check")
    eventually(lambda: door.outputs()["alarm"], seconds=180)  # longer on a machine just booted
    door.ask(SimClock(trusted=True))
    door.run("status", "--check")


def test_status_names_those_whose_fingers_are_kept_long_after_their_end(door):
    door.run("clock", "set", "2030-03-04 12:00")
    door.add("ana", 1, "--valid-until", "2030-01-01")
    door.add("ben", 2, "--valid-until", "2030-03-01")
    door.add("cy", None, "--valid-until", "2030-01-01")
    assert "over 30 days ago: ana." in door.run("status")


def test_a_hold_beyond_the_limit_is_refused(door):
    assert "at most 365 days" in door.refused("door", "hold", "--for", "9999999d")
    door.run("door", "hold", "--for", "365d")
    assert "The hold ends" in door.run("status")


def test_a_reply_that_cannot_be_encoded_fails_only_its_command(make_door):
    door = make_door()
    door.patch(
        "import logging\n"
        "from veingate.api.people import PeopleHandlers\n"
        "PeopleHandlers.profile = lambda *_: object()\n"
        "logging.disable()\n"
    )
    assert "daemon failed" in door.start().refused("person", "add", "ana", "--name", "Ana")
    assert door.status()["people"] == 1


@pytest.mark.parametrize(
    "sql", ["SELEC 1", "SELECT * FROM persons", "SELECT ?", "INSERT INTO people VALUES (1, NULL)"]
)
def test_a_mistake_in_a_query_is_not_damage(tmp_path, sql):
    store = Store(tmp_path / "door.db", [bytes(32)])
    store.open()
    with pytest.raises(VeingateError, match="mistake"), store.writing() as records:
        records.connection.execute(sql)
    store.check()
    store.database.close()
    with closing(sqlite3.connect(store.database.path)) as database:
        database.execute("DROP TABLE people")
    with pytest.raises(VeingateError, match="is damaged"):
        store.check()
