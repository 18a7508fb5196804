"""`veingate record` against the real daemon on the simulated rig."""

import json
import signal
import stat

import pytest

from harness import eventually


def start(door, file, *words, prompt="Lay a finger"):
    process = door.spawn("record", file, "--consent", *words)
    assert any(prompt in line for line in process.stdout)
    return process


def replayed(door, file):
    return door.json("replay", file, "--out", file.with_suffix(".out"))


def test_a_placement_is_saved_privately_and_opens_no_door(door, tmp_path):
    door.add("ana", 1)
    file = tmp_path / "ana.vgrec"
    with start(door, file) as process:
        assert "recording it" in str(door.status())
        door.run("sim", "lay", "--seed", 1)
        said = process.stdout.read()
    assert process.returncode == 0
    assert "recognised an enrolled finger, which passed" in said
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    events = door.events()
    assert "granted" not in [event["kind"] for event in events]
    assert [event["kind"] for event in events].count("recorded") == 1
    assert b"Testperson" not in file.read_bytes()
    on_the_door = [path for path in door.folder.rglob("*") if path.is_file()]
    assert not any(b"\x89PNG" in path.read_bytes() for path in on_the_door)

    door.run("sim", "lift")
    assert door.present(1)["granted"]
    door.stop()
    account = replayed(door, file)
    assert (account["outcome"], account["live"], account["complete"]) == ("match", True, True)
    glass, wait, finger = account["stages"]
    assert glass["in_sight"] == [True] * 5
    assert wait["hidden_leds"] >= 3
    assert finger["agrees_with_reader"] and finger["misfit"] < finger["greatest_misfit"]


def test_a_duress_finger_still_raises_its_alarm(door, tmp_path):
    door.add("ana")
    door.enrol("ana", 1, "right-ring", "--duress")
    with door.spawn("record", tmp_path / "a.vgrec", "--consent", "--json") as process:
        assert "Lay a finger" in process.stderr.readline()
        door.run("sim", "lay", "--seed", 1)
        said = process.stdout.read()
    assert json.loads(said)["outcome"] == "match"
    eventually(lambda: "duress" in str(door.events("--kind", "alarm")))


def test_a_refusal_leaves_no_file_and_harms_none(door, tmp_path):
    file = tmp_path / "a.vgrec"
    assert "--consent" in door.refused("record", file)
    assert not file.exists()
    assert "No such file" in door.refused("record", tmp_path / "nowhere" / "a", "--consent")
    file.write_text("precious")
    assert "already exists" in door.refused("record", file, "--consent")
    assert file.read_text() == "precious"
    assert not door.events("--kind", "recorded")


def test_ctrl_c_saves_the_last_moments_of_the_wait(door, tmp_path):
    file = tmp_path / "a.vgrec"
    with start(door, file, "--calibration") as process:
        assert "busy" in door.refused("record", tmp_path / "second", "--consent")
        process.send_signal(signal.SIGINT)
        assert "Saved" in process.stderr.read()
    assert process.returncode == 1
    assert not (tmp_path / "second").exists()
    account = replayed(door, file)
    assert account["complete"] and "Stopped" in account["error"]
    assert account["failed_stage"] == "waiting"
    assert account["stages"][-1]["pictures"]


@pytest.mark.parametrize("victim", ["camera", "daemon"])
def test_a_run_that_fails_is_saved_with_its_error(door, tmp_path, victim):
    file = tmp_path / "a.vgrec"
    with start(door, file) as process:
        if victim == "camera":
            door.run("sim", "fault", "--camera", "frozen")
        else:
            door.stop(signal.SIGKILL)
        said = process.stderr.read()
    assert process.returncode == 1
    assert victim in said and "Saved" in said
    assert victim in replayed(door, file)["error"]


def test_the_door_is_back_in_service_when_the_command_is_killed(door, tmp_path):
    door.add("ana", 1)
    with start(door, tmp_path / "a.vgrec") as process:
        process.kill()
    eventually(lambda: "recording it" not in str(door.status()))
    eventually(lambda: door.present(1)["granted"])
    assert "cut short" in door.refused("replay", tmp_path / "a.vgrec", "--out", tmp_path / "out")
