"""Whether a high score is the finger's own doing, or the rig's."""

import math
from dataclasses import replace

import numpy as np

from veingate.recognition.fixtures import Fixtures, Outline, is_same
from veingate.recognition.gallery import Candidate, vein_codes
from veingate.recognition.lbp_svm import Probe, body
from veingate.recognition.lbp_svm.code import records
from veingate.recognition.rig import Rig

# Dirt makes a probe like every finger that lay behind it. With some likeness to the witnesses, it
# explains a score of up to DIRT_START and DIRT_SLOPE times that likeness.
DIRT_START, DIRT_SLOPE = 12.0, 3.0
MOST_CREDIT = 0.0, 1.0, 4.0, 8.0  # of the score beyond that, for each number of witnesses
SOILED = 1.5  # the likeness at which dirt is looked for


def shows_holder(code: bytes, fixtures: Fixtures) -> bool:
    if records(vein_codes([code]))["is_machined"][0]:
        return True
    return bool(fixtures.parts) and fixtures.holds(_outline(code))


class Vetting:
    """One probe's scores, cut down to what neither dirt nor the holder could explain."""

    def __init__(self, code: bytes, probe: Probe, rig: Rig) -> None:
        self._code, self._probe, self._rig = code, probe, rig
        self._likeness: dict[str, float] = {}
        self.has_seen_dirt = False  # a high score came from a body that is plainly another's

    def candidate(self, found: Candidate, codes: list[bytes], enough: float) -> Candidate:
        """`codes` are its samples. Once one of them is vetted above `enough`, its scores stand."""
        if any(shows_holder(code, self._rig.fixtures) for code in codes[: found.enrolled]):
            return replace(found, score=0.0, enrolled_score=0.0)
        samples = list(zip(found.sample_scores, codes, strict=True))
        enrolled = self.best(samples[: found.enrolled], enough, found.label)
        if enrolled > enough:
            return found
        learned = self.best(samples[found.enrolled :], enough, found.label)
        score = found.score if learned > enough else min(max(enrolled, learned), found.score)
        return replace(found, score=score, enrolled_score=enrolled)

    def best(self, samples: list[tuple[float, bytes]], enough: float, label: str | None) -> float:
        """The best vetted score of these scored samples, or the first that is above `enough`."""
        best = -math.inf
        for score, code in sorted(samples, reverse=True):
            if score <= best or best > enough:
                break
            if not shows_holder(code, self._rig.fixtures):
                best = max(best, min(score, self._vetted(score, code, enough, label)))
        self.has_seen_dirt |= -math.inf < best < 0
        return max(best, 0.0)

    def may_be_dirty(self, label: str) -> bool:
        return self._rig.dirt.shade is not None or self._likeness_to_witnesses(label) > SOILED

    def _vetted(self, score: float, code: bytes, enough: float, label: str | None) -> float:
        template = vein_codes([code])
        if self._may_be_part(code):
            return self._probe.vetted(template, score, trust_body=False)
        credit = 0.0
        if label is not None:
            beyond_dirt = score - DIRT_START - DIRT_SLOPE * self._likeness_to_witnesses(label)
            credit = min(max(beyond_dirt, 0), MOST_CREDIT[len(self._rig.witnesses_for(label))])
        if (quick := self._probe.vetted_in_place(template, score) + credit) > enough:
            return quick
        return self._probe.vetted(template, score, trust_body=True) + credit

    def _likeness_to_witnesses(self, label: str) -> float:
        if label not in self._likeness:
            witnesses = self._rig.witnesses_for(label)
            scores = self._probe.scores(vein_codes(witnesses)) if witnesses else np.zeros(1)
            self._likeness[label] = max(float(scores.mean()), 0)
        return self._likeness[label]

    def _may_be_part(self, code: bytes) -> bool:
        """A part of the holder has the same body every time, so there a body proves nothing."""
        if not self._rig.fixtures.scenes:
            return False
        outline = _outline(self._code)
        return self._rig.fixtures.suspects(outline) and is_same(outline, _outline(code))


def _outline(code: bytes) -> Outline:
    record = records(vein_codes([code]))
    along = body.places_on_finger(record)
    return np.vstack([along, body.axis_at(record, along)])
