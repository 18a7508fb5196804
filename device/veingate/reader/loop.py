"""The camera loop: it identifies fingers, runs the jobs that need the glass, and reports health."""

import math
import threading
from collections import deque
from random import Random, SystemRandom

from msgspec.structs import replace

from veingate.clocks import Clock
from veingate.errors import VeingateError
from veingate.hardware.camera import Camera
from veingate.hardware.lights import Lights
from veingate.hardware.source import CameraError, DriverStuck, Frame
from veingate.reader.calibrator import Calibrator
from veingate.reader.enrolment import Enrolment
from veingate.reader.gallery import SharedGallery
from veingate.reader.glass_watcher import GlassWatcher
from veingate.reader.identify import identify
from veingate.reader.imager import Imager
from veingate.reader.jobs import Send, Task
from veingate.reader.placements import Placements
from veingate.reader.protocol import (
    HEARTBEAT_SECONDS,
    Calibrate,
    Done,
    EnrolLive,
    Health,
    Record,
    RigLearned,
    Setup,
    Watch,
)
from veingate.reader.recording import Recording
from veingate.reader.selftest import check_parts
from veingate.reader.tap import Tap
from veingate.reader.watch import watch
from veingate.vision.calibration import Calibration
from veingate.vision.presence import PILOT
from veingate.vision.tone import Tone

RETRY_SECONDS = 0.25
NOT_CALIBRATED = "The reader has not been calibrated. Run `veingate calibrate`."
BUSY = "The reader is busy enrolling, calibrating, recording or being watched. Try again later."
NO_CHALLENGE = "A live finger failed the light challenge when the reader was calibrated."


class Interrupted(Exception):
    """There is a job or a new calibration, so identification must give way."""


class Sightings(Tap):
    """Notes when a finger was last seen, while the reader waits for it to lift.

    That wait ends at the second bare frame in a row. So if it goes on after two frames under one
    light, the finger was on the glass when the first of them was exposed, or later.
    """

    def __init__(self) -> None:
        self._stamps: deque[float] = deque(maxlen=2)

    def frame(self, frame: Frame, arrived_at: float) -> None:
        self._stamps.append(frame.exposed_at)

    def light(self, changed_at: float) -> None:
        self._stamps.clear()

    @property
    def latest(self) -> float | None:
        return self._stamps[0] if len(self._stamps) == 2 else None


