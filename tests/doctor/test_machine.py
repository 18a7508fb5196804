"""The checks of a Pi's own files, on copies of them."""

import time

import pytest

from veingate import wall_clock as clock
from veingate.doctor import boot, machine
from veingate.hardware.pins import Pins

LINES = "\n".join(boot.boot_lines(Pins()))


@pytest.fixture
def put(tmp_path, monkeypatch):
    monkeypatch.setattr(boot, "BOOT_CONFIG", tmp_path / "config.txt")
    monkeypatch.setattr(boot, "MODULES", tmp_path)
    monkeypatch.setattr(machine, "SYSFS", tmp_path)
    monkeypatch.setattr(clock, "RTC_SECONDS", tmp_path / "rtc/rtc0/since_epoch")

    def put(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    return put


@pytest.mark.parametrize(
    ("text", "result"),
    [
        (LINES, "ok"),
        (f"[cm4]\notg_mode=1\n[all]\n{LINES}".replace("\n", "\r\n"), "ok"),
        (f"[pi4]\n{LINES}", "failed"),
        (LINES.replace("dtparam=strict", "#dtparam=strict"), "failed"),
    ],
)
def test_boot_lines_count_only_where_every_board_reads_them(put, text, result):
    put("config.txt", text)
    assert boot.check_boot(Pins()).result == result


def test_a_moved_relay_pin_needs_new_boot_lines(put):
    put("config.txt", LINES)
    finding = boot.check_boot(Pins(relay=21))
    assert ",21," in finding.detail
    assert "veingate-setup boot" in finding.remedy


def test_boot_lines_must_also_be_in_force_on_the_headers_own_chip(put):
    put("config.txt", LINES)
    put("pinctrl_bcm2835/parameters/persist_gpio_outputs", "Y\n")
    assert "Reboot" in boot.check_boot(Pins()).remedy
    put("pinctrl_rp1/parameters/persist_gpio_outputs", "N\n")
    assert boot.check_boot(Pins()).result == "ok"


def test_a_weak_supply_fails(put):
    assert machine.check_power().result == "skipped"
    put("hwmon/hwmon1/name", "rpi_volt\n")
    put("hwmon/hwmon1/in0_lcrit_alarm", "1\n")
    assert machine.check_power().result == "failed"


def test_a_missing_clock_is_told_from_one_that_lost_its_time(put):
    assert "missing" in machine.check_real_time_clock().detail
    put("rtc/rtc0/name", "rtc-ds1307\n")
    assert "lost its time" in machine.check_real_time_clock().detail
    put("rtc/rtc0/since_epoch", "946684830\n")  # half a minute into 2000
    assert "lost its time" in machine.check_real_time_clock().detail
    put("rtc/rtc0/since_epoch", f"{time.time() + 3600:.0f}\n")
    assert "disagrees" in machine.check_real_time_clock().detail
    put("rtc/rtc0/since_epoch", f"{time.time():.0f}\n")
    assert machine.check_real_time_clock().result == "ok"
