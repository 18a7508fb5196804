"""The threshold's model against real strangers, and the door through dirt and by a holder.

usage: python -m benchmarks.threshold CORPUS [--only tail dirt holder]
"""

import argparse
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.accuracy import Rows, markdown
from benchmarks.corpus import RealSet, load, split
from veingate import Recognizer, UnusableImage, VeingateError
from veingate.recognition.method import DEFAULT_METHOD, load_method
from veingate.recognition.risk import modelled_score
from veingate.simulator.grime import KINDS
from veingate.simulator.holders import HOLDERS, Holder
from veingate.vision.finger import Finger
from veingate.vision.frame import Floats, Image, view_of
from veingate.vision.quality import usable_finger

RATES = 1e-2, 1e-3, 1e-4, 1e-5, 1e-6
FINGERS = 12  # from each set, for dirt and holders
GALLERIES = 1, 6
MOST_SHIFT, MOST_TURN, MOST_ZOOM = 0.03, 1.5, 0.02  # in frame lengths, degrees and a share

Scene = Callable[[Image], Image]


def usable(frames: list[Image], tip: str) -> list[Finger]:
    fingers = []
    for frame in frames:
        with suppress(UnusableImage):
            fingers.append(usable_finger(frame, tip))
    return fingers


def stranger_scores(real: RealSet) -> Floats:
    method = load_method(DEFAULT_METHOD)
    codes = [[method.encode(one) for one in usable(own, real.tip)] for own in real.fingers]
    owners = np.repeat(np.arange(len(codes)), [len(own) for own in codes])
    rows = np.array([code for own in codes for code in own])
    later = np.searchsorted(owners, owners, "right")
    return np.concatenate(
        [method.compare(row, rows[first:]) for row, first in zip(rows, later, strict=True)]
    )


def tail(sets: list[RealSet]) -> Rows:
    yield "", "Pairs", "Mean", "Deviation", *(f"1 in {1 / rate:,.0f}" for rate in RATES), "Highest"
    yield "Model", "", "", "", *(f"{modelled_score(rate):.1f}" for rate in RATES), ""
    for real in sets:
        scores = stranger_scores(real)
        passed = (
            f"{np.quantile(scores, 1 - rate):.1f}" if rate * len(scores) > 1 else ""
            for rate in RATES
        )
        spread = f"{scores.mean():.1f}", f"{scores.std():.2f}"
        yield real.name, f"{len(scores):,}", *spread, *passed, f"{scores.max():.1f}"


def nudged(scene: Scene, seed: int) -> Scene:
    """The scene once the camera has shifted and, for odd seeds, turned and zoomed as well."""
    along, across, turn, zoom = np.random.default_rng(seed).uniform(-1, 1, 4)

    def moved(frame: Image) -> Image:
        frame = scene(frame)
        size, twist = frame.shape[::-1], seed % 2
        centre = size[0] / 2, size[1] / 2
        matrix = cv2.getRotationMatrix2D(
            centre, twist * turn * MOST_TURN, 1 + twist * zoom * MOST_ZOOM
        )
        matrix[:, 2] += np.array([along, across]) * MOST_SHIFT * size[0]
        return cv2.warpAffine(frame, matrix, size, borderMode=cv2.BORDER_REPLICATE)

    return moved


def chosen(real: RealSet) -> list[list[Image]]:
    """Some of the set's fingers, small and with their tips to the right."""
    some = real.fingers[:: max(1, len(real.fingers) // FINGERS)][:FINGERS]
    return [[view_of(frame, real.tip).image for frame in own[:6]] for own in some]


def at_the_door(fingers: list[list[Image]], at_enrolment: Scene, later: Scene) -> Counter[str]:
    """Counts from small galleries. Each meets every stranger once, and then its own fingers."""
    enrolled = [usable(list(map(at_enrolment, split(own)[0])), "right") for own in fingers]
    presented = [usable(list(map(later, split(own)[1])), "right") for own in fingers]
    counts: Counter[str] = Counter()
    for size in GALLERIES:
        for first in range(0, len(fingers), size):
            recognizer, members = Recognizer(), range(len(fingers))[first : first + size]
            for number in members:
                counts["genuine"] += len(split(fingers[number])[1])
                with suppress(VeingateError):
                    recognizer.enrol(str(number), enrolled[number])
            strangers = [n for n, own in enumerate(presented) if own and n not in members]
            counts["strangers"] += len(strangers)
            tries = [(n, presented[n][first % len(presented[n])]) for n in strangers]
            tries += [(n, finger) for n in members for finger in presented[n]]
            for number, finger in tries:
                with suppress(UnusableImage):
                    if match := recognizer.identify(finger):
                        counts["right" if match.label == str(number) else "wrong"] += 1
    return counts


def summary(*counts: Counter[str]) -> list[str]:
    total = sum(counts, Counter[str]())
    refused = (f"{1 - each['right'] / each['genuine']:.1%}" for each in counts)
    return [f"{total['wrong']} of {total['strangers']:,}", *refused]


def dirt(sets: list[RealSet]) -> Rows:
    yield "Glass", "Wrongly admitted", "Refused: dirt at enrolment", "Dirt since", "Camera nudged"
    for kind, (name, grime) in enumerate({"clean": None, **KINDS}.items()):
        early, late, moved = Counter[str](), Counter[str](), Counter[str]()
        for seed, fingers in enumerate(map(chosen, sets), kind * len(sets)):
            dirty: Scene = partial(grime.over, seed=seed) if grime else np.asarray
            early += at_the_door(fingers, dirty, dirty)
            late += at_the_door(fingers, np.asarray, dirty)
            moved += at_the_door(fingers, dirty, nudged(dirty, seed))
        yield name, *summary(early, late, moved)


def passes_empty(part: Holder, seed: int) -> bool:
    return bool(usable([part.beside(np.full((200, 320), 20, np.uint8), seed)], "right"))


def holder(sets: list[RealSet]) -> Rows:
    yield "Beside the finger", "Wrongly admitted", "Refused", "Empty reader taken for a finger"
    for kind, (name, part) in enumerate(HOLDERS.items()):
        counts = Counter[str]()
        for seed, fingers in enumerate(map(chosen, sets), kind * len(sets)):
            scene = partial(part.beside, seed=seed)
            counts += at_the_door(fingers, scene, scene)
        yield name, *summary(counts), f"{sum(passes_empty(part, n) for n in range(100))} of 100"


def main() -> None:
    tables = {"tail": tail, "dirt": dirt, "holder": holder}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--only", nargs="+", choices=tables, default=list(tables))
    arguments = parser.parse_args()
    sets = load(arguments.corpus)
    for name in arguments.only:
        print(markdown(tables[name](sets)), flush=True)


if __name__ == "__main__":
    main()
