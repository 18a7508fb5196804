"""Door cycles in simulated time, through the real relay loop, gatekeeper and database."""

import os
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

from veingate.access.people import EnrolledFinger, Person
from veingate.access.roster import Change
from veingate.config import Config
from veingate.hardware.door_pins import DoorPins
from veingate.reader.protocol import Lifted, Placed, Verdict
from veingate.service import gatekeeper, relay_loop
from veingate.service.door_process import DoorProcess
from veingate.service.simulated_rig import SimulatedRig
from veingate.store.keys import create_key

PEOPLE = 200
CYCLE_SECONDS = 365 * 86_400 / 200_000


class Usage(NamedTuple):
    cycles: int
    memory: int
    handles: int
    disk: int
    events: int


def door_cycles(home, cycles, *, every):
    """Grant, open, shut and relock, again and again, with a reading of `Usage` now and then."""
    home.runtime.mkdir(parents=True)
    home.state.mkdir()
    create_key(home.key)
    clock = SimpleNamespace(now=time.monotonic())
    clock.monotonic = lambda: clock.now
    with patch.object(relay_loop, "time", clock), patch.object(gatekeeper, "time", clock):
        rig = SimulatedRig(home, Config())
        door = DoorProcess(home, Config(), rig, DoorPins(rig.pin_factory, Config().pins))
        people = list(map(_person, range(PEOPLE)))
        door.directory.change(lambda _: Change(people=people))

        def wait(*pauses):
            for seconds in pauses:
                clock.now += seconds
                rig.clock._skew += seconds  # `jump` would also look at the clock's source.
                door.relay_loop.turn()

        for cycle in range(1, cycles + 1):
            person = people[cycle % PEOPLE]
            label = person.label(person.fingers[0])
            door.gatekeeper.hear(Placed())
            door.gatekeeper.hear(
                Verdict(outcome="match", seen_at=clock.now, live=True, label=label)
            )
            assert rig.door.outputs()["relay"]
            door.gatekeeper.hear(Lifted())
            for closed in (False, True):
                rig.door.set_switch("door_contact", closed=closed)
                wait(0.5, 0.5, 1)
            wait(CYCLE_SECONDS - 4)
            assert not rig.door.outputs()["relay"]
            while len(door.backlog.events) > 1000:
                door.journal.await_stored()
            if cycle % every == 0:
                door.journal.await_stored()
                door.retention.sweep()
                yield door.writer.commit(partial(_usage, cycle, door.storage.store))
        door.writer.stop(door.latch_keeper.finish)
        door.event_loop.close()


def _person(number):
    finger = EnrolledFinger(
        uuid=f"f{number:031}", name="right-index", consent_at=0, consent_taken_by="root"
    )
    name = str(number)
    return Person(
        uuid=f"{number:032}", id=name, name=name, group="always", added_at=0, fingers=(finger,)
    )


def _usage(cycles, store):
    store.database.close()
    with store.reading() as records:
        chain = records.chain()
    return Usage(
        cycles,
        memory=int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE"),
        handles=len(list(Path("/proc/self/fd").iterdir())),
        disk=store.database.path.stat().st_size,
        events=chain.last - chain.first + 1,
    )
