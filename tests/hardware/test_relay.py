"""The real daemon on the real lgpio, with no camera, watched at the pins."""

import os
import signal

import pytest

from devices.owner import RealDoor
from harness import eventually
from veingate.hardware.pins import Pins

PINS = Pins()


@pytest.fixture
def pi(board, tmp_path):
    door = RealDoor(tmp_path / "door", board, '[camera]\ndevice = "/nowhere"\n')
    yield door
    door.stop(signal.SIGKILL)
    assert "Traceback" not in door.output.read_text()


def unlock(door, board):
    door.start(ready=False)
    door.run("door", "unlock", "--seconds", 300)
    assert board.level(PINS.relay) == 1


def test_restarts_and_a_broken_config_never_unlock_even_with_the_exit_button_stuck(pi, board):
    board.ground(PINS.exit_button)
    for how in (signal.SIGTERM, signal.SIGKILL):
        pi.start(ready=False)
        eventually(lambda: pi.status()["faults"])
        pi.stop(how)
    pi.home.config.write_text("[pins\n")
    assert "TOML" in pi.refused("run")
    assert board.history(PINS.relay) == board.history(PINS.relay_keepalive) == []


def test_sigterm_locks(pi, board):
    unlock(pi, board)
    pi.stop()
    assert board.history(PINS.relay) == [1, 0]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGABRT])
def test_the_stop_hook_locks_after_a_death_even_with_a_broken_config(pi, board, how):
    unlock(pi, board)
    reader = eventually(lambda: pi.status()["reader_pid"])
    os.kill(reader, signal.SIGKILL)  # as systemd does, before it runs the hook
    pi.stop(how)
    assert board.level(PINS.relay) == 1
    pi.home.config.write_text("[pins\n")
    pi.spawn("lock").communicate()
    assert board.history(PINS.relay) == [1, 0]


def test_a_stopped_door_stops_feeding_the_time_limit(pi, board):
    unlock(pi, board)
    eventually(lambda: len(board.history(PINS.relay_keepalive)) > 2)
    assert board.driver(PINS.relay_keepalive) == board.driver(PINS.relay)  # and no PWM thread
    pi.process.send_signal(signal.SIGSTOP)
    os.waitpid(pi.process.pid, os.WUNTRACED)
    edges = board.history(PINS.relay_keepalive)
    pi.refused("lock")  # time passes: the frozen door still holds its pins
    assert board.history(PINS.relay_keepalive) == edges


def test_the_exit_button_works_and_relocks_while_the_reader_hangs(pi, board):
    pi.start(ready=False)
    eventually(lambda: pi.status()["faults"])
    reader = pi.status()["reader_pid"]
    os.kill(reader, signal.SIGSTOP)
    board.ground(PINS.exit_button)
    eventually(lambda: board.level(PINS.relay))
    board.ground(PINS.exit_button, False)
    eventually(lambda: board.history(PINS.relay) == [1, 0])
    eventually(lambda: pi.status()["reader_pid"] != reader)
