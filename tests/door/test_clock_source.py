"""What vouches for the time, with the kernel's answers made up."""

import time
from types import SimpleNamespace

import pytest

from veingate import wall_clock as clock

SYNCHRONISED, LEAP_SECOND_DUE, UNSYNCHRONISED, FORBIDDEN = 0, 1, 5, -1
NOW, YEAR_2000 = 1_800_000_000, 946_684_830


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = SimpleNamespace(state=UNSYNCHRONISED, now=NOW, uptime=100)
    times = SimpleNamespace(
        time=lambda: machine.now,
        clock_gettime=lambda _: machine.uptime,
        CLOCK_BOOTTIME=time.CLOCK_BOOTTIME,
    )
    monkeypatch.setattr(clock, "time", times)
    monkeypatch.setattr(clock, "LIBC", SimpleNamespace(adjtimex=lambda _: machine.state))
    for name in ("NTP_MARK", "RTC_SECONDS", "BOOT_ID"):
        monkeypatch.setattr(clock, name, tmp_path / name)
    clock.BOOT_ID.write_text("first")
    machine.start_door = lambda: clock.WallClock(None, tmp_path)
    return machine


@pytest.mark.parametrize(
    ("state", "source"),
    [(SYNCHRONISED, "ntp"), (LEAP_SECOND_DUE, "ntp"), (UNSYNCHRONISED, None), (FORBIDDEN, None)],
)
def test_any_ntp_client_counts_once_the_kernel_says_so(machine, state, source):
    machine.state = state
    assert machine.start_door().source == source


def test_the_real_kernel_takes_the_question():
    request = clock.ctypes.create_string_buffer(clock.TIMEX_BYTES)
    assert clock.LIBC.adjtimex(request) in range(clock.TIME_ERROR + 1)


@pytest.mark.parametrize(
    ("kept", "now", "source"),
    [(NOW, NOW, "rtc"), (YEAR_2000, NOW, None), (YEAR_2000, YEAR_2000, None)],
)
def test_a_real_time_clock_counts_unless_it_was_reset(machine, kept, now, source):
    clock.RTC_SECONDS.write_text(f"{kept}\n")
    machine.now = now
    assert machine.start_door().source == source


def test_a_reset_clock_is_not_trusted_even_after_ntp(machine):
    machine.state = SYNCHRONISED
    clock.NTP_MARK.touch()
    door = machine.start_door()
    machine.now = YEAR_2000
    door.refresh()
    assert door.trusted_now() is None


def test_ntp_time_outlasts_the_network_and_a_restart_but_not_a_jump_or_a_reboot(machine):
    machine.state = SYNCHRONISED
    door = machine.start_door()
    machine.state = UNSYNCHRONISED
    machine.now += 86_400
    machine.uptime += 86_400
    door.refresh()
    assert door.source == machine.start_door().source == "ntp"
    machine.now += 3600
    door.refresh()
    assert door.source is None
    machine.now -= 3600
    clock.BOOT_ID.write_text("second")
    assert machine.start_door().source is None
