"""Enrolling a finger from the glass: three samples at different rolls, then a trial match."""

from collections.abc import Callable
from statistics import median

from veingate.errors import VeingateError
from veingate.reader.capture import Capture
from veingate.reader.gallery import SharedGallery
from veingate.reader.jobs import Task
from veingate.reader.placements import Placements
from veingate.reader.protocol import Done, EnrolLive, Sample, Verdict
from veingate.recognition.recognizer import AlreadyEnrolled
from veingate.vision.calibration import Calibration
from veingate.vision.liveness_look import Look
from veingate.vision.posture import posture_advice

PROMPTS = (
    "Lay the finger flat on the glass, with its tip against the stop.",
    "Lay it down again, rolled a little to the left.",
    "Lay it down again, rolled a little to the right.",
    "Now a trial: lay it down as you would to open the door.",
)
SAMPLES = len(PROMPTS) - 1
MOST_PLACEMENTS = 12
MOST_INTERRUPTIONS = 12  # by other people's fingers, which do not count as placements
MOST_MISMATCHES = 3  # in a row; after that it is the earlier samples that are in doubt
WAIT_SECONDS = 45.0  # for each placement

NOT_LIVE = "That did not pass the light check. Lay a bare finger flat on the glass."
MISMATCH = "That did not match the earlier ones. Use the same finger, and roll it less."
SOMEONE_ELSES = "That finger is enrolled for someone else, and must wait until this enrolment ends."
START_AGAIN = "The samples do not agree, so this starts again. Use one finger throughout."


class Enrolment:
    def __init__(self, task: Task, job: EnrolLive, placements: Placements, gallery: SharedGallery):
        self._task, self._job, self._placements, self._gallery = task, job, placements, gallery
        self._samples: list[Sample] = []
        self._spreads: list[float] = []
        self._mismatches = 0
        self._interruptions: list[tuple[str, Sample]] = []  # each with the label that it matched

    def run(self, allow: Callable[[float], None], calibration: Calibration | None) -> Done:
        """`allow` sets how many seconds the person has for what comes next."""
        say, advice = self._task.say, ""
        placements = 0
        while placements < MOST_PLACEMENTS:
            allow(WAIT_SECONDS)
            self._placements.clear("enrolling", lambda: say("Lift the finger."))
            step = len(self._samples)
            say(f"{step + 1} of {len(PROMPTS)}: {PROMPTS[step]}", step=step + 1, of=len(PROMPTS))
            capture = self._placements.next()
            look = capture.good_look(even=True, advise=say)
            advice, label = self._take(capture, look)
            self._placements.decide(
                Verdict(
                    outcome="enrolling",
                    seen_at=look.seen_at,
                    live=look.live,
                    label=label,
                    advice=advice,
                )
            )
            if label is None:
                placements += 1
            elif len(self._interruptions) == MOST_INTERRUPTIONS:
                raise AlreadyEnrolled(label)
            say(advice)
            if len(self._samples) > SAMPLES:
                learned = None
                if calibration and self._spreads:
                    learned = calibration.with_spread(median(self._spreads)).encode()
                report = {"placements": placements}
                return Done(self._task.number, self._samples[:SAMPLES], report, learned)
        raise VeingateError(
            f"No usable enrolment after {MOST_PLACEMENTS} placements. {advice} "
            "Try another finger, or check the picture with `veingate watch`."
        )

    def _take(self, capture: Capture, look: Look) -> tuple[str, str | None]:
        """Returns any advice, and the label of the finger if it is another person's.

        A colleague who wants to come in must not end the enrolment, so their finger is set aside.
        """
        if look.advice or look.finger is None:
            return look.advice, None
        if self._job.require_live and not look.live:
            return NOT_LIVE, None
        sample = self._gallery.sample(capture.on_glass(look.finger), look.levels)
        try:
            agrees = self._agrees(sample)
        except AlreadyEnrolled as error:
            if self._is_the_new_persons(sample, error.label):
                raise
            self._interruptions.append((error.label, sample))
            return SOMEONE_ELSES, error.label
        if not agrees:
            return self._note_mismatch(posture_advice(look.finger)), None
        self._keep(sample, look)
        return "", None

    def _agrees(self, sample: Sample) -> bool:
        is_trial = len(self._samples) == SAMPLES
        if is_trial and self._gallery.same_finger(sample, self._samples):
            return True
        try:
            self._gallery.check_enrolment([*self._samples, sample], self._job.replaces)
        except AlreadyEnrolled:
            raise
        except VeingateError:
            return False
        return not is_trial

    def _is_the_new_persons(self, sample: Sample, label: str) -> bool:
        """Whether a finger that is enrolled already belongs to the person who is being enrolled."""
        if label.partition("/")[0] == self._job.label.partition("/")[0]:
            return True
        return bool(self._samples) and self._gallery.same_finger(sample, self._samples)

    def _note_mismatch(self, posture: str) -> str:
        self._mismatches += 1
        if self._mismatches < MOST_MISMATCHES:
            return posture or MISMATCH
        self._samples, self._spreads, self._mismatches = [], [], 0
        return START_AGAIN

    def _keep(self, sample: Sample, look: Look) -> None:
        """An enrolled finger must not get through by trying poses until one is not recognised."""
        for label, earlier in self._interruptions:
            if self._gallery.same_finger(sample, [earlier]):
                raise AlreadyEnrolled(label)
        self._samples.append(sample)
        self._mismatches = 0
        if look.live and look.answer:
            self._spreads.append(look.answer.spread)
