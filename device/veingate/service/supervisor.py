"""Keeps a reader process running, and publishes what it sees."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from veingate.config import Config
from veingate.directory.directory import Directory
from veingate.errors import VeingateError
from veingate.feed import Feed, wait_until
from veingate.reader import protocol
from veingate.reader.protocol import Health
from veingate.service.gallery_sync import GallerySync
from veingate.service.reader_child import ReaderChild, spawn
from veingate.service.reader_session import ReaderSession
from veingate.store.storage import Storage
from veingate.store.writer import Writer
from veingate.threads import in_thread, run_together

RESTART_SECONDS = 2.0  # the least time from one start to the next, after a failure
WAIT_SECONDS = 30.0
STARTING = Health(reading=False)
STOPPED = Health(reading=False, faults=["The reader process stopped, and is being restarted."])
log = logging.getLogger(__name__)


class LookingAway:
    """The reader is about to do a job during which it does not watch for fingers."""


class ReaderEnded(Exception):
    """Ends the tasks that serve one reader."""


Sighting = protocol.ToDoor | LookingAway


class Supervisor:
    """`run` is for the event loop. For other threads it is the API's `Reader`."""

    def __init__(
        self,
        config: Config,
        directory: Directory,
        storage: Storage,
        writer: Writer,
        new_gallery: Callable[[], GallerySync],
        darken: Callable[[], None],
        scene: Any,
    ) -> None:
        self.sightings: Feed[Sighting] = Feed()  # Every heartbeat is among them.
        self.changes: Feed[None] = Feed()  # of `health` or `session`
        self.health = STARTING
        self.session: ReaderSession | None = None
        self.scene = scene
        self._config, self._directory, self._storage = config, directory, storage
        self._writer, self._new_gallery, self._darken = writer, new_gallery, darken
        self._is_end_expected = False
        self._calibration: bytes | None = None
        self._holder: bytes | None = None

    @property
    def pid(self) -> int | None:
        return self.session.child.process.pid if self.session else None

    def in_service(self) -> ReaderSession:
        """The running reader, once it has been sent the stored fingers."""

        def has_started() -> bool:
            session = self.session
            return (
                session is not None
                and not session.child.has_ended
                and self.health not in (STARTING, STOPPED)
            )

        if not wait_until(has_started, self.changes, seconds=WAIT_SECONDS) or not self.session:
            raise VeingateError("The reader is not running. See `journalctl -u veingate`.")
        return self.session

    def restart(self) -> None:
        if self.session and not self.session.child.has_ended:
            self._is_end_expected = True
            self.session.child.kill()
        with suppress(VeingateError):
            self.in_service()

    def stage(self, scene: Any) -> None:
        self.scene = scene
        if self.session:
            self.session.send(protocol.Stage(scene))

    def use_calibration(self, calibration: bytes | None) -> None:
        if self.session:
            self.session.send(protocol.UseCalibration(calibration))

    async def run(self) -> None:
        while True:
            started = time.monotonic()
            with suppress(VeingateError):  # There was no room for a thread.
                await self._run_one_reader()
            pause, self._is_end_expected = 0 if self._is_end_expected else RESTART_SECONDS, False
            await asyncio.sleep(started + pause - time.monotonic())

    async def _run_one_reader(self) -> None:
        try:
            process, connection = await in_thread(spawn)
        except OSError as error:  # Descriptors or memory may be short for a while.
            log.error("The reader could not be started: %s", error)
            self._hear(STOPPED)
            return
        child = ReaderChild(process, *await asyncio.open_unix_connection(sock=connection))
        try:
            await in_thread(self._read_rig)
            await self._listen(self._set_up(child))
        finally:
            self._hear(STARTING if self._is_end_expected else STOPPED)
            self._hear(protocol.Lifted())
            await child.reap()
            with suppress(VeingateError):  # The next reader reports a pin that it cannot have.
                await in_thread(self._darken)

    def _read_rig(self) -> None:
        """While the database is unusable, what was read last will do."""
        with suppress(VeingateError), self._storage.reading() as records:
            self._calibration = records.rig_record("calibration")
            self._holder = records.rig_record("holder")

    def _keep_holder(self, holder: bytes) -> None:
        with suppress(VeingateError):  # The next reader learns it again.
            self._writer.write(lambda records: records.put_rig_record("holder", holder))

    def _set_up(self, child: ReaderChild) -> ReaderSession:
        config, scene = self._config, self.scene
        child.send(
            protocol.Setup(
                config.reader,
                config.camera,
                config.light,
                config.pins,
                self._calibration,
                scene,
                self._holder,
            )
        )
        self.session = session = ReaderSession(
            child,
            self._new_gallery(),
            self._directory,
            lambda: self.sightings.publish(LookingAway()),
        )
        if self.scene is not scene:  # Another thread staged it meanwhile.
            child.send(protocol.Stage(self.scene))
        return session

    async def _listen(self, session: ReaderSession) -> None:
        """Returns when the reader has died. Its gallery is kept in step until then."""
        hello: asyncio.Future[str] = asyncio.Future()
        lessons: asyncio.Queue[bytes] = asyncio.Queue()

        async def keep_lessons() -> None:
            while True:
                await in_thread(partial(self._keep_holder, await lessons.get()))

        async def sync_gallery() -> None:
            await session.gallery.run(session.child, await hello)

        async def hear_all() -> None:
            async for message in session.child.listen():
                if isinstance(message, protocol.Hello):
                    hello.set_result(message.code_version)
                elif isinstance(message, protocol.RigLearned):
                    lessons.put_nowait(message.rig)
                else:
                    self._hear(message)
            session.child.kill()
            raise ReaderEnded

        with suppress(ReaderEnded):
            await run_together(hear_all(), sync_gallery(), keep_lessons())

    def _hear(self, message: protocol.ToDoor) -> None:
        if isinstance(message, Health) and message != self.health:
            self.health = message
            self.changes.publish(None)
        self.sightings.publish(message)
