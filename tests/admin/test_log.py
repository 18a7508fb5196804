import json
import sqlite3
from contextlib import closing

import pytest

from harness import eventually
from veingate.api.sim import SimClock


def test_the_log_filters_by_person_kind_and_time(door):
    door.add("ana", 1)
    door.add("ben")
    door.present(1)
    door.jump(days=3)
    door.present(9)

    def kinds(*words):
        return [event["kind"] for event in door.events(*words)]

    assert kinds("--person", "ana") == ["person-added", "enrolled", "granted"]
    assert kinds("--kind", "granted,denied") == ["granted", "denied"]
    assert kinds("--kind", "granted,denied", "--since", "1d") == ["denied"]
    assert kinds("--kind", "granted,denied", "--until", "yesterday") == ["granted"]
    assert kinds("--person", "ana", "--last", "1") == ["granted"]
    assert kinds("--since", "2999-01-01") == []
    assert "Did you mean 'granted'" in door.refused("log", "--kind", "grant")


def test_following_shows_events_as_they_happen(door):
    follower = door.spawn("log", "--follow", "--json")
    assert json.loads(follower.stdout.readline())["kind"] == "started"
    door.run("door", "lockdown")
    assert json.loads(follower.stdout.readline())["kind"] == "lockdown"
    follower.kill()
    follower.communicate()


def test_a_reader_that_stalls_holds_up_neither_changes_nor_erasure(door, tmp_path):
    (tmp_path / "all.csv").write_text("id,name\n" + "".join(f"{n},P {n}\n" for n in range(5000)))
    door.run("person", "import", tmp_path / "all.csv")
    pager = door.spawn("log", "--json")
    pager.stdout.readline()
    door.run("person", "remove", "17", "--yes")
    assert len(pager.stdout.readlines()) == 5001
    pager.communicate()


@pytest.mark.parametrize(
    ("meddling", "finding"),
    [
        ("UPDATE events SET actor = 'ben' WHERE seq = 3", "event 3 was edited"),
        ("UPDATE events SET time = time - 1 WHERE seq = 3", "event 3 was edited"),
        ("UPDATE events SET door = 'another' WHERE seq = 3", "event 3 was edited"),
        ("UPDATE events SET door = NULL WHERE seq = 3", "event 3 was edited"),
        ("DELETE FROM events WHERE seq = 3", "event 3 is missing"),
        ("DELETE FROM events WHERE seq < 3", "events 1 to 2 are missing"),
        ("DELETE FROM events WHERE seq > 3", "are missing"),
        ("UPDATE events SET seq = -seq WHERE seq IN (2, 3); "
         "UPDATE events SET seq = 5 + seq WHERE seq < 0", "event 2 was edited or moved"),
        ("INSERT INTO events SELECT 99, uuid, time, kind, person, actor, detail, mac, door "
         "FROM events WHERE seq = 2", "does not verify"),
        ("DELETE FROM former", "record is gone"),
    ],
)  # fmt: skip
def test_verify_finds_meddling_also_after_an_erasure(door, meddling, finding):
    door.add("ana")
    door.add("ben")
    door.run("person", "remove", "ana", "--yes")
    assert door.json("log", "verify")["ok"]
    door.stop()
    with closing(sqlite3.connect(door.home.database)) as database:
        database.executescript(meddling)
    assert finding in door.start(ready=False).refused("log", "verify")


def test_a_jump_in_time_erases_nothing_unconfirmed(door):
    door.add("ana", 1)
    door.add("ben")
    door.run("rules", "set", "--keep-events-days", "30", "--keep-dormant-days", "100", "--yes")
    door.jump(days=200)
    eventually(lambda: "veingate retention" in door.run("status"))
    assert door.present(1)["granted"]
    due = door.json("retention")
    assert (due["people"], due["events"]) == (["ben"], 5)

    door.run("retention", "--erase", "--yes")
    assert [one["id"] for one in door.json("person", "list")] == ["ana"]
    assert door.events()[0]["kind"] == "granted"
    assert door.json("log", "verify")["ok"]
    with closing(sqlite3.connect(door.home.database)) as database:
        database.executescript("DELETE FROM events WHERE seq = 6")
    assert "event 6 is missing" in door.refused("log", "verify")


def test_what_falls_due_while_the_clock_is_steady_goes_by_itself(door):
    door.add("ana")
    door.ask(SimClock(jump_seconds=86_400 - 30))
    door.add("ben")
    door.ask(SimClock(jump_seconds=45))  # within what counts as steady
    door.run("rules", "set", "--keep-events-days", "1", "--keep-dormant-days", "1", "--yes")
    eventually(lambda: door.events("--kind", "log-pruned"))
    assert [one["id"] for one in door.json("person", "list")] == ["ben"]
    assert door.json("log", "verify")["ok"]