class Loop:
    """One thread calls `step` for ever. Others may call `submit` and `calibrate_with`.

    `Health` is sent from that thread alone, between frames, so it stops if the loop hangs.
    """

    def __init__(
        self,
        setup: Setup,
        camera: Camera,
        lights: Lights,
        gallery: SharedGallery,
        send: Send,
        clock: Clock,
        random: Random | None = None,
        tone: Tone | None = None,
    ) -> None:
        """`tone` is the camera's curve, if that is known without a calibration."""
        self._gallery, self._send, self._clock = gallery, send, clock
        self._setup = setup
        self._is_simulated = setup.scene is not None
        self._imager = Imager(
            camera,
            lights,
            tip=setup.reader.tip,
            tone=tone,
            clock=clock,
            tick=self._tick,
        )
        self._watcher = GlassWatcher(self._imager)
        self._placements = Placements(self._imager, self._watcher, send, random or SystemRandom())
        self.undisturbed = threading.Event()  # clear while somebody waits for a verdict
        self.undisturbed.set()
        self._waiting: deque[Task] = deque()
        self._calibrations = deque([setup.calibration])
        self._task: Task | None = None
        self._last_submitted: Task | None = None
        self._deadline = math.inf
        self._has_looked = False  # at the glass, since the camera was last started or set
        self._camera_fault = ""
        self._calibration_note = ""
        self._health = Health(reading=False)
        self._health_due = -math.inf
        self._rig = gallery.export_rig()
        self._sightings: Sightings | None = None

    def submit(self, task: Task) -> None:
        """The glass serves one job at a time."""
        last = self._last_submitted
        if last and not (last.finished or last.cancelled.is_set()):
            task.fail(VeingateError(BUSY))
        else:
            self._last_submitted = task
            self._waiting.append(task)

    def calibrate_with(self, stored: bytes | None) -> None:
        self._calibrations.append(stored)

    def step(self) -> None:
        """One placement or one job, or as much of it as a fault or an interruption allows."""
        while self._calibrations:
            self._apply(self._calibrations.popleft())
        try:
            if self._waiting:
                self._run(self._waiting.popleft())
            else:
                self._serve()
        except Interrupted:
            self._placements.abandon("unusable")
        except (CameraError, DriverStuck) as error:
            self._placements.abandon("unusable", "The reader has a fault. Try again shortly.")
            self._imager.lights.off()
            self._camera_fault, self._has_looked = str(error), False
            self._report()
            if isinstance(error, DriverStuck):
                raise
            self._clock.sleep(RETRY_SECONDS)

    def _serve(self) -> None:
        if not self._has_looked:
            self._watcher.is_empty()
            self._camera_fault = ""
        while not self._gallery.is_loaded:
            self._imager.read()
        self._await_empty_glass()
        self._start_reading()
        capture = self._placements.next()
        self.undisturbed.clear()
        try:
            self._placements.decide(identify(capture, self._gallery))
        finally:
            self.undisturbed.set()

    def _await_empty_glass(self) -> None:
        self._imager.tap = self._sightings = Sightings()
        try:
            self._placements.clear(on_covered=self._start_reading)
        finally:
            self._imager.tap, self._sightings = Tap(), None

    def _start_reading(self) -> None:
        self._has_looked = True
        self._report()

    def _run(self, task: Task) -> None:
        self._task = task
        try:
            task.check()
            answer = self._work(task)
        except VeingateError as error:
            self._placements.abandon("enrolling", "That has ended. Lift your finger.")
            task.fail(error)
            if isinstance(error, CameraError | DriverStuck):
                raise
        else:
            task.finish(answer)
        finally:
            self._task, self._deadline = None, math.inf
            self._imager.show(PILOT)

    def _work(self, task: Task) -> Done:
        parts = self._imager, self._watcher, self._placements, self._gallery
        match task.job:
            case EnrolLive() as job:
                enrolment = Enrolment(task, job, self._placements, self._gallery)
                return enrolment.run(self._allow, self._imager.calibration)
            case Calibrate():
                return Calibrator(task, *parts).run(self._allow)
            case Record() as job:
                return Recording(task, *parts).run(job, self._setup, self._allow)
            case Watch() as job:
                return watch(task, job, self._imager)
        return Done(task.number, report=check_parts(self._imager))

    def _allow(self, seconds: float) -> None:
        self._deadline = self._clock.monotonic() + seconds

    def _apply(self, stored: bytes | None) -> None:
        calibration = None
        self._calibration_note = "" if stored or self._is_simulated else NOT_CALIBRATED
        try:
            calibration = Calibration.decode(stored) if stored else None
        except VeingateError as error:
            self._calibration_note = str(error)
        if calibration and not calibration.challenge:
            self._calibration_note = NO_CHALLENGE
        before = self._view()
        self._imager.use(calibration)
        if self._view() != before:
            self._watcher.forget()
            self._has_looked = False
        self._report()

    def _view(self) -> object:
        """All that a survey of the glass depends on."""
        imager = self._imager
        return imager.geometry, imager.exposure_us, imager.gain, imager.tone

    def _tick(self) -> None:
        if self._clock.monotonic() >= self._health_due:
            self._report()
        if self._task:
            self._task.check()
            if self._clock.monotonic() > self._deadline:
                raise VeingateError(
                    f"Nothing happened at the reader in time. {self._watcher.sight}"
                )
        elif self._waiting or self._calibrations:
            raise Interrupted

    def _report(self) -> None:
        """Sends the health if it is due, or has changed."""
        health = Health(
            reading=self._has_looked and self._gallery.is_loaded,
            faults=[self._camera_fault] if self._camera_fault else self._watcher.faults,
            attention=[
                *filter(None, [self._calibration_note]),
                *self._watcher.attention,
                *self._gallery.attention,
            ],
            set_aside=self._gallery.set_aside,
        )
        now = self._clock.monotonic()
        if (rig := self._gallery.export_rig()) != self._rig:
            self._rig = rig
            self._send(RigLearned(rig))
        if health != self._health or now >= self._health_due:
            self._health, self._health_due = health, now + HEARTBEAT_SECONDS
            seen_at = self._sightings.latest if self._sightings else None
            self._send(replace(health, finger_seen_at=seen_at))
