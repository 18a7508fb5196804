"""Finger down to relay, against the real daemon on the simulated rig, with the challenge enforced.

Usage: python -m benchmarks.door_latency [PLACEMENTS]. The time runs from just before the request
that lays the finger to the rising edge on the relay pin.
"""

import select
import socket
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median, quantiles

import msgspec

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from harness import Door, eventually
from veingate.api.sim import SimScene
from veingate.hardware.pins import Pins
from veingate.simulator.door import PROBE_NAME, Edge
from veingate.simulator.scene import Placement, Scene

PEOPLE = 5


def time_placement(door: Door, probe: socket.socket, placement: Placement) -> float | None:
    """Seconds to the relay, or None if the door stayed locked."""
    began = time.monotonic()
    door.ask(SimScene(Scene(placement=placement), ["placement"]))
    try:
        while time.monotonic() < began + 5:
            edge = msgspec.json.decode(probe.recv(256), type=Edge)
            if edge.pin == Pins().relay and edge.high and edge.time > began:
                return edge.time - began
    except TimeoutError:
        pass
    finally:
        door.ask(SimScene(Scene(), ["placement"]))
        eventually(lambda: not door.outputs()["relay"])
    return None


def drain(probe: socket.socket, seconds: float) -> None:
    """Unread edges would fill the socket's short queue, and later ones would be lost."""
    time.sleep(seconds)
    while select.select([probe], [], [], 0)[0]:
        probe.recv(256)


def main() -> None:
    placements, random = int(sys.argv[1] if sys.argv[1:] else 40), Random(0)
    with tempfile.TemporaryDirectory() as folder:
        door = Door(Path(folder, "door"), "[door]\nunlock_seconds = 1\n").start()
        try:
            for seed in range(PEOPLE):
                door.add(f"person{seed}", seed)
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
                probe.bind(str(door.home.socket.with_name(PROBE_NAME)))
                probe.settimeout(5)
                times = []
                for pose in range(10, 10 + placements):
                    drain(probe, random.uniform(0.1, 0.2))
                    opacity = 2 ** random.uniform(-1, 1)
                    placement = Placement(finger=pose % PEOPLE, pose=pose, opacity=opacity)
                    times.append(time_placement(door, probe, placement))
        finally:
            door.stop()
    opened = [1000 * seconds for seconds in times if seconds is not None]
    print(
        f"finger down to relay, {len(opened)} of {placements} opened: median {median(opened):.0f} "
        f"ms, 95th percentile {quantiles(opened, n=20, method='inclusive')[-1]:.0f} ms"
    )


if __name__ == "__main__":
    main()
