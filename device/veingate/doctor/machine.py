"""The computer beneath the door: its clock, disk, power, watchdog and permissions."""

import grp
import os
import shutil
import stat
import tempfile
from pathlib import Path

from veingate.config import Config
from veingate.doctor.findings import Finding
from veingate.home import Home
from veingate.links.osdp.port import find_device
from veingate.wall_clock import real_time_clock_fault

DEVICES = Path("/dev")
SYSFS = Path("/sys/class")
USB_RULE = Path("/etc/udev/rules.d/81-veingate-usb.rules")
FULL_BYTES = 20 * 2**20
LOW_BYTES = 500 * 2**20
REINSTALL = "Run the installer again."
FREE_SPACE = "Free some space, as with `sudo apt clean` or `sudo journalctl --vacuum-size=50M`."


def check_clock(source: str | None) -> Finding:
    if source is None:
        return Finding(
            "clock",
            "warning",
            "Nothing vouches for the time, so only those with no schedule or dates get in.",
            "Connect the network once, check the real-time clock's battery, or run "
            "`veingate clock set`.",
        )
    return Finding("clock", "ok", f"The time is trusted ({source}).")


def check_real_time_clock() -> Finding:
    name = "real-time clock"
    if fault := real_time_clock_fault():
        return Finding(
            name,
            "warning",
            f"It {fault}, so after a power cut schedules wait for the network.",
            "Check its battery, and a DS3231's wires to GPIO 2 and 3. Then reboot with the network "
            "on, which sets it within 11 minutes.",
        )
    return Finding(name, "ok", "It keeps time.")


def check_disk(home: Home) -> Finding:
    try:
        free = shutil.disk_usage(home.state).free
        tempfile.TemporaryFile(dir=home.state).close()
    except OSError as error:
        remedy = "If the card is full, free some space. If it is read-only, replace it."
        detail = f"Cannot write in {home.state}: {error.strerror}."
        mistake = isinstance(error, FileNotFoundError | PermissionError)
        return Finding("disk", "failed", detail, REINSTALL if mistake else remedy)
    detail = f"{free >> 20:,} MB are free."
    if free < LOW_BYTES:
        return Finding("disk", "failed" if free < FULL_BYTES else "warning", detail, FREE_SPACE)
    return Finding("disk", "ok", detail)


def check_power() -> Finding:
    for sensor in SYSFS.glob("hwmon/*"):
        if _read(sensor / "name") == "rpi_volt":
            if _read(sensor / "in0_lcrit_alarm") == "1":
                remedy = "Use a stronger supply, and give the lock one of its own."
                return Finding("power", "failed", "The Pi's supply voltage is too low.", remedy)
            return Finding("power", "ok", "The supply voltage is high enough.")
    return Finding("power", "skipped", "This board does not report its voltage.")


def check_watchdog() -> Finding:
    if _read(SYSFS / "watchdog/watchdog0/state") == "active":
        return Finding("watchdog", "ok", "A hung system reboots itself.")
    detail = "The hardware watchdog is not known to be running."
    return Finding("watchdog", "warning", detail, "Reboot once after installing.")


def check_usb_port() -> Finding:
    if USB_RULE.exists():
        return Finding("USB port", "ok", "The reader's port accepts only its camera.")
    return Finding(
        "USB port",
        "warning",
        "The reader's port would accept a keyboard or a disk.",
        "With the camera plugged in, run `sudo veingate-setup guard-usb`.",
    )


def check_secrecy(home: Home) -> Finding:
    """Nobody else may read the secrets or the data, or change the settings."""
    private = stat.S_IRWXG | stat.S_IRWXO
    unwanted = {
        home.key: private,
        home.secret("mqtt-password"): private,
        home.secret("osdp-key"): private,
        home.state: private,
        home.config: stat.S_IWOTH,
    }
    for path, bits in unwanted.items():
        if os.access(path, os.F_OK) and path.stat().st_mode & bits:
            change = "go=" if bits == private else "o-w"
            remedy = f"Run `sudo chmod {change} {path}`."
            return Finding("file modes", "failed", f"{path} is open to other users.", remedy)
    return Finding("file modes", "ok", "The key and the data are private.")


def check_access(home: Home, config: Config) -> Finding:
    """Can this user, which is the service's, open all that the service needs?"""
    needs = dict.fromkeys(DEVICES.glob("gpiochip*"), "gpio")
    if config.camera.kind == "pi":
        for pattern in ("dma_heap/*", "media*", "v4l-subdev*"):
            needs |= dict.fromkeys(DEVICES.glob(pattern), "video")
    if config.osdp.enabled:
        needs[find_device(config.osdp.port)] = "dialout"
    for device, group in needs.items():
        if device.exists() and not os.access(device, os.R_OK | os.W_OK):
            remedy = f"It must belong to the group `{group}`, and so must the user. {REINSTALL}"
            return Finding("permissions", "failed", f"The service cannot open {device}.", remedy)
    for path in (home.state, *home.state.glob("*")):
        if os.access(path, os.F_OK) and path.stat().st_uid != os.geteuid():
            remedy = f"Run `sudo chown -R veingate: {home.state}`."
            return Finding("permissions", "failed", f"{path} is another user's.", remedy)
    groups = {group.gr_name for group in grp.getgrall()}
    for role in (config.roles.admin, config.roles.enroller, config.roles.viewer):
        if role not in groups:
            detail = f"[roles] names the group {role}, which does not exist."
            return Finding("permissions", "warning", detail, f"Run `sudo groupadd {role}`.")
    return Finding("permissions", "ok", "The service can open its devices and its files.")


def _read(path: Path) -> str | None:
    try:
        return path.read_text().strip()
    except OSError:
        return None
