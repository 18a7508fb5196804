"""A throwaway door: the real daemon on the simulated rig, in a temporary folder."""

import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from veingate.api.client import DaemonDown, ask
from veingate.api.status import Status
from veingate.errors import VeingateError
from veingate.home import Home

START_SECONDS = 60.0  # a first start on a Pi Zero has every module to compile
STOP_SECONDS = 5.0


@contextmanager
def temporary_door(config: str) -> Iterator[Home]:
    """A door that is ready. However the block ends, the daemon stops and its folder goes."""
    with tempfile.TemporaryDirectory(prefix="veingate-") as name:
        folder = Path(name)
        home, log = Home.under(folder), folder / "daemon.log"
        home.config.write_text(config)
        with log.open("wb") as output:
            daemon = subprocess.Popen(
                [sys.executable, "-P", "-m", "veingate", "run", "--sim", folder],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        try:
            _await_ready(daemon, home, log)
            yield home
        finally:
            _stop(daemon)


def _await_ready(daemon: subprocess.Popen[bytes], home: Home, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while daemon.poll() is None and time.monotonic() < deadline:
        with suppress(DaemonDown):
            if ask(Status(), home=home).ready:
                return
        time.sleep(0.05)
    last_words = log.read_text(errors="replace").splitlines()[-1:]
    raise VeingateError("\n".join(["The simulated door did not start.", *last_words]))


def _stop(daemon: subprocess.Popen[bytes]) -> None:
    impatience = signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C must not orphan it
    daemon.terminate()
    with suppress(subprocess.TimeoutExpired):
        daemon.wait(STOP_SECONDS)
    daemon.kill()
    daemon.wait()
    signal.signal(signal.SIGINT, impatience)
