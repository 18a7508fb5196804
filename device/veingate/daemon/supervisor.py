"""Keeps a reader running, and passes what it says to the door loop."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from veingate.daemon.config import Config
from veingate.daemon.door_loop import DoorLoop
from veingate.daemon.gallery import Gallery
from veingate.daemon.gatekeeper import Gatekeeper
from veingate.daemon.reader_child import ReaderChild
from veingate.daemon.registry import Registry
from veingate.errors import VeingateError
from veingate.reader import protocol
from veingate.reader.protocol import Health
from veingate.simulator.scene import Scene

RESTART_SECONDS = 2.0  # the least time from one start to the next, after a failure
WAIT_SECONDS = 30.0
STARTING = Health(reading=False)
STOPPED = Health(reading=False, faults=["The reader process stopped, and is being restarted."])


class Supervisor:
    def __init__(
        self,
        config: Config,
        registry: Registry,
        loop: DoorLoop,
        gatekeeper: Gatekeeper,
        scene: Scene | None,
        darken: Callable[[], None],
    ) -> None:
        self.health = STARTING
        self.occupations: list[str] = []  # why the reader identifies nobody for now
        self.scene = scene
        self.child: ReaderChild | None = None
        self.gallery: Gallery | None = None
        self._config, self._registry, self._loop = config, registry, loop
        self._gatekeeper, self._darken = gatekeeper, darken
        self._staging = threading.Lock()
        self._stopping = threading.Event()
        self._expected_end = False
        self._calibration: bytes | None = None

    def run(self) -> None:
        while not self._stopping.is_set():
            started = time.monotonic()
            child = self._start()
            for message in child.listen():
                self._hear(child, message)
            self.gallery = None
            self._hear(child, STARTING if self._expected_end else STOPPED)
            self._loop.post(self._gatekeeper.lifted)
            pause, self._expected_end = 0 if self._expected_end else RESTART_SECONDS, False
            child.reap()
            with suppress(VeingateError):  # the next reader reports a pin that it cannot have
                self._darken()
            self._stopping.wait(started + pause - time.monotonic())

    def restart(self) -> None:
        """Begin again from what is stored, and wait for that to be loaded."""
        self._end_child()
        with suppress(VeingateError):
            self.in_service()

    def stop(self) -> None:
        self._stopping.set()
        self._end_child()

    def in_service(self) -> Gallery:
        """The running reader, once it has been sent the stored fingers."""
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            gallery = self.gallery
            if gallery and not gallery.child.ended.is_set() and self.health != STARTING:
                return gallery
            time.sleep(0.02)
        raise VeingateError("The reader is not running. See `journalctl -u veingate`.")

    def sync(self, changed: str | None = None) -> None:
        if gallery := self.gallery:
            gallery.sync(changed)

    def stage(self, change: Callable[[Scene], Scene]) -> None:
        with self._staging:
            self.scene = change(self.scene or Scene())
            if self.child:
                self.child.send(protocol.Stage(self.scene))

    def use_calibration(self, calibration: bytes | None) -> None:
        if self.child:
            self.child.send(protocol.UseCalibration(calibration))

    def _end_child(self) -> None:
        if self.child:
            self._expected_end = True
            self.child.kill()

    def _start(self) -> ReaderChild:
        child = ReaderChild(on_busy=partial(self._loop.post, self._gatekeeper.lost_sight))
        config = self._config
        with suppress(VeingateError), self._registry.store.reading() as records:
            self._calibration = records.plain("state", "calibration")
        with self._staging:
            self.child = child
            child.send(
                protocol.Setup(
                    config.reader,
                    config.camera,
                    config.light,
                    config.pins,
                    self._calibration,
                    self.scene,
                )
            )
        return child

    def _hear(self, child: ReaderChild, message: protocol.ToDoor) -> None:
        gatekeeper = self._gatekeeper
        match message:
            case protocol.Hello(code_version):
                self.gallery = Gallery(child, self._registry, code_version)
                threading.Thread(target=self.gallery.load, daemon=True).start()
            case Health():
                self._loop.post(partial(gatekeeper.note_health, message))
                if message != self.health:
                    self.health = message
                    self._loop.post(self._loop.review_conditions)
            case protocol.Placed():
                self._loop.post(gatekeeper.placed)
            case protocol.Verdict():
                self._loop.post(partial(gatekeeper.judge, message))
            case protocol.Lifted():
                self._loop.post(gatekeeper.lifted)
