"""The real installer in the VM. These run in order, on one machine."""

from pathlib import Path

import cv2
import pytest

from system.machine import booted
from veingate.hardware.pins import Pins
from veingate.simulator.fingers import capture

INSTALL = "/srv/veingate/install/veingate-setup install"
STOCK_BOOT_CONFIG = (Path(__file__).parent / "guest/boot/firmware/config.txt").read_text().strip()
RELAY = Pins().relay


@pytest.fixture(scope="module")
def machine():
    with booted() as machine:
        yield machine


def enrol(machine, person, status=0):
    machine.run(f"veingate person add {person} --name {person}")
    command = f"veingate enrol {person} --finger right-index --consent --images /root/*.png"
    return machine.run(command, status)


def assert_serves(machine, version):
    """Ana's finger is in the running reader if it is refused as someone else's."""
    status = machine.await_status()
    assert (status["version"], status["fingers"]) == (version, 1)
    assert "ana" in enrol(machine, "impostor", status=1)
    machine.run("veingate person remove impostor --yes")
    assert machine.history(RELAY) == []


def edit_source(machine, version, fault="true"):
    machine.run(
        "rm -rf /srv/next; cp -r /srv/veingate /srv/next; cd /srv/next\n"
        f"sed -i '/^__version__/s/[0-9][0-9.]*/{version}/' device/veingate/__init__.py\n{fault}"
    )
    return "/srv/next/install/veingate-setup install"


def test_purging_needs_a_typed_answer_and_leaves_nothing(machine):
    machine.run("veingate-setup uninstall --purge", status=1)
    assert machine.unit("ActiveState") == "active"
    machine.run("veingate-setup uninstall --purge", stdin=b"erase\n")
    assert machine.run("find /etc /opt /usr/local /var/lib -name '*veingate*'") == ""
    assert "veingate" not in machine.run("cat /etc/passwd /etc/group")
    assert machine.run("cat /boot/firmware/config.txt") == STOCK_BOOT_CONFIG


def test_one_command_installs_a_door_that_is_ready_after_a_reboot(machine):
    machine.run(f"useradd owner; umask 077; SUDO_USER=owner {INSTALL}")
    machine.configure_camera()
    machine.run(
        "echo vivid >/etc/modules-load.d/vivid.conf\n"
        "echo options vivid n_devs=1 node_types=0x1 num_inputs=1 >/etc/modprobe.d/vivid.conf"
    )
    machine.reboot()
    machine.await_status()
    assert machine.unit("NRestarts") == "0"
    machine.run("runuser -u owner veingate status")
    machine.run("runuser -u nobody veingate status", status=1)
    assert "dtoverlay=i2c-rtc,ds3231" in machine.run("cat /boot/firmware/config.txt")
    for pose in range(3):
        machine.run(
            f"cat >/root/{pose}.png", stdin=cv2.imencode(".png", capture(1, pose))[1].tobytes()
        )
    enrol(machine, "ana")


def test_a_version_whose_reader_cannot_run_is_never_switched_to(machine):
    door = machine.status()["pid"]
    fault = "echo 'import gone' >device/veingate/reader/process.py"
    assert "nothing was switched" in machine.run(edit_source(machine, "8.0.0", fault), status=1)
    assert machine.status()["pid"] == door
    assert len(machine.run("ls /opt/veingate/releases").split()) == 1


def test_an_upgrade_and_a_rollback_keep_enrolments_and_revocations(machine):
    first = machine.status()["version"]
    files = "cat /etc/veingate/* /boot/firmware/config.txt"
    before = machine.run(files)
    machine.run("veingate person add leaver --name Leaver")
    machine.run(edit_source(machine, "9.0.0"))
    assert_serves(machine, "9.0.0")
    machine.run("veingate person remove leaver --yes")
    machine.run("veingate-setup rollback")
    assert_serves(machine, first)
    assert "leaver" not in machine.run("veingate person list")
    assert machine.run(files) == before


def test_a_version_that_fails_only_as_a_service_is_rolled_back_by_itself(machine):
    first = machine.status()["version"]
    fault = "sed -i /char-gpiochip/d systemd/veingate.service"
    assert "running again" in machine.run(edit_source(machine, "9.1.0", fault), status=1)
    assert_serves(machine, first)


def test_uninstalling_keeps_the_data(machine):
    machine.run("veingate-setup uninstall")
    assert machine.unit("LoadState") == "not-found"
    machine.run(
        "test ! -e /opt/veingate -a -s /var/lib/veingate/veingate.db -a -s /etc/veingate/key"
    )
