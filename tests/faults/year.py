"""Door cycles in simulated time, through the real door loop, gatekeeper and database."""

import os
import threading
import time
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

from veingate.access.people import Finger, Person
from veingate.access.roster import Change
from veingate.daemon import door_loop, gatekeeper, retention
from veingate.daemon.config import Config
from veingate.daemon.site import Site
from veingate.reader.protocol import Verdict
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
    with patch.object(door_loop, "time", clock), patch.object(gatekeeper, "time", clock):
        site = Site(home, Config(), simulated=True)
        registry, sweeper = site.registry, retention.Sweeper(site)
        threading.Thread(target=registry.write_for_ever, daemon=True).start()
        people = list(map(_person, range(PEOPLE)))
        registry.change(lambda _: Change(people=people))

        def wait(*pauses):
            for seconds in pauses:
                clock.now += seconds
                site.clock.skew += seconds
                site.loop.turn()

        for cycle in range(1, cycles + 1):
            person = people[cycle % PEOPLE]
            label = person.label(person.fingers[0])
            site.gatekeeper.placed()
            site.gatekeeper.judge(
                Verdict(outcome="match", seen_at=clock.now, live=True, label=label)
            )
            assert site.rig.outputs()["relay"]
            site.gatekeeper.lifted()
            for closed in (False, True):
                site.rig.set_switch("door_contact", closed=closed)
                wait(0.5, 0.5, 1)
            wait(CYCLE_SECONDS - 4)
            assert not site.rig.outputs()["relay"]
            while len(registry.backlog.events) > 1000:
                registry.await_events()
            if cycle % every == 0:
                registry.await_events()
                sweeper.sweep()
                yield _usage(cycle, site)
        registry.close()


def _person(number):
    finger = Finger(
        uuid=f"f{number:031}", name="right-index", consent_at=0, consent_taken_by="root"
    )
    name = str(number)
    return Person(
        uuid=f"{number:032}", id=name, name=name, group="always", added_at=0, fingers=(finger,)
    )


def _usage(cycles, site):
    with site.registry.exclusive():
        site.registry.store.database.close()
        with site.registry.store.reading() as records:
            chain = records.chain()
        return Usage(
            cycles,
            memory=int(Path("/proc/self/statm").read_text().split()[1])
            * os.sysconf("SC_PAGE_SIZE"),
            handles=len(list(Path("/proc/self/fd").iterdir())),
            disk=site.home.database.stat().st_size,
            events=chain.last - chain.first + 1,
        )
