"""Serves the API on a Unix socket. No client, however it behaves, holds up another role."""

import asyncio
import logging
import mmap
import socket
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from veingate.api.call import Call, Caller
from veingate.api.dispatch import Dispatcher
from veingate.api.messages import MAX_REQUEST_BYTES, Alive, Item, Refusal, Request, Result, Role
from veingate.errors import BadRequest, Busy, InternalError, VeingateError
from veingate.home import short_path
from veingate.store.backup_file import MAX_PAGE_BYTES
from veingate.threads import NO_THREAD, in_thread
from veingate.wire import framed, read_bytes, read_size

Answer = TypeVar("Answer")
SMALL_REQUEST_BYTES = 2**16  # for all but admins
LARGE_REQUEST_BYTES = 2**19  # Above this, they are received one at a time.
LARGE_TURN_SECONDS = 2.0
REQUEST_SECONDS = 5.0
UPLOAD_SECONDS = 10.0  # for each page
READ_AHEAD_BYTES = 2**24  # So much of an upload is received before its handler goes on.
UPLOAD_SLACK_SECONDS = 3.0  # how far the rest may fall behind this rate:
UPLOAD_BYTES_A_SECOND = 2**21
SEND_SECONDS = 30.0
ALIVE_SECONDS = 0.2
MAX_SILENT = 64  # connections of one role that have yet to finish their request
MAX_RUNNING = 48  # requests of one kind from one role
MAX_UNSENT_BYTES = 2**24  # of replies to one role
SPARE_BYTES = 2**25
log = logging.getLogger(__name__)


class Connection(Call):
    """`send` and `upload` are for the handler's thread, and the rest is for the event loop."""

    def __init__(
        self, caller: Caller, incoming: asyncio.StreamReader, outgoing: asyncio.StreamWriter
    ) -> None:
        super().__init__(caller)
        self.incoming, self.transport = incoming, outgoing.transport
        self.send_seconds: float | None = SEND_SECONDS
        self._outgoing, self._loop = outgoing, asyncio.get_running_loop()
        self.transport.set_write_buffer_limits(0)  # A drain then waits until everything has gone.

    def send(self, part: object) -> None:
        self._on_event_loop(self.write(framed(Item(part))))

    def upload(self) -> Iterator[bytes]:
        """The pages may be read by the only writer, which a slow caller must not hold up."""
        first: list[bytes] = []
        size = 0
        while size < READ_AHEAD_BYTES:
            page = self._next_page(UPLOAD_SECONDS)
            if page is None:
                return iter(first)
            first.append(page)
            size += sys.getsizeof(page)
        return chain(first, self._prompt_pages())

    def _prompt_pages(self) -> Iterator[bytes]:
        """Only the time that is spent waiting for the caller counts against them."""
        slack = UPLOAD_SLACK_SECONDS
        while True:
            asked = time.monotonic()
            page = self._next_page(slack)
            if page is None:
                return
            slack += len(page) / UPLOAD_BYTES_A_SECOND - (time.monotonic() - asked)
            slack = min(slack, UPLOAD_SLACK_SECONDS)
            yield page

    def _next_page(self, seconds: float) -> bytes | None:
        try:
            body = self._on_event_loop(self._read_page(seconds))
            message = msgspec.msgpack.decode(body, type=Item[bytes] | Result[None])
        except TimeoutError:
            raise BadRequest(
                "The file came too slowly, so nothing was changed. Copy it to the door's own "
                "disk, and try again."
            ) from None
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise BadRequest(f"The daemon cannot take this page: {error}.") from None
        return None if isinstance(message, Result) else bytes(message.data)

    async def write(self, frame: bytes) -> None:
        if self.transport.is_closing():
            raise ConnectionResetError
        self._outgoing.write(frame)
        async with asyncio.timeout(self.send_seconds):
            await self._outgoing.drain()

    async def keep_alive(self) -> None:
        """Tells the caller that we are alive. A write that fails tells us that they are not."""
        while not self.transport.is_closing():
            await asyncio.sleep(ALIVE_SECONDS)
            if not self.transport.is_closing() and not self.transport.get_write_buffer_size():
                self._outgoing.write(framed(Alive()))
        self.hang_up()

    async def _read_page(self, seconds: float) -> bytearray:
        async with asyncio.timeout(seconds):
            return await read_bytes(self.incoming, await read_size(self.incoming, MAX_PAGE_BYTES))

    def _on_event_loop(self, work: Coroutine[Any, Any, Answer]) -> Answer:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()


