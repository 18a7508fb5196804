"""The enrolled codes, and the two-pass search through them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from veingate.recognition.lbp_svm import Probe, sketch
from veingate.recognition.lbp_svm.code import LAYOUT
from veingate.recognition.method import Code
from veingate.recognition.shelf import Shelf
from veingate.vision.frame import Floats

SHORTLIST = 8  # fingers, and one more for each SHORTLIST_GROWTH in the gallery
SHORTLIST_GROWTH = 100
PROMISING = 2.5  # a finger whose nearest sample scores this has its others compared too
FINALISTS = 12  # the most fingers that do
LEARNED_LEAD = 3.0  # the most that learned samples can add to the enrolled samples' score


@dataclass(frozen=True)
class Candidate:
    label: str
    score: float
    enrolled_score: float  # against the samples that were enrolled, leaving out learned ones
    sample_scores: list[float]  # in the order of `Gallery.codes`
    enrolled: int  # how many of those samples were enrolled


class Near(NamedTuple):
    slot: int  # of the finger's nearest sample
    distance: float


@dataclass(slots=True)
class _Template:
    slots: Sequence[int]  # the enrolled samples, then the learned ones
    enrolled: int


class Gallery:
    """Every code begins with the default method's, which is all that the search reads."""

    def __init__(self, code_size: int) -> None:
        self._templates: dict[str, _Template] = {}
        # One slot for each sample, with no gaps, so that the first pass is one straight scan.
        self._owners: list[str] = []
        self.sketches = Shelf(sketch.SIZE)
        self._remainders = Shelf(code_size - sketch.SIZE)

    def __len__(self) -> int:
        return len(self._templates)

    def __contains__(self, label: str) -> bool:
        return label in self._templates

    @property
    def labels(self) -> list[str]:
        return list(self._templates)

    @property
    def samples(self) -> int:
        return len(self._owners)

    def codes(self, label: str, *, learned: bool = True) -> list[bytes]:
        template = self._templates[label]
        slots = template.slots if learned else template.slots[: template.enrolled]
        return [self._code(slot) for slot in slots]

    def put(self, label: str, enrolled: Sequence[bytes], learned: Sequence[bytes]) -> None:
        if label in self:
            self.remove(label)
        codes = [*enrolled, *learned]
        slots = range(self.samples, self.samples + len(codes))
        for code in codes:
            self.sketches.append(np.frombuffer(code, np.uint8, sketch.SIZE))
            self._remainders.append(np.frombuffer(code, np.uint8, offset=sketch.SIZE))
        self._owners += [label] * len(codes)
        self._templates[label] = _Template(slots, len(enrolled))

    def remove(self, label: str) -> None:
        # From the highest slot down, so that the last sample, which fills each gap, is another's.
        for slot in sorted(self._templates.pop(label).slots, reverse=True):
            self.sketches.drop(slot)
            self._remainders.drop(slot)
            owner, last = self._owners.pop(), self.samples
            if slot < last:
                self._owners[slot] = owner
                moved = self._templates[owner]
                moved.slots = [slot if own == last else own for own in moved.slots]

    def nearest(self, probe: Probe, count: int, ignore: str | None = None) -> dict[str, Near]:
        """The first pass: the fingers with the likest sketches, the likest first."""
        nearest: dict[str, Near] = {}
        if not self.samples:
            return nearest
        distances = sketch.distances(sketch.shifted_sketches(probe.signs), self.sketches.blocks())
        for slot in np.argsort(distances.astype(np.uint16), kind="stable"):
            if self._owners[slot] != ignore:
                nearest.setdefault(self._owners[slot], Near(int(slot), float(distances[slot])))
            if len(nearest) == count:
                break
        return nearest

    def search(self, probe: Probe, ignore: str | None = None) -> list[Candidate]:
        """The fingers that the probe may be, the best first."""
        nearest = self.nearest(probe, SHORTLIST + len(self) // SHORTLIST_GROWTH, ignore)
        if any(near.distance < sketch.CLEAR for near in nearest.values()):
            # Beside a clear leader, only a finger with some likeness of its own could tie.
            labels = [label for label, near in nearest.items() if near.distance < sketch.FAINT]
            scores = {}
        else:
            scores = self._scores(probe.scores, [near.slot for near in nearest.values()])
            bar = min(PROMISING, max(scores.values(), default=0))
            labels = [label for label, near in nearest.items() if scores[near.slot] >= bar]
            labels.sort(key=lambda label: -scores[nearest[label].slot])
        return self.compare(probe, labels[:FINALISTS], scores)

    def compare(
        self, probe: Probe, labels: Iterable[str], known: dict[int, float] | None = None
    ) -> list[Candidate]:
        """The second pass, the best first. `known` holds the scores of slots already compared."""
        scores = dict(known or {})
        promising = {label: self._templates[label] for label in labels}
        slots = [slot for template in promising.values() for slot in template.slots]
        scores |= self._scores(probe.scores, [slot for slot in slots if slot not in scores])

        candidates = []
        for label, template in promising.items():
            own = [scores[slot] for slot in template.slots]
            enrolled = max(own[: template.enrolled])
            score = min(max(own), enrolled + LEARNED_LEAD)
            candidates.append(Candidate(label, score, enrolled, own, template.enrolled))
        return sorted(candidates, key=lambda candidate: -candidate.score)

    def _scores(self, scorer: Callable[[Code], Floats], slots: list[int]) -> dict[int, float]:
        scores = scorer(vein_codes([self._code(slot) for slot in slots]))
        return dict(zip(slots, scores.tolist(), strict=True))

    def _code(self, slot: int) -> bytes:
        return self.sketches[slot].tobytes() + self._remainders[slot].tobytes()


def vein_codes(codes: Sequence[bytes]) -> Code:
    """The default method's part of each code, a row for each."""
    joined = b"".join(code[: LAYOUT.itemsize] for code in codes)
    return np.frombuffer(joined, np.uint8).reshape(-1, LAYOUT.itemsize)
