import base64
import json
import signal
import sqlite3
from contextlib import closing, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veingate.api.backup import Restore
from veingate.errors import VeingateError
from veingate.store import backup_file

PASSPHRASE = "correct hörse"


@pytest.fixture
def door(door):
    door.env["VEINGATE_PASSPHRASE"] = PASSPHRASE
    door.add("ana", 1)
    door.add("ben", 2)
    return door


def on_disk(door):
    return b"".join(path.read_bytes() for path in door.folder.rglob("*") if path.is_file())


def sealed_rows(door, *tables):
    with closing(sqlite3.connect(f"file:{door.home.database}?mode=ro", uri=True)) as database:
        return {
            row for table in tables for (row,) in database.execute(f"SELECT sealed FROM {table}")
        }


def traces(door, rows):
    disk = on_disk(door)
    return [
        row for row in rows if any(row[n : n + 24] in disk for n in range(0, len(row) - 24, 500))
    ]


def test_an_export_holds_everything_and_the_disk_shows_none_of_it(door, tmp_path):
    door.present(1)
    door.run("person", "export", "ana", tmp_path / "ana.json")
    held = json.loads((tmp_path / "ana.json").read_text())
    assert (tmp_path / "ana.json").stat().st_mode & 0o077 == 0
    assert held["fingers"][0]["consent"]["taken_by"]
    assert {event["person"] for event in held["events"]} == {"ana"}
    secrets = [*held["fingers"][0]["samples"], *held["fingers"][0]["codes"]]
    assert len(secrets) == 6
    assert not traces(door, map(base64.b64decode, secrets))
    assert b"Testperson" not in on_disk(door)


def test_removal_leaves_not_even_the_ciphertext(door):
    door.present(1)
    door.events()
    tables = ("people", "samples", "codes", "activity")
    before = sealed_rows(door, *tables)
    door.run("person", "remove", "ana", "--yes")
    erased = before - sealed_rows(door, *tables)
    assert len(erased) == 4
    assert not traces(door, erased)
    assert traces(door, before - erased)

    assert door.events("--person", "ana")[-1]["name"] is None
    door.run("person", "forget", "ana", "--yes")
    assert '"ana"' not in door.run("log", "--json")
    assert door.json("log", "verify")["ok"]


def test_a_support_bundle_names_nobody(door, tmp_path):
    door.run("group", "set", "secretproject", "--schedule", "always")
    door.present(1)
    door.run("support-bundle", tmp_path / "bundle.json")
    text = (tmp_path / "bundle.json").read_text()
    assert "granted" in [event["kind"] for event in json.loads(text)["events"]]
    for private in ('"ana"', "Testperson", "secretproject", door.home.key.read_text().strip()):
        assert private not in text


def test_wiping_leaves_nothing_and_a_new_key(door):
    rows, key = sealed_rows(door, "people", "samples", "codes"), door.home.key.read_text()
    assert "--yes" in door.refused("wipe")
    door.run("wipe", "--yes")
    assert not traces(door, rows)
    assert key.strip() not in door.home.key.read_text()
    assert not door.present(1)["granted"]
    assert door.restart().events()[0]["kind"] == "wiped"


def test_a_door_that_has_lost_its_key_can_still_be_wiped(door):
    rows = sealed_rows(door, "people", "samples")
    door.home.key.write_text("ab" * 32)
    door.restart(ready=False).run("wipe", "--yes")
    assert not traces(door, rows)
    assert door.restart().status()["people"] == 0


def test_a_backup_opens_a_spare_door_with_another_key(door, make_door, tmp_path):
    door.run("schedule", "set", "office", "mon-fri 8-18")
    door.present(1)
    door.run("backup", tmp_path / "backup")
    assert b"Testperson" not in (tmp_path / "backup").read_bytes()
    spare = make_door().start()
    spare.env["VEINGATE_PASSPHRASE"] = PASSPHRASE
    for _ in range(2):
        spare.run("restore", tmp_path / "backup", "--yes")
    assert spare.home.key.read_text() != door.home.key.read_text()
    assert len(spare.events("--person", "ana", "--kind", "granted")) == 1
    assert spare.present(2)["person"] == "ben"
    assert spare.json("schedule", "list") == door.json("schedule", "list")
    assert spare.json("log", "verify")["ok"]


