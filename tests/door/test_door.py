"""The relay, the switches and the alarms, through the running daemon."""

import signal
from datetime import datetime

from faults.watch import PINS, RelayWatch
from harness import eventually
from veingate.api.sim import SimScene
from veingate.simulator.scene import Placement, Scene

LONG_UNLOCK = "[door]\nunlock_seconds = 120\nrelock_after_open_seconds = 0.1"


def kinds(door):
    return [event["kind"] for event in door.events()]


def lay(door, placement):
    door.ask(SimScene(Scene(placement=placement), ["placement"]))


def test_a_grant_unlocks_until_the_door_has_opened(make_door):
    door = make_door(LONG_UNLOCK).start()
    door.add("ana", 1)
    assert door.present(1)["granted"]
    assert door.json("status")["relay"] == "unlocked"
    outputs = door.outputs()
    assert outputs["coil"] and outputs["lamp_green"] and not outputs["lamp_red"]
    door.switch("door_contact", closed=False)
    eventually(lambda: not door.outputs()["coil"])
    door.switch("door_contact", closed=True)
    assert kinds(door)[-5:] == ["granted", "unlocked", "door-opened", "relocked", "door-closed"]


def test_a_finger_left_on_the_glass_gets_one_decision(make_door):
    door = make_door("[door]\nunlock_seconds = 2").start()
    door.add("ana", 1)
    lay(door, Placement(finger=1, pose=1))
    eventually(lambda: "relocked" in kinds(door))
    assert kinds(door).count("granted") == 1
    door.restart()
    assert kinds(door).count("unlocked") == 1


def test_lockdown_stops_fingers_and_commands_but_never_an_exit(make_door):
    door = make_door(LONG_UNLOCK).start()
    door.add("ana", 1)
    door.run("door", "hold")
    door.run("door", "lockdown")
    assert not door.outputs()["relay"]
    door.restart(signal.SIGKILL)
    assert door.present(1)["reason"] == "lockdown"
    assert "door normal" in door.refused("door", "unlock")
    assert door.switch("exit_button", closed=True)["outputs"]["coil"]
    door.switch("door_contact", closed=False)
    assert door.status()["alarms"] == []
    door.run("door", "normal")
    assert door.present(1)["granted"]


def test_a_hold_ends_with_normal_its_time_or_a_restart(door):
    for end in (lambda: door.run("door", "normal"), door.restart):
        assert door.json("door", "hold")["relay"] == "unlocked"
        end()
        assert not door.outputs()["relay"]
    door.run("door", "hold", "--for", "0.2s")
    eventually(lambda: door.status()["mode"] == "normal")


def test_forced_and_held_open_raise_the_alarm_pin(make_door):
    door = make_door("[door]\nheld_open_seconds = 1").start()
    assert door.switch("door_contact", closed=False)["outputs"]["alarm"]
    eventually(lambda: door.status()["alarms"] == ["forced-open", "held-open"])
    door.switch("door_contact", closed=True)
    assert "forced-open" in door.run("status")
    door.run("door", "clear")
    assert not door.outputs()["alarm"]
    assert "forced-open" not in door.run("status")


def test_a_free_inside_handle_raises_no_alarm(make_door):
    door = make_door("[door]\nforced_open_alarm = false").start()
    assert not door.switch("door_contact", closed=False)["outputs"]["alarm"]


def test_tamper_refuses_fingers_until_an_admin_clears_it(door):
    door.add("ana", 1)
    assert door.switch("tamper", closed=False)["outputs"]["alarm"]
    assert "still open" in door.refused("door", "clear")
    door.switch("tamper", closed=True)
    assert "alarm" in kinds(door)
    door.restart()
    assert door.present(1)["reason"] == "tamper"
    door.run("door", "clear")
    assert door.present(1)["granted"]


def test_repeated_failures_slow_the_reader_and_raise_an_alarm_but_lock_nobody_out(make_door):
    door = make_door("[door]\nmax_pause_seconds = 2").start()
    door.add("ana", 1)
    for stranger in range(100, 106):
        assert door.status()["alarms"] == ([] if stranger < 105 else ["repeated-failures"])
        assert door.present(stranger)["reason"] == "stranger"
    assert door.present(1)["granted"]
    *_, fifth, sixth, grant = (
        datetime.fromisoformat(event["time"]).timestamp()
        for event in door.events("--kind", "denied,granted")
    )
    assert sixth - fifth >= 0.99
    assert grant - sixth >= 1.99


def test_a_duress_finger_opens_the_door_and_raises_the_alarm_pin(door):
    door.add("ana", 1)
    door.enrol("ana", 2, "right-middle", "--duress")
    assert door.present(1)["granted"]
    assert not door.outputs()["alarm"]
    assert door.present(2)["granted"]
    outputs = door.outputs()
    assert outputs["alarm"] and outputs["lamp_green"] and not outputs["lamp_red"]
    assert door.events("--kind", "granted")[-1]["detail"]["duress"]


def test_a_lasting_alarm_does_not_hide_a_new_one(make_door):
    door = make_door()
    edges = RelayWatch(door).edges
    door.start().switch("tamper", closed=False)
    door.switch("door_contact", closed=False)
    eventually(lambda: [e.high for e in edges if e.pin == PINS.alarm] == [False, True, False, True])


def test_log_only_lets_a_fake_in_and_status_says_so(door):
    door.add("ana", 1)
    assert not door.present(1, fake="paper")["granted"]
    door.run("rules", "set", "--liveness", "log-only")
    assert "log-only" in door.run("status")
    assert door.present(1, fake="paper")["granted"]
    assert door.events("--kind", "granted")[-1]["detail"]["live"] is False


def test_a_second_daemon_is_refused_and_a_deep_folder_works(make_door, tmp_path):
    door = make_door()
    door.__init__(tmp_path / ("deep" * 40))
    door.start()
    assert "Another veingate daemon" in door.refused("run", "--sim", door.folder)
    assert door.json("status")["ready"]


def test_a_change_of_method_rebuilds_the_codes_from_the_samples(door):
    door.add("ana", 1)
    door.home.config.write_text('[reader]\nmethod = "lee2010"')
    door.restart()
    eventually(lambda: "rebuilt" not in " ".join(door.status()["attention"]))
    assert door.present(1)["person"] == "ana"
