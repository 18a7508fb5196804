"""Starts and stops the door process."""

import asyncio
import ctypes
import fcntl
import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from veingate.config import Config, load_config
from veingate.errors import VeingateError
from veingate.files import opened_folder
from veingate.hardware.door_pins import DoorPins
from veingate.home import Home
from veingate.service.door_process import DoorProcess
from veingate.service.rigs import DoorRig, RealRig
from veingate.service.systemd import Systemd
from veingate.threads import run_together

STACK_BYTES = 2**23  # Python 3.13 lets a message nest 10,000 deep, and decoding that needs this.
M_ARENA_MAX = -8  # from malloc.h
STOP_SECONDS = 5.0
log = logging.getLogger(__name__)


def run(home: Home, *, simulated: bool) -> None:
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    _tune_threads()
    home.runtime.mkdir(parents=True, exist_ok=True)
    home.state.mkdir(mode=0o700, exist_ok=True)
    with _only_daemon(home):
        config, rig = _open_rig(home, simulated=simulated)
        with closing(DoorPins(rig.pin_factory, config.pins)) as pins:  # This holds the relay low.
            threading.excepthook = partial(_lock_and_die, pins)
            _serve(DoorProcess(home, config, rig, pins), pins)


def _tune_threads() -> None:
    threading.stack_size(STACK_BYTES)
    sys.setswitchinterval(0.001)  # However busy other threads are, the relay loop's turn is soon.
    with suppress(AttributeError):  # glibc would reserve 64 MB for each thread's own malloc arena.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


@contextmanager
def _only_daemon(home: Home) -> Iterator[None]:
    with opened_folder(home.state) as folder:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise VeingateError(f"Another veingate daemon is running on {home.state}.") from None
        yield


def _open_rig(home: Home, *, simulated: bool) -> tuple[Config, DoorRig]:
    if not simulated:
        config = load_config(home.config)
        return config, RealRig(home, config)
    from veingate.service import simulated_rig

    simulated_rig.install(home)
    config = load_config(home.config)
    return config, simulated_rig.SimulatedRig(home, config)


def _serve(door: DoorProcess, pins: DoorPins) -> None:
    systemd = Systemd()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: door.relay_loop.stop())
    door.relay_loop.turns.subscribe(systemd.feed_watchdog)
    gc.freeze()
    reporting = systemd.report(
        door.condition.headline, door.relay_loop.changes, door.reader.changes
    )
    tasks = door.event_loop.create_task(run_together(*door.tasks(), reporting))
    thread = threading.Thread(target=_run_until_cancelled, args=[tasks], name="events", daemon=True)
    thread.start()
    systemd.notify("READY=1")
    try:
        door.relay_loop.run()
    finally:
        pins.drive_relay(False, time.monotonic())
        systemd.notify("STOPPING=1")
        door.control_socket.close()
        door.event_loop.call_soon_threadsafe(tasks.cancel)
        door.journal.record("stopped")
        door.writer.stop(door.latch_keeper.finish)
        thread.join(STOP_SECONDS)
        for link in door.links:
            link.close()


def _run_until_cancelled(task: "asyncio.Task[None]") -> None:
    with suppress(asyncio.CancelledError):
        task.get_loop().run_until_complete(task)


def _lock_and_die(pins: DoorPins, failure: threading.ExceptHookArgs) -> None:
    """A door with a dead thread is in doubt, so it locks and lets systemd start a whole one."""
    pins.close()
    log.critical("veingate failed, and has locked the door.", exc_info=failure.exc_value)
    os._exit(1)
