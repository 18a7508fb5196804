"""One reader process and the socket to it."""

import asyncio
import itertools
import os
import socket
import subprocess
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial

from msgspec import DecodeError, msgpack

from veingate.errors import VeingateError
from veingate.feed import Feed, wait_until
from veingate.reader import protocol
from veingate.reader.protocol import Done, Failed, JobFailed, Progress, ToDoor, ToReader
from veingate.threads import in_thread
from veingate.wire import framed, read_bytes, read_size

Wait = Callable[[Callable[[], object], Feed[None]], object]
START_SECONDS = 60.0  # Importing OpenCV from a cold SD card is slow.
# Pools of threads, and a heap for each, cost memory and idle time that small pictures never repay.
FRUGAL = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


def spawn() -> tuple["subprocess.Popen[bytes]", socket.socket]:
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "veingate.reader", str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            env=os.environ | FRUGAL,
            start_new_session=True,  # Ctrl-C is for the door, which then stops its reader.
        )
    return process, ours


class ReaderChild:
    """The coroutines are for the event loop. `run` is for other threads, and the rest for any."""

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        incoming: asyncio.StreamReader,
        outgoing: asyncio.StreamWriter,
    ) -> None:
        self.process = process
        self.has_ended = False
        self._incoming, self._outgoing = incoming, outgoing
        self._loop = asyncio.get_running_loop()
        self._numbers = itertools.count()
        self._answers: dict[int, deque[Progress | Done | Failed]] = {}  # for each job under way
        self._answered: Feed[None] = Feed()

    def send(self, message: ToReader) -> None:
        """A dead reader's successor is told everything afresh, so a lost message does no harm."""
        self._loop.call_soon_threadsafe(self._write, framed(message))

    def kill(self) -> None:
        self.has_ended = True
        self.process.kill()
        # One that is stuck in a driver does not even close its end.
        self._loop.call_soon_threadsafe(self._outgoing.transport.abort)
        self._answered.publish(None)

    def run(
        self,
        job: protocol.Job,
        on_progress: Callable[[Progress], None] = lambda _: None,
        wait: Wait = wait_until,
    ) -> Done:
        """Waits for a job. If `on_progress` or `wait` raises, the job is cancelled."""
        number = next(self._numbers)
        answers = self._answers[number] = deque()
        answer = None
        try:
            self.send(protocol.Start(number, job))
            while True:
                wait(lambda: answers or self.has_ended, self._answered)
                if self.has_ended:
                    raise JobFailed("The reader restarted, and nothing was changed. Try again.")
                answer = answers.popleft()
                if isinstance(answer, Done):
                    return answer
                if isinstance(answer, Failed):
                    raise JobFailed(answer.reason, answer.label)
                on_progress(answer)
        finally:
            del self._answers[number]
            if not isinstance(answer, Done | Failed):
                self.send(protocol.Cancel(number))

    async def flush(self) -> None:
        """Waits until the reader has taken most of what was sent."""
        await asyncio.sleep(0)  # `send` leaves the writing to the loop's next turn.
        with suppress(ConnectionError):
            await self._outgoing.drain()

    async def listen(self) -> AsyncIterator[ToDoor]:
        """Everything but the answers to jobs, until the reader dies or its heartbeat stops."""
        decoder: msgpack.Decoder[ToDoor] = msgpack.Decoder(ToDoor)
        deadline = self._loop.time() + START_SECONDS
        with suppress(OSError, ValueError, DecodeError):
            while True:
                async with asyncio.timeout_at(deadline):
                    body = await read_bytes(self._incoming, await read_size(self._incoming))
                message = decoder.decode(body)
                if isinstance(message, protocol.Health):
                    deadline = self._loop.time() + protocol.SILENCE_SECONDS
                if not isinstance(message, Progress | Done | Failed):
                    yield message
                elif (answers := self._answers.get(message.number)) is not None:
                    answers.append(message)
                    self._answered.publish(None)

    async def reap(self) -> None:
        self.kill()
        with suppress(subprocess.TimeoutExpired, VeingateError):
            await in_thread(partial(self.process.wait, protocol.SILENCE_SECONDS))

    def _write(self, frame: bytes) -> None:
        if not self._outgoing.is_closing():
            self._outgoing.write(frame)
