"""The long fault campaign, which prints the figures of docs/faults.md. `make soak` runs it."""

import signal
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import click

from faults.campaign import CONFIG, UNLOCK_SECONDS, Campaign
from faults.disk import NoDisk, own_disk
from faults.watch import RelayWatch
from faults.year import door_cycles
from harness import Door, eventually
from veingate.api.sim import SimScene
from veingate.simulator.scene import Scene

RELOCK_SLACK = 0.05
STALL_SECONDS = 10
RIG_FAULTS = {
    "camera hung": Scene(camera_fault="hung"),
    "camera unplugged": Scene(camera_fault="unplugged"),
    "camera frozen": Scene(camera_fault="frozen"),
    "LED dead": Scene(dead_leds=(2,)),
}


def kills(door, options):
    campaign = Campaign(door, options["seed"], slack=options["slack"])
    campaign.run(options["kills"])
    for (work, victim), count in sorted(campaign.kills.items()):
        print(f"  {count:4} kills of the {victim} during {work}")
    print(f"  {campaign.cut_short} cut a command short; {len(campaign.watch.releases)} releases")
    print(
        f"  every invariant held; the latest relock was {campaign.latest_relock * 1e3:.0f} ms late"
    )


def disk(door, options):
    with ExitStack() as stack:
        try:
            own = stack.enter_context(own_disk(door))
        except NoDisk:
            print("  skipped: mounting a file system needs root")
            return
        watch = RelayWatch(door)
        door.start().add("ana", 1)
        for fault in (own.full, own.read_only, own.stalled):
            eventually(lambda: not watch.high)
            time.sleep(1)
            first, end = len(watch.releases), time.monotonic() + STALL_SECONDS
            with fault():
                while time.monotonic() < end:
                    assert door.present(1)["granted"]
                    eventually(lambda: not watch.high)
            late = max(fell - rose - UNLOCK_SECONDS for rose, fell in watch.releases[first:])
            entries = len(watch.releases) - first
            print(f"  {fault.__name__}: {entries} entries, relock at most {late * 1e3:.0f} ms late")
            assert late < options["slack"]


def rig(door, _):
    door.start().add("ana", 1)
    fields = ["camera_fault", "dead_leds"]
    for name, scene in RIG_FAULTS.items():
        door.ask(SimScene(scene, fields))
        began = time.monotonic()
        eventually(lambda: "fault" in door.status()["alarms"])
        noticed = time.monotonic() - began
        door.ask(SimScene(Scene(), fields))
        began = time.monotonic()
        eventually(lambda: (status := door.status())["ready"] and not status["faults"])
        recovered = time.monotonic() - began
        print(f"  {name}: alarm after {noticed:.1f} s, in service {recovered:.1f} s after it ended")
        assert recovered < 5
        assert door.present(1)["granted"]


def year(door, options):
    for usage in door_cycles(door.home, options["cycles"], every=max(options["cycles"] // 10, 1)):
        print(
            f"  {usage.cycles:7,} cycles: {usage.memory / 2**20:.1f} MB of memory, {usage.handles} "
            f"handles, {usage.events:,} events in {usage.disk / 2**20:.0f} MB"
        )


PARTS = {part.__name__: part for part in (rig, disk, year, kills)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--seed", default=0, show_default=True)
@click.option("--kills", default=1000, show_default=True)
@click.option("--cycles", default=200_000, show_default=True)
@click.option("--slack", default=RELOCK_SLACK, show_default=True, help="How late a relock may be.")
def soak(parts, **options):
    for name in parts or PARTS:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            door = Door(Path(folder) / "door", CONFIG)
            try:
                PARTS[name](door, options)
            finally:
                door.stop(signal.SIGKILL)


if __name__ == "__main__":
    soak()
