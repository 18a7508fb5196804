"""Stopped and hung processes, a failing rig, and clients that misbehave."""

import os
import random
import resource
import signal
import socket
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec
import pytest

from faults.soak import RIG_FAULTS
from faults.watch import RelayWatch
from harness import COMMAND, eventually
from veingate.api.log import ReadLog
from veingate.api.messages import Alive, Item, Result, answers_to
from veingate.api.sim import SimScene
from veingate.home import short_path
from veingate.service.control_socket import SPARE_BYTES
from veingate.simulator.door import TIME_LIMIT_SECONDS
from veingate.simulator.scene import Scene
from veingate.wire import Wire


def test_a_hold_outlasts_the_time_limit_but_not_a_frozen_or_stopped_daemon(make_door):
    door = make_door()
    watch = RelayWatch(door)
    door.start()
    assert not watch.releases
    door.run("door", "hold")
    first_expiry = watch.releases[0][0] + TIME_LIMIT_SECONDS
    eventually(lambda: watch.circuit.energised(first_expiry + 1))

    door.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, door.process.pid, os.WSTOPPED)
    assert watch.high
    assert not watch.circuit.energised(time.monotonic() + TIME_LIMIT_SECONDS)
    door.process.send_signal(signal.SIGCONT)
    door.stop()
    assert door.process.returncode == 0
    eventually(lambda: not watch.high)


def test_a_hung_reader_is_replaced_while_the_door_relocks(make_door):
    door = make_door("[door]\nunlock_seconds = 1").start()
    door.add("ana", 1)
    reader = door.status()["reader_pid"]
    os.kill(reader, signal.SIGSTOP)
    door.run("door", "unlock")
    eventually(lambda: not door.outputs()["relay"])
    eventually(lambda: door.status()["reader_pid"] != reader)
    assert door.present(1)["granted"]
    assert door.events("--kind", "alarm")[0]["detail"] == {"alarm": "fault"}


@pytest.mark.parametrize("fault", RIG_FAULTS)
def test_a_failing_rig_raises_an_alarm_and_recovers(make_door, fault):
    door = make_door("[door]\nunlock_seconds = 120").start()
    door.add("ana", 1)
    fields = ["camera_fault", "dead_leds"]
    door.ask(SimScene(RIG_FAULTS[fault], fields))
    eventually(lambda: door.outputs()["alarm"])
    assert door.switch("exit_button", closed=True)["outputs"]["coil"]
    door.ask(SimScene(Scene(), fields))
    eventually(lambda: not door.outputs()["alarm"])
    assert door.present(1)["granted"]


ANSWERS = answers_to(ReadLog)


def connect(door):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(short_path(door.home.socket))
    return connection


def answer(door, data):
    with connect(door) as connection:
        connection.sendall(data)
        wire = Wire(connection, ANSWERS)
        while isinstance(reply := wire.receive(within=30), Item | Alive):
            continue
        return reply


def test_garbage_and_oversized_messages_are_refused(door):
    assert "limit" in answer(door, b"GET / HTTP/1.1\r\n\r\n").reason
    seeded = random.Random(0)
    valid = msgspec.msgpack.encode(ReadLog(kinds=["started"], since="today", last=1))
    bodies = [seeded.randbytes(seeded.randrange(40)) for _ in range(100)] + [b"\x91" * 50_000]
    for _ in range(200):
        place = seeded.randrange(len(valid))
        bodies.append(valid[:place] + seeded.randbytes(1) + valid[place + 1 :])
    for body in bodies:
        reply = answer(door, len(body).to_bytes(4) + body)
        assert isinstance(reply, Result) or "daemon failed" not in reply.reason
    assert door.status()["ready"]
    assert not door.events("--kind", "unlocked")


def test_the_door_and_its_reader_work_in_400_mb_of_address_space(make_door, monkeypatch):
    monkeypatch.setattr("harness.COMMAND", ["prlimit", "--as=400000000", *COMMAND])
    door = make_door().start()
    monkeypatch.setattr("harness.COMMAND", COMMAND)
    door.add("ana", 1)
    with ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(connect(door))
        assert door.present(1)["granted"]
    assert Path(f"/proc/{door.status()['reader_pid']}/oom_score_adj").read_text() == "500\n"


def test_a_client_for_whom_there_is_no_thread_is_refused(door):
    pid = door.process.pid
    size = int(Path(f"/proc/{pid}/statm").read_text().split()[0]) * resource.getpagesize()
    _, most = usual = resource.prlimit(pid, resource.RLIMIT_AS)
    resource.prlimit(pid, resource.RLIMIT_AS, (size + SPARE_BYTES + 2**22, most))
    with ExitStack() as stack:
        for _ in range(20):
            wire = Wire(stack.enter_context(connect(door)), ANSWERS)
            with suppress(OSError):
                wire.send(ReadLog(follow=True))
        assert "no room" in wire.receive(within=30).reason
        resource.prlimit(pid, resource.RLIMIT_AS, usual)
    assert door.status()["ready"]


def test_large_requests_are_received_one_at_a_time(door):
    header = (2**25).to_bytes(4)
    with connect(door) as first:
        first.sendall(header + bytes(2**24))
        assert "Another large request" in answer(door, header).reason
        door.run("door", "lockdown")
    assert "cannot take this request" in answer(door, header + bytes(2**25)).reason


def test_clients_that_stall_or_flood_shut_nobody_out(door):
    door.add("ana", 1)
    with ExitStack() as stack:
        for number in range(300):
            connection = stack.enter_context(connect(door))
            with suppress(OSError):
                if number % 3 == 1:
                    connection.sendall((2**25).to_bytes(4) + b"only a start")
                elif number % 3 == 2:
                    Wire(connection, None).send(ReadLog(follow=True))
        assert door.present(1)["granted"]
        door.run("door", "lockdown")
        assert "commands like this" in door.refused("log")
    eventually(lambda: door.spawn("log").wait() == 0)
