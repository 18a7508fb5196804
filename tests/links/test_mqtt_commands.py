import signal
import time

import pytest

from harness import eventually
from links.delays import shorten
from links.watching import await_link, logged, reasons
from veingate.api.door import Hold, Lockdown
from veingate.links.mqtt.remote import MOST_COMMANDS

SLOW_RELOCK = "[door]\nunlock_seconds = 100"


@pytest.fixture
def door(mqtt_door):
    return mqtt_door(SLOW_RELOCK, remote_unlock=True)


def await_refusal(door, reason):
    eventually(lambda: reason in reasons(door, "command-refused"))


def test_remote_unlock_is_off_unless_asked_for(broker, mqtt_door):
    watcher, door = broker.watch(), mqtt_door().start()
    await_link(door, "mqtt")
    watcher.command("UNLOCK")
    assert watcher.await_event("access", "command-refused")["reason"] == "not-enabled"
    assert not logged(door, "unlock", "unlocked")


def test_unlock_and_lock_are_obeyed_and_logged(broker, door):
    watcher = broker.watch()
    await_link(door.start(), "mqtt")
    for nonsense in (b"\xff\xfe", "OPEN", '{"state": "UNLOCK"}', "UNLOCK" * 100_000):
        watcher.command(nonsense)
    await_refusal(door, "unknown")
    assert not door.outputs()["relay"]

    watcher.command("UNLOCK")
    watcher.await_state(relay="unlocked")
    assert door.outputs()["coil"]
    door.ask(Hold())
    watcher.command("lock\n")
    eventually(lambda: not door.outputs()["relay"])
    remote = [
        event["kind"] for event in logged(door, "unlock", "normal") if event["actor"] == "mqtt"
    ]
    assert remote == ["unlock", "normal"]
    assert watcher.heard("availability") == ["online"]


@pytest.mark.parametrize("command", ["UNLOCK", "LOCK"])
def test_no_command_gets_past_a_lockdown(broker, door, command):
    await_link(door.start(), "mqtt")
    door.ask(Lockdown())
    broker.watch().command(command)
    await_refusal(door, "lockdown")
    assert door.status()["mode"] == "lockdown"
    assert not logged(door, "unlocked", "normal")


def test_a_retained_unlock_is_ignored_when_sent_and_when_replayed(broker, door):
    await_link(door.start(), "mqtt")
    broker.watch().command("UNLOCK", retain=True)
    await_refusal(door, "retained")
    door.restart()
    eventually(lambda: reasons(door, "command-refused") == ["retained", "retained"])
    assert not logged(door, "unlock", "unlocked")


def test_an_unlock_sent_while_the_door_was_away_is_never_delivered(broker, door):
    watcher = broker.watch()
    await_link(door.start(), "mqtt")
    door.stop(signal.SIGKILL)
    watcher.await_availability("offline")
    watcher.command("UNLOCK")
    await_link(door.start(), "mqtt")
    watcher.command("LOCK")
    eventually(lambda: logged(door, "normal"))
    assert not logged(door, "unlock", "unlocked", "command-refused")


@pytest.mark.parametrize("stalled", ["broker", "door"])
def test_an_unlock_that_was_held_up_on_a_live_connection_is_refused(broker, door, stalled):
    shorten(door, {"remote.FRESH_SECONDS": 1.0, "link.PROBE_SECONDS": 0.1})
    watcher = broker.watch()
    await_link(door.start(), "mqtt")
    process = {"broker": broker, "door": door}[stalled].process
    process.send_signal(signal.SIGSTOP)
    watcher.client.publish("veingate/front/command", "UNLOCK")
    time.sleep(1.4)  # This is the stall itself.
    process.send_signal(signal.SIGCONT)
    await_refusal(door, "late")
    assert not logged(door, "unlock", "unlocked")
    eventually(lambda: watcher.command("UNLOCK") or door.outputs()["relay"])


def test_a_flood_of_commands_does_not_flood_the_log(broker, door):
    watcher = broker.watch()
    await_link(door.start(), "mqtt")
    for payload in ["LOCK"] * 500 + ["the end"]:
        watcher.client.publish("veingate/front/command", payload)
    await_refusal(door, "unknown")
    assert "too-many" in reasons(door, "command-refused")
    assert len(logged(door, "normal", "command-refused")) < 3 * MOST_COMMANDS


def test_a_lock_that_cannot_end_a_scheduled_hold_is_refused(broker, door):
    await_link(door.start(), "mqtt")
    door.run("schedule", "set", "open", "daily all day")
    door.run("rules", "set", "--hold-open", "open", "--yes")
    broker.watch().command("LOCK")
    await_refusal(door, "scheduled-hold")
    assert not logged(door, "normal")


@pytest.mark.parametrize("reason", ["lockdown", "out-of-service"])
def test_a_door_without_its_key_is_not_unlocked_from_afar(broker, door, reason):
    door.start()
    if reason == "lockdown":
        door.ask(Lockdown())
    door.home.key.unlink()
    watcher = broker.watch()
    await_link(door.reboot(ready=False), "mqtt")
    watcher.command("UNLOCK")
    assert watcher.await_event("access", "command-refused")["reason"] == reason
    assert not door.outputs()["relay"]
