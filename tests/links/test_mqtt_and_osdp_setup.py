"""Setting a link up wrongly, and finding out why."""

import json
import os
import sys
from pathlib import Path

import pytest

from links.broker import section
from links.panel import KEY
from links.watching import await_link, link
from veingate.config import load_config
from veingate.errors import VeingateError
from veingate.links.osdp import commissioning
from veingate.links.trial import try_links

MQTT = {"enabled": True, "id": "front", "host": "127.0.0.1"}


def check(door, name):
    config = load_config(door.home.config)
    return try_links(door.home, config.mqtt, config.osdp)[name]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (section("mqtt", enabled=True, host="127.0.0.1"), "mqtt.id"),
        (section("mqtt", **MQTT | {"id": "front/#"}), "mqtt.id"),
        (section("mqtt", **MQTT | {"host": ""}), "mqtt.host"),
        (section("mqtt", **MQTT | {"host": "127.0.0.1:1883"}), "without a port"),
        (section("mqtt", **MQTT, topic_prefix="doors/+"), "mqtt.topic_prefix"),
        (section("mqtt", **MQTT, tls=False, ca_file="ca.pem"), "mqtt.tls is false"),
        (section("mqtt", **MQTT, ca_file="a\0"), "mqtt.ca_file must be a path"),
        (section("mqtt", **MQTT, password="hunter2"), "goes in the file mqtt-password"),
        (section("osdp", key="hunter2"), "goes in the file osdp-key"),
        (section("osdp", baud=9000), "osdp.baud"),
        (section("osdp", address=127), "osdp.address"),
        (section("osdp", card_bits=34), "osdp.card_bits"),
        (section("osdp", facility_code=256), "osdp.facility_code is at most 255"),
        (
            section("osdp", enabled=True) + section("mqtt", **MQTT, remote_unlock=True),
            "toml: mqtt.remote_unlock cannot",
        ),
    ],
)
def test_a_bad_setting_is_named(make_door, text, named):
    with pytest.raises(VeingateError, match=named) as refusal:
        load_config(make_door(text).home.config)
    assert "hunter2" not in str(refusal.value)


def test_a_plain_door_has_no_link_library_or_network_socket(door):
    process = Path(f"/proc/{door.process.pid}")
    assert door.status()["links"] == {}
    assert "osdp/_sys" not in (process / "maps").read_text()
    held = {str(path.readlink()) for path in (process / "fd").iterdir() if path.exists()}
    tables = [path for name in ("tcp*", "udp", "udp6") for path in (process / "net").glob(name)]
    rows = [row.split() for table in tables for row in table.read_text().splitlines()[1:]]
    assert not held & {f"socket:[{row[9]}]" for row in rows}


def test_a_missing_extra_is_named_and_the_door_stays_locked(make_door, tmp_path):
    (hiding := tmp_path / "hiding").mkdir()
    (hiding / "sitecustomize.py").write_text("import sys; sys.modules.update(paho=None, osdp=None)")
    osdp = section("osdp", enabled=True, port=str(tmp_path / "none"))
    door = make_door(section("mqtt", **MQTT, ca_file=str(tmp_path / "none")) + osdp)
    door.home.secret("osdp-key").write_text(KEY.hex())
    door.env["PYTHONPATH"] = os.pathsep.join([str(hiding), *sys.path])
    door.start()
    await_link(door, "mqtt", "pip install 'veingate[mqtt]'")
    await_link(door, "osdp", "pip install 'veingate[osdp]'")
    door.add("ana", 1, "--card", 100)
    assert not door.present(1)["granted"]
    assert not door.outputs()["relay"]


