"""What a restore carries, says and logs, and how retention treats what it brought."""

import pytest

from harness import eventually
from veingate.api.backup import Restore
from veingate.api.people import RemoveFinger
from veingate.api.sim import SimClock
from veingate.errors import VeingateError
from veingate.store import snapshot
from veingate.store.backup_file import BackupFile


@pytest.fixture
def backup(tmp_path, monkeypatch):
    monkeypatch.setenv("VEINGATE_PASSPHRASE", "secret")
    return tmp_path / "backup"


def test_a_spare_takes_the_lockdown_and_tamper_and_is_told_the_age(backup, door, make_door):
    door.add("ana", 1)
    door.present(1)
    door.run("door", "lockdown")
    door.switch("tamper", closed=False)
    door.run("backup", backup)
    spare = make_door().start()
    spare.jump(days=40.5)
    said = spare.run("restore", backup, "--yes")
    for words in ("40 days ago", "LOCKDOWN", "tamper", "cannot tell who was removed"):
        assert words in said
    state = spare.reboot().status()
    assert (state["mode"], state["alarms"]) == ("lockdown", ["tamper"])
    spare.present(1)
    theirs, own = spare.events("--kind", "granted,denied")
    assert "restored_from" in theirs["detail"]
    assert "restored_from" not in own["detail"]
    spare.run("backup", backup)


def test_a_restore_logs_what_it_changed_for_each_person(backup, door):
    for person in ("ana", "ben", "di", "eva"):
        door.add(person, 1 if person == "di" else None)
    door.run("backup", backup)
    door.run("person", "remove", "ana", "--yes")
    door.run("person", "suspend", "ben")
    door.add("cy")
    door.ask(RemoveFinger("di", "right-index", confirmed=True))
    door.run("person", "edit", "eva", "--valid-until", "2020-01-01")
    door.run("rules", "set", "--dormant-days", "5")
    door.run("restore", backup, "--yes")
    assert {(e["kind"], e["person"]) for e in door.events() if e["detail"].get("restored")} == {
        ("person-added", "ana"),
        ("person-resumed", "ben"),
        ("person-removed", "cy"),
        ("finger-restored", "di"),
        ("person-edited", "eva"),
        ("rules-changed", None),
    }
    assert door.json("log", "verify")["ok"]


def test_restored_events_expire_by_their_own_age_and_hold_up_no_others(backup, door, make_door):
    door.jump(days=-100)
    door.add("ana")
    door.run("backup", backup)
    spare = make_door().start()
    spare.run("restore", backup, "--yes")
    spare.ask(SimClock(jump_seconds=86_400 + 60))
    spare.run("rules", "set", "--keep-events-days", "1", "--yes")
    eventually(lambda: spare.events("--kind", "log-pruned"))
    assert not spare.events("--kind", "restored")
    assert spare.events("--kind", "person-added")[0]["detail"]["restored_from"]
    assert spare.json("log", "verify")["ok"]
    spare.run("retention", "--erase", "--yes")
    assert not spare.events("--kind", "person-added")
    assert spare.json("log", "verify")["ok"]


def test_old_restored_events_can_go_from_behind_newer_ones(backup, door, make_door):
    door.jump(days=-100)
    door.add("ana")
    door.run("backup", backup)
    spare = make_door().start()
    spare.run("restore", backup, "--yes")
    spare.run("rules", "set", "--keep-events-days", "30", "--yes")
    assert spare.json("retention", "--erase", "--yes")["events"] == 1
    assert spare.events()[0]["kind"] == "started"
    assert not spare.events("--until", "30d")
    assert spare.reboot().json("log", "verify")["ok"]


@pytest.mark.parametrize(
    "renewal", [("resume", "ana"), ("edit", "ana", "--valid-until", "2099-01-01")]
)
def test_someone_who_is_let_back_in_is_not_erased_as_dormant(door, renewal):
    door.add("ana", None, "--valid-until", "2098-01-01")
    door.add("ben")
    door.run("person", "suspend", "ana")
    door.run("rules", "set", "--keep-dormant-days", "100", "--yes")
    door.jump(days=200)
    door.run("person", *renewal)
    assert door.json("retention")["people"] == ["ben"]


def test_a_page_of_any_depth_is_refused_and_the_door_lives_on(door, tmp_path):
    nested = b"\x91" * 100_000 + b"\x00"
    page = (
        b"\x82" + snapshot.encode("x") + nested + snapshot.encode("type") + snapshot.encode("Rows")
    )
    door.run("backup", tmp_path / "backup", env=door.env | {"VEINGATE_PASSPHRASE": "secret"})
    plan = door.ask(Restore(), upload=BackupFile(tmp_path / "backup", lambda: "secret"))
    for confirmed in (None, plan):
        with pytest.raises(VeingateError, match="cannot read the backup"):
            door.ask(Restore(confirmed), upload=[page])
    assert door.status()["ready"]
