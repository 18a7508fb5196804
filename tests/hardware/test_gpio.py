"""The real gpiozero and lgpio, over the bench's GPIO chips."""

import sys
import types

import pytest

from veingate.errors import VeingateError
from veingate.hardware.gpio import open_factory
from veingate.hardware.pins import Pins

PINS = Pins()


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({0: "pinctrl-bcm2835", 1: "raspberrypi-exp-gpio"}, 0),
        ({0: "gpio-brcmstb@107d508500", 4: "pinctrl-rp1"}, 4),
        ({0: "pinctrl-rp1", 4: "ftdi-cbus", 10: "gpio-brcmstb@107d508500"}, 0),
        ({11: "gpio-brcmstb@107d508500", 15: "pinctrl-rp1"}, 15),
    ],
)
def test_the_header_is_found_wherever_the_kernel_put_it(board, python, labels, expected):
    board.fit_chips(labels)
    assert python.value("open_factory().chip") == expected


def test_another_computers_chip_is_never_driven(board, python):
    board.fit_chips({0: "INT34C5:00"})
    with pytest.raises(VeingateError, match=r"No GPIO chip.*--sim"):
        python.run("open_factory()")


def test_a_chip_that_cannot_be_opened_names_the_group(board, python):
    board.fit_chips({})
    (board.devices / "gpiochip0").mkdir()  # which even root cannot open for writing
    with pytest.raises(VeingateError, match="group `gpio`"):
        python.run("open_factory()")


@pytest.mark.parametrize("module", [None, types.ModuleType("lgpio")])
def test_a_missing_or_empty_lgpio_names_the_package(monkeypatch, module):
    monkeypatch.setitem(sys.modules, "lgpio", module)
    with pytest.raises(VeingateError, match="python3-lgpio"):
        open_factory()


def test_the_working_directory_may_be_read_only(python):
    python.run("import os; os.chdir('/proc'); open_factory().close()")
    assert python.value("os.getcwd()") == "/proc"


def test_starting_and_stopping_never_raise_the_relay(board, python):
    python.run("factory = open_factory()")
    for _ in range(3):
        python.run("DoorPins(factory, PINS).close()")
    assert board.history(PINS.relay) == board.history(PINS.relay_keepalive) == []


def test_closing_the_factory_during_an_unlock_locks(board, python):
    python.run("factory = open_factory(); pins = DoorPins(factory, PINS)")
    python.run("pins.drive_relay(True, 0); factory.close()")
    assert board.history(PINS.relay) == [1, 0]


def test_switches_are_pulled_up(board, python):
    board.ground(PINS.door_contact)
    python.run("pins = DoorPins(open_factory(), PINS)")
    assert python.value("pins.door_contact.is_closed(0)")
    assert not python.value("pins.exit_button.is_closed(0)")


def test_a_busy_pin_does_not_spare_the_relay(board, start_python):
    crashed, other, python = start_python(), start_python(), start_python()
    crashed.run("pins = DoorPins(open_factory(), PINS); pins.drive_relay(True, 0)")
    crashed.kill()
    other.run("alarm = open_factory().pin(PINS.alarm)")
    assert board.level(PINS.relay) == 1
    with pytest.raises(VeingateError, match=f"GPIO {PINS.alarm}"):
        python.run("drive_low(open_factory(), [PINS.alarm, PINS.relay])")
    assert board.level(PINS.relay) == 0