def test_mqtt_is_checked_without_a_daemon_and_without_a_trace(broker, mqtt_door, tmp_path):
    watcher = broker.watch()
    assert check(mqtt_door(), "mqtt").ok
    mistakes = {
        "refused the user name or password": mqtt_door(password="wrong"),
        "mqtt-password is missing or empty": mqtt_door(password=""),
        "is not trusted": mqtt_door(ca_file=""),
        "not valid for 'localhost'": mqtt_door(host="localhost"),
        "Cannot use mqtt.ca_file": mqtt_door(ca_file=str(tmp_path / "none.pem")),
        "Cannot reach": mqtt_door(port=broker.port),
        "did not answer in MQTT": mqtt_door(tls=False, ca_file=""),
    }
    for words, door in mistakes.items():
        health = check(door, "mqtt")
        assert not health.ok and words in health.detail
    assert not watcher.messages


def test_osdp_is_checked_without_a_daemon(osdp_door, make_panel, tmp_path, monkeypatch):
    door = osdp_door()
    for text, words in [
        ("0123", "does not hold a key"),
        ("my secret phrase", "does not hold a key"),
        ("303132333435363738393A3B3C3D3E3F", "default key"),
        ("00" * 16, "default key"),
    ]:
        (wrong := osdp_door()).home.secret("osdp-key").write_text(text)
        assert words in check(wrong, "osdp").detail
    assert "No such file" in check(osdp_door(port=str(tmp_path / "none")), "osdp").detail
    with monkeypatch.context() as hurried:
        hurried.setattr(commissioning, "HANDSHAKE_SECONDS", 2.5)
        assert "No panel is polling" in check(door, "osdp").detail
        elsewhere = make_panel(address=8)
        assert "nothing on it is for address 7" in check(door, "osdp").detail
        elsewhere.stop()
    make_panel()
    assert check(door, "osdp").ok


def test_doctor_covers_mqtt_and_osdp_with_the_daemon_up_or_down(broker, mqtt_door, tmp_path):
    def findings():
        report = json.loads(door.spawn("doctor", "--json").communicate()[0])
        return {finding["name"]: finding for finding in report["checks"]}

    door = mqtt_door(section("osdp", enabled=True, port=str(tmp_path / "none"))).start()
    await_link(door, "mqtt")
    await_link(door, "osdp", "osdp-key")
    up = findings()
    door.stop()
    for found in (up, findings()):
        assert (found["mqtt"]["result"], found["osdp"]["result"]) == ("ok", "failed")
        assert "veingate pair" in found["osdp"]["remedy"]


def test_an_osdp_panel_can_give_its_key_once(osdp_door, make_panel):
    door = osdp_door()
    (key_file := door.home.secret("osdp-key")).unlink()
    await_link(door.start(), "osdp", "veingate pair")
    assert "No panel is polling" in door.refused("pair", "--wait", 1)
    assert not key_file.exists()

    pairing = door.spawn("pair", "--wait", 60)
    assert "Waiting at address 7" in pairing.stdout.readline()
    panel = make_panel(pairing=True)
    assert "Paired" in pairing.communicate()[0]
    assert (key_file.read_text(), key_file.stat().st_mode & 0o777) == (f"{KEY.hex()}\n", 0o600)
    door.restart()
    panel.await_secure(also=lambda: link(door, "osdp")["ok"])
    assert "exists already" in door.refused("pair")


def test_with_osdp_home_assistant_gets_events_but_no_lock(broker, mqtt_door, tmp_path):
    watcher = broker.watch()
    door = mqtt_door(section("osdp", enabled=True, port=str(tmp_path / "none"))).start()
    door.add("ana", 1, "--card", 54_321)
    door.present(1)
    assert watcher.await_event("access", "card-sent")["person"] == "ana"
    assert watcher.await_event("access", "denied")["reason"] == "not-taken"
    assert watcher.announcements()["homeassistant/lock/veingate_front/lock/config"] == b""
    assert "54321" not in "".join(watcher.heard("access"))


def test_a_link_that_is_down_fails_the_status_check(make_door, tmp_path):
    door = make_door(f'[osdp]\nenabled = true\nport = "{tmp_path}/absent"').start()
    assert "OSDP: " in door.refused("status", "--check")
