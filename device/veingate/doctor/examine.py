"""The checks in their order, and who runs each."""

import errno
import os
import pwd
import socket
from collections.abc import Iterator
from contextlib import suppress

from veingate.api.client import DaemonDown, ask
from veingate.api.status import CheckData, DataCheck, DoorStatus, Status
from veingate.config import Config, load_config
from veingate.doctor import machine
from veingate.doctor.boot import check_boot
from veingate.doctor.data import USE_SUDO, bar_to_unlocking, check_database, check_key
from veingate.doctor.findings import Finding, failure
from veingate.doctor.rig import check_rig
from veingate.doctor.service import check_service
from veingate.errors import VeingateError
from veingate.home import SYSTEM, Home, short_path
from veingate.links.trial import try_links
from veingate.wall_clock import system_source

SERVICE_USER = "veingate"


def examine(home: Home, *, pulse_relay: bool) -> Iterator[Finding]:
    """Root becomes the service's user on the way, for good: root can open what it cannot.

    Any home but the system's is a simulated rig's.
    """
    installed = home == SYSTEM
    config: Config | None = None
    try:
        config = load_config(home.config)
        yield Finding("settings", "ok", f"{home.config} is good.")
    except VeingateError as error:
        yield failure("settings", error)
    if pulse_relay and config and config.osdp.enabled:
        yield Finding("relay", "failed", "The panel works the lock.", "Unlock from the panel.")
        pulse_relay = False

    status: DoorStatus | None = None
    data_check: DataCheck | None = None
    is_stuck = False
    try:
        status, data_check = _ask_daemon(home)
        yield from check_service(home, status, pulse_relay=pulse_relay)
    except DaemonDown:
        is_stuck = _is_listening(home)
        yield _unanswered(home, is_stuck=is_stuck)
    except VeingateError as error:
        yield failure("service", error)

    if config:
        links = status.links if status else try_links(home, config.mqtt, config.osdp)
        for name, link in links.items():
            yield Finding(name, "ok", link.detail) if link.ok else failure(name, link.detail)
    key, keys = check_key(home)
    yield key
    yield machine.check_secrecy(home)
    if installed:
        yield from _check_machine(config, status)
        if obstacle := _become_service_user():
            yield obstacle
            return
        if config:
            yield machine.check_access(home, config)
    yield machine.check_disk(home)
    yield from check_database(home, keys, data_check)
    if config and status is None and not is_stuck:  # a stuck daemon still holds the pins
        if pulse_relay and (bar := bar_to_unlocking(home, keys)):
            yield bar
            pulse_relay = False
        yield from check_rig(config, simulated=not installed, pulse_relay=pulse_relay)


def _ask_daemon(home: Home) -> tuple[DoorStatus, DataCheck | None]:
    """Has the daemon look for damage first, if the caller's role may ask for that."""
    try:
        data_check = ask(CheckData(), home=home)
    except DaemonDown:
        raise
    except VeingateError:
        return ask(Status(), home=home), None
    return data_check.status, data_check


def _is_listening(home: Home) -> bool:
    with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(short_path(home.socket)) in (0, errno.EAGAIN)
    return False


def _unanswered(home: Home, *, is_stuck: bool) -> Finding:
    remedy = "Run `sudo systemctl restart veingate`. `journalctl -u veingate` says why it stopped."
    if home != SYSTEM:
        start = f"`veingate run --sim {home.config.parent}`"
        if not is_stuck:
            return Finding(
                "service", "warning", "The simulated door is not running.", f"Run {start}."
            )
        remedy = f"End its process, and run {start}."
    return Finding("service", "failed", "The daemon does not answer.", remedy)


def _check_machine(config: Config | None, status: DoorStatus | None) -> Iterator[Finding]:
    if config:
        yield check_boot(config.pins)
        if config.camera.kind == "usb":
            yield machine.check_usb_port()
    yield machine.check_clock(status.clock.source if status else system_source())
    yield machine.check_real_time_clock()
    yield machine.check_power()
    yield machine.check_watchdog()


def _become_service_user() -> Finding | None:
    try:
        user = pwd.getpwnam(SERVICE_USER)
    except KeyError:
        detail = f"There is no user {SERVICE_USER}, so veingate is not installed here."
        remedy = "Run the installer, or point VEINGATE_HOME at a simulated door."
        return Finding("permissions", "failed", detail, remedy)
    if os.geteuid() not in (0, user.pw_uid):
        detail = "The data and the devices must be checked as the service's user."
        return Finding("permissions", "skipped", detail, USE_SUDO)
    os.chdir("/")
    os.environ["HOME"] = user.pw_dir
    if os.geteuid() == 0:
        os.initgroups(SERVICE_USER, user.pw_gid)
        os.setgid(user.pw_gid)
        os.setuid(user.pw_uid)
    return None
