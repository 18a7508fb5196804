"""Kills either process at a seeded moment of each kind of work, and holds three invariants.

1. The relay pin rises only for a grant, an exit press, an admin's command or a scheduled hold.
2. It falls on time.
3. An acknowledged change survives, and one that was cut short is whole or absent.
"""

import itertools
import os
import random
import signal
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing, suppress

from faults.watch import RelayWatch
from harness import eventually
from veingate.access.details import Details, ImportOptions, StaffRow
from veingate.api.backup import Backup, Restore
from veingate.api.data import RotateKey
from veingate.api.door import Unlock
from veingate.api.enrol import Enrol
from veingate.api.log import VerifyLog
from veingate.api.people import AddPerson, ListPeople, RemovePerson, Suspend
from veingate.api.staff_import import ImportPeople
from veingate.errors import VeingateError
from veingate.picture import Picture
from veingate.simulator.door import TIME_LIMIT_SECONDS
from veingate.simulator.fingers import capture
from veingate.store import backup_file
from veingate.store.keys import rotate_key

UNLOCK_SECONDS = 0.2
CONFIG = f"[door]\nunlock_seconds = {UNLOCK_SECONDS}\nmax_pause_seconds = 1"
WORK = ("unlock", "enrol", "import", "erase", "suspend", "restore", "rotate")
CROWD = 60  # people who are only imported


class Broken(AssertionError):
    pass


def hold(condition, invariant):
    if not condition:
        raise Broken(invariant)


