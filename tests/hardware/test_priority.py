"""Which threads of a running door the kernel serves first."""

import os
import re
from pathlib import Path

import pytest

from devices.needs import allows_realtime, require_bench
from devices.optics import Optics
from devices.owner import installed_door
from devices.webcam import MODELS
from harness import eventually
from veingate.hardware.pins import Pins

LED = Pins().leds[2]


def realtime_threads(door):
    processes = door.process.pid, door.status()["reader_pid"]
    threads = [int(task.name) for pid in processes for task in Path(f"/proc/{pid}/task").iterdir()]
    return {thread for thread in threads if os.sched_getscheduler(thread) != os.SCHED_OTHER}


def turns(thread):
    """How often the thread has been given a core."""
    status = Path(f"/proc/{thread}/status").read_text()
    return sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", status)))


def test_the_pwm_thread_has_real_time_priority_and_no_other_busy_thread_does(tmp_path):
    require_bench()
    if not allows_realtime():
        pytest.skip("real-time priority needs root")
    with installed_door(tmp_path, MODELS["webcam"], Optics(), realtime=True) as owner:
        board = owner.door.board
        eventually(lambda: len(board.history(LED)) > 500)
        favoured = realtime_threads(owner.door)
        pwm = board.driver(LED)
        assert pwm in favoured
        # lgpio starts a second thread for alerts, which sleeps since the reader asks for none.
        assert len(favoured) <= 2
        assert all(turns(thread) < turns(pwm) / 20 for thread in favoured - {pwm})
