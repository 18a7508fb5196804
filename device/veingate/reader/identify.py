"""From a placement to its verdict."""

from msgspec.structs import replace

from veingate.reader.capture import Capture
from veingate.reader.gallery import ATTEMPTS, SharedGallery
from veingate.reader.protocol import Verdict
from veingate.vision.posture import posture_advice
from veingate.vision.quality import TOO_SHORT


def identify(capture: Capture, gallery: SharedGallery) -> Verdict:
    """A finger that is not recognised at once gets a second look, in better light."""
    verdict, after = None, 0.0
    for attempt in range(ATTEMPTS):
        look = capture.good_look(after=after, even=attempt > 0)
        if look.advice or look.finger is None:
            if verdict:
                return replace(verdict, seen_at=look.seen_at)
            return Verdict(outcome="unusable", seen_at=look.seen_at, advice=look.advice)
        finger = capture.on_glass(look.finger)
        finding = gallery.examine(finger)
        is_sure = finding.worth_learning and look.live
        advice = ""
        if not finding.match:
            advice = TOO_SHORT if capture.is_partly_in else posture_advice(look.finger)
        verdict = Verdict(
            outcome="match" if finding.match else "stranger",
            seen_at=look.seen_at,
            live=look.live,
            label=finding.match.label if finding.match else None,
            score=float(finding.score),
            margin=float(finding.margin),
            advice=advice,
            learned=gallery.sample(finger, look.levels) if is_sure else None,
        )
        if finding.match:
            break
        after = look.seen_at
    assert verdict is not None
    return verdict