class Campaign:
    """The model maps each ID to (name, suspended, enrolled). An ID is also its finger's seed."""

    def __init__(self, door, seed, *, slack):
        self.door, self.slack = door, slack
        self.random = random.Random(seed)
        self.watch = RelayWatch(door)
        self.kills = Counter()
        self.cut_short = 0
        self.latest_relock = 0.0
        self.model = {}
        self.revoked = []
        self._numbers = itertools.count(1)
        self._usual_seconds = {}
        self._judged = 0
        door.start()
        self._perform(self._enrol)
        self._back_up()

    def run(self, kills):
        for name in WORK:  # once unharmed, to learn how long each takes
            self.round(name, None)
        for number, name in enumerate(itertools.cycle(WORK)):
            if self.kills.total() == kills:
                break
            self.round(name, self.random.choice(["door", "door", "reader"]))
            if number % 25 == 24:
                self._back_up()

    def round(self, name, victim):
        while len(self._enrolled()) < 2:
            self._perform(self._enrol)
        work, after = getattr(self, f"_{name}")()
        status = self.door.status()
        pid = status["pid" if victim == "door" else "reader_pid"]
        delay = self.random.uniform(0, 1.2) * self._usual_seconds.get(name, 0)
        killer = threading.Timer(delay, self._kill, [name, victim, pid])
        began, acknowledged = time.monotonic(), False
        killer.start()
        with suppress(VeingateError):
            work()
            acknowledged = True
        self._usual_seconds.setdefault(name, time.monotonic() - began)
        killer.join()
        self.cut_short += not acknowledged
        self._recover(victim, pid)
        found = self._people()
        hold(
            found == after or (found == self.model and not acknowledged), f"{name} was lost or torn"
        )
        self.revoked += [one for one in self._enrolled() if found.get(one, (0, 1))[1]]
        self.model = found
        self._check_stored()
        self._check_fingers()
        self._check_relay()

    def _kill(self, name, victim, pid):
        if victim:
            with suppress(ProcessLookupError):  # a restore replaces the reader by itself
                os.kill(pid, signal.SIGKILL)
                self.kills[name, victim] += 1

    def _recover(self, victim, pid):
        if victim == "door":
            self.door.process.wait()
            dead = time.monotonic()
            hold(not self.watch.circuit.energised(dead + TIME_LIMIT_SECONDS), "the coil stuck on")
            self.door.start()
            hold(not self.watch.high, "the relay pin stayed high after a restart")
            self._judged = len(self.watch.releases)  # a dead process cannot be on time
        elif victim:
            eventually(lambda: (now := self.door.status())["ready"] and now["reader_pid"] != pid)

    def _check_stored(self):
        verdict = self.door.ask(VerifyLog())
        hold(verdict["ok"], f"the log does not verify: {verdict['problems']}")
        with closing(sqlite3.connect(f"file:{self.door.home.database}?mode=ro", uri=True)) as db:
            hold(db.execute("PRAGMA integrity_check").fetchone() == ("ok",), "the file is damaged")
            samples = db.execute("SELECT count(*) FROM samples").fetchone()[0]
        hold(samples == sum(one[2] for one in self.model.values()), "samples were orphaned or lost")

    def _check_fingers(self):
        barred = [one for one in self.revoked if one not in self._enrolled()]
        self.revoked = []
        for person in barred[:1]:
            self.door.present(int(person))
        if admitted := self._enrolled():
            person = self.random.choice(admitted)
            with self.watch.earning():
                tries = (self.door.present(int(person), pose)["person"] for pose in range(3))
                hold(person in tries, "an enrolled finger no longer opens the door")

    def _check_relay(self):
        self._await_relock()
        hold(not self.watch.unearned(), "the relay was energised unearned")
        for rose, fell in self.watch.releases[self._judged :]:
            self.latest_relock = max(self.latest_relock, fell - rose - UNLOCK_SECONDS)
        self._judged = len(self.watch.releases)
        hold(self.latest_relock < self.slack, "the relay was not released on time")

    def _await_relock(self):
        deadline = time.monotonic() + UNLOCK_SECONDS + self.slack
        while self.watch.high and time.monotonic() < deadline:
            time.sleep(0.01)

    def _people(self):
        people = self.door.ask(ListPeople())
        return {one["id"]: (one["name"], one["suspended"], bool(one["fingers"])) for one in people}

    def _enrolled(self):
        return [one for one, (_, suspended, has) in self.model.items() if has and not suspended]

    def _perform(self, plan):
        work, after = plan()
        work()
        self.model = after

    def _asking(self, request):
        return lambda: self.door.ask(request)

    def _back_up(self):
        path = self.door.folder.with_name("campaign.backup")
        with backup_file.writing(path, "campaign") as add:
            self.door.ask(Backup(), add)
        self._backup = backup_file.BackupFile(path, lambda: "campaign"), self.model

    # Each kind of work gives what to do, and the model once that is done.

    def _unlock(self):
        door, person = self.door, self.random.choice(self._enrolled())

        def press():
            door.switch("exit_button", closed=True)
            door.switch("exit_button", closed=False)

        way = self.random.choice([self._asking(Unlock()), press, lambda: door.present(int(person))])

        def work():
            with self.watch.earning():
                way()
            self._await_relock()

        return work, self.model

    def _enrol(self):
        person = str(next(self._numbers))
        self.door.ask(AddPerson(Details(id=person, name="Enrolled")))
        self.model = self.model | {person: ("Enrolled", False, False)}
        frames = [capture(int(person), pose) for pose in range(3)]
        images = [("capture", Picture(*frame.shape, frame.tobytes())) for frame in frames]
        request = Enrol(id=person, fingers=["right-index"], consent=True, images=images)
        return self._asking(request), self.model | {person: ("Enrolled", False, True)}

    def _import(self):
        name = f"Import {next(self._numbers)}"
        ids = [f"staff{number}" for number in range(CROWD)]
        rows = [StaffRow(n, Details(id=one, name=name)) for n, one in enumerate(ids, start=2)]
        after = self.model | dict.fromkeys(ids, (name, False, False))
        request = ImportPeople(rows=rows, options=ImportOptions(all_renamed=True))
        return self._asking(request), after

    def _erase(self):
        person = self.random.choice(self._enrolled())
        after = {one: state for one, state in self.model.items() if one != person}
        return self._asking(RemovePerson(person, confirmed=True)), after

    def _suspend(self):
        person = self.random.choice(self._enrolled())
        after = self.model | {person: ("Enrolled", True, True)}
        return self._asking(Suspend([person])), after

    def _restore(self):
        pages, saved = self._backup
        plan = self.door.ask(Restore(), upload=pages)
        return lambda: self.door.ask(Restore(plan), upload=pages), saved

    def _rotate(self):
        def work():
            rotate_key(self.door.home.key, lambda keys: self.door.ask(RotateKey(keys)))

        return work, self.model
