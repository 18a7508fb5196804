"""What each process loads. import-linter cannot tell when an import inside a function happens."""

import subprocess
import sys
from pathlib import Path

import pytest

from harness import eventually

REAL_DOOR = """
from pathlib import Path
from gpiozero.pins.mock import MockFactory
from veingate.config import Config
from veingate.hardware.door_pins import DoorPins
from veingate.home import Home
from veingate.service import main, rigs
from veingate.store.keys import create_key

rigs.open_factory = MockFactory
home = Home.under(Path.cwd())
home.state.mkdir(), home.runtime.mkdir(), create_key(home.key)
rig = rigs.RealRig(home, Config())
main.DoorProcess(home, Config(), rig, DoorPins(rig.pin_factory, Config().pins))
"""
SERVICE_SIDE = ["asyncio", "sqlite3", "cryptography", "numpy", "veingate.simulator"] + [
    f"veingate.{name}" for name in ("service", "directory", "journal", "store", "links")
]


def loaded_by(code, folder):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


def test_a_real_door_loads_no_simulator_no_link_that_is_off_and_none_of_the_reader(tmp_path):
    loaded = loaded_by(REAL_DOOR, tmp_path)
    unwanted = {"veingate.simulator", "veingate.links.mqtt.link", "veingate.links.osdp.link"}
    assert not loaded & {"numpy", *unwanted}
    assert {name for name in loaded if "veingate.reader." in name} == {"veingate.reader.protocol"}


@pytest.mark.parametrize("module", ["reader.__main__", "doctor.examine", "doctor.installer"])
def test_nothing_else_on_a_pi_loads_the_simulator(tmp_path, module):
    assert "veingate.simulator" not in loaded_by(f"import veingate.{module}", tmp_path)


def test_the_help_and_every_command_but_sim_load_nothing_of_the_services_side(tmp_path):
    code = """
from veingate.cli.main import MODULES, veingate
veingate(["--help"], standalone_mode=False)
for name in MODULES.keys() - {"sim"}:
    veingate([name, "--help"], standalone_mode=False)
"""
    assert not loaded_by(code, tmp_path) & set(SERVICE_SIDE)


def test_an_idle_door_has_three_threads(door):
    door.add("ana", 1)
    assert door.present(1)["granted"]
    eventually(lambda: len(list(Path(f"/proc/{door.process.pid}/task").iterdir())) == 3)
