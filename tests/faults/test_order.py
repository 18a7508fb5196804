"""A command that waited for the disk never undoes a later one that took access away."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import eventually
from veingate.access.details import Details
from veingate.api.backup import Backup, Restore
from veingate.api.door import ClearAlarms, Lockdown, Normal, Unlock
from veingate.api.log import Why
from veingate.api.people import EditPerson, Resume, ShowPerson, Suspend
from veingate.api.rules import SetGroup, SetSchedule, ShowRules
from veingate.errors import VeingateError

# While the file `stall` exists, each transaction waits. Other files show how far things have got.
SLOW_DISK = """
import pathlib, time
from veingate.api.call import Call
from veingate.store.store import Store
from veingate.store.writer import Writer
folder = pathlib.Path({folder!r})
def noting(method, name):
    def noted(*arguments):
        result = method(*arguments)
        with (folder / name).open("a") as file:
            file.write("x")
        return result
    return noted
writing = Store.writing
def slow_writing(store):
    while (folder / "stall").exists():
        (folder / "stuck").touch()
        time.sleep(0.01)
    return writing(store)
Store.writing = slow_writing
Writer._submit = noting(Writer._submit, "queued")
Writer.settle = (lambda settle, note: lambda w: (note(), settle(w)))(
    Writer.settle, noting(lambda: None, "settling"))
Call.hang_up = noting(Call.hang_up, "gone")
"""


class SlowDisk:
    def __init__(self, door, folder, pool):
        self.door, self.folder, self.pool = door, folder, pool

    def stall(self):
        eventually(lambda: not any("unsaved" in event["detail"] for event in self.door.events()))
        (self.folder / "stall").touch()

    def thaw(self):
        (self.folder / "stall").unlink(missing_ok=True)

    def until(self, sign, work, *arguments, **options):
        """Starts the work, and returns its future once the daemon has got that far."""
        (self.folder / sign).unlink(missing_ok=True)
        future = self.pool.submit(work, *arguments, **options)
        eventually(lambda: (self.folder / sign).exists() or (future.done() and future.exception()))
        return future


@pytest.fixture
def door(make_door, tmp_path):
    return make_door().patch(SLOW_DISK.format(folder=str(tmp_path))).start()


@pytest.fixture
def disk(door, tmp_path):
    with ThreadPoolExecutor() as pool:
        disk = SlowDisk(door, tmp_path, pool)
        yield disk
        disk.thaw()


def test_a_lockdown_outlasts_an_earlier_normal(door, disk):
    door.ask(Lockdown())
    disk.stall()
    normal = disk.until("queued", door.ask, Normal())
    eventually((disk.folder / "stuck").exists)
    lockdown = disk.until("settling", door.ask, Lockdown())
    disk.thaw()
    with pytest.raises(VeingateError, match="lockdown was ordered meanwhile"):
        normal.result()
    assert lockdown.result()["mode"] == door.status()["mode"] == "lockdown"
    assert door.reboot(signal.SIGKILL).status()["mode"] == "lockdown"
    assert door.ask(Normal())["mode"] == "normal"


def test_an_interrupted_normal_ends_no_lockdown(door, disk):
    door.ask(Lockdown())
    disk.stall()
    normal = door.spawn("door", "normal")
    eventually((disk.folder / "stuck").exists)
    disk.until("gone", normal.kill)
    normal.communicate()
    disk.thaw()
    door.add("ana")  # The writer comes to this after the other.
    assert door.status()["mode"] == "lockdown"


def test_a_second_tamper_outlasts_an_earlier_clear(door, disk):
    def open_and_close_the_case():
        door.switch("tamper", False)
        door.switch("tamper", True)

    open_and_close_the_case()
    disk.stall()
    clear = disk.until("stuck", door.ask, ClearAlarms())
    open_and_close_the_case()
    disk.thaw()
    with pytest.raises(VeingateError, match="alarm was raised meanwhile"):
        clear.result()
    assert "tamper" in door.status()["alarms"]
    assert not door.ask(ClearAlarms())["alarms"]


def overtake(door, disk, earlier, later, upload=None):
    """The writer is stuck on an event while both requests arrive. Returns the first's future."""
    disk.stall()
    disk.until("stuck", door.ask, Unlock(0.1))
    first = disk.until("queued", door.ask, earlier, upload=upload)
    second = disk.until("settling", door.ask, later)
    disk.thaw()
    second.result()
    return first


def test_a_suspension_outlasts_an_earlier_resume_or_restore(door, disk):
    door.add("ana")
    door.add("ben")
    pages = []
    door.ask(Backup(), pages.append)
    door.ask(Suspend(["ana"]))
    restore = Restore(door.ask(Restore(), upload=pages))
    for earlier, upload in (Resume(["ana"]), None), (restore, pages):
        with pytest.raises(VeingateError, match="later command took access away"):
            overtake(door, disk, earlier, Suspend(["ana"]), upload).result()
        assert door.ask(ShowPerson("ana"))["suspended"]
    assert not overtake(door, disk, Resume(["ana"]), Suspend(["ben"])).result()[0]["suspended"]


def test_an_earlier_end_and_fewer_hours_outlast_earlier_widenings(door, disk):
    def until(year):
        return EditPerson("ana", Details(valid_until=f"{year}-01-01"))

    def hours(end):
        return SetSchedule("days", f"daily 08:00-{end}:00")

    door.ask(hours(18))
    door.ask(SetGroup("staff", "days"))
    door.add("ana", None, "--group", "staff", "--valid-until", "2040-01-01")
    for earlier, later in (until(2045), until(2035)), (hours(22), hours(12)):
        with pytest.raises(VeingateError, match="later command took access away"):
            overtake(door, disk, earlier, later).result()
    assert door.ask(Why("ana", "2036-01-01 10:00"))["reason"] == "expired"
    assert door.ask(ShowRules())["schedules"][0]["hours"].endswith("08:00-12:00")
