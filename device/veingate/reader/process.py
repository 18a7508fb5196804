"""The reader's three threads.

The main one only listens to the door, so it can always stage a scene, cancel a job or leave,
whatever the camera is doing. One runs the camera loop, and one the jobs that need no camera.
"""

import os
import threading
import time
import traceback
from collections.abc import Callable
from queue import SimpleQueue
from typing import NoReturn

import cv2
import msgspec

from veingate.errors import VeingateError
from veingate.hardware.camera import Camera, open_source
from veingate.hardware.gpio import open_factory
from veingate.hardware.lights import Lights
from veingate.reader import protocol
from veingate.reader.gallery import SharedGallery
from veingate.reader.jobs import Task, run_offline
from veingate.reader.loop import Loop
from veingate.reader.protocol import Health, Hello, Setup, ToReader
from veingate.wire import Wire


class Process:
    def __init__(self, wire: Wire[ToReader]) -> None:
        self._wire = wire
        self._lights: Lights | None = None
        self._leaving = threading.Lock()
        self._tasks: dict[int, Task] = {}
        self._offline: SimpleQueue[Task] = SimpleQueue()

    def run(self) -> NoReturn:
        self._or_leave(self._listen)

    def _listen(self) -> None:
        setup = self._wire.receive()
        assert isinstance(setup, Setup)
        cv2.setNumThreads(1)
        self._gallery = SharedGallery(setup.reader)
        if setup.rig:
            self._gallery.import_rig(setup.rig)
        self._wire.send(Hello(self._gallery.code_version))
        self._start(setup)
        while True:
            self._handle(self._wire.receive())

    def _start(self, setup: Setup) -> None:
        tone = None
        if setup.scene is None:
            factory, source = open_factory(for_pwm=True), open_source(setup.camera)
        else:
            from veingate.simulator.rig import Rig

            self._rig = Rig(setup.pins, setup.camera, tip=setup.reader.tip)
            self._stage(setup.scene)
            factory, source, tone = self._rig.factory, self._rig.source, self._rig.tone
        self._lights = Lights(factory, setup.pins, setup.light)
        camera, send = Camera(source, setup.camera), self._wire.send
        self._loop = Loop(setup, camera, self._lights, self._gallery, send, time, tone=tone)
        for name, step in ("camera", self._loop.step), ("jobs", self._run_offline):
            threading.Thread(target=self._or_leave, args=[step], name=name, daemon=True).start()

    def _handle(self, message: ToReader) -> None:
        match message:
            case protocol.Stage(scene):
                self._stage(scene)
            case protocol.Load(templates):
                self._gallery.load(templates)
            case protocol.Loaded():
                self._gallery.is_loaded = True
            case protocol.Forget(labels):
                self._gallery.forget(labels)
            case protocol.UseCalibration(calibration):
                self._loop.calibrate_with(calibration)
            case protocol.Start(number, job):
                self._tasks = {n: task for n, task in self._tasks.items() if not task.finished}
                self._tasks[number] = task = Task(number, job, self._wire.send)
                if isinstance(job, protocol.Reencode | protocol.EnrolImages):
                    self._offline.put(task)
                else:
                    self._loop.submit(task)
            case protocol.Cancel(number) if number in self._tasks:
                self._tasks[number].cancelled.set()
            case protocol.Stop(number) if number in self._tasks:
                self._tasks[number].stopped.set()
            case protocol.PageTaken(number) if number in self._tasks:
                if outbox := self._tasks[number].outbox:
                    outbox.page_taken()

    def _stage(self, scene: object) -> None:
        from veingate.simulator.scene import Scene

        self._rig.stage(msgspec.convert(scene, Scene))

    def _run_offline(self) -> None:
        run_offline(self._offline.get(), self._gallery, self._loop.undisturbed.wait)

    def _or_leave(self, step: Callable[[], None]) -> NoReturn:
        """Repeats a step. Whatever ends it ends the process, and the door starts another."""
        try:
            while True:
                step()
        except BaseException as error:
            self._leave(error)

    def _leave(self, cause: BaseException) -> NoReturn:
        was_asked = isinstance(cause, ConnectionError | SystemExit)
        try:
            self._leaving.acquire()  # other threads then fail on the closed LEDs, and wait here
            if self._lights:
                self._lights.close()
            if isinstance(cause, VeingateError):
                self._wire.send(Health(reading=False, faults=[str(cause)]))
            elif not was_asked:
                traceback.print_exception(cause)
        finally:
            os._exit(0 if was_asked else 1)  # an orderly exit would wait for a hung camera driver
