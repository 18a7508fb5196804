"""What recording costs on the device bench: sizes, dropped frames, delay, and the time to replay.

The delay runs from the finger's coming to rest to the relay's edge or, while recording, to the
verdict, which comes just before that edge would.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from benchmarks.cameras import ENROLLED, real_fingers
from devices.optics import Optics
from devices.owner import REACTION_SECONDS, installed_door
from devices.webcam import MODELS
from veingate.reader import entries
from veingate.replay.recording import Recording


def record_placement(owner, capture, path: Path) -> float:
    with owner.door.spawn("record", path, "--consent") as process:
        process.stdout.readline()
        time.sleep(3 * REACTION_SECONDS)
        laid_at = owner.lay(capture)
        process.communicate()
    owner.lift()
    time.sleep(2 * REACTION_SECONDS)
    with path.open("rb") as file:
        return Recording(file, path.name).all(entries.Verdict)[0].at - laid_at


def describe(owner, path: Path) -> str:
    began = time.monotonic()
    account = owner.door.json("replay", path, "--out", path.with_suffix(".out"))
    return (
        f"{account['kind']}: {path.stat().st_size / 1e6:.1f} MB, {account['frames']} frames, "
        f"{account['dropped_frames']} dropped; replayed in {time.monotonic() - began:.1f} s. "
        f"{account['conclusion']}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recording", description=__doc__)
    parser.add_argument("--camera", choices=MODELS, default="webcam")
    parser.add_argument("--realtime", action="store_true", help="as the service runs; needs root")
    options = parser.parse_args()
    captures = real_fingers(None)[0]
    with (
        tempfile.TemporaryDirectory() as folder,
        installed_door(
            folder, MODELS[options.camera], Optics(), realtime=options.realtime
        ) as owner,
    ):
        calibration = Path(folder, "calibration.vgrec")
        owner.calibrate(captures[0], command=("record", calibration, "--calibration", "--consent"))
        print(describe(owner, calibration))
        owner.calibrate(captures[0])
        owner.enrol("ana", captures[:ENROLLED])
        usual, recorded = [], []
        for number, capture in enumerate(captures[ENROLLED:]):
            usual.append(owner.try_door(capture))
            recorded.append(record_placement(owner, capture, Path(folder, f"{number}.vgrec")))
        print(describe(owner, Path(folder, "0.vgrec")))
        print(f"delay {1000 * median(filter(None, usual)):.0f} ms as usual", end=", ")
        print(f"{1000 * median(recorded):.0f} ms while recording")


if __name__ == "__main__":
    main()
