"""The installed door on the device bench: an owner calibrates, enrols and lets people in.

Each round builds another reader, and enrols real fingers from the glass. Every placement shows a
capture that was not enrolled, at an opacity from half to twice the usual. A stranger is any other
finger. The time runs from the finger's coming to rest to the rising edge on the relay's pin.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from statistics import median, quantiles

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from benchmarks import corpus
from benchmarks.commands import cpu_seconds
from devices.optics import Optics
from devices.owner import installed_door
from devices.webcam import MODELS
from harness import REAL_IMAGES
from veingate.imagefile import read_image

IDLE_SECONDS = 5
ENROLLED = 4  # captures of a finger: three samples and the trial


@dataclass
class Results:
    counts: Counter = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)
    idle: list[float] = field(default_factory=list)


def real_fingers(folder: Path | None) -> list[list]:
    if folder:
        return corpus.load(folder, "sdumla")[0].fingers
    if not REAL_IMAGES.is_dir():
        raise SystemExit(f"There are no real captures in {REAL_IMAGES}. Give --corpus.")
    folders = sorted(REAL_IMAGES.glob("*/left_index"))
    return [[read_image(one / f"{n}.png") for n in range(1, 11)] for one in folders]


def idle_share(door) -> float:
    processes = door.process.pid, door.status()["reader_pid"]
    began = sum(map(cpu_seconds, processes))
    time.sleep(IDLE_SECONDS)
    return (sum(map(cpu_seconds, processes)) - began) / IDLE_SECONDS


def play_round(owner, fingers: list[list], random: Random, placements: int, results: Results):
    counts, door = results.counts, owner.door
    ours, *others = random.sample(fingers, 3)

    def opacity() -> float:
        return 2 ** random.uniform(-1, 1)

    def succeeds(step: str, status: int, said: str) -> bool:
        counts[step] += status == 0
        if status:
            print(owner.optics, said, door.status()["attention"], file=sys.stderr)
        return status == 0

    if not door.status()["clock"]["source"]:
        door.run("clock", "set", time.strftime("%Y-%m-%d %H:%M"))
    checks = door.json("doctor")["checks"]
    succeeds("doctor", sum(check["result"] == "failed" for check in checks), str(checks))
    if not succeeds("calibrated", *owner.calibrate(others[0][0], opacity() ** 0.5)):
        return
    if not succeeds("enrolled", *owner.enrol("ana", ours[:ENROLLED], opacity())):
        return
    for _ in range(placements):
        seconds = owner.try_door(random.choice(ours[ENROLLED:]), opacity())
        counts["genuine"] += 1
        if seconds is None:
            print(owner.optics, "refused:", door.events("--kind", "denied")[-1:], file=sys.stderr)
        else:
            results.seconds.append(seconds)
    for stranger in others:
        counts["strangers"] += 1
        counts["strangers admitted"] += bool(owner.try_door(random.choice(stranger), opacity()))
    results.idle.append(idle_share(door))
    status = door.status()
    faults = [*status["faults"], *status["attention"], *door.events("--kind", "alarm")]
    if faults:
        counts["false faults"] += len(faults)
        print(faults, file=sys.stderr)


@contextmanager
def busy_cores(count: int):
    spin = [sys.executable, "-c", "while True: pass"]
    spinners = [subprocess.Popen(spin, start_new_session=True) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def report(name: str, rounds: int, results: Results) -> None:
    counts, times = results.counts, [1000 * seconds for seconds in results.seconds]
    steps = ", ".join(f"{step} {counts[step]}" for step in ("doctor", "calibrated", "enrolled"))
    line = f"{name}: of {rounds} readers, {steps}; opened {len(times)} of {counts['genuine']}"
    line += f"; strangers {counts['strangers admitted']} of {counts['strangers']}"
    line += f"; false faults {counts['false faults']}"
    if len(times) > 1:
        slow = quantiles(times, n=20, method="inclusive")[-1]
        line += f"; finger to relay {median(times):.0f} ms, 95th percentile {slow:.0f} ms"
        line += f"; idle {median(results.idle):.1%} of a core"
    print(line, flush=True)


def main() -> None:
    usable = [name for name, model in MODELS.items() if not model.automatic_gain]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cameras", description=__doc__)
    parser.add_argument("--cameras", nargs="+", choices=usable, default=usable)
    parser.add_argument("--rounds", type=int, default=1, help="readers for each camera")
    parser.add_argument("--first", type=int, default=0, help="the first reader's seed")
    parser.add_argument("--placements", type=int, default=10, help="genuine ones in each round")
    parser.add_argument("--busy", type=int, default=0, metavar="CORES", help="to keep busy")
    parser.add_argument("--realtime", action="store_true", help="as the service runs; needs root")
    parser.add_argument("--corpus", type=Path, help="a folder that holds sdumla: use its fingers")
    options = parser.parse_args()
    fingers = real_fingers(options.corpus)
    with busy_cores(options.busy):
        for name in options.cameras:
            results = Results()
            for seed in range(options.first, options.first + options.rounds):
                optics = Optics.varied(seed) if seed else Optics()
                with (
                    tempfile.TemporaryDirectory() as folder,
                    installed_door(
                        folder, MODELS[name], optics, realtime=options.realtime
                    ) as owner,
                ):
                    play_round(owner, fingers, Random(seed), options.placements, results)
            report(name, options.rounds, results)


if __name__ == "__main__":
    main()
