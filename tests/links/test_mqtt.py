import json
import signal
from datetime import datetime

import jinja2
import pytest

from harness import eventually
from links.broker import PASSWORD, write_certificate
from links.delays import shorten
from links.watching import await_link, link, logged
from veingate.api.door import Hold, Lockdown
from veingate.api.sim import SimScene
from veingate.simulator.scene import Scene

AWKWARD_ID, AWKWARD_NAME = "a/+/#", 'Zoë "{{ 7 * 7 }}" \\ <b>'


def test_access_events_and_state_are_published_with_nothing_biometric(broker, mqtt_door):
    watcher, door = broker.watch(), mqtt_door("[door]\nunlock_seconds = 100").start()
    watcher.await_state(relay="locked", door="closed", ready=True, faults=[], alarms=[])
    assert f"Connected to 127.0.0.1:{broker.tls_port}" in door.run("status")
    door.run("person", "add", AWKWARD_ID, "--name", AWKWARD_NAME, "--card", 4242)
    door.enrol(AWKWARD_ID, 1)

    assert door.present(1)["granted"]
    granted = watcher.await_event("access", "granted")
    assert granted == {
        "event_type": "granted",
        "time": logged(door, "granted")[0]["time"],
        "person": AWKWARD_ID,
        "name": AWKWARD_NAME,
        "actor": None,
    }
    watcher.await_state(relay="unlocked")
    door.switch("door_contact", closed=False)
    watcher.await_state(door="open", relay="locked")
    door.present(2)
    denied = watcher.await_event("access", "denied")
    assert (denied["reason"], denied["person"]) == ("stranger", None)

    ours = {m.topic for m in watcher.messages if not m.topic.endswith("/config")}
    assert ours == {f"veingate/front/{leaf}" for leaf in ("availability", "state", "access")}
    latecomer = broker.watch()
    latecomer.await_state(door="open")
    assert not latecomer.heard("access")
    assert PASSWORD not in door.run("config", "check", "--json") + door.output.read_text()


def test_names_can_be_kept_at_the_door_and_duress_is_only_an_alarm(broker, mqtt_door):
    watcher, door = broker.watch(), mqtt_door(send_names=False, discovery_prefix="").start()
    door.add("ana")
    door.enrol("ana", 1, "left-ring", "--duress")
    door.present(1)
    assert watcher.await_event("alarm", "duress")["active"]
    granted = watcher.await_event("access", "granted")
    assert {key for key, value in granted.items() if value} == {"event_type", "time"}
    door.ask(Lockdown())
    assert watcher.await_event("access", "lockdown")["actor"] is None
    assert not watcher.announcements()


def test_home_assistant_is_told_of_one_device_whose_templates_follow_the_door(broker, mqtt_door):
    watcher, door = broker.watch(), mqtt_door(name="Porta da frente").start()
    watcher.await_availability("online")
    entities = {t.split("/")[3]: json.loads(p) for t, p in watcher.announcements().items()}
    assert "homeassistant/lock/veingate_front/lock/config" in watcher.announcements()
    assert len({json.dumps(entity["device"]) for entity in entities.values()}) == 1
    assert len({entity["unique_id"] for entity in entities.values()}) == len(entities)
    assert entities["lock"]["device"]["name"] == "Porta da frente"
    assert entities["lock"]["command_topic"] == "veingate/front/command"
    assert [entities[key]["device_class"] for key in ("door", "tamper", "problem")] == [
        "door",
        "tamper",
        "problem",
    ]

    def render(key, template="value_template"):
        compiled = jinja2.Template(entities[key][template], undefined=jinja2.StrictUndefined)
        return compiled.render(value_json=watcher.events("state")[-1])

    def shown():
        return [render(key) for key in ("lock", "door", "tamper", "problem", "alarm", "mode")]

    assert shown() == ["LOCKED", "OFF", "OFF", "OFF", "OFF", "normal"]
    door.ask(Hold())
    door.switch("door_contact", closed=False)
    door.switch("tamper", closed=False)
    door.ask(SimScene(Scene(camera_fault="unplugged"), ["camera_fault"]))
    eventually(lambda: shown() == ["UNLOCKED", "ON", "ON", "ON", "ON", "hold"])
    assert json.loads(render("problem", "json_attributes_template"))["faults"]
    watcher.await_event("alarm", "fault")
    for leaf, key in (("access", "access"), ("alarm", "alarm_event")):
        types = {event["event_type"] for event in watcher.events(leaf)}
        assert types and types <= set(entities[key]["event_types"])

    watcher.messages.clear()
    watcher.client.publish("homeassistant/status", "online")
    eventually(lambda: len(watcher.announcements()) == len(entities) and watcher.heard("state"))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_the_will_says_when_the_door_has_gone(broker, mqtt_door, how):
    watcher, door = broker.watch(), mqtt_door(tls=False, ca_file="", port=broker.port).start()
    watcher.await_availability("online")
    door.stop(how)
    watcher.await_availability("offline")
    broker.watch().await_availability("offline")


