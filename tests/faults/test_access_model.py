"""Random admin commands, imports, restores and disk faults, against a model of who should get in.

After a command that succeeded, the door agrees with the model exactly. After one that failed,
nobody has gained anything, and whatever it would have taken away is gone all the same.
"""

import copy
import shlex
import signal
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from random import Random

import pytest
from click.testing import CliRunner

from faults import access_model as commands
from faults.access_model import IDS, MOMENTS, Model, rights
from faults.campaign import CONFIG
from faults.disk import NoDisk, own_disk
from harness import eventually
from veingate.api.log import Why
from veingate.api.people import ListPeople
from veingate.cli.main import veingate
from veingate.errors import VeingateError

STEPS = 70


class Run:
    def __init__(self, door, disk, seed):
        self.door, self.disk, self.random = door, disk, Random(seed)
        self.model, self.backed_up = Model(), None
        self.failures = 0

    def begin(self):
        self.door.start()
        for name, (start, end) in self.model.hours.items():
            assert self.run("schedule", "set", name, f"daily {start:02}:00-{end:02}:00")
            assert self.run("group", "set", name, "--schedule", name)
        for seed in range(1, len(IDS) + 1):
            self.door.captures(seed)
        assert self.run("clock", "set", MOMENTS[2])

    def run(self, *words):
        """The real command, in this process for speed. pytest shows the history on a failure."""
        result = CliRunner().invoke(veingate, words)
        if result.exception and not isinstance(result.exception, VeingateError):
            raise AssertionError(result.output) from result.exception
        print(
            f"veingate {shlex.join(words)}", f"  # {result.exception}" if result.exception else ""
        )
        return result.exception is None

    def save(self, content):
        print(content)
        self.door.folder.with_name("list.csv").write_text(content)
        return "list.csv"

    def observed(self):
        people = self.door.ask(ListPeople())
        found = set()
        for person in people:
            dates = person["valid_from"] or "", person["valid_until"] or ""
            found |= rights(person["id"], *dates, person["suspended"], person["fingers"])
            for moment in MOMENTS:
                answer = self.door.ask(Why(person["id"], moment))
                if answer["reason"] in (None, "not-enrolled"):
                    found.add((person["id"], moment))
                if answer["held_open"] and answer["reason"] != "lockdown":
                    found.add(("anyone", moment))
        return found

    def check(self):
        expected = self.model.access()
        if not self.model.people:  # `why` tells of the hold-open only when asked about somebody
            expected = set()
        assert self.observed() == expected

    def next_command(self):
        choices = [
            *(commands.add, commands.edit, commands.edit, commands.suspend),
            *[commands.resume] * 3,
            *(commands.remove, commands.enrol_or_remove_finger, commands.set_schedule),
            *(commands.change_holiday, commands.set_hold_open),
            *[partial(commands.import_list, save=self.save)] * 4,
        ]
        while True:
            wanted = copy.deepcopy(self.model)
            if words := self.random.choice(choices)(wanted, self.random):
                return words, wanted

    def command(self):
        words, self.model = self.next_command()
        assert self.run(*words)

    def doubtful_import(self):
        if words := commands.doubtful_import(self.model, self.random, self.save):
            assert not self.run(*words)

    def lockdown(self):
        """It outlasts one other step, whatever that is."""
        assert self.run("door", "lockdown")
        self.model.lockdown = True
        self.random.choice([self.command, self.restore, self.crash])()
        self.check()
        assert self.run("door", "normal")
        self.model.lockdown = False

    def backup(self):
        assert self.run("backup", "door.backup", "--yes")
        self.backed_up = copy.deepcopy(self.model)

    def restore(self):
        assert not self.run("restore", "door.backup")  # it was not confirmed
        self.check()
        assert self.run("restore", "door.backup", "--yes")
        self.model = replace(copy.deepcopy(self.backed_up), lockdown=self.model.lockdown)
        eventually(lambda: self.door.status()["ready"])

    def crash(self):
        print("# killed")
        self.door.restart(signal.SIGKILL)

    def present_a_finger(self):
        key, moment = self.random.choice(IDS), self.random.choice(MOMENTS)
        assert self.run("clock", "set", moment)
        should = {(key, "finger"), (key, moment)} <= self.model.access()
        assert self.door.present(IDS.index(key) + 1)["granted"] == should

    def restore_on_a_full_disk(self):
        with self.disk.full():
            print("# the disk is full")
            if self.run("restore", "door.backup", "--yes"):
                self.model = copy.deepcopy(self.backed_up)
            assert self.observed() <= self.model.access()
        eventually(lambda: self.door.status()["ready"] and not self.door.status()["faults"])

    def command_on_a_bad_disk(self, fault):
        words, wanted = self.next_command()
        with getattr(self.disk, fault)():
            print(f"# the disk is {fault}")
            succeeded = self.run(*words)
            most = wanted.access() if succeeded else wanted.access() & self.model.access()
            assert self.observed() <= most
            if self.random.random() < 0.1:
                self.crash()
            assert self.observed() <= most
        print("# the disk is well")
        eventually(lambda: not self.door.status()["faults"])
        assert self.observed() <= most
        if not succeeded:  # the admin tries again, which finds some of it done
            self.failures += 1
            self.run(*words)
        self.model = wanted

    def steps(self):
        steps = [self.doubtful_import] * 6 + [self.present_a_finger] * 5
        steps += [self.backup, self.restore, self.lockdown, self.crash]
        if self.disk:
            steps += [partial(self.command_on_a_bad_disk, "full")] * 15
            steps += [partial(self.command_on_a_bad_disk, "read_only"), self.restore_on_a_full_disk]
        steps += [self.command] * (STEPS - len(steps))
        self.random.shuffle(steps)
        return [*[self.command] * 5, self.backup, *steps]


@pytest.mark.parametrize("seed", [1])
def test_access_grows_only_when_a_command_that_asked_for_it_succeeds(make_door, monkeypatch, seed):
    door = make_door(CONFIG)
    monkeypatch.setenv("VEINGATE_HOME", str(door.folder))
    monkeypatch.setenv("VEINGATE_PASSPHRASE", "secret")
    monkeypatch.chdir(door.folder.parent)
    with ExitStack() as stack:
        try:
            disk = stack.enter_context(own_disk(door))
        except NoDisk:
            disk = None
        run = Run(door, disk, seed)
        run.begin()
        for step in run.steps():
            step()
            run.check()
        assert door.json("log", "verify")["ok"]
    if disk is None:
        pytest.skip("all passed but the disk faults, which need root and a loop device")
    assert run.failures
