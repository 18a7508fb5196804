"""What each stage of `lbp-svm` is worth: the error rates with that one stage left out.

usage: python -m benchmarks.ablation CORPUS

Each image meets its own finger's other captures and the next NEIGHBOURS images of the set.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.accuracy import Rows, markdown
from benchmarks.corpus import RealSet, load
from veingate.evaluation.pairs import trade_off
from veingate.recognition.lbp_svm import Probe, alignment, code, glass, patterns, scoring, weights
from veingate.simulator.grime import KINDS, Grime
from veingate.vision import finger
from veingate.vision.frame import Floats

NEIGHBOURS = 48
DIRTY_FINGERS = 80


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
    "Unrolling (a flat stretch)": lambda: replaced(
        (finger, "heights", flat), (glass, "_HEIGHTS", flat(patterns.ROWS))
    ),
    "Painting out specks": lambda: replaced((patterns, "despeckled", lambda found: found)),
    "Second order (plain LBP)": lambda: replaced((patterns, "curvatures", first_order)),
    "Levelling": lambda: replaced((patterns, "levelled", lambda planes, _: planes)),
    "Removing shared trends": lambda: replaced((patterns, "detrended", lambda planes: planes)),
    "Sharpening": lambda: replaced((scoring, "PREDICTABLE", 0)),
    "SVM weights": lambda: replaced((weights, "_TABLE", np.full_like(weights._TABLE, 3))),
    "Far rolls (28 degrees only)": lambda: replaced((alignment, "MAX_ROLL", 8)),
    "Elastic strips": lambda: replaced((alignment, "BEND_COST", 1.0)),
    "Normalising": lambda: replaced((scoring, "gain", lambda signs: 1 / signs.std())),
    "Discounting the glass": lambda: replaced(
        (glass, "without_glass", lambda *arguments: arguments[-1])
    ),
}


def located(real: RealSet, grime: Grime | None = None) -> list[list[finger.Finger]]:
    return [
        [finger.locate(grime.over(frame) if grime else frame, real.tip) for frame in own]
        for own in real.fingers[: DIRTY_FINGERS if grime else None]
    ]


def scores(fingers: list[list[finger.Finger]]) -> tuple[Floats, Floats]:
    """Genuine and impostor scores, sorted."""
    owners = np.repeat(np.arange(len(fingers)), [len(own) for own in fingers])
    codes = np.array([code.encode(one) for own in fingers for one in own])
    windows = [np.s_[row + 1 : row + 1 + NEIGHBOURS] for row in range(len(codes))]
    found = np.concatenate([Probe(codes[w.start - 1]).scores(codes[w]) for w in windows])
    same = np.concatenate([owners[w] == owners[w.start - 1] for w in windows])
    return np.sort(found[same]), np.sort(found[~same])


def table(sdumla: RealSet, vera: RealSet) -> Rows:
    yield (
        "Left out",
        "sdumla EER",
        "sdumla missed",
        "vera missed",
        "Scratched sdumla missed",
        "Scratched: highest stranger",
    )
    trials = located(sdumla), located(vera), located(sdumla, KINDS["bright scratches"])
    for stage, without in WITHOUT.items():
        with without():
            results = [scores(fingers) for fingers in trials]
        _, fmrs, fnmrs = trade_off(*results[0])
        mean, deviation = results[0][1].mean(), results[0][1].std()
        # As at a door, one threshold serves all: eight deviations above clean sdumla's strangers.
        missed = (f"{np.mean(genuine < mean + 8 * deviation):.1%}" for genuine, _ in results)
        highest = (results[-1][1][-1] - mean) / deviation
        yield stage, f"{np.maximum(fmrs, fnmrs).min():.2%}", *missed, f"{highest:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    corpus = parser.parse_args().corpus
    print(markdown(table(*load(corpus, "sdumla"), *load(corpus, "vera"))))


if __name__ == "__main__":
    main()
