"""Starting and stopping the door process."""

import ctypes
import fcntl
import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from veingate.control.home import Home
from veingate.daemon import retention
from veingate.daemon.config import default_config, load_config
from veingate.daemon.learning import Learner
from veingate.daemon.linking import join_links, start_links
from veingate.daemon.server import Server
from veingate.daemon.site import Site
from veingate.daemon.systemd import Systemd
from veingate.errors import VeingateError
from veingate.files import opened_folder
from veingate.store.keys import create_key

STACK_BYTES = 2**19
M_ARENA_MAX = -8  # from malloc.h
log = logging.getLogger(__name__)


def run(home: Home, *, simulated: bool) -> None:
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    _make_threads_cheap()
    home.runtime.mkdir(parents=True, exist_ok=True)
    home.state.mkdir(mode=0o700, exist_ok=True)
    with _only_daemon(home):
        if simulated:
            _furnish(home)
        site = Site(home, load_config(home.config), simulated=simulated)
        try:
            _serve(site)
        finally:
            site.pins.close()


def _make_threads_cheap() -> None:
    """Each would otherwise reserve 8 MB of stack, and 64 MB for a malloc arena of its own."""
    threading.stack_size(STACK_BYTES)
    with suppress(AttributeError):  # only glibc has arenas
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


@contextmanager
def _only_daemon(home: Home) -> Iterator[None]:
    with opened_folder(home.state) as folder:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise VeingateError(f"Another veingate daemon is running on {home.state}.") from None
        yield


def _furnish(home: Home) -> None:
    """What the installer does on a Pi. A database that has lost its key is not given another."""
    if not home.config.exists():
        home.config.write_text(default_config())
    if not home.database.exists():
        create_key(home.key)


def _serve(site: Site) -> None:
    join_links(site)
    systemd, server = Systemd(), Server(site)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: site.loop.stop())
    threading.excepthook = partial(_die, site)
    sys.setswitchinterval(0.001)  # however busy other threads are, the loop's turn comes soon
    gc.freeze()
    site.loop.each_turn.append(systemd.feed_watchdog)
    stop_links = start_links(site)
    reader = _spawn(site.reader.run)
    _spawn(site.registry.write_for_ever)
    _spawn(server.run)
    _spawn(Learner(site).run)
    _spawn(partial(_check_database, site))
    _spawn(partial(_every, 1.0, site.registry.backlog.copy))
    _spawn(partial(_every, 2.0, site.clock.refresh))
    _spawn(partial(_every, 2.0, site.key_check.refresh))
    _spawn(partial(_every, 2.0, retention.Sweeper(site).sweep))
    _spawn(partial(_report_status, site, systemd))
    systemd.notify("READY=1")
    try:
        site.loop.run()
    finally:
        site.pins.drive_relay(False, time.monotonic())
        systemd.notify("STOPPING=1")
        server.close()
        site.reader.stop()
        site.registry.record("stopped")
        site.registry.close()
        stop_links()
        reader.join(5)


def _spawn(work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _every(seconds: float, work: Callable[[], object]) -> None:
    while True:
        time.sleep(seconds)
        with suppress(VeingateError):  # a disk fault, which `status` shows already
            work()


def _check_database(site: Site) -> None:
    """A large file was not checked at start. Waiting first lets the gallery load in peace."""
    time.sleep(60)
    with suppress(VeingateError):
        site.registry.store.database.check()


def _report_status(site: Site, systemd: Systemd) -> None:
    said = ""
    while True:
        waiting = "" if site.clock.source else " The clock is not trusted yet."
        state = " ".join(site.faults()) or ("Ready." if site.reader.health.reading else "Starting.")
        if said != (status := state + waiting):
            log.info(said := status)
            systemd.notify(f"STATUS={' '.join(status.split())}")
        time.sleep(1)


def _die(site: Site, failure: threading.ExceptHookArgs) -> None:
    """A door with a dead thread is in doubt: lock it, and let systemd start a whole one."""
    site.pins.close()
    log.critical("veingate failed, and has locked the door.", exc_info=failure.exc_value)
    os._exit(1)
