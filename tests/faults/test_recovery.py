"""What a door remembers through a restart, damage and a restore."""

import signal
import sqlite3
from contextlib import closing

import pytest

from faults.test_disk import await_idle
from harness import eventually
from veingate.api.backup import Restore
from veingate.errors import VeingateError
from veingate.store.backup_file import BackupFile


@pytest.fixture
def door(door):
    door.env["VEINGATE_PASSPHRASE"] = "secret"
    return door


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup"


def damage(door):
    with door.home.database.open("r+b") as file:
        file.write(b"x" * 100)


def flip_a_bit(door, table):
    with closing(sqlite3.connect(door.home.database)) as database, database:
        uuid, sealed = database.execute(f"SELECT uuid, sealed FROM {table}").fetchone()
        flipped = sealed[:-1] + bytes([sealed[-1] ^ 1])
        database.execute(f"UPDATE {table} SET sealed = ? WHERE uuid = ?", (flipped, uuid))


def attention(door):
    return " ".join(door.status()["attention"])


def doctor(door):
    process = door.spawn("doctor")
    output, _ = process.communicate()
    assert process.returncode == 1, output
    return output


LOSSES = {
    "damage": damage,
    "key": lambda door: door.home.key.write_text("ab" * 32),
    "vanished": lambda door: door.home.database.unlink(),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_door_that_lost_its_data_takes_the_backups_lockdown_and_tamper(door, backup, loss):
    door.add("ana", 1)
    door.run("door", "lockdown")
    door.run("schedule", "set", "open", "mon-sun 0-24")
    door.run("rules", "set", "--hold-open", "open")
    door.switch("tamper", closed=False)
    door.run("backup", backup)
    door.stop()
    LOSSES[loss](door)
    door.start(ready=False)
    assert ("had vanished" in door.refused("status", "--check")) == (loss == "vanished")
    pages = BackupFile(backup, lambda: "secret")
    other_plan = door.ask(Restore(), upload=pages) | {"people": 99}
    with pytest.raises(VeingateError, match="changed meanwhile"):  # which must not end the doubt
        door.ask(Restore(other_plan), upload=pages)

    said = door.run("restore", backup, "--yes")
    for words in ("LOCKDOWN", "tamper", "cannot tell who was removed", "calibration is lost"):
        assert words in said
    assert "UNLOCKED" not in said
    assert "had vanished" not in attention(door)
    assert not door.present(1)["granted"]
    state = door.restart(signal.SIGKILL).status()
    assert (state["mode"], state["alarms"]) == ("lockdown", ["tamper"])
    assert not door.events("--kind", "unlocked")


def test_a_healthy_door_keeps_its_own_latches(door, backup):
    door.run("door", "lockdown")
    door.run("backup", backup)
    door.run("door", "normal")
    said = door.run("restore", backup, "--yes")
    assert "LOCKDOWN" not in said
    assert "lost" not in said
    assert door.restart().status()["mode"] == "normal"


def test_a_lockdown_that_the_damage_spared_is_kept(door, backup):
    door.add("ana")
    door.run("backup", backup)
    door.run("door", "lockdown")
    door.stop()
    flip_a_bit(door, "people")
    assert "LOCKDOWN" in door.start(ready=False).run("restore", backup, "--yes")
    assert door.status()["mode"] == "lockdown"


def test_the_first_restore_mends_damage_that_the_daemon_had_not_noticed(door, backup):
    door.add("ana", 1)
    door.run("backup", backup)
    door.run("person", "remove", "ana", "--yes")
    await_idle(door)
    damage(door)
    assert "come back: ana" in door.run("restore", backup, "--yes")
    assert door.present(1)["granted"]
    assert door.json("log", "verify")["ok"]


def test_damage_that_doctor_finds_ends_service_and_a_restart_keeps_the_lockdown(door, backup):
    door.run("backup", backup)
    door.run("door", "lockdown")
    await_idle(door)
    damage(door)
    assert "is damaged" in doctor(door)
    assert not door.status()["ready"]
    assert "LOCKDOWN" in door.restart(ready=False).run("restore", backup, "--yes")
    assert door.status()["mode"] == "lockdown"


def test_backup_and_doctor_name_a_finger_whose_samples_are_damaged(door, backup):
    door.add("ana", 1)
    await_idle(door)
    flip_a_bit(door, "samples")
    process = door.spawn("backup", backup)
    _, warning = process.communicate()
    assert process.returncode == 1
    for said in (warning, doctor(door)):
        assert "ana (right-index)" in said
        assert "Enrol them again" in said
    door.run("restore", backup, "--yes")
    door.enrol("ana", 1, "right-index", "--replace")
    assert not door.json("backup", backup)["damaged_fingers"]


def test_each_alarm_is_logged_and_stays_uncleared_through_a_restart(door):
    door.patch("from veingate.access import door\ndoor.GRACE_SECONDS = 0").restart()
    for _ in range(2):
        door.switch("door_contact", closed=False)
        door.switch("door_contact", closed=True)
    door.add("ana", 1)
    door.enrol("ana", 2, "left-index", "--duress")
    for _ in range(2):
        door.present(2)
    raised = [event["detail"]["alarm"] for event in door.events("--kind", "alarm")]
    assert raised == ["forced-open"] * 2 + ["duress"] * 2
    assert "duress, forced-open" in attention(door.restart(signal.SIGKILL))
    door.run("door", "clear")
    assert "Alarm" not in attention(door.restart(signal.SIGKILL))


def test_an_unreadable_copy_of_unsaved_changes_is_reported_until_cleared(door):
    door.stop()
    (copy := door.home.runtime / "unsaved.json").write_text("{\n")
    assert "may have been lost" in attention(door.start())
    eventually(lambda: not copy.exists())
    assert "may have been lost" in attention(door.restart())
    door.run("door", "clear")
    assert "may have been lost" not in attention(door)


@pytest.mark.parametrize("loss", [*LOSSES, "key missing"])
def test_a_lockdown_outlasts_the_loss_of_the_database_or_the_key(door, backup, loss):
    door.run("backup", backup)
    door.run("door", "lockdown")
    door.stop()
    LOSSES.get(loss, lambda door: door.home.key.unlink())(door)
    assert door.reboot(ready=False).status()["mode"] == "lockdown"
    for command in ("unlock", "hold"):
        assert "lockdown" in door.refused("door", command)
    door.run("key", "new")
    assert "LOCKDOWN" in door.restart(ready=False).run("restore", backup, "--yes")
    assert door.status()["mode"] == "lockdown"


def test_with_nothing_to_tell_of_a_lockdown_the_door_assumes_one_until_an_admin_ends_it(door):
    door.stop()
    for path in [door.home.key, *door.home.state.glob("mark.*")]:
        path.unlink()
    assert "lockdown" in door.start(ready=False).refused("door", "unlock")
    door.run("door", "normal")
    door.reboot(ready=False).run("door", "unlock")


def test_an_unclean_stop_leaves_doubt_until_it_is_cleared_and_a_clean_one_leaves_none(door):
    door.reboot().run("status", "--check")
    assert "unclean-stop" in door.reboot(signal.SIGKILL).refused("status", "--check")
    assert door.events("--kind", "started")[-1]["detail"] == {"unclean_stop": True}
    assert "may be lost" in attention(door.reboot())
    door.run("door", "clear")
    door.run("status", "--check")


@pytest.mark.parametrize("replaced", [False, True])
def test_when_the_key_goes_under_a_running_door_the_advice_is_to_back_up_first(
    door, backup, replaced
):
    door.add("ana", 1)
    door.home.key.unlink()
    if replaced:
        door.run("key", "new")
    for said in (door.refused("status", "--check"), doctor(door)):
        advice = " ".join(said.split())
        assert advice.index("veingate backup") < advice.index("restart")
    door.run("backup", backup)
    door.run("key", "new")
    door.restart(ready=False).run("restore", backup, "--yes")
    assert door.present(1)["granted"]


def test_no_routine_backup_replaces_a_good_one_after_the_database_vanishes(door, backup):
    door.add("ana", 1)
    for _ in range(2):
        door.run("backup", backup)
    copies = [backup, backup.with_name("backup.previous")]
    good = [path.read_bytes() for path in copies]
    door.stop()
    door.home.database.unlink()
    assert "no backup was made" in door.start().refused("backup", backup, "--yes")
    door.add("ben")
    for passphrase in ("secret", "another"):
        env = door.env | {"VEINGATE_PASSPHRASE": passphrase}
        assert "left as they are" in door.refused("backup", backup, "--yes", env=env)
    assert [path.read_bytes() for path in copies] == good
    door.run("restore", backup, "--yes")
    door.run("backup", backup)


def test_a_door_that_began_again_unawares_spares_even_the_previous_backup(door, make_door, backup):
    door.run("backup", backup)
    previous = backup.rename(backup.with_name("backup.previous"))
    good = previous.read_bytes()
    other = make_door().start()
    assert "another door" in other.refused(
        "backup", backup, env=other.env | {"VEINGATE_PASSPHRASE": "secret"}
    )
    assert previous.read_bytes() == good
    assert not backup.exists()


def test_a_backup_with_damaged_samples_goes_beside_the_good_ones(door, backup):
    door.add("ana", 1)
    door.run("backup", backup)
    good = backup.read_bytes()
    await_idle(door)
    flip_a_bit(door, "samples")
    for _ in range(2):
        assert "ana (right-index)" in door.refused("backup", backup)
    assert backup.read_bytes() == good
    assert door.json("restore", backup.with_name("backup.incomplete"), "--dry-run")["people"] == 1


@pytest.mark.parametrize("vanishes", [False, True])
def test_restoring_an_older_backup_does_not_let_routine_ones_replace_a_newer(
    door, backup, vanishes
):
    older = backup.with_name("older")
    door.run("backup", older)
    door.add("bo")
    door.run("backup", backup)
    good = backup.read_bytes()
    if vanishes:
        door.stop()
        door.home.database.unlink()
        door.start()
    door.run("restore", older, "--yes")
    assert "is newer than" in door.refused("backup", backup)
    assert backup.read_bytes() == good
    door.run("backup", older)
    door.run("restore", older, "--yes")
    assert "is newer than" in door.refused("backup", backup)
    door.run("restore", backup, "--yes")
    for _ in range(2):
        door.run("backup", backup)


def test_routine_backups_spare_whichever_doors_data_a_restore_replaced(door, make_door, backup):
    theirs = backup.with_name("theirs")
    other = make_door().start()
    other.run("backup", theirs, env=other.env | {"VEINGATE_PASSPHRASE": "secret"})
    door.run("backup", backup)
    door.run("restore", theirs, "--yes")
    assert "left as they are" in door.refused("backup", backup)
    door.run("restore", backup, "--yes")
    assert "left as they are" in door.refused("backup", theirs)
    door.run("backup", backup)


def test_a_backup_under_another_passphrase_is_never_replaced(door, backup):
    door.run("backup", backup)
    good = backup.read_bytes()
    mistyped = door.env | {"VEINGATE_PASSPHRASE": "sercet"}
    assert "another passphrase" in door.refused("backup", backup, env=mistyped)
    assert backup.read_bytes() == good


def test_a_database_that_vanishes_under_a_running_door_is_a_fault_and_is_backed_up_from_memory(
    door, backup
):
    door.add("ana", 1, "--valid-until", "2099-01-01")
    await_idle(door)
    for path in door.home.state.glob("veingate.db*"):
        path.unlink()
    eventually(lambda: door.outputs()["alarm"])
    assert "has vanished" in door.refused("status", "--check")
    assert "has vanished" in doctor(door)
    assert door.present(1)["granted"]
    said = door.refused("backup", backup)
    assert "has vanished" in said
    assert "ana (right-index)" in said
    plan = door.json("restore", backup, "--dry-run")
    assert (plan["fingers"], plan["fingers_without_samples"]) == (0, ["ana (right-index)"])
    assert door.present(1)["granted"]
    with pytest.raises(VeingateError, match="changed meanwhile"):
        door.ask(Restore(plan | {"people": 99}), upload=BackupFile(backup, lambda: "secret"))
    assert door.present(1)["granted"]
    assert "enrolled again: ana (right-index)" in door.run("restore", backup, "--yes")
    assert door.json("person", "show", "ana")["valid_until"] == "2099-01-01"
    assert "damaged or missing" in door.refused("status", "--check")
    door.enrol("ana", 1, "right-index", "--replace")
    door.run("status", "--check")


def test_a_finger_that_cannot_match_is_a_fault_without_a_backup_to_find_it(door):
    door.add("ana", 1)
    door.stop()
    for table in ("samples", "codes"):
        flip_a_bit(door, table)
    door.start()
    eventually(lambda: "ana (right-index)" in attention(door))
    assert "are damaged" in door.refused("status", "--check")


def test_damaged_samples_are_a_fault_from_when_a_backup_finds_them_until_a_new_enrolment(
    door, backup
):
    door.add("ana", 1)
    await_idle(door)
    flip_a_bit(door, "samples")
    saved, _ = door.spawn("backup", backup).communicate()
    assert "1 person and 0 fingers" in saved
    assert "are damaged" in door.refused("status", "--check")
    assert "are damaged" in door.reboot().refused("status", "--check")
    door.enrol("ana", 1, "right-index", "--replace")
    door.run("status", "--check")
    door.reboot().run("status", "--check")


def test_ending_a_lockdown_without_the_key_says_that_it_may_come_back(door):
    door.run("door", "lockdown")
    door.stop()
    door.home.key.unlink()
    said = door.start(ready=False).run("door", "normal")
    assert "may come back" in said
    assert "can come in" not in said


def test_a_restore_does_not_claim_to_undo_revocations_that_outlast_it(door, backup):
    for person in ("ana", "bo", "cy"):
        door.add(person)
    door.run("backup", backup)
    door.run("person", "suspend", "ana")
    await_idle(door)
    for path in door.home.state.glob("veingate.db*"):
        path.unlink()
    unsaved = [door.spawn("person", "suspend", "bo"), door.spawn("person", "remove", "cy", "--yes")]
    for process in unsaved:
        assert "not yet durable" in process.communicate()[1]
    plan = door.json("restore", backup, "--yes")
    assert (plan["people"], plan["resumed"], plan["come_back"]) == (3, ["ana"], [])
    suspended = {one["id"]: one["suspended"] for one in door.json("person", "list")}
    assert suspended == {"ana": False, "bo": True}
    assert [event["person"] for event in door.events("--kind", "person-resumed")] == ["ana"]
