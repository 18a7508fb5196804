"""Start-up, memory and every command, as whole processes, on a door of a given size.

Usage: python -m benchmarks.commands [FINGERS:EVENTS]... (default 1000:100000 25000:1000000)

Filler people have two fingers of three samples each. Their samples repeat those of 50 synthetic
fingers, which costs the store and the gallery the same as distinct ones.
"""

import itertools
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import openpyxl

from harness import Door
from veingate import Recognizer
from veingate.access.events import Event
from veingate.access.people import EnrolledFinger, Person
from veingate.access.roster import Change, Roster
from veingate.api.enrol import Enrol
from veingate.api.people import RemoveFinger
from veingate.imagefile import read_picture
from veingate.simulator.fingers import capture
from veingate.store.keys import create_key, read_keys
from veingate.store.store import Store
from veingate.values import new_uuid

POOL = 50
REPEATS = 5
YEAR = 365 * 86_400
KINDS = ("granted", "unlocked", "door-opened", "relocked", "door-closed")


def populate(door: Door, fingers: int, events: int) -> None:
    door.home.state.mkdir(parents=True)
    create_key(door.home.key)
    store = Store(door.home.database, read_keys(door.home.key))
    store.open()
    recognizer, began = Recognizer(), time.time() - YEAR
    pool = itertools.cycle(
        [recognizer.sample(capture(1000 + seed, pose)) for pose in range(3)] for seed in range(POOL)
    )
    people = [_person(number, began) for number in range(fingers // 2)]
    with store.writing() as records:
        records.apply(Change(people=people), Roster())
        for finger in (finger for person in people for finger in person.fingers):
            bands, codes = map(list, zip(*next(pool), strict=True))
            records.put_finger(finger.uuid, bands, recognizer.code_version, codes)
    for first in range(0, events, 20_000):
        with store.writing() as records:
            records.log(
                Event(
                    began + YEAR * number / events,
                    KINDS[number % 5],
                    *() if number % 5 else (people[number // 5 % 200].uuid, None, {"score": 12.5}),
                )
                for number in range(first, min(first + 20_000, events))
            )
    store.database.close()


def _person(number: int, added: float) -> Person:
    fingers = tuple(
        EnrolledFinger(uuid=new_uuid(), name=name, consent_at=added, consent_taken_by="root")
        for name in ("right-index", "left-index")
    )
    names = {"id": f"p{number}", "name": f"Person {number}", "group": "always"}
    return Person(uuid=new_uuid(), added_at=added, fingers=fingers, **names)


def row(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


def timed(door: Door, line: str, *more: object, repeats: int = REPEATS) -> None:
    times = []
    for number in range(repeats):
        began = time.perf_counter()
        door.run(*line.format(n=number).split(), *more)
        times.append(time.perf_counter() - began)
    row(f"`{line.format(n=0)}`", f"{statistics.median(times) * 1e3:,.0f} ms")


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def running(door: Door) -> None:
    door.start().stop()  # so that the files are cached, as on a restart
    began = time.perf_counter()
    status = door.start().status()
    row("Start to ready", f"{time.perf_counter() - began:.2f} s")
    door.add("ana", 1)
    latency = statistics.median(door.present(1, pose)["milliseconds"] for pose in range(3, 12))
    row("Finger down to decision, median of 9", f"{latency} ms")
    pids = status["pid"], status["reader_pid"]
    peaks = [peak_megabytes(pid) for pid in pids]
    row("Peak memory, door + reader", f"{peaks[0]:.0f} + {peaks[1]:.0f} = {sum(peaks):.0f} MB")


def one_finger(door: Door) -> None:
    """Through the socket, which leaves out the command's own start."""
    enrolling, removing = [], []
    for seed in range(10, 10 + REPEATS):
        images = [(file.name, read_picture(file)) for file in door.captures(seed)]
        enrol = Enrol(id="ana", fingers=["left-ring"], consent=True, images=images)
        began = time.perf_counter()
        door.ask(enrol)
        enrolled = time.perf_counter()
        door.ask(RemoveFinger("ana", "left-ring", confirmed=True))
        enrolling.append(enrolled - began)
        removing.append(time.perf_counter() - enrolled)
    for what, times in ("Enrol", enrolling), ("Remove", removing):
        row(f"{what} one finger, in the daemon", f"{statistics.median(times) * 1e3:.0f} ms")


def everyday(door: Door) -> None:
    for line in ("--help", "status", "door unlock", "person add new{n} --name New"):
        timed(door, line)
    images = door.captures(2)
    timed(door, "enrol new0 --finger left-ring --consent --replace --images", *images)
    day = time.strftime("%Y-%m-%d", time.localtime(time.time() - YEAR / 2))
    for line in (
        "person remove p{n} --finger left-index --yes",
        "person remove p{n} --yes",
        "person suspend p1{n}",
        "person edit p1{n} --name Renamed",
        "person search 123",
        "person list",
        "person export p20",
        "schedule set office mon-fri 8-1{n}",
        "why p20",
        "log --person p20",
        f"log --since {day} --until {day}",
        "log --kind alarm",
        "log --last 50",
    ):
        timed(door, line)


def bulk(door: Door) -> None:
    os.chdir(door.folder.parent)
    door.env["VEINGATE_PASSPHRASE"] = "benchmark"
    rows = [("id", "name", "valid until")]
    rows += [(f"{number:06}", f"Número {number}", "2030-12-31") for number in range(10_000)]
    Path("10000.csv").write_text("".join(",".join(cells) + "\n" for cells in rows))
    book = openpyxl.Workbook()
    for cells in rows:
        book.active.append([cells[0] if cells[0] == "id" else f"x{cells[0]}", *cells[1:]])
    book.save("10000.xlsx")
    for line in (
        "person import 10000.csv",
        "person import 10000.xlsx",
        "log --csv",
        "log verify",
        "backup door.backup",
        "restore door.backup --yes",
        "key rotate",
        "support-bundle bundle.json",
    ):
        timed(door, line, repeats=1)
    row("Peak memory of the door after all these", f"{peak_megabytes(door.status()['pid']):.0f} MB")
    timed(door, "wipe --yes", repeats=1)


def main(sizes: list[str]) -> None:
    for size in sizes:
        fingers, events = map(int, size.split(":"))
        print(f"\n| {fingers:,} fingers, {events:,} events | |\n|---|---|")
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:  # a Pi's /tmp is in memory
            door = Door(Path(folder) / "door")
            populate(door, fingers, events)
            try:
                running(door)
                one_finger(door)
                everyday(door)
                bulk(door)
            finally:
                door.stop()
                os.chdir("/")


if __name__ == "__main__":
    main(sys.argv[1:] or ["1000:100000", "25000:1000000"])