class ControlSocket:
    def __init__(
        self, path: Path, dispatcher: Dispatcher, identify: Callable[[socket.socket], Caller]
    ) -> None:
        self._path, self._dispatcher, self._identify = path, dispatcher, identify
        self._conversations: set[asyncio.Task[None]] = set()
        self._silent: dict[Role, list[Connection]] = {role: [] for role in Role}
        self._running: Counter[tuple[Role, type]] = Counter()
        self._unsent: dict[Role, dict[Connection, int]] = {role: {} for role in Role}
        self._receiving_large = asyncio.Semaphore()
        path.unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        self._listener.bind(short_path(path))
        path.chmod(0o666)  # Who may do what is decided for each connection.
        self._listener.listen(128)

    def close(self) -> None:
        self._path.unlink(missing_ok=True)

    async def run(self) -> None:
        try:
            await self._accept_for_ever()
        finally:
            for conversation in self._conversations:
                conversation.cancel()
            await asyncio.gather(*self._conversations, return_exceptions=True)

    async def _accept_for_ever(self) -> None:
        """Callers are identified one at a time, so those with no role cannot use up descriptors."""
        while True:
            try:
                client, _ = await asyncio.get_running_loop().sock_accept(self._listener)
            except OSError:
                await asyncio.sleep(ALIVE_SECONDS)  # We are out of descriptors until some time out.
                continue
            try:
                caller = await in_thread(partial(self._identify, client))
            except VeingateError as error:
                with client, suppress(OSError):
                    client.send(_refusal(error))
                continue
            conversation = asyncio.create_task(self._converse(client, caller))
            self._conversations.add(conversation)
            conversation.add_done_callback(self._conversations.remove)

    async def _converse(self, client: socket.socket, caller: Caller) -> None:
        connection = Connection(caller, *await asyncio.open_unix_connection(sock=client))
        try:
            with suppress(ConnectionError, TimeoutError), ExitStack() as until_sent:
                await self._reply(connection, await self._answer(connection, caller, until_sent))
        finally:
            connection.transport.abort()

    async def _reply(self, connection: Connection, frame: bytes) -> None:
        """To make room, it hangs up on those who have left their replies unread for longest."""
        unsent = self._unsent[connection.role]
        while unsent and sum(unsent.values()) > MAX_UNSENT_BYTES:
            oldest = next(iter(unsent))
            del unsent[oldest]
            oldest.transport.abort()
        unsent[connection] = len(frame)
        try:
            await connection.write(frame)
        finally:
            unsent.pop(connection, None)

    async def _answer(self, connection: Connection, caller: Caller, until_sent: ExitStack) -> bytes:
        try:
            request = await self._receive(connection)
            self._dispatcher.authorise(request, caller)
            until_sent.enter_context(self._slot(connection.role, type(request)))
            return await self._run(request, connection)
        except VeingateError as error:
            return _refusal(error)
        except (ConnectionError, TimeoutError):
            raise
        except Exception as error:
            log.exception("A command failed.")
            reason = f"The daemon failed ({error}). See `journalctl -u veingate`."
            return _refusal(InternalError(reason))

    async def _receive(self, connection: Connection) -> Request[Any]:
        silent = self._silent[connection.role]
        silent.append(connection)
        if len(silent) > MAX_SILENT:
            silent.pop(0).transport.abort()
        limit = MAX_REQUEST_BYTES if connection.is_admin else SMALL_REQUEST_BYTES
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                size = await read_size(connection.incoming, limit)
                async with self._room_for(size):
                    return self._dispatcher.decode(await read_bytes(connection.incoming, size))
        except TimeoutError:
            raise BadRequest(f"No whole request came within {REQUEST_SECONDS:g} s.") from None
        except ValueError as error:
            raise BadRequest(f"The daemon cannot take this request: {error}.") from None
        finally:
            if connection in silent:
                silent.remove(connection)

    @asynccontextmanager
    async def _room_for(self, size: int) -> AsyncIterator[None]:
        if size <= LARGE_REQUEST_BYTES:
            yield
            return
        try:
            async with asyncio.timeout(LARGE_TURN_SECONDS):
                await self._receiving_large.acquire()
        except TimeoutError:
            raise Busy("Another large request is being received. Try again.") from None
        try:
            yield
        finally:
            self._receiving_large.release()

    @contextmanager
    def _slot(self, role: Role, kind: type) -> Iterator[None]:
        if self._running[role, kind] >= MAX_RUNNING:
            raise Busy(f"{MAX_RUNNING} commands like this are running. Try again.")
        self._running[role, kind] += 1
        try:
            yield
        finally:
            self._running[role, kind] -= 1

    async def _run(self, request: Request[Any], connection: Connection) -> bytes:
        """A reply is encoded in its handler's thread, and one that cannot be fails only itself."""
        _check_spare_memory()
        if request.may_be_read_slowly:
            connection.send_seconds = None
        keeping_alive = asyncio.create_task(connection.keep_alive())
        try:
            handle = self._dispatcher.handle
            return await in_thread(lambda: framed(Result(handle(request, connection))))
        finally:
            keeping_alive.cancel()


def _refusal(error: VeingateError) -> bytes:
    """A reason may name a file, and the name of a file need not be valid text."""
    return framed(Refusal(error.code, str(error).encode(errors="backslashreplace").decode()))


def _check_spare_memory() -> None:
    """Under a memory limit, clients must not take the last of it from the door's own work."""
    try:
        mmap.mmap(-1, SPARE_BYTES, mmap.MAP_PRIVATE).close()
    except (OSError, MemoryError):
        raise Busy(NO_THREAD) from None
