"""Print the tables of docs/accuracy.md as Markdown, or rewrite them there.

CORPUS holds a folder for each data set, named as in TIPS; a set that is not there is skipped.
"""

import argparse
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from veingate.errors import UnusableImage
from veingate.evaluation.dataset import scan
from veingate.evaluation.rates import Rate, percent
from veingate.evaluation.run import Summary, evaluate
from veingate.imagefile import read_image
from veingate.recognition.gholami2014 import covariances_of, csp
from veingate.recognition.gholami2014.classifiers import NearestNeighbour, Perceptron
from veingate.recognition.method import DEFAULT_METHOD, METHODS
from veingate.vision.quality import usable_finger

CHECKOUT = Path(__file__).resolve().parents[1]
TIPS = {"sdumla": "right", "vera": "right", "fvusm": "down", "hkpu": "right", "mmcbnu": "right"}
TRAINING_CAPTURES = 4
PAPERS_NEAREST_NEIGHBOUR = {10: "90%", 50: "100%", 100: "100%", 154: "99.68%"}
PAPERS_PERCEPTRON = {10: "95.7%", 50: "29.3%", 100: "-48.5%", 154: "-64.3%"}
Sets = dict[str, Path]
Rows = Iterator[Sequence[object]]


@cache
def measure(folder: Path, method: str) -> Summary:
    print(f"Evaluating {method} on {folder.name}", file=sys.stderr)
    return evaluate(scan(folder), method, TIPS[folder.name]).summary


def eer(summary: Summary) -> str:
    if not (found := summary.eer):
        return "-"
    return f"{percent(found.rate)} ({percent(found.low)} to {percent(found.high)})"


def fnmr(summary: Summary, fmr: float) -> str:
    return next((share(point.fnmr) for point in summary.fnmr_at_fmr if point.fmr == fmr), "-")


def share(rate: Rate | None) -> str:
    return percent(rate.rate) if rate else "-"


def count(rate: Rate | None) -> str:
    return f"{rate.count:,} of {rate.total:,}" if rate else "-"


def all_pairs(sets: Sets) -> Rows:
    rates = "EER (95% interval)", "FNMR at FMR 0.1%", "FNMR at FMR 0.01%", "Rank-1"
    yield "Set", "Genuine / impostor pairs", *rates, "Images refused"
    for name, folder in sets.items():
        found = measure(folder, DEFAULT_METHOD)
        pairs = f"{found.genuine_pairs:,} / {found.impostor_pairs:,}"
        errors = eer(found), fnmr(found, 1e-3), fnmr(found, 1e-4)
        yield name, pairs, *errors, share(found.rank_1), count(found.failure_to_acquire)


def door(sets: Sets) -> Rows:
    yield "Set", "Genuine refused", "Strangers admitted", "Taken for another", "Not enrolled"
    for name, folder in sets.items():
        found = measure(folder, DEFAULT_METHOD).door
        refused = f"{share(found.genuine_refused)} ({count(found.genuine_refused)})"
        others = found.strangers_admitted, found.wrong_finger, found.failure_to_enrol
        yield name, refused, *map(count, others)


def outlines(sets: Sets) -> Rows:
    """For each set with masks beside it, in a folder of its name and `-masks`."""
    yield "Set", "Mean overlap (IoU)", "Lowest"
    for name, folder in sets.items():
        if (masks := folder.with_name(f"{name}-masks")).is_dir():
            files = [capture.file.relative_to(folder) for capture in scan(folder).captures]
            overlaps = [overlap(folder / file, masks / file, TIPS[name]) for file in files]
            yield name, f"{np.mean(overlaps):.3f}", f"{min(overlaps):.3f}"


def overlap(image: Path, mask: Path, tip: str) -> float:
    try:
        found = usable_finger(read_image(image), tip).mask()
    except UnusableImage:
        return 0.0
    truth = (read_image(mask) > 0) & found.any(0)
    return float((found & truth).sum() / (found | truth).sum())


