"""Fingers that were enrolled on one reader, presented to another reader or to a cheap camera.

usage: python -m benchmarks.readers CORPUS [--sets NAME ...] [--write]

The door protocol: half of the fingers are enrolled from their first captures, later captures of
all of them are presented through each camera, and then the halves swap.
"""

import argparse
from collections import Counter
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import numpy as np

from benchmarks.accuracy import Rows, markdown, write_table
from benchmarks.corpus import RealSet, load, split
from benchmarks.other_cameras import CAMERAS, Camera, level
from veingate import Recognizer, UnusableImage, VeingateError
from veingate.vision.finger import locate

TRIES = 300  # at most, from each set for each camera


def enrolled_halves(real: RealSet) -> list[Recognizer]:
    halves = [Recognizer(), Recognizer()]
    for number, own in enumerate(real.fingers):
        with suppress(VeingateError):
            frames = [level(frame, real.tip) for frame in split(own)[0]]
            halves[number % 2].enrol(str(number), frames)
    return halves


def through(camera: Camera, real: RealSet, halves: list[Recognizer]) -> Counter[str]:
    """A refused picture, or a finger that could not be enrolled, counts as a refusal."""
    random, counts = np.random.default_rng(0), Counter[str]()
    # A recognizer learns its own reader, so each camera starts from the enrolment.
    recognizers = deepcopy(halves)
    tries = [(number, frame) for number, own in enumerate(real.fingers) for frame in split(own)[1]]
    for index in random.permutation(len(tries))[:TRIES]:
        number, frame = tries[index]
        counts["tries"] += 1
        with suppress(UnusableImage):
            finger = locate(camera(level(frame, real.tip), random), "right")
            for recognizer in recognizers:
                if match := recognizer.identify(finger):
                    counts["right" if match.label == str(number) else "wrong"] += 1
    return counts


def table(sets: list[RealSet]) -> Rows:
    yield "Genuine refused", *(real.name for real in sets), "Wrongly admitted"
    enrolled = [enrolled_halves(real) for real in sets]
    for name, camera in CAMERAS.items():
        found = [through(camera, *one) for one in zip(sets, enrolled, strict=True)]
        refused = (f"{one['tries'] - one['right']} of {one['tries']}" for one in found)
        total = sum(found, Counter[str]())
        yield name, *refused, f"{total['wrong']} of {2 * total['tries']:,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--sets", nargs="+", default=[], metavar="NAME")
    parser.add_argument("--write", action="store_true", help="update docs/accuracy.md")
    arguments = parser.parse_args()
    text = markdown(table(load(arguments.corpus, *arguments.sets)))
    print(text)
    if arguments.write:
        write_table("readers", text)


if __name__ == "__main__":
    main()
