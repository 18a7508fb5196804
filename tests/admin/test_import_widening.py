"""An import gives nobody more than they had, or what was somebody else's, unless it is asked to."""

import json

import pytest


@pytest.fixture
def site(door):
    hours = {"days": "mon-fri 08:00-18:00", "core": "mon-fri 10:00-16:00", "nights": "daily 22-6"}
    for name, text in hours.items():
        door.run("schedule", "set", name, text)
        door.run("group", "set", name, "--schedule", name)
    return door


def run_import(door, content, *words, name="staff.csv", status=0):
    (path := door.folder.with_name(name)).write_text(content)
    said = door.run("person", "import", path, "--json", *words, status=status)
    return said if status else json.loads(said)


def shown(door, person, *fields):
    found = door.json("person", "show", person)
    return tuple(found[name] for name in fields)


def test_what_would_widen_is_held_back_and_what_narrows_is_done(site):
    header = "id,name,group,valid from,valid until,card,duress card\n"
    before = "days,2030-01-01 09:00,2030-06-30 12:00"
    run_import(site, header + "".join(f"{n},P,{before},{n},1{n}\n" for n in range(1, 6)))
    after = (
        f"{header}1,P,nights,,,9,\n"
        "2,P,always,2030-01-01,2030-06-30,2,12\n"
        "3,P,core,2030-02-01,2030-05-31,,13\n"
        "4,P,,2031-01-01,2031-06-30,4,14\n"
    )
    result = run_import(site, after, "--yes", "--suspend-missing")
    fields = ("group", "valid_from", "valid_until", "card", "duress_card")
    assert list(result["withheld"]) == ["1", "2", "4"]
    assert list(result["withheld"]["1"]) == ["group", "card", "duress_card", *fields[1:3]]
    assert shown(site, "1", *fields) == (*before.split(","), 1, 11)
    assert shown(site, "2", *fields) == (*before.split(","), 2, 12)
    assert shown(site, "3", *fields) == ("core", "2030-02-01", "2030-05-31", None, 13)
    assert shown(site, "4", *fields) == (*before.split(","), 4, 14)
    assert shown(site, "5", "suspended") == (True,)
    assert "give --widen" in site.run("person", "import", site.folder.with_name("staff.csv"))

    assert run_import(site, after, "--widen")["withheld"] == {}
    assert shown(site, "1", *fields) == ("nights", None, None, 9, None)
    assert shown(site, "4", *fields) == ("days", "2031-01-01", "2031-06-30", 4, 14)


def test_a_period_that_is_over_takes_the_place_of_one_still_to_come(door):
    run_import(door, "id,name,from,until\n1,P,2090-01-01,2090-12-31\n")
    assert run_import(door, "id,name,from,until\n1,P,2020-01-01,2020-12-31\n")["withheld"] == {}
    assert shown(door, "1", "valid_from", "valid_until") == ("2020-01-01", "2020-12-31")


def test_an_overlapping_renewal_takes_nothing_away_today(door):
    header = "id,name,from,until\n"
    present = "1,P,2020-01-01,2090-03-31\n2,Q,2020-01-01,2090-03-31\n3,R,2090-01-01,2090-03-31\n"
    run_import(door, header + present)
    later = "1,P,2090-03-01,2090-12-31\n2,Q,2090-03-01,2090-03-31\n3,R,2090-03-01,2090-12-31\n"
    withheld = run_import(door, header + later, "--yes")["withheld"]
    assert list(withheld["1"]) == ["valid_from", "valid_until"]
    assert shown(door, "1", "valid_from", "valid_until") == ("2020-01-01", "2090-03-31")
    for person in ("2", "3"):
        assert shown(door, person, "valid_from", "valid_until") == ("2090-03-01", "2090-03-31")


def test_a_namesake_who_replaces_somebody_gets_none_of_their_fingers(door):
    content, words = "id,name\n20,Li Wei\n", ("--replace", "20", "--yes")
    run_import(door, content)
    door.enrol("20", 1)
    assert run_import(door, content, *words)["replaced"] == ["20"]
    assert shown(door, "20", "fingers") == ([],)
    door.enrol("20", 2)
    assert "has enrolled since" in run_import(door, content, *words, status=1)


def test_a_first_list_can_adopt_people_who_are_on_none(door):
    door.add("1")
    door.add("2")
    content, words = "id,name\n1,1 Testperson\n", ("--suspend-missing", "--yes")
    assert "give --adopt" in run_import(door, content, *words, status=1)
    assert run_import(door, content, *words, "--adopt")["suspended"] == ["2"]


