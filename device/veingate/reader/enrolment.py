"""Enrolling a finger from the glass: three samples at different rolls, then a trial match."""

from collections.abc import Callable
from statistics import median

from veingate.errors import VeingateError
from veingate.reader.capture import Capture
from veingate.reader.gallery import Gallery
from veingate.reader.jobs import Task
from veingate.reader.placements import Placements
from veingate.reader.protocol import Done, EnrolLive, Sample, Verdict
from veingate.recognition.recognizer import AlreadyEnrolled
from veingate.vision.calibration import Calibration
from veingate.vision.liveness_look import Look

PROMPTS = (
    "Lay the finger flat on the glass, with its tip against the stop.",
    "Lay it down again, rolled a little to the left.",
    "Lay it down again, rolled a little to the right.",
    "Now a trial: lay it down as you would to open the door.",
)
SAMPLES = len(PROMPTS) - 1
MOST_PLACEMENTS = 12
MOST_MISMATCHES = 3  # in a row; after that it is the earlier samples that are in doubt
WAIT_SECONDS = 45.0  # for each placement

NOT_LIVE = "That did not pass the light check. Lay a bare finger flat on the glass."
MISMATCH = "That did not match the earlier ones. Use the same finger, and roll it less."
START_AGAIN = "The samples do not agree, so this starts again. Use one finger throughout."


class Enrolment:
    def __init__(self, task: Task, job: EnrolLive, placements: Placements, gallery: Gallery):
        self._task, self._job, self._placements, self._gallery = task, job, placements, gallery
        self._samples: list[Sample] = []
        self._spreads: list[float] = []
        self._mismatches = 0

    def run(self, allow: Callable[[float], None], calibration: Calibration | None) -> Done:
        """`allow` sets how many seconds the person has for what comes next."""
        say, advice = self._task.say, ""
        for placement in range(1, MOST_PLACEMENTS + 1):
            allow(WAIT_SECONDS)
            self._placements.clear("enrolling", lambda: say("Lift the finger."))
            step = len(self._samples)
            say(f"{step + 1} of {len(PROMPTS)}: {PROMPTS[step]}", step=step + 1, of=len(PROMPTS))
            capture = self._placements.next()
            look = capture.good_look(even=True, advise=say)
            advice = self._take(capture, look)
            self._placements.decide(
                Verdict(outcome="enrolling", seen_at=look.seen_at, live=look.live, advice=advice)
            )
            say(advice)
            if len(self._samples) > SAMPLES:
                learned = None
                if calibration and self._spreads:
                    learned = calibration.with_spread(median(self._spreads)).encode()
                report = {"placements": placement}
                return Done(self._task.number, self._samples[:SAMPLES], report, learned)
        raise VeingateError(
            f"No usable enrolment after {MOST_PLACEMENTS} placements. {advice} "
            "Try another finger, or check the picture with `veingate watch`."
        )

    def _take(self, capture: Capture, look: Look) -> str:
        """Keeps the sample, or gives the reason why it must be taken again."""
        if look.advice or look.finger is None:
            return look.advice
        if self._job.require_live and not look.live:
            return NOT_LIVE
        sample = self._gallery.sample(capture.on_glass(look.finger), look.levels)
        if not self._agrees(sample):
            self._mismatches += 1
            if self._mismatches < MOST_MISMATCHES:
                return MISMATCH
            self._samples, self._spreads, self._mismatches = [], [], 0
            return START_AGAIN
        self._samples.append(sample)
        self._mismatches = 0
        if look.live and look.answer:
            self._spreads.append(look.answer.spread)
        return ""

    def _agrees(self, sample: Sample) -> bool:
        if len(self._samples) == SAMPLES:
            return self._gallery.same_finger(sample, self._samples)
        try:
            self._gallery.check_enrolment([*self._samples, sample], self._job.replaces)
        except AlreadyEnrolled:
            raise
        except VeingateError:
            return False
        return True
