"""The default method: second-order binary patterns, weighted by an SVM's view of each cell.

In order: patterns, weights, code, sketch (the first pass), glass, alignment, scoring, nudge.
"""

from collections.abc import Sequence

import numpy as np

from veingate.recognition.lbp_svm import glass, nudge, scoring
from veingate.recognition.lbp_svm.code import LAYOUT, Records, encode, records, weighted_signs
from veingate.recognition.lbp_svm.patterns import COLUMNS, ROWS
from veingate.recognition.method import Code
from veingate.vision.finger import Finger
from veingate.vision.frame import Floats, Image

SCREEN = 2.0
FAINT_DIRT = 22.0  # the most that dirt scores if it hardly deepens a pattern
DEEPER_DIRT = 1200  # and what it may add for each unit of depth beyond that
RIGID = 0.8  # of its aligned agreement, dirt keeps this much unaligned
BATCH = 16  # templates at a time, so that the work stays in the cache


class Probe:
    """A code made ready to be compared with many."""

    def __init__(self, code: Code) -> None:
        self._record = records(code)
        self.signs = weighted_signs(self._record)[0]
        self._aligner = scoring.aligner_for(self.signs)

    def scores(self, codes: Code, *, trust_glass: bool = False) -> Floats:
        """How many standard deviations better than a stranger's each code fits."""
        templates = records(codes)
        agreement = np.empty(len(templates), np.float32)
        for first in range(0, len(templates), BATCH):
            batch = templates[first : first + BATCH]
            patterns = weighted_signs(batch)
            if not trust_glass:
                patterns = glass.without_glass(self._record, self.signs, batch, patterns)
            agreement[first : first + BATCH] = self._aligner.agreement(patterns)
        return scoring.score(agreement, self._record["gain"] * templates["gain"])

    def screened_scores(self, codes: Code) -> Floats:
        """As `scores`, but those far below any threshold are not discounted: half the work."""
        scores = self.scores(codes, trust_glass=True)
        if (notable := scores > SCREEN).any():
            scores[notable] = self.scores(codes.reshape(len(scores), -1)[notable])
        return scores

    def holds_after_a_nudge(self, codes: Code, scores: Sequence[float], needed: float) -> bool:
        """Whether a finger's samples still match, should the camera have moved against dirt."""
        for code, score in zip(codes, scores, strict=True):
            offset = self._suspected_nudge(records(code), score) if score > needed else None
            if offset is not None:
                moved = nudge.moved(records(codes), offset)
                if self.scores(moved.view(np.uint8)).max() <= needed:
                    return False
        return True

    def _suspected_nudge(self, template: Records, score: float) -> np.ndarray | None:
        depth = min(self._record["depth"][0], template["depth"][0])
        if score > FAINT_DIRT + DEEPER_DIRT * max(0, depth - nudge.SOILED_DEPTH):
            return None
        if depth < nudge.FILTHY_DEPTH and not nudge.is_other_shape(self._record, template):
            return None
        offset, rigid = nudge.best_offset(self._record, self.signs, template)
        if depth >= nudge.SOILED_DEPTH:
            return offset
        aligned = self._aligner.agreement(weighted_signs(template))[0]
        return None if rigid < RIGID * aligned else offset


class LbpSvm:
    version = "3"
    code_size = LAYOUT.itemsize

    def encode(self, finger: Finger) -> Code:
        return encode(finger)

    def compare(self, code: Code, codes: Code) -> Floats:
        return Probe(code).screened_scores(codes)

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
