"""The job of `veingate record`: one placement or one calibration, with the recorder listening."""

from collections.abc import Callable

from msgspec.structs import replace

from veingate import __version__
from veingate.reader import entries
from veingate.reader.calibrator import WAIT_SECONDS, Calibrator
from veingate.reader.gallery import SharedGallery
from veingate.reader.glass_watcher import GlassWatcher, survey_glass
from veingate.reader.identify import identify
from veingate.reader.imager import Imager
from veingate.reader.jobs import Task
from veingate.reader.placements import Placements
from veingate.reader.protocol import Done, Record, Setup
from veingate.reader.recorder import Recorder
from veingate.reader.tap import Tap


class Recording:
    """It opens no door, learns no finger, and gives the door no calibration to store."""

    def __init__(
        self,
        task: Task,
        imager: Imager,
        watcher: GlassWatcher,
        placements: Placements,
        gallery: SharedGallery,
    ) -> None:
        assert task.outbox is not None
        self._task, self._outbox, self._imager = task, task.outbox, imager
        self._watcher, self._placements, self._gallery = watcher, placements, gallery
        self._calibrator = Calibrator(task, imager, watcher, placements, gallery)
        self._now = imager.clock.monotonic

    def run(self, job: Record, setup: Setup, allow: Callable[[float], None]) -> Done:
        imager, outbox = self._imager, self._outbox
        outbox.put(
            entries.Header(
                at=self._now(),
                kind="calibration" if job.calibration else "placement",
                release=__version__,
                simulated=setup.scene is not None,
                reader=setup.reader,
                camera=setup.camera,
                light=setup.light,
                calibration=imager.calibration.encode() if imager.calibration else None,
            )
        )
        imager.tap = recorder = Recorder(imager, outbox)
        recorder.light(self._now())
        done = Done(self._task.number)
        try:
            done = self._calibrator.run(allow) if job.calibration else self._take_placement(allow)
        finally:
            imager.tap = Tap()
            recorder.end_wait()
            findings = [entries.Finding(**one) for one in self._calibrator.findings]
            outbox.put(
                entries.Summary(self._now(), recorder.idle_frames, findings, done.calibration)
            )
        return Done(done.number, report={**done.report, "dropped_frames": outbox.dropped})

    def _take_placement(self, allow: Callable[[float], None]) -> Done:
        tap, placements = self._imager.tap, self._placements
        allow(WAIT_SECONDS)
        tap.stage("empty glass", is_wait=True)
        placements.clear("enrolling", lambda: self._task.say("Take everything off the glass."))
        survey_glass(self._imager, self._watcher.glass)  # so that the recording shows the LEDs
        allow(WAIT_SECONDS)
        tap.stage("waiting", is_wait=True)
        self._task.say("Lay a finger on the glass.")
        capture = placements.next()
        allow(WAIT_SECONDS)
        tap.stage("placement")
        verdict = identify(capture, self._gallery)
        # The label stays, so that a duress finger still raises its alarm.
        placements.decide(replace(verdict, outcome="enrolling", learned=None))
        self._outbox.put(
            entries.Verdict(
                self._now(),
                verdict.outcome,
                verdict.seen_at,
                verdict.live,
                verdict.advice,
                verdict.margin,
            )
        )
        self._task.say("Lift the finger.")
        report = {"outcome": verdict.outcome, "live": verdict.live, "advice": verdict.advice}
        return Done(self._task.number, report=report)
