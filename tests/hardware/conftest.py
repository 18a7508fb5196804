import pytest

from devices.interpreter import Interpreter
from devices.kernel import Board
from devices.needs import allows_realtime, require_bench

GPIO_NAMES = """
from veingate.hardware.door_pins import DoorPins
from veingate.hardware.gpio import drive_low, open_factory
from veingate.hardware.lights import Lights, darken
from veingate.hardware.pins import Pins
from veingate.hardware.settings import LightSettings
PINS = Pins()
"""


@pytest.fixture
def board(tmp_path):
    require_bench()
    return Board(tmp_path / "board", realtime=allows_realtime())


@pytest.fixture
def start_python(board):
    """Starts interpreters over the board's devices, with the given names imported."""
    started = []

    def start(imports=GPIO_NAMES):
        started.append(python := Interpreter(board))
        python.run(imports)
        return python

    yield start
    for python in started:
        python.kill()


@pytest.fixture
def python(start_python):
    return start_python()