def test_alarms_outlast_an_outage_and_a_large_import(broker, mqtt_door, tmp_path):
    watcher, door = broker.watch(), mqtt_door("[door]\nheld_open_seconds = 600").start()
    door.add("ana", 1)
    await_link(door, "mqtt")
    broker.stop()
    await_link(door, "mqtt", "Cannot reach")

    door.switch("door_contact", closed=False)
    assert door.present(1)["granted"]
    door.switch("tamper", closed=False)
    staff = tmp_path / "staff.csv"
    staff.write_text("id,name\n" + "".join(f"p{n},Person {n}\n" for n in range(10_000)))
    door.run("person", "import", staff)
    door.run("person", "remove", "ana", "--yes")
    assert "Alarm events waiting: 2." in link(door, "mqtt")["detail"]
    restarted = datetime.now().astimezone()
    broker.start()

    watcher.await_event("alarm", "tamper")
    raised = [
        (event["alarm"], event["time"]) for event in watcher.events("alarm") if event["active"]
    ]
    assert raised[:2] == [(e["detail"]["alarm"], e["time"]) for e in logged(door, "alarm")[:2]]
    assert [alarm for alarm, _ in raised[:2]] == ["forced-open", "tamper"]
    assert all(datetime.fromisoformat(time) < restarted for _, time in raised[:2])
    watcher.await_availability("online")
    assert len(watcher.messages) < 100
    assert not any(b"Testperson" in message.payload for message in watcher.messages)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_an_alarm_from_an_outage_is_sent_after_a_reboot(broker, mqtt_door, how):
    watcher, door = broker.watch(), mqtt_door().start()
    broker.stop()
    await_link(door, "mqtt", "Cannot reach")
    door.switch("door_contact", closed=False)
    door.switch("door_contact", closed=True)
    (raised,) = logged(door, "alarm")
    kept = door.home.state / "mqtt-alarms.json"
    eventually(kept.exists)
    door.reboot(how)
    broker.start()
    assert watcher.await_event("alarm", "forced-open")["time"] == raised["time"]
    eventually(lambda: not kept.exists())


def test_an_alarm_that_the_door_wakes_up_with_is_published(broker, mqtt_door):
    door = mqtt_door(password="wrong").start()
    door.switch("tamper", closed=False)
    door.home.secret("mqtt-password").write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    door.stop()
    watcher = broker.watch()
    door.start()
    assert watcher.await_event("alarm", "tamper")["active"]


def test_a_refused_password_is_named_and_tried_for_ever(broker, mqtt_door):
    watcher, door = broker.watch(), mqtt_door(password="next year's").start()
    await_link(door, "mqtt", "refused the user name or password")
    door.add("ana", 1)
    assert door.present(1)["granted"]
    assert not watcher.messages
    broker.set_password("door", "next year's")
    broker.process.send_signal(signal.SIGHUP)
    await_link(door, "mqtt")
    watcher.await_availability("online")


def test_an_alarm_waits_while_the_broker_forbids_its_topic(broker, mqtt_door):
    allowed = ("homeassistant/#", "veingate/front/state", "veingate/front/availability")
    rules = "".join(f"topic {topic}\n" for topic in allowed)
    broker.stop()
    broker.access_list.write_text(f"user watcher\ntopic #\nuser door\n{rules}")
    watcher, door = broker.start().watch(), mqtt_door()
    shorten(door, {"link.FORBIDDEN_RETRY_SECONDS": 0.2})
    door.start().switch("tamper", closed=False)
    await_link(door, "mqtt", "forbids the topic veingate/front/alarm")
    watcher.await_state(alarms=["tamper"])
    broker.access_list.write_text("pattern readwrite #\n")
    broker.process.send_signal(signal.SIGHUP)
    watcher.await_event("alarm", "tamper")
    await_link(door, "mqtt")


def test_no_alarm_waits_behind_an_access_event_that_the_broker_forbids(broker, mqtt_door):
    broker.stop()
    broker.access_list.write_text("pattern readwrite #\npattern deny veingate/front/access\n")
    watcher, door = broker.start().watch(), mqtt_door().start()
    door.ask(Lockdown())
    await_link(door, "mqtt", "forbids the topic veingate/front/access")
    door.switch("tamper", closed=False)
    eventually(lambda: watcher.heard("alarm"), seconds=3)


def test_a_broker_with_another_certificate_is_told_nothing(broker, mqtt_door, tmp_path):
    write_certificate(other := tmp_path / "other.pem")
    watcher, door = broker.watch(), mqtt_door(ca_file=str(other)).start()
    await_link(door, "mqtt", "is not trusted")
    assert not watcher.messages


def test_a_frozen_broker_delays_no_decision_or_relock(broker, mqtt_door):
    door = mqtt_door("[door]\nunlock_seconds = 0.2").start()
    door.add("ana", 1)
    await_link(door, "mqtt")
    broker.process.send_signal(signal.SIGSTOP)
    assert door.present(1)["granted"]
    eventually(lambda: logged(door, "relocked"), seconds=10)  # well before the link gives up
    assert not door.outputs()["relay"]