def test_the_group_option_never_gives_existing_people_other_hours(site):
    site.add("cleaner", None, "--group", "nights")
    site.add("boss", None, "--group", "always")
    content = "id,name\ncleaner,Cleaner Testperson\nboss,Boss Testperson\nnew,New\n"
    assert "no group: new. Give --group" in run_import(site, content, "--yes", status=1)
    assert run_import(site, content, "--group", "days", "--widen")["kept_group"] == ["cleaner"]
    groups = {one["id"]: one["group"] for one in site.json("person", "list")}
    assert groups == {"cleaner": "nights", "boss": "days", "new": "days"}


def test_a_reused_id_inherits_neither_fingers_nor_history(door):
    run_import(door, "id,name\nE1,Søren Núñez\nE2,张伟\n")
    door.enrol("E1", 1)
    assert run_import(door, 'id,name\nE\u200d1,"NUNEZ, Soren"\n')["updated"] == ["E1"]
    assert "--renamed E2" in run_import(door, "id,name\nE2,章伟\n", status=1)
    run_import(door, "id,name\nE1,Soren Berg\n", "--renamed", "e1")
    assert door.present(1)["name"] == "Soren Berg"

    newcomer = "id,name\nE1,Bo Li\n"
    assert "--replace E1" in run_import(door, newcomer, "--yes", "--widen", status=1)
    assert "Erase 1 person: E1?" in run_import(door, newcomer, "--replace", "E1", status=1)
    assert run_import(door, newcomer, "--replace", "E1", "--yes")["replaced"] == ["E1"]
    assert door.present(1)["reason"] == "stranger"
    assert shown(door, "E1", "name", "fingers", "last_seen") == ("Bo Li", [], None)
    assert [event["kind"] for event in door.events("--person", "E1")] == ["person-added"]
    assert door.events("--kind", "granted")[0]["person"] == "E1 (former)"
    assert run_import(door, newcomer, "--replace", "E1", "--yes")["unchanged"] == 1


def test_the_id_of_someone_removed_brings_none_of_their_history(door):
    for person in ("a", "b", "c"):
        door.add(person)
        door.run("person", "remove", person, "--yes")
    assert run_import(door, "id,name\na,New\n")["removed_before"] == ["a"]
    door.add("b")
    door.add("d")
    door.run("person", "edit", "d", "--id", "c")
    for person in ("a", "b", "c"):
        assert "person-removed" not in [event["kind"] for event in door.events("--person", person)]
    door.run("person", "forget", "a", "--yes")
    removed = [event["person"] for event in door.events("--kind", "person-removed")]
    assert removed == [None, "b (former)", "c (former)"]


def test_a_leaver_who_was_erased_is_not_added_again(door):
    content = "id,name,Status\n1,Al,Left\n2,Bo,Active\n"
    assert run_import(door, content, "--column", "Status=status")["added_suspended"] == ["1"]
    door.run("person", "remove", "1", "--yes")
    assert run_import(door, content)["added"] == []


def test_only_people_from_the_same_list_count_as_missing(door):
    def people(ids):
        return "id,name\n" + "".join(f"{one},Person {one}\n" for one in ids)

    def suspended(ids, name, *words):
        words = ("--suspend-missing", "--yes", *words)
        return run_import(door, people(ids), *words, name=name)["suspended"]

    door.add("owner")
    assert suspended("abcdef", "staff 2027-01-04.csv") == []
    assert suspended("uvwx", "contractors.csv") == []
    assert suspended("abcde", "Staff (3).csv") == ["f"]
    assert run_import(door, people("uvw"), name="export.csv")["list"] == "contractors"
    for ids, words in [("uvw", ["--suspend-missing", "--yes"]), ("uvwz", [])]:
        said = run_import(door, people(ids), *words, name="export.csv", status=1)
        assert "--list contractors if it continues that list, or --list export" in said
    assert suspended("uvw", "export.csv", "--list", "contractors") == ["x"]
    door.run("person", "resume", "x")
    assert suspended("uvw", "contractors.csv") == []
    said = run_import(door, people("abc"), "--suspend-missing", "--list", "staf", status=1)
    assert "'staf' is new" in said
    said = run_import(door, people("apqr"), "--suspend-missing", name="tenants.csv", status=1)
    assert "--list staff, or --list tenants" in said
    run_import(door, people("apqr"), name="tenants.csv")
    assert "--list staff" in run_import(door, people("mn"), "--suspend-missing", status=1)
    said = run_import(door, people("b"), "--suspend-missing", name="cleaners.csv", status=1)
    assert "--list cleaners" in said
    run_import(door, people("b"), name="cleaners.csv")
    assert suspended("bc", "cleaners.csv") == []
    assert sorted(suspended("ab", "any.csv", "--list", "Staff")) == ["c", "d", "e"]
    assert "owner" in run_import(door, people("ab"), "--suspend-missing")["spared"]
    assert shown(door, "owner", "suspended") == (False,)
