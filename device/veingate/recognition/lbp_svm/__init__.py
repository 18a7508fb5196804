"""The default method: second-order binary patterns, weighted by an SVM's view of each cell.

In pipeline order: patterns, weights, code, sketch (the first pass), alignment and scoring, and
then glass and body for a code that scores high.
"""

import math

import numpy as np

from veingate.recognition.lbp_svm import body, glass, scoring
from veingate.recognition.lbp_svm.code import LAYOUT, Records, encode, records, weighted_signs
from veingate.recognition.lbp_svm.patterns import COLUMNS, ROWS
from veingate.recognition.method import Code
from veingate.vision.finger import Finger
from veingate.vision.frame import Floats, Image

# A match that the glass could explain is judged by the bodies' likeness. To that are added a
# start, the score that the glass cannot explain and the whole score's logarithm, less fineness.
START, VEINS_WORTH, SCORE_WORTH = -16.0, 1.2, 5.8
FINENESS_COST, PLAIN_FINENESS = 15.5, 0.5
NO_VEINS = -2.0  # about the least that is left of a stranger's score
# Of the score that the glass explains, some escapes being taken out, and more of finer dirt's.
LEAK, FINE_LEAK = 0.5, 0.6
CHANCE_VEINS = 2.0
BATCH = 16  # templates at a time, so that the work stays in the cache


class Probe:
    """A code made ready to be compared with many."""

    def __init__(self, code: Code) -> None:
        self._record = records(code)
        self.signs = weighted_signs(self._record)[0]
        self._aligner = scoring.aligner_for(self.signs)

    def scores(self, codes: Code) -> Floats:
        """How many standard deviations better than a stranger's each code fits, dirt and all."""
        templates = records(codes)
        agreement = np.empty(len(templates), np.float32)
        for first in range(0, len(templates), BATCH):
            patterns = weighted_signs(templates[first : first + BATCH])
            agreement[first : first + BATCH] = self._aligner.agreement(patterns)
        return scoring.score(agreement, self._record["gain"] * templates["gain"])

    def vetted(self, code: Code, score: float, *, trust_body: bool) -> float:
        """What is left of a score if all that stayed put is dirt, or more for a like body."""
        template = records(code)
        pattern, slide = glass.without_glass(self._record, template)
        agreement = self._aligner.agreement(pattern[None])
        veins = float(scoring.score(agreement, self._record["gain"] * template["gain"])[0])
        by_veins = veins - LEAK * max(score - veins, 0)
        if not trust_body:
            return by_veins
        return max(by_veins, self._by_body(template, score, veins, slide))

    def vetted_in_place(self, code: Code, score: float) -> float:
        """As `vetted`, supposing the worst of the glass. It is quick, and clears most matches."""
        return self._by_body(records(code), score, NO_VEINS, 0)

    def _by_body(self, template: Records, score: float, veins: float, slide: float) -> float:
        # Only dirt that is in both can add to the score, so the plainer picture counts.
        fineness = min(self._record["fineness"][0], template["fineness"][0]) / 100
        excess = max(fineness - PLAIN_FINENESS, 0)
        veins = max(veins - FINE_LEAK * excess * max(score - veins, 0), min(veins, CHANCE_VEINS))
        vetted = START + body.likeness(self._record, template, slide) - FINENESS_COST * excess
        return float(vetted + VEINS_WORTH * veins + SCORE_WORTH * math.log(max(score, 1)))


class LbpSvm:
    version = "4"
    code_size = LAYOUT.itemsize

    def encode(self, finger: Finger) -> Code:
        return encode(finger)

    def compare(self, code: Code, codes: Code) -> Floats:
        return Probe(code).scores(codes)

    def stages(self, finger: Finger) -> dict[str, Image]:
        spots = weighted_signs(records(encode(finger)))[0, ..., 0]
        pictures = {
            "Unrolled": finger.unroll(3 * ROWS, 3 * COLUMNS),
            "Cell weights": 255 * np.abs(spots).repeat(3, 0).repeat(3, 1),
            "Weighted pattern": 128 - 127 * spots.repeat(3, 0).repeat(3, 1),
        }
        return {title: picture.astype(np.uint8) for title, picture in pictures.items()}


def build() -> LbpSvm:
    return LbpSvm()