def test_restoring_over_a_live_door_says_who_comes_back(door, tmp_path):
    door.run("backup", tmp_path / "backup")
    door.run("person", "remove", "ana", "--yes")
    door.run("person", "suspend", "ben")
    door.add("cy", 3)
    door.run("door", "lockdown")
    door.run("rules", "set", "--two-fingers", "yes")
    said = door.run("restore", tmp_path / "backup", "--dry-run")
    for effect in ("come back: ana", "resumed: ben", "erased: cy", "two-fingers becomes false"):
        assert effect in said
    assert "--yes" in door.refused("restore", tmp_path / "backup")
    assert door.present(1)["reason"] == "stranger"

    assert "come back: ana" in door.run("restore", tmp_path / "backup", "--yes")
    assert [door.present(seed)["reason"] for seed in (1, 3)] == ["lockdown", "stranger"]
    assert door.events("--person", "cy")
    assert door.json("log", "verify")["ok"]


def test_a_restore_is_refused_if_the_door_changed_after_it_was_confirmed(door, tmp_path):
    door.run("backup", tmp_path / "backup")
    pages = backup_file.BackupFile(tmp_path / "backup", lambda: PASSPHRASE)
    plan = door.ask(Restore(), upload=pages)
    door.run("person", "remove", "ana", "--yes")
    with pytest.raises(VeingateError, match="changed meanwhile"):
        door.ask(Restore(plan), upload=pages)
    assert not door.present(1)["granted"]


def test_a_restore_makes_nobody_dormant(door, tmp_path):
    door.run("backup", tmp_path / "backup")
    door.jump(days=100)
    door.present(1)
    door.run("restore", tmp_path / "backup", "--yes")
    assert [one["id"] for one in door.json("person", "list", "--dormant")] == ["ben"]


def test_no_command_overwrites_a_backup_unasked(door, tmp_path):
    door.run("backup", path := tmp_path / "backup")
    first = path.read_bytes()
    assert "--yes" in door.refused("person", "export", "ana", path)
    assert "--yes" in door.refused("support-bundle", path)
    door.run("backup", path)
    assert (tmp_path / "backup.previous").read_bytes() == first != path.read_bytes()


def test_a_damaged_file_or_wrong_passphrase_changes_nothing(door, tmp_path):
    door.run("backup", path := tmp_path / "backup")
    door.run("person", "remove", "ana", "--yes")
    whole, before = path.read_bytes(), door.events()
    wrong = {**door.env, "VEINGATE_PASSPHRASE": "guess"}
    assert "passphrase is wrong" in door.refused("restore", path, "--yes", env=wrong)
    for damaged in (whole[:-20], whole[:9000] + b"oops" + whole[9004:], whole + b"more"):
        path.write_bytes(damaged)
        assert "damaged" in door.refused("restore", path, "--yes")
    path.write_text("notes")
    assert "not a veingate backup" in door.refused("restore", path, "--yes")
    assert "Replace" in door.refused("backup", path)
    assert door.events() == before


@settings(max_examples=8)
@given(st.integers(0, 110), st.binary(max_size=3))
def test_any_damage_to_a_backup_is_noticed(tmp_path, place, junk):
    path = tmp_path / "backup"
    if not path.exists():
        with backup_file.writing(path, PASSPHRASE) as add:
            add(b"the only page")
    whole = path.read_bytes()
    (copy := tmp_path / "copy").write_bytes(whole[:place] + junk + whole[place + 1 :])
    with suppress(VeingateError):
        list(backup_file.BackupFile(copy, lambda: PASSPHRASE))
        assert copy.read_bytes() == whole


def test_after_rotation_the_old_key_opens_nothing(door):
    old, rows = door.home.key.read_text(), sealed_rows(door, "people", "samples", "codes", "state")
    door.run("key", "rotate")
    assert not traces(door, rows)
    assert door.restart(signal.SIGKILL).present(1)["granted"]
    assert door.json("log", "verify")["ok"]
    door.home.key.write_text(old)
    assert "key does not fit" in door.restart(ready=False).status()["faults"][0]
