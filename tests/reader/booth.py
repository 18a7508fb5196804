"""The reader's real camera loop on a simulated rig, in virtual time and so the same on any machine.

The loop runs in its own thread, but only ever one of it and the caller is awake.
"""

import math
import threading
from random import Random

from msgspec.structs import replace

from veingate.hardware.camera import Camera
from veingate.hardware.lights import Lights
from veingate.hardware.pins import Pins
from veingate.hardware.settings import CameraSettings, LightSettings
from veingate.picture import Picture
from veingate.reader import protocol
from veingate.reader.gallery import SharedGallery
from veingate.reader.jobs import Task
from veingate.reader.loop import Loop
from veingate.reader.protocol import ReaderSettings
from veingate.simulator import fingers
from veingate.simulator.clock import VirtualClock
from veingate.simulator.rig import Rig
from veingate.simulator.scene import Placement, Scene

SMALL = CameraSettings(width=320, height=240)  # a quarter of the drawing, and the same decisions


def picture(pixels):
    return Picture(*pixels.shape, pixels.tobytes())


class Booth(VirtualClock):
    def __init__(
        self,
        *,
        camera=SMALL,
        tip="right",
        scene=None,
        calibration=None,
        wrap=None,
        as_real=False,
        seed=0,
        **rig,
    ):
        super().__init__()
        self.heard = []
        self.scene = scene or Scene()
        self.rig = Rig(Pins(), camera, tip=tip, clock=self, seed=seed, **rig)
        self.rig.stage(self.scene)
        reader = ReaderSettings(tip=tip)
        setup = protocol.Setup(reader, camera, LightSettings(), Pins(), calibration, self.scene)
        setup = replace(setup, scene=None) if as_real else setup
        self.lights = Lights(self.rig.factory, setup.pins, setup.light, self.monotonic)
        source = wrap(self.rig.source) if wrap else self.rig.source
        self.camera = Camera(source, camera, self.monotonic)
        self.gallery = SharedGallery(reader)
        self.gallery.is_loaded = True
        self.loop = Loop(
            setup,
            self.camera,
            self.lights,
            self.gallery,
            self.heard.append,
            self,
            Random(seed),
            self.rig.tone,
        )
        self._jobs = 0
        self._error = None
        self._is_done = lambda: True
        self._loop_may_run, self._caller_may_run = threading.Semaphore(0), threading.Semaphore(0)
        threading.Thread(target=self._run, daemon=True).start()

    def __enter__(self):
        self.until(lambda: self.health and (self.health.reading or self.health.faults))
        return self

    def __exit__(self, *_):
        self._is_done = None
        self._loop_may_run.release()
        self.lights.close()

    @property
    def health(self):
        return next((m for m in reversed(self.heard) if isinstance(m, protocol.Health)), None)

    def all(self, kind, since=0):
        return [message for message in self.heard[since:] if isinstance(message, kind)]

    def stage(self, **changes):
        self.scene = replace(self.scene, **changes)
        self.rig.stage(self.scene)

    def until(self, condition, within=10.0):
        """Runs the loop until the condition holds, and gives the virtual seconds that it took."""
        began = self.monotonic()
        self._advance(lambda: condition() or self.monotonic() > began + within)
        assert condition(), f"not within {within} s; last heard {self.heard[-4:]}"
        return self.monotonic() - began

    def wait(self, seconds):
        end = self.monotonic() + seconds
        self.until(lambda: self.monotonic() >= end, math.inf)

    def hear(self, kind, since, within=10.0):
        self.until(lambda: self.all(kind, since), within)
        return self.all(kind, since)[0]

    def lay(self, finger, **how):
        """Gives the verdict, and leaves the finger on the glass."""
        mark = len(self.heard)
        self.laid_at = self.monotonic() + 0.034 * Random(mark).random()
        self.stage(placement=Placement(finger=finger, since=self.laid_at, **how))
        verdict = self.hear(protocol.Verdict, mark)
        self.seconds = self.monotonic() - self.laid_at
        return verdict

    def lift(self):
        mark = len(self.heard)
        self.stage(placement=None)
        self.hear(protocol.Lifted, mark)
        self.wait(0.1)

    def present(self, finger, **how):
        verdict = self.lay(finger, **how)
        self.lift()
        return verdict

    def enrol(self, label, finger):
        """From pictures: a list of them, or a synthetic finger's seed."""
        if isinstance(finger, int):
            rolls = enumerate((0, -12, 12))
            finger = [fingers.capture(finger, 900 + n, roll_degrees=roll) for n, roll in rolls]
        self.load(label, [self.gallery.sample(image) for image in finger])

    def load(self, label, samples):
        self.gallery.load([protocol.Template(label, [sample.code for sample in samples], [])])

    def start(self, job):
        self._jobs += 1
        task = Task(self._jobs, job, self.heard.append)
        self.loop.submit(task)
        return task

    def result(self, task, within=10.0):
        self.until(lambda: task.finished, within)
        return next(m for m in self.all(protocol.Done | protocol.Failed) if m.number == task.number)

    def prompt(self, task, words, since=0):
        """Runs until the job has said these words, or has ended."""

        def said():
            return any(words in message.text for message in self.all(protocol.Progress, since))

        self.until(lambda: task.finished or said(), 100)

    def calibrate(self, finger=77, **how):
        """Follows the prompts, and applies the result as the door would."""
        mark, task = len(self.heard), self.start(protocol.Calibrate())
        self.prompt(task, "Lay a finger", mark)
        self.stage(placement=Placement(finger=finger, **how))
        self.prompt(task, "Lift", mark)
        self.stage(placement=None)
        if isinstance(result := self.result(task), protocol.Done) and result.calibration:
            self.loop.calibrate_with(result.calibration)
        self.wait(2)
        return result

    def sleep(self, seconds, /):
        if self._is_done():
            self._caller_may_run.release()
            self._await_turn()
        super().sleep(seconds)

    def _advance(self, is_done):
        self._is_done = is_done
        self._loop_may_run.release()
        self._caller_may_run.acquire()
        if self._error:
            raise self._error

    def _await_turn(self):
        self._loop_may_run.acquire()
        if self._is_done is None:
            raise SystemExit

    def _run(self):
        try:
            self._await_turn()
            while True:
                self.loop.step()
        except SystemExit:
            pass
        except BaseException as error:
            self._error = error
            self._caller_may_run.release()
