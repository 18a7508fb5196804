"""The pins of the VM, whose kernel has no GPIO chip and whose Python has no lgpio.

The device bench cannot serve there, since it would also answer for the VM's real V4L2 camera.
As on a Pi, a line has one owner, an output outlives its process, and importing makes a pipe in the
working directory. The board is a folder:

    line-N       the level or duty cycle of GPIO N; locked by whoever has claimed the line
    input-N      0 or 1, where something outside drives GPIO N
    changes      "time pin level command", one line for each change
"""

import contextlib
import fcntl
import itertools
import os
import sys
import time
from pathlib import Path

import gpiozero.pins.local

SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE = 32, 64, 128
RISING_EDGE, FALLING_EDGE, BOTH_EDGES = 1, 2, 3

_USED, _IS_OUTPUT, _CLAIMED_INPUT, _CLAIMED_OUTPUT = 1, 2, 256, 512
_BOARD = Path("/run/veingate/board")
_PI_4 = 0xC03114
_numbers = itertools.count()
_chips = {}


class error(Exception):
    def __init__(self, value):
        self.value = value


class _Line:
    def __init__(self, gpio, mode):
        self.gpio, self.mode, self.pwm = gpio, mode, False
        self.file = _open_shared(f"line-{gpio}", os.O_RDWR)
        try:
            fcntl.flock(self.file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self.file)
            raise error("GPIO busy") from None

    @property
    def level(self):
        return float(os.pread(self.file, 6, 0) or 0)

    def drive(self, level):
        if level != self.level:
            os.pwrite(self.file, b"%.4f" % level, 0)
            changes = _open_shared("changes", os.O_WRONLY | os.O_APPEND)
            os.write(changes, f"{time.monotonic()} {self.gpio} {level} {sys.argv[-1]}\n".encode())
            os.close(changes)

    def stop_pwm(self):
        if self.pwm and self.level:
            self.drive(1)  # the worst case: it stopped in the high part of a period
        self.pwm = False


def _open_shared(name, flags):
    _BOARD.mkdir(parents=True, exist_ok=True)
    file = os.open(_BOARD / name, flags | os.O_CREAT)
    with contextlib.suppress(PermissionError):
        os.fchmod(file, 0o666)
    return file


def _lines(handle):
    if handle not in _chips:
        raise error("unknown handle")
    return _chips[handle]


def _claim(handle, gpio, mode, level):
    lines = _lines(handle)
    if gpio in lines:
        if lines[gpio].mode & mode & (_CLAIMED_INPUT | _CLAIMED_OUTPUT):
            return 0  # already so: the new flags and level are ignored
        gpio_free(handle, gpio)
    lines[gpio] = _Line(gpio, mode)
    lines[gpio].drive(level)
    return 0


def gpiochip_open(gpiochip):
    try:
        os.close(os.open(f"/dev/gpiochip{gpiochip}", os.O_RDWR))
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise error("can not open gpiochip") from None
    except OSError:
        pass  # a device node with no driver behind it, which we were allowed to reach
    handle = next(_numbers) | gpiochip << 16
    _chips[handle] = {}
    return handle


def gpiochip_close(handle):
    for gpio in list(_lines(handle)):
        gpio_free(handle, gpio)
    del _chips[handle]
    return 0


def gpio_get_chip_info(handle):
    return [0, 58, f"gpiochip{handle >> 16}", "pinctrl-bcm2711"]


def gpio_get_mode(handle, gpio):
    line = _lines(handle).get(gpio)
    return line.mode | _USED if line else 0


def gpio_claim_input(handle, gpio, lFlags=0):
    return _claim(handle, gpio, _CLAIMED_INPUT | lFlags, 0)  # the board's pull-down takes over


def gpio_claim_output(handle, gpio, level=0, lFlags=0):
    return _claim(handle, gpio, _CLAIMED_OUTPUT | _IS_OUTPUT | lFlags, level)


def gpio_free(handle, gpio):
    line = _lines(handle).pop(gpio, None)
    if line is None:
        raise error("GPIO not allocated")
    line.stop_pwm()
    os.close(line.file)
    return 0


def gpio_read(handle, gpio):
    if gpio not in _lines(handle):
        gpio_claim_input(handle, gpio)
    line, outside = _lines(handle)[gpio], _BOARD / f"input-{gpio}"
    if line.mode & _IS_OUTPUT:
        return int(line.level > 0)
    driven = outside.read_text().strip() if outside.exists() else ""
    return int(driven) if driven else int(bool(line.mode & SET_PULL_UP))


def gpio_write(handle, gpio, level):
    gpio_claim_output(handle, gpio, int(level))
    line = _lines(handle)[gpio]
    if not line.pwm:  # the PWM thread would write over it within a period
        line.drive(int(level))
    return 0


def tx_pwm(handle, gpio, pwm_frequency, pwm_duty_cycle, pulse_offset=0, pulse_cycles=0):
    gpio_claim_output(handle, gpio)
    line = _lines(handle)[gpio]
    if pwm_frequency == 0:
        if not line.pwm:
            raise error("bad PWM micros")
        line.stop_pwm()
        return 0
    if not 0.1 <= pwm_frequency <= 10_000:
        raise error("bad PWM frequency")
    if not 0 <= pwm_duty_cycle <= 100:
        raise error("bad PWM dutycycle")
    line.pwm = True
    line.drive(pwm_duty_cycle / 100)
    return 9


def _revision():
    Path("/proc/cpuinfo").read_text()  # where gpiozero looks, and which a sandbox can hide
    return _PI_4


with contextlib.suppress(FileExistsError):
    os.mkfifo(".lgd-nfy0")
gpiozero.pins.local.get_pi_revision = _revision