def methods(sets: Sets) -> Rows:
    at_door = "Door: genuine refused", "Door: falsely admitted"
    yield "Set", "Method", "EER (95% interval)", "FNMR at FMR 0.1%", "Rank-1", *at_door
    for name in ("sdumla", "vera"):
        for method in METHODS if name in sets else ():
            found = measure(sets[name], method)
            errors = eer(found), fnmr(found, 1e-3), share(found.rank_1)
            admitted = len(found.door.false_admissions)
            yield name, f"`{method}`", *errors, share(found.door.genuine_refused), admitted


def table_1(sets: Sets) -> Rows:
    yield "Classes", "1-NN", "1-NN, paper", "MLP", "MLP, 1 - MSE", "MLP, paper's 1 - MSE"
    fingers = groupby(scan(sets["sdumla"]).captures, lambda capture: capture.finger)
    training: list[list[csp.Matrices]] = []
    testing: list[list[csp.Matrices]] = []
    tests = 0
    for _, captures in fingers:
        files = [capture.file for capture in captures]
        training.append(list(usable_covariances(files[:TRAINING_CAPTURES])))
        testing.append(list(usable_covariances(files[TRAINING_CAPTURES:])))
        tests += len(files[TRAINING_CAPTURES:])
        if len(training) in PAPERS_PERCEPTRON:
            yield table_1_row(training, testing, tests)
        if len(training) == max(PAPERS_PERCEPTRON):
            return


def usable_covariances(files: Iterable[Path]) -> Iterator[csp.Matrices]:
    for file in files:
        try:
            yield covariances_of(usable_finger(read_image(file), TIPS["sdumla"]))
        except UnusableImage:
            continue


def table_1_row(
    training: list[list[csp.Matrices]], testing: list[list[csp.Matrices]], tests: int
) -> Sequence[object]:
    """`tests` counts the refused images too, and those of a class that has none to train on."""
    trainable = [
        (known, unknown) for known, unknown in zip(training, testing, strict=True) if known
    ]
    (known, classes), (unknown, truth) = map(numbered, zip(*trainable, strict=True))
    perceptron = Perceptron(known, classes)
    squared_error = np.mean((perceptron.outputs(unknown) - perceptron.targets[truth]) ** 2)

    def right(answers: object) -> str:
        return f"{np.sum(truth == answers) / tests:.1%}"

    return (
        len(training),
        right(NearestNeighbour(known, classes).predict(unknown)),
        PAPERS_NEAREST_NEIGHBOUR[len(training)],
        right(perceptron.predict(unknown)),
        f"{1 - squared_error:.1%}",
        PAPERS_PERCEPTRON[len(training)],
    )


def numbered(classes: Sequence[list[csp.Matrices]]) -> tuple[csp.Matrices, np.ndarray]:
    images = np.stack([image for own in classes for image in own])
    return images, np.arange(len(classes)).repeat([len(own) for own in classes])


def markdown(rows: Rows) -> str:
    headings, *body = rows
    lines = headings, ["---"] * len(headings), *body
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def write_table(name: str, table: str) -> None:
    page, marker = CHECKOUT / "docs/accuracy.md", f"<!-- {name} -->\n"
    page.write_text(re.sub(rf"{marker}(\|.*\n)*", marker + table, page.read_text()))


TABLES: dict[str, Callable[[Sets], Rows]] = {
    "all-pairs": all_pairs,
    "door": door,
    "outlines": outlines,
    "methods": methods,
    "table-1": table_1,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--write", action="store_true", help="update docs/accuracy.md")
    arguments = parser.parse_args()
    homes = CHECKOUT.parent / "shared/images", arguments.corpus
    sets = {name: home / name for name in TIPS for home in homes if (home / name).is_dir()}
    if "sdumla" not in sets:
        parser.error(f"{arguments.corpus} has no folder named sdumla")
    for name in arguments.only:
        table = markdown(TABLES[name](sets))
        print(table, flush=True)
        if arguments.write:
            write_table(name, table)


if __name__ == "__main__":
    main()
