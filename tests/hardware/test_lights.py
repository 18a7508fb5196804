"""The LEDs on lgpio's real PWM thread, watched at the pins."""

import time

import numpy as np
import pytest

from harness import eventually
from veingate.errors import VeingateError
from veingate.hardware.lights import PILOT_LEVEL
from veingate.hardware.pins import Pins
from veingate.hardware.settings import LightSettings

PINS = Pins()
WINDOW_SECONDS = 0.1
LIGHTS_ON_A_STOPPED_CLOCK = """
now = 0.0
lights = Lights(open_factory(for_pwm=True), PINS, LightSettings(), lambda: now)
"""
RECORD_DUTIES = """
import lgpio
duties, real_tx_pwm = {}, lgpio.tx_pwm
def tx_pwm(handle, pin, hertz, duty):
    duties[pin] = duty
    return real_tx_pwm(handle, pin, hertz, duty)
lgpio.tx_pwm = tx_pwm
"""


@pytest.fixture
def reader(python):
    python.run(LIGHTS_ON_A_STOPPED_CLOCK)
    return python


def seconds_high(board, ends, length):
    return np.array([board.seconds_high(pin, ends - length, ends) for pin in PINS.leds])


def comes_to_show(board, levels):
    """A busy machine delays edges, so this waits for a window in which the duties are right."""

    def duties():
        return seconds_high(board, np.array([time.monotonic()]), WINDOW_SECONDS) / WINDOW_SECONDS

    return eventually(lambda: duties().ravel() == pytest.approx(levels, abs=0.01))


def test_every_whole_per_cent_reaches_lgpio_as_it_is(reader):
    reader.run(RECORD_DUTIES)
    for percent in range(101):
        reader.run("lights.set(levels)", levels=[percent / 100, 0.294, 0.576, -1, 2])
        assert reader.value("lights.levels") == (percent / 100, 0.29, 0.58, 0, 1)
        assert reader.value("[duties[pin] for pin in PINS.leds]") == [percent, 29, 58, 0, 100]


@pytest.mark.parametrize("levels", [(0.02, 0.04, 0.08, 0.13, 0.18), (0, 0.29, 0.5, 0.9, 1)])
def test_each_pins_duty_is_right_on_average(reader, board, levels):
    reader.run("lights.set(levels)", levels=levels)
    assert comes_to_show(board, levels)


@pytest.mark.parametrize(("exposure_us", "periods"), [(900, 1), (7300, 4), (10_700, 5)])
def test_an_exposure_holds_whole_periods_so_every_row_gets_the_same_light(
    reader, board, exposure_us, periods
):
    exposure = exposure_us / 1e6
    reader.run("lights.set([0.5] * 5); lights.suit_exposure(us)", us=exposure_us)
    assert reader.value("lights.period") == pytest.approx(exposure / periods)

    def rows_are_even():
        rows = time.monotonic() - np.linspace(0.02, 0, 200)
        return seconds_high(board, rows, exposure) == pytest.approx(exposure / 2, abs=60e-6)

    assert eventually(rows_are_even)


def test_new_light_counts_only_after_the_running_period(reader):
    assert reader.value("lights.set([0.5] * 5)") >= 1 / LightSettings().pwm_hz


def test_the_pilot_may_stay_on_for_ever(reader, board):
    reader.run("lights.set([pilot] * 5); now += 1e7; lights.set([1] * 5)", pilot=PILOT_LEVEL)
    assert comes_to_show(board, [1] * 5)


def test_at_the_limit_the_leds_rest_and_then_serve_again(reader, board):
    reader.run("lights.set([1] * 5); now += 30; lights.set([1] * 5)")
    assert reader.value("lights.resting")
    assert reader.value("lights.levels") == (PILOT_LEVEL,) * 5
    assert comes_to_show(board, [PILOT_LEVEL] * 5)
    reader.run("now += 10; lights.set([1] * 5)")
    assert comes_to_show(board, [1] * 5)


@pytest.mark.parametrize(("on", "off", "rests"), [(5, 0.1, True), (1, 1, False)])
def test_a_blink_does_not_reset_the_limit_and_a_queue_never_meets_it(reader, on, off, rests):
    rested = False
    for _ in range(200):
        reader.run("lights.set([1] * 5); now += on; lights.off()", on=on)
        rested |= reader.value("lights.resting")
        reader.run("now += off", off=off)
    assert rested == rests


def test_the_limit_holds_while_the_caller_is_blocked(python, board):
    python.run("factory, settings = open_factory(for_pwm=True), LightSettings(max_on_seconds=0.05)")
    python.run("lights = Lights(factory, PINS, settings); lights.set([1] * 5)")
    assert comes_to_show(board, [PILOT_LEVEL] * 5)


def test_closing_leaves_the_leds_dark(reader, board):
    reader.run("lights.set([0.9] * 5)")  # so that PWM most likely stops with the pins high
    assert comes_to_show(board, [0.9] * 5)
    reader.run("lights.close()")
    assert [board.level(pin) for pin in PINS.leds] == [0] * 5
    assert comes_to_show(board, [0] * 5)


def test_the_door_darkens_a_killed_readers_leds_and_leaves_them_to_the_next(start_python, board):
    door = start_python()
    door.run("factory = open_factory()")
    for _ in range(2):
        reader = start_python()
        reader.run(LIGHTS_ON_A_STOPPED_CLOCK)
        reader.run("import sys; lights.set([1] * 5)")
        assert not reader.value("'numpy' in sys.modules")
        assert comes_to_show(board, [1] * 5)
        with pytest.raises(VeingateError, match=r"GPIO 12.*another program"):
            door.run("darken(factory, PINS)")
        reader.kill()
        assert [board.level(pin) for pin in PINS.leds] == [1] * 5
        door.run("darken(factory, PINS)")
        assert [board.level(pin) for pin in PINS.leds] == [0] * 5
