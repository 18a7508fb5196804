"""What the device bench needs of the machine that it runs on."""

import functools
import importlib.util
import os
import shutil
import subprocess

import pytest


def _succeeds(command):
    return subprocess.run(command, shell=True, capture_output=True).returncode == 0


@functools.cache
def allows_realtime():
    return os.geteuid() == 0 and _succeeds("unshare --mount chrt --fifo 10 true")


@functools.cache
def _lack():
    if not shutil.which("cc"):
        return "a C compiler (`apt install gcc libc6-dev`)"
    if not allows_realtime() and not _succeeds("unshare --map-root-user --mount true"):
        return "the right to make a mount namespace with `unshare`"
    # The empty lgpio lacks this compiled half. Importing the real one would leave a pipe behind.
    if not importlib.util.find_spec("_lgpio"):
        return "the real lgpio, which PyPI has only for Python 3.11 and 3.12"
    return None


def require_bench():
    """Skips the test where the bench cannot run. In CI that is a failure."""
    if lack := _lack():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"the device bench needs {lack}")
