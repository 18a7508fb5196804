import csv
import getpass
import io
import json
import time

from veingate.access.people import Activity
from veingate.store.keys import read_keys
from veingate.store.store import Store


def test_a_person_from_first_day_to_last(door):
    door.run("person", "add", "007", "--name", "Søren Núñez")
    door.enrol("007", 1)
    door.enrol("007", 2, "left-index")
    assert door.present(2)["finger"] == "left-index"
    assert [one["id"] for one in door.json("person", "search", "soren", "NUNEZ")] == ["007"]

    door.run("person", "suspend", "007")
    assert door.present(1)["reason"] == "suspended"
    door.run("person", "resume", "007")
    door.run("person", "edit", "007", "--valid-until", "2020-01-31")
    assert door.present(1)["reason"] == "expired"
    door.run("person", "edit", "007", "--valid-until", "", "--valid-from", "2999-01-01")
    assert door.present(1)["reason"] == "not-yet-valid"
    door.run("person", "edit", "007", "--valid-from", "", "--id", "jose")
    assert door.present(1)["person"] == "jose"

    door.run("person", "remove", "jose", "--finger", "left-index", "--yes")
    assert door.present(2)["reason"] == "stranger"
    assert "--yes" in door.refused("person", "remove", "jose")
    assert door.present(1)["granted"]
    door.run("person", "remove", "jose", "--yes")
    assert door.present(1)["reason"] == "stranger"
    assert door.json("person", "list") == []
    commands = [event for event in door.events() if event["kind"].startswith("person-")]
    assert {event["actor"] for event in commands} == {getpass.getuser()}


def test_mistakes_are_named_and_change_nothing(door):
    door.add("ana", 1, "--card", "7")
    door.add("ben")
    before = door.json("person", "list")
    for words, cause in [
        (["add", "ANA", "--name", "Another"], "taken by Ana"),
        *(
            (["add", f"a{unseen}na", "--name", "Another"], "taken by Ana")
            for unseen in "\u200b\u200d\u00ad\u2060\ufe0f\u3164\U000e0041"
        ),
        (["add", "ａｎａ", "--name", "Another"], "taken by Ana"),
        (["edit", "ben", "--id", "an\u200ca"], "taken by Ana"),
        (["add", "\u2060", "--name", "Cy"], "ID is blank"),
        (["add", "cy", "--name", " "], "name is blank"),
        (["add", "cy", "--name", "Cy\x1b[2J"], "control character"),
        (["add", "cy", "--name", "Cy", "--group", "alway"], "Did you mean 'always'"),
        (["add", "cy", "--name", "Cy", "--group", ""], "group is blank"),
        (["add", "cy", "--name", "Cy", "--card", "7"], "belongs to 'ana'"),
        (["edit", "ben", "--valid-until", "01/02/2030"], "1 February 2030 or 2 January 2030"),
        (["edit", "ben", "--valid-from", "2030-01-02", "--valid-until", "2030-01-01"], "after"),
        (["suspend", "ben", "anna"], "Did you mean 'ana'"),
    ]:
        assert cause in door.refused("person", *words)
    assert "as ana's right-index" in door.enrol("ben", 1, status=1)
    assert "--replace" in door.enrol("ana", 3, status=1)
    images = door.captures(2)
    assert "--consent" in door.refused("enrol", "ben", "--finger", "left-ring", "--images", *images)
    mixed = ["--finger", "left-ring", "--consent", "--images", *images, door.captures(4)[0]]
    assert "finger-4-0.png" in door.refused("enrol", "ben", *mixed)
    assert door.json("person", "list") == before


def test_replacing_a_finger_erases_the_old_one(door):
    door.add("ana", 1)
    door.enrol("ana", 1, "right-index", "--replace")
    door.enrol("ana", 2, "right-index", "--replace")
    assert not door.present(1)["granted"]
    assert door.present(2)["granted"]


def test_the_unenrolled_and_the_dormant_are_listed(door):
    door.add("ana", 1)
    door.add("ben")

    def listed(flag):
        return [one["id"] for one in door.json("person", "list", flag)]

    assert (listed("--unenrolled"), listed("--dormant")) == (["ben"], [])
    door.jump(days=91)
    door.present(1)
    assert listed("--dormant") == ["ben"]


def test_text_stays_text(door):
    name = "=cmd|' /C calc'!A0 [red]; DROP TABLE people;--"
    door.run("person", "add", "--name", name, "--", "-1'\"")
    assert name in door.run("person", "list")
    assert json.loads(door.run("log", "--json").splitlines()[-1])["name"] == name
    row = list(csv.DictReader(io.StringIO(door.run("log", "--csv")[1:])))[-1]
    assert (row["person"], row["name"]) == ("'-1'\"", f"'{name}")
    assert "\x1b" not in door.refused("person", "show", "\x1b[2J")


def test_status_names_someone_whose_scores_are_sinking_until_they_enrol_again(door):
    door.add("ana", 1)
    door.stop()
    activity = Activity()
    for margin in [10.0] * 10 + [2.0] * 8:
        assert activity.matches > 10 or not activity.sinking
        activity = activity.after_match(time.time(), margin)
    with Store(door.home.database, read_keys(door.home.key)).writing() as records:
        records.put("activity", records.roster().find("ana").uuid, activity)
    assert "Sinking scores, to enrol again with --replace: ana" in door.start().run("status")
    door.enrol("ana", 1, "right-index", "--replace")
    assert "Sinking" not in door.run("status")


def test_each_holder_of_an_id_that_is_given_out_again_keeps_a_history_of_their_own(door):
    for _ in range(2):
        door.add("4")
        door.run("person", "remove", "4", "--yes")
    door.add("4")
    added = [event["person"] for event in door.events("--kind", "person-added")]
    assert added == ["4 (former)", "4 (former 2)", "4"]
    door.run("person", "forget", "4", "--yes")
    assert [event["person"] for event in door.events("--kind", "person-added")] == [None, None, "4"]


def test_a_null_note_head_does_not_make_a_new_id(door):
    door.add("zed")
    assert "taken by" in door.refused("person", "add", "ze\U0001d159d", "--name", "Other")
