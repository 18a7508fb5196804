"""What each stage of `lbp-svm` is worth: the weakest genuine scores with that stage left out.

usage: python -m benchmarks.ablation CORPUS

Each image meets its own finger's other captures and the next NEIGHBOURS images of the set. Scores
are in deviations above those strangers', since leaving out a stage moves theirs too.
"""

import argparse
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.accuracy import Rows, markdown
from benchmarks.corpus import RealSet, load
from veingate.recognition.lbp_svm import Probe, alignment, code, patterns, scoring, weights
from veingate.vision import finger
from veingate.vision.frame import Floats

NEIGHBOURS = 24
FINGERS = 110  # at most, spread evenly over a set


def first_order(cells: Floats) -> Floats:
    """The centre against single neighbours, as in plain LBP."""
    steps = (0, 1), (1, 0), (1, 1)
    return np.stack([np.roll(cells, step, (0, 1)) - cells for step in steps], -1)


def flat(rows: int) -> Floats:
    return np.linspace(-0.94, 0.94, rows, dtype=np.float32)[:, None]


@contextmanager
def replaced(*changes: tuple[object, str, object]) -> Iterator[None]:
    with ExitStack() as stack:
        for change in changes:
            stack.enter_context(patch.object(*change))
        forward, backward = alignment.transforms()
        stack.enter_context(patch.multiple(alignment, _FORWARD=forward, _BACKWARD=backward))
        yield


WITHOUT: dict[str, Callable[[], AbstractContextManager[None]]] = {
    "Nothing": replaced,
    "Unrolling (a flat stretch)": lambda: replaced((finger, "heights", flat)),
    "Painting out specks": lambda: replaced((patterns, "despeckled", lambda found: found)),
    "Second order (plain LBP)": lambda: replaced((patterns, "curvatures", first_order)),
    "Levelling": lambda: replaced((patterns, "levelled", lambda planes, _: planes)),
    "Removing shared trends": lambda: replaced((patterns, "detrended", lambda planes: planes)),
    "Sharpening": lambda: replaced((scoring, "PREDICTABLE", 0)),
    "SVM weights": lambda: replaced((weights, "_TABLE", np.full_like(weights._TABLE, 3))),
    "Far rolls (28 degrees only)": lambda: replaced((alignment, "MAX_ROLL", 8)),
    "Elastic strips": lambda: replaced((alignment, "BEND_COST", 1.0)),
    "Normalising": lambda: replaced((scoring, "gain", lambda signs: 1 / signs.std())),
}


def located(real: RealSet) -> list[list[finger.Finger]]:
    step = math.ceil(len(real.fingers) / FINGERS)
    return [[finger.locate(frame, real.tip) for frame in own] for own in real.fingers[::step]]


def scores(fingers: list[list[finger.Finger]]) -> tuple[Floats, Floats]:
    """Genuine and impostor scores, sorted."""
    owners = np.repeat(np.arange(len(fingers)), [len(own) for own in fingers])
    codes = np.array([code.encode(one) for own in fingers for one in own])
    windows = [np.s_[row + 1 : row + 1 + NEIGHBOURS] for row in range(len(codes))]
    found = np.concatenate([Probe(codes[w.start - 1]).scores(codes[w]) for w in windows])
    same = np.concatenate([owners[w] == owners[w.start - 1] for w in windows])
    return np.sort(found[same]), np.sort(found[~same])


def table(*sets: RealSet) -> Rows:
    parts = "weakest tenth", "median"
    yield "Left out", *(f"{real.name}: {part}" for real in sets for part in parts)
    trials = [located(real) for real in sets]
    for stage, without in WITHOUT.items():
        figures = []
        with without():
            for genuine, strangers in map(scores, trials):
                genuine = (genuine - strangers.mean()) / strangers.std()
                figures += [genuine[: len(genuine) // 10].mean(), np.median(genuine)]
        yield stage, *(f"{figure:.1f}" for figure in figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    corpus = parser.parse_args().corpus
    print(markdown(table(*load(corpus, "sdumla"), *load(corpus, "vera"))))


if __name__ == "__main__":
    main()
