"""Whatever takes access away holds on a disk that is full, read-only or stalled."""

import signal

import pytest

from faults import test_disk
from faults.test_disk import await_idle, enters
from harness import eventually
from veingate.api.log import Why

door, disk = test_disk.door, test_disk.disk  # fixtures
NOON = "2030-03-04 12:00"  # a Monday


@pytest.fixture
def office(door, disk):
    door.run("clock", "set", NOON)
    door.run("schedule", "set", "days", "mon-fri 08:00-18:00")
    door.run("schedule", "set", "late", "mon-fri 14:00-22:00; holidays all day")
    door.run("group", "set", "staff", "--schedule", "days")
    door.run("group", "set", "guards", "--schedule", "late")
    door.run("person", "edit", "ana", "--group", "staff")
    door.run("rules", "set", "--hold-open", "days", "--yes")
    await_idle(door)
    return door


def reason(door, person, moment=NOON):
    return door.ask(Why(person, moment))["reason"]


def test_on_a_full_disk_every_narrowing_change_is_saved(office, disk, tmp_path):
    door, staff = office, tmp_path / "staff.csv"
    staff.write_text("id,name\nana,Ana Testperson\nben,Ben Testperson\n")
    door.run("person", "import", staff, "--yes")
    staff.write_text("id,name\nana,Ana Testperson\n")
    await_idle(door)
    with disk.full():
        door.run("rules", "set", "--hold-open", "none")
        assert not door.outputs()["relay"]
        door.run("person", "import", staff, "--suspend-missing", "--yes")
        door.run("person", "edit", "ana", "--valid-until", "2030-03-05")
        door.run("schedule", "set", "days", "mon-fri 09:00-17:00")
        door.run("rules", "set", "--two-fingers", "yes", "--yes")
        door.reboot(signal.SIGKILL).run("clock", "set", NOON)
    assert door.json("rules")["hold_open"] is None
    assert reason(door, "ben") == "suspended"
    moments = (NOON, "2030-03-04 08:30", "2030-03-06 12:00")
    assert [reason(door, "ana", at) for at in moments] == ["one-finger", "outside-hours", "expired"]
    assert len(door.events("--kind", "person-suspended")) == 1
    assert door.json("log", "verify")["ok"]


def test_of_a_mixed_change_only_the_part_that_narrows_is_done(office, disk):
    door = office
    door.run("person", "edit", "ben", "--group", "guards")
    await_idle(door)  # or the WAL would give its space back to the full disk
    with disk.full():
        assert "rest could not be saved" in door.refused("holiday", "add", "2030-03-05")
        assert reason(door, "ana", "2030-03-05 12:00") == "outside-hours"
        assert reason(door, "ben", "2030-03-05 12:00") == "outside-hours"
    door.run("holiday", "add", "2030-03-05")
    assert reason(door, "ben", "2030-03-05 12:00") is None
    await_idle(door)
    with disk.full():
        assert "rest could not" in door.refused("person", "edit", "ana", "--group", "guards")
    door.restart()
    found = [reason(door, "ana", f"2030-03-04 {hour}:00") for hour in (12, 15, 20)]
    assert found == ["outside-hours", None, "outside-hours"]


def test_on_a_read_only_disk_narrowing_holds_and_a_lockdown_cannot_end(office, disk):
    door = office
    door.run("door", "lockdown")
    await_idle(door)
    with disk.read_only():
        door.refused("door", "normal")
        assert door.status()["mode"] == "lockdown"
        assert "not yet durable" in door.refused("rules", "set", "--hold-open", "none")
        assert door.restart().json("rules")["hold_open"] is None
        assert not door.status()["uncleared_alarms"]
    eventually(lambda: not (door.home.runtime / "unsaved.json").exists())
    assert door.reboot().json("rules")["hold_open"] is None


def test_on_a_stalled_disk_an_earlier_end_holds_and_the_stall_is_a_fault(door, disk):
    with disk.stalled():
        said = door.refused("person", "edit", "ana", "--valid-until", "2020-01-01")
        assert "not yet durable" in said
        assert not enters(door, 1)
        assert "not answering" in door.refused("status", "--check")
        mixed = ("--valid-until", "2020-01-01", "--card", "7")
        assert "rest could not" in door.refused("person", "edit", "ben", *mixed)
        assert not enters(door, 2)
    eventually(lambda: door.events("--kind", "person-edited"))


def test_a_revocation_that_was_never_saved_is_in_a_backup_and_leaves_doubt(door, disk, tmp_path):
    door.env["VEINGATE_PASSPHRASE"] = "secret"
    with disk.read_only():
        door.refused("person", "suspend", "ana")
        door.run("backup", tmp_path / "backup")
        door.stop()
    assert "unclean-stop" in door.reboot().refused("status", "--check")
    assert door.json("restore", tmp_path / "backup", "--dry-run")["suspended"] == ["ana"]


def test_on_a_full_disk_the_log_can_be_read_and_a_reboot_keeps_it(door, disk, tmp_path):
    door.env["VEINGATE_PASSPHRASE"] = "secret"
    with disk.full():
        assert enters(door, 1)
        eventually(lambda: door.status()["faults"])
        assert door.events("--kind", "granted")[0]["detail"]["unsaved"]
        assert door.json("why", "ana", "--at", "now")["logged"][0]["kind"] == "granted"
        assert door.json("backup", tmp_path / "backup")["fingers"] == 2
        assert door.json("log", "verify")["ok"]
        door.reboot()
        assert "unsaved" not in door.events("--kind", "granted")[0]["detail"]


def test_events_that_not_even_the_reserve_could_take_are_counted_after_a_reboot(door, disk):
    (door.home.state / "reserve").unlink()
    with disk.full():
        assert enters(door, 1)
        door.stop()
    assert door.reboot().events("--kind", "events-lost")[0]["detail"]["count"] >= 3
