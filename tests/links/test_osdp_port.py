"""The header's serial port, on a copy of each board's /dev and boot files."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from veingate.errors import VeingateError
from veingate.home import Home
from veingate.links.osdp import port
from veingate.links.osdp.link import open_bus
from veingate.links.osdp.settings import OsdpSettings

INSTALLER = Path(__file__).parents[2] / "install" / "system.sh"
# The device on the header, and the others.
PI_4 = ("serial0", ["ttyAMA0"])
PI_5 = ("ttyAMA0", ["serial0", "ttyAMA10"])


@pytest.fixture
def devices(tmp_path, monkeypatch):
    monkeypatch.setattr(port, "DEVICES", tmp_path)
    monkeypatch.setattr(port, "CONSOLES", tmp_path / "active")
    port.CONSOLES.write_text("ttyAMA10 tty1\n")
    return tmp_path


@pytest.mark.parametrize("settings", [OsdpSettings(), OsdpSettings(port="/dev/serial0")])
@pytest.mark.parametrize(("header", "others"), [PI_4, PI_5])
def test_the_header_is_used_on_each_board_once_it_is_on_and_free(
    devices, cable, settings, header, others
):
    def hears_the_cable():
        with open_bus(settings, Home.under(devices), None) as bus:
            os.write(cable.near, b"\xff")
            bus.listen()
            return bus.traffic_at > 0

    for name in others:
        (devices / name).touch()
    with pytest.raises(VeingateError, match=f"{header}: .*turned off.*veingate-setup boot"):
        hears_the_cable()
    (devices / header).symlink_to(cable.path)
    assert hears_the_cable()
    port.CONSOLES.write_text(f"{cable.path.resolve().name} tty1\n")
    with pytest.raises(VeingateError, match=r"console.*veingate-setup boot"):
        hears_the_cable()


def write_boot_files(folder, settings, options):
    """Runs the installer's step, and returns config.txt and cmdline.txt."""
    (folder / "veingate.toml").write_text(settings)
    (folder / "config.txt").write_text("[cm4]\notg_mode=1\n")
    (folder / "cmdline.txt").write_text(options)
    (folder / "answer.py").write_text(
        "import pathlib, sys\n"
        "from veingate.doctor import installer\n"
        "installer.SYSTEM = installer.Home.under(pathlib.Path())\n"
        "installer.answer(sys.argv[3:])\n"
    )
    (folder / "bin").mkdir()
    (folder / "bin/python").write_text(f'#!/bin/sh\nexec "{sys.executable}" answer.py "$@"\n')
    (folder / "bin/python").chmod(0o755)
    step = """
        say() { :; }; . "$0"
        BOOT_CONFIG=config.txt KERNEL_OPTIONS=cmdline.txt
        write_boot_lines . ''
    """
    subprocess.run(["bash", "-euc", step, INSTALLER], cwd=folder, check=True)
    return (folder / "config.txt").read_text(), (folder / "cmdline.txt").read_text()


def lines_for(board, config):
    section, lines = "[all]", set()
    for line in config.splitlines():
        if line.startswith("["):
            section = line
        elif section in ("[all]", board):
            lines.add(line)
    return lines


@pytest.mark.parametrize(
    "options",
    ["console=serial0,115200 console=tty1 rootwait\n", "console=tty1 rootwait console=ttyAMA0\n"],
)
def test_the_installer_turns_each_boards_port_on_and_its_console_off(tmp_path, options):
    config, left = write_boot_files(tmp_path, "[osdp]\nenabled = true\n", options)
    assert left.split() == ["console=tty1", "rootwait"]
    wanted = {"[pi02]": "enable_uart=1", "[pi4]": "enable_uart=1", "[pi5]": "dtparam=uart0=on"}
    for board, line in wanted.items():
        lines = lines_for(board, config)
        assert [found for found in lines if "uart" in found] == [line]
        assert "dtparam=i2c_arm=on" in lines


@pytest.mark.parametrize("settings", ["", '[osdp]\nenabled = true\nport = "/dev/ttyUSB0"\n'])
def test_the_installer_leaves_a_port_that_the_door_does_not_use(tmp_path, settings):
    options = "console=serial0,115200 rootwait\n"
    config, left = write_boot_files(tmp_path, settings, options)
    assert left == options
    assert "uart" not in config
