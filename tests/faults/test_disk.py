"""A disk that is full, read-only or stalled, and stored data that is damaged."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from faults.campaign import CONFIG
from faults.disk import NoDisk, own_disk
from harness import eventually
from veingate.api.door import Unlock


@pytest.fixture
def door(make_door):
    return make_door(CONFIG)


@pytest.fixture
def disk(door):
    with ExitStack() as stack:
        try:
            disk = stack.enter_context(own_disk(door))
        except NoDisk:
            pytest.skip("mounting a file system needs root and a loop device")
        door.start().add("ana", 1)
        door.add("ben", 2)
        await_idle(door)
        yield disk


def await_idle(door):
    """Until the daemon has closed the database, which empties the WAL."""
    wal = door.home.database.with_name("veingate.db-wal")

    def is_idle():
        with suppress(FileNotFoundError):  # A descriptor was closed meanwhile.
            files = [fd.readlink() for fd in Path(f"/proc/{door.process.pid}/fd").iterdir()]
            return door.home.database not in files and not (wal.exists() and wal.stat().st_size)
        return False

    eventually(is_idle)


def enters(door, seed):
    granted = door.present(seed)["granted"]
    eventually(lambda: not door.outputs()["relay"])
    return granted


def test_on_a_full_disk_people_get_in_and_the_reserve_saves_a_revocation(door, disk):
    with disk.full():
        assert enters(door, 1)
        eventually(lambda: door.status()["faults"])
        assert "disk" in door.refused("person", "add", "cy", "--name", "Cy")
        door.run("person", "remove", "ana", "--yes")
        door.stop(signal.SIGKILL)
        (door.home.runtime / "unsaved.json").unlink(missing_ok=True)  # as a power cut would
        door.start()
        assert [enters(door, 1), enters(door, 2)] == [False, True]
    eventually(lambda: not door.status()["faults"])
    assert door.events("--kind", "granted")[-1]["person"] == "ben"
    assert door.json("log", "verify")["ok"]


def test_on_a_read_only_disk_a_revocation_outlives_a_restart_and_is_saved_later(door, disk):
    with disk.read_only():
        assert enters(door, 1)
        assert "not yet durable" in door.refused("person", "suspend", "ana")
        assert not enters(door, 1)
        door.restart(signal.SIGKILL)
        assert [enters(door, 1), enters(door, 2)] == [False, True]
        assert "not yet saved" in door.run("status")
    eventually(lambda: not (door.home.runtime / "unsaved.json").exists())
    assert door.restart().json("person", "show", "ana")["suspended"]
    assert door.events("--kind", "events-lost")[0]["detail"]["count"] >= 4
    assert door.events("--kind", "granted")[-1]["person"] == "ben"


def test_a_full_disk_is_a_fault_before_anything_has_failed(door, disk):
    with disk.full():
        assert "disk is full" in door.refused("status", "--check")
    door.run("status", "--check")


def test_a_disk_that_turns_read_only_amid_writes_loses_no_revocation(door, disk):
    """SQLite's usual index of the WAL is a mapped file, and touching that would be fatal now."""
    maps = Path(f"/proc/{door.process.pid}/maps")
    with ThreadPoolExecutor() as pool:
        is_done = threading.Event()

        def keep_writing():
            while not is_done.is_set():
                door.ask(Unlock(0.1))

        writing = pool.submit(keep_writing)
        try:
            eventually(lambda: len(door.events("--kind", "unlock")) > 20)
            assert "veingate.db" not in maps.read_text()
            with disk.read_only():
                assert "not yet durable" in door.refused("person", "suspend", "ana")
                assert door.events("--person", "ana")
                assert door.present(1)["reason"] == "suspended"
        finally:
            is_done.set()
        writing.result()
    eventually(lambda: door.events("--kind", "person-suspended"))
    assert door.process.poll() is None
    assert door.json("log", "verify")["ok"]


def test_a_stalled_disk_holds_up_neither_entry_relock_nor_revocation(door, disk):
    with disk.stalled():
        assert enters(door, 1)
        assert "not yet durable" in door.refused("person", "remove", "ana", "--yes")
        assert [enters(door, 1), enters(door, 2)] == [False, True]
    eventually(lambda: door.events("--kind", "person-removed"))
    assert [event["person"] for event in door.events("--kind", "granted")] == ["ana", "ben"]
    assert door.json("log", "verify")["ok"]


def test_an_idle_door_writes_nothing(door, tmp_path):
    """Its timers run a hundred times as fast, and a file counts their rounds."""
    rounds = tmp_path / "rounds"
    door.patch(f"""
from veingate.directory.retention import RetentionPolicy
from veingate.service import door_process
after, sweep = door_process._after, RetentionPolicy.sweep
door_process._after = lambda seconds, work: after(seconds / 100, work)
def counted(retention):
    sweep(retention)
    with open({str(rounds)!r}, "a") as file:
        file.write(".")
RetentionPolicy.sweep = counted
""")
    door.start().add("ana", 1)

    def await_rounds(count):
        start = len(rounds.read_text())
        eventually(lambda: len(rounds.read_text()) >= start + count)

    def stamps():
        return {path: path.stat().st_mtime_ns for path in door.folder.rglob("*")}

    await_rounds(30)  # The first sweep and the late check of the file both open the database.
    await_idle(door)
    before = stamps()
    door.run("status")
    await_rounds(50)
    assert stamps() == before


DAMAGE = {
    "header": lambda data: b"junk" * 8 + data[32:],
    "pages": lambda data: data[:4096] + b"\xa5" * (len(data) - 4096),
    "cut short": lambda data: data[: len(data) // 2],
    "emptied": lambda data: b"",
}


@pytest.mark.parametrize("damage", [*DAMAGE, "key missing", "key wrong"])
def test_unusable_data_locks_the_door_and_is_kept_through_a_restore(door, tmp_path, damage):
    door.env["VEINGATE_PASSPHRASE"] = "secret"
    door.start().add("ana", 1)
    door.run("backup", tmp_path / "backup")
    door.stop()
    database = door.home.database
    if damage in DAMAGE:
        database.write_bytes(DAMAGE[damage](database.read_bytes()))
    elif damage == "key wrong":
        door.home.key.write_text("ab" * 32)
    else:
        door.home.key.unlink()
    damaged = database.read_bytes()

    door.start(ready=False)
    assert not enters(door, 1)
    assert not door.status()["ready"]
    assert door.outputs()["alarm"]
    assert "veingate restore" in door.refused("person", "add", "ben", "--name", "Ben")
    assert door.switch("exit_button", closed=True)
    assert "veingate restore" in door.output.read_text()
    door.run("key", "new")
    door.restart(ready=False)
    assert database.read_bytes() == damaged

    door.run("restore", tmp_path / "backup", "--yes")
    assert enters(door, 1)
    assert damaged in [path.read_bytes() for path in door.home.state.glob("*damaged*")]
