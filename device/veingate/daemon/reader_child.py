"""One life of the reader process, as the door sees it."""

import itertools
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from veingate.errors import VeingateError
from veingate.reader import protocol
from veingate.reader.protocol import Done, Failed, Progress, ToDoor, ToReader
from veingate.wire import Wire

START_SECONDS = 60.0  # importing OpenCV from a cold SD card is slow
POLL_SECONDS = 0.1
# Pools of threads, and a heap for each, cost memory and idle time that small pictures never repay.
FRUGAL = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


class JobFailed(VeingateError):
    def __init__(self, reason: str, label: str | None = None) -> None:
        super().__init__(reason)
        self.label = label


class ReaderChild:
    def __init__(self, *, on_busy: Callable[[], None]) -> None:
        """`on_busy` is called before each job that stops the reader from watching for fingers."""
        self._on_busy = on_busy
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "veingate.reader", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                env=os.environ | FRUGAL,
                start_new_session=True,  # Ctrl-C is for the door, which then stops its reader
            )
        self.ended = threading.Event()
        self._wire: Wire[ToDoor] = Wire(ours, ToDoor)
        self._deadline = time.monotonic() + START_SECONDS
        self._numbers = itertools.count()
        self._jobs: dict[int, queue.SimpleQueue[Progress | Done | Failed]] = {}
        threading.Thread(target=self._kill_when_silent, daemon=True).start()

    def send(self, message: ToReader) -> None:
        """A dead reader's successor is told everything afresh, so a lost message does no harm."""
        with suppress(OSError):
            self._wire.send(message)

    def listen(self) -> Iterator[ToDoor]:
        """Everything but the answers to jobs, until the reader dies."""
        with suppress(OSError, ValueError):
            while True:
                message = self._wire.receive()
                if isinstance(message, protocol.Health):
                    self._deadline = time.monotonic() + protocol.SILENCE_SECONDS
                if not isinstance(message, Progress | Done | Failed):
                    yield message
                elif answers := self._jobs.get(message.number):
                    answers.put(message)

    def run(
        self,
        job: protocol.Job,
        on_progress: Callable[[Progress], None] = lambda _: None,
        check: Callable[[], None] = lambda: None,
    ) -> Done:
        """Wait for a job. If either callback raises, the job is cancelled."""
        if not isinstance(job, protocol.Reencode | protocol.EnrolImages):
            self._on_busy()
        number = next(self._numbers)
        answers = self._jobs[number] = queue.SimpleQueue()
        answer = None
        try:
            self.send(protocol.Start(number, job))
            while not self.ended.is_set():
                check()
                with suppress(queue.Empty):
                    answer = answers.get(timeout=POLL_SECONDS)
                    if isinstance(answer, Done):
                        return answer
                    if isinstance(answer, Failed):
                        raise JobFailed(answer.reason, answer.label)
                    on_progress(answer)
            raise JobFailed("The reader restarted, and nothing was changed. Try again.")
        finally:
            del self._jobs[number]
            if not isinstance(answer, Done | Failed):
                self.send(protocol.Cancel(number))

    def kill(self) -> None:
        self.ended.set()
        self.process.kill()
        with suppress(OSError):  # one stuck in a driver does not even close its end
            self._wire.socket.shutdown(socket.SHUT_RDWR)

    def reap(self) -> None:
        self.kill()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(protocol.SILENCE_SECONDS)
        self._wire.socket.close()

    def _kill_when_silent(self) -> None:
        while not self.ended.wait(protocol.HEARTBEAT_SECONDS):
            if time.monotonic() > self._deadline:
                self.kill()
