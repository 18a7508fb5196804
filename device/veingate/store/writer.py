"""The one thread that writes to the disk. It saves the backlog, and does other threads' jobs."""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Protocol, TypeVar

from veingate.errors import DiskTrouble, OutOfService, VeingateError
from veingate.feed import Feed, wait_until
from veingate.store.backlog import Backlog
from veingate.store.records import Records
from veingate.store.storage import Storage
from veingate.threads import fulfil

Result = TypeVar("Result")
PATIENCE_SECONDS = 5.0
LARGE_CHANGE_SECONDS = 60.0
RETRY_SECONDS = 1.0
IDLE_SECONDS = 0.25
STALLED = "The disk is not answering, or is busy with a long job."
OVERTAKEN = (
    "A later command took access away while this one waited for the disk, so this one was not "
    "done. Repeat it if it is still wanted."
)


class Keeper(Protocol):
    """Keeps one part of the database in memory. The writer makes both calls."""

    def load(self, records: Records) -> None:
        """Reads its part, at the start and whenever everything has been replaced."""

    def save_backlog(self) -> None:
        """Writes its part of the backlog. If this raises, it is tried again."""


class Writer:
    def __init__(self, storage: Storage, backlog: Backlog) -> None:
        self.rounds: Feed[None] = Feed()  # There is news after each attempt to save the backlog.
        self._storage, self._backlog = storage, backlog
        self._keepers: Sequence[Keeper] = ()
        self._jobs: deque[Callable[[], None]] = deque()
        self._has_work = threading.Event()
        self._is_stopped = False
        self._failure: str | None = None
        self._due = math.inf  # when the write in hand ought to have ended
        self._needs_scrub = True  # The last run may have died between an erasure and its scrub.

    # For any thread

    @property
    def trouble(self) -> str | None:
        """Why the backlog cannot be written."""
        return STALLED if time.monotonic() > self._due else self._failure

    def start(self, keepers: Sequence[Keeper]) -> None:
        """Has the keepers load, and starts the thread. They always load and save in this order."""
        self._keepers = keepers
        self._storage.load(self._load)
        threading.Thread(target=self._run, name="writer", daemon=True).start()

    def wake(self) -> None:
        self._has_work.set()

    def do(self, job: Callable[[], Result], patience: float | None = PATIENCE_SECONDS) -> Result:
        """Waits for a job. One that has not begun within `patience` seconds is never done."""
        future = self._submit(job)
        wait([future], patience)
        if future.cancel():
            raise DiskTrouble(f"{STALLED} Try again later.")
        return future.result()

    def commit(self, job: Callable[[], Result]) -> Result:
        """As `do`, with the backlog written first, so that the log keeps its order."""

        def after_backlog() -> Result:
            self._save_backlog()
            with self._timed(LARGE_CHANGE_SECONDS):
                return job()

        return self.do(after_backlog)

    def write(self, work: Callable[[Records], object]) -> None:
        """Commits one transaction that changes nothing which a keeper holds."""

        def job() -> None:
            with self.transaction() as records:
                work(records)

        self.commit(job)

    def replace_everything(self, work: Callable[[Records], None]) -> None:
        """Lets `work` replace all but the latches in one transaction, in a new file if need be."""
        patience = None if self._storage.fault else PATIENCE_SECONDS
        self.do(partial(self._replace_everything, work, self._backlog.narrowings), patience)

    def settle(self) -> None:
        """Waits until every revocation, restriction and latch is stored and erasures are wiped."""

        def is_settled() -> bool:
            return not self._backlog.is_urgent and bool(
                self._storage.fault or not self._needs_scrub
            )

        self._backlog.copy()
        self.wake()
        is_durable = wait_until(is_settled, self.rounds, seconds=PATIENCE_SECONDS)
        danger = "a power cut" if self._backlog.copy() else "a restart"
        if not is_durable:
            raise DiskTrouble(
                f"This is in force, but not yet durable: {danger} could undo it. It is being "
                "retried; `veingate status` shows when it is saved.\n"
                f"{self._storage.fault or self.trouble or STALLED}"
            )

    def probe_disk(self) -> None:
        """Queues a write that does not matter, so that a stalled disk stops the writer there.

        A job that has begun cannot be given up, but the one behind this still can.
        """
        folder = self._storage.store.database.path.parent
        self._submit(lambda: os.utime(folder))

    def stop(self, last_step: Callable[[], None]) -> None:
        """Nothing will follow, so the waiting events may use the reserve too."""

        def finish() -> None:
            self._is_stopped = True
            with suppress(VeingateError):
                self._save_backlog()
            with suppress(VeingateError), self._storage.store.database.using_reserve():
                self._save_backlog()
                self._scrub()
                self._storage.store.database.close()
            last_step()

        self._backlog.is_final = True
        self._backlog.copy()
        with suppress(VeingateError, TimeoutError):
            self._submit(finish).result(2 * PATIENCE_SECONDS)
        self._backlog.copy()

    # For jobs and keepers, which run on the writer's thread

    @contextmanager
    def transaction(self, *, is_urgent: bool = False) -> Iterator[Records]:
        """On a full disk, only an urgent one may use the reserve."""
        store = self._storage.store
        if is_urgent and store.database.make_room():
            self._needs_scrub = True  # The scrub takes the reserve back.
        with store.writing() as records:
            yield records

    def note_erasure(self) -> None:
        """Has the WAL emptied soon, since it may hold copies of what was erased."""
        self._needs_scrub = True

    def _submit(self, job: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        self._jobs.append(partial(fulfil, future, job))
        self.wake()
        return future

    def _run(self) -> None:
        while True:
            self._has_work.clear()
            if self._jobs:
                self._jobs.popleft()()
            if self._is_stopped:
                return
            self._round()
            if not self._jobs and not self._has_work.wait(IDLE_SECONDS):
                with suppress(VeingateError):
                    self._storage.store.database.close()
                self._has_work.wait(RETRY_SECONDS if self._failure else None)

    def _round(self) -> None:
        if self._backlog.is_urgent:
            self._backlog.copy()
        failure = _first_failure([self._save_backlog, self._scrub])
        self._backlog.copy()
        self._failure = str(failure) if failure else None
        self.rounds.publish(None)

    def _save_backlog(self) -> None:
        with self._timed(PATIENCE_SECONDS):
            if failure := _first_failure([keeper.save_backlog for keeper in self._keepers]):
                raise failure

    def _scrub(self) -> None:
        if self._needs_scrub:
            database = self._storage.store.database
            with database.using_reserve():
                database.scrub()
            self._needs_scrub = False

    def _replace_everything(self, work: Callable[[Records], None], narrowings: int) -> None:
        if self._storage.fault:
            events = list(self._backlog.events)
            with self._storage.unchecked_store().replacing() as records:
                records.log(events)
                work(records)
                records.put_latches(self._backlog.latches)
            self._backlog.drop_events(len(events))
        else:
            self._save_backlog()
            if self._backlog.narrowings != narrowings:
                raise DiskTrouble(OVERTAKEN)
            with self.transaction() as records:
                work(records)
                records.put_latches(self._backlog.latches)
        self.note_erasure()
        self._storage.load(self._load)
        if self._storage.fault:
            raise OutOfService(self._storage.fault)

    def _load(self, records: Records) -> None:
        for keeper in self._keepers:
            keeper.load(records)

    @contextmanager
    def _timed(self, seconds: float) -> Iterator[None]:
        """A block that takes longer than this counts as stalled."""
        self._due = time.monotonic() + seconds
        try:
            yield
        finally:
            self._due = math.inf


def _first_failure(steps: list[Callable[[], None]]) -> VeingateError | None:
    """Tries every step, since a revocation must be saved even when events cannot be."""
    failure = None
    for step in steps:
        try:
            step()
        except VeingateError as error:
            failure = failure or error
    return failure
