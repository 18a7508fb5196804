"""The control socket. No client, however it behaves, can hold up the door or another role."""

import functools
import logging
import mmap
import operator
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import veingate.daemon.commands  # noqa: F401 - fills HANDLERS
from veingate.control.home import short_path
from veingate.control.requests import MAX_REQUEST_BYTES, ReadLog, Refusal, Request, Result
from veingate.daemon.call import HANDLERS, Call
from veingate.daemon.deep_stack import thread_with_a_deep_stack
from veingate.daemon.roles import Caller, Role, identify
from veingate.daemon.site import Site
from veingate.errors import VeingateError
from veingate.wire import Wire

AnyRequest = functools.reduce(operator.or_, HANDLERS)
SMALL_REQUEST_BYTES = 2**16  # for all but admins
LARGE_REQUEST_BYTES = 2**19  # above this, they are received one at a time
LARGE_TURN_SECONDS = 2.0
REQUEST_SECONDS = 5.0
SEND_SECONDS = 30.0
KEEPALIVE_SECONDS = 0.2
MAX_SILENT = 64  # connections of one role that have yet to finish their request
MAX_RUNNING = 48  # requests of one kind from one role
LOG_REFUSAL_SECONDS = 10.0  # for each user and kind of request
SPARE_BYTES = 2**24
NO_THREAD = "The daemon has no room for another command just now. Try again."
log = logging.getLogger(__name__)


class Server:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._counting = threading.Lock()
        self._receiving_large = threading.Lock()
        self._decoder = thread_with_a_deep_stack()
        self._silent: dict[Role | None, dict[socket.socket, None]] = {role: {} for role in Role}
        self._running: Counter[tuple[Role | None, type]] = Counter()
        self._refusal_logged: dict[tuple[str, type], float] = {}
        path = site.home.socket
        path.unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(short_path(path))
        path.chmod(0o666)  # who may do what is decided for each connection
        self._listener.listen(128)

    def close(self) -> None:
        self._site.home.socket.unlink(missing_ok=True)

    def run(self) -> None:
        site = self._site
        while True:
            try:
                connection, _ = self._listener.accept()
            except OSError:
                time.sleep(KEEPALIVE_SECONDS)  # out of descriptors, until some clients time out
                continue
            caller = identify(connection, site.config.roles, simulated=site.rig is not None)
            if caller.role is None:
                group = site.config.roles.viewer
                advice = f"An admin can give one, as in `sudo adduser {caller.name} {group}`."
                _turn_away(connection, f"You have no role on this door. {advice}")
                continue
            with self._counting:
                silent = self._silent[caller.role]
                silent[connection] = None
                if len(silent) > MAX_SILENT:
                    del silent[oldest := next(iter(silent))]
                    with suppress(OSError):
                        oldest.shutdown(socket.SHUT_RDWR)
            if not _started(functools.partial(self._converse, connection, caller)):
                with self._counting:
                    del silent[connection]
                _turn_away(connection, NO_THREAD)

    def _converse(self, connection: socket.socket, caller: Caller) -> None:
        wire: Wire[Request] = Wire(connection, AnyRequest)
        decode = wire.decode
        wire.decode = lambda body: self._decoder.submit(decode, body).result()
        with connection, suppress(OSError):
            try:
                request = self._receive(wire, caller)
                self._authorise(request, caller)
                # Someone reading the log in a pager may take as long as they like.
                connection.settimeout(None if isinstance(request, ReadLog) else SEND_SECONDS)
                with self._slot(caller, request):
                    result = self._run(request, wire, caller)
                wire.send(Result(result))  # one that cannot be encoded fails only this command
            except VeingateError as error:
                wire.send(_refusal(str(error)))
            except (ConnectionError, TimeoutError):
                return
            except Exception as error:
                log.exception("A command failed.")
                wire.send(_refusal(f"The daemon failed ({error}). See `journalctl -u veingate`."))

    def _receive(self, wire: Wire[Request], caller: Caller) -> Request:
        limit = MAX_REQUEST_BYTES if caller.role == Role.ADMIN else SMALL_REQUEST_BYTES
        try:
            return wire.receive(limit=limit, within=REQUEST_SECONDS, room=self._room)
        except TimeoutError:
            raise VeingateError(f"No whole request came within {REQUEST_SECONDS:g} s.") from None
        except (ValueError, RecursionError) as error:
            raise VeingateError(f"The daemon cannot take this request: {error}.") from None
        finally:
            with self._counting:
                self._silent[caller.role].pop(wire.socket, None)

    @contextmanager
    def _room(self, size: int) -> Iterator[None]:
        with ExitStack() as held:
            if size > LARGE_REQUEST_BYTES:
                if not self._receiving_large.acquire(timeout=LARGE_TURN_SECONDS):
                    raise VeingateError("Another large request is being received. Try again.")
                held.callback(self._receiving_large.release)
            yield

    def _authorise(self, request: Request, caller: Caller) -> None:
        handler, site = HANDLERS[type(request)], self._site
        if caller.role is None or caller.role < handler.role:
            now, attempt = time.monotonic(), (caller.name, type(request))
            if now >= self._refusal_logged.get(attempt, now):
                self._refusal_logged[attempt] = now + LOG_REFUSAL_SECONDS
                site.registry.record(
                    "command-refused", actor=caller.name, command=type(request).__name__
                )
            needed = handler.role.name.lower()
            raise VeingateError(
                f"Only an {needed} may do this, and {caller.name} is not in the group "
                f"{getattr(site.config.roles, needed)}."
            )
        if handler.needs_database and site.registry.fault:
            raise VeingateError(site.registry.fault)

    @contextmanager
    def _slot(self, caller: Caller, request: Request) -> Iterator[None]:
        kind = caller.role, type(request)
        with self._counting:
            if self._running[kind] >= MAX_RUNNING:
                raise VeingateError(f"{MAX_RUNNING} commands like this are running. Try again.")
            self._running[kind] += 1
        try:
            yield
        finally:
            with self._counting:
                self._running[kind] -= 1

    def _run(self, request: Request, wire: Wire[Request], caller: Caller) -> object:
        """Empty items tell the caller that we are alive, and tell us when the caller is not."""
        call, finished = Call(self._site, caller, wire), threading.Event()

        def keep_alive() -> None:
            try:
                while not finished.wait(KEEPALIVE_SECONDS):
                    if not call.uploading:
                        call.send(None)
            except OSError:
                call.gone.set()

        if not _started(keep_alive):
            raise VeingateError(NO_THREAD)
        try:
            return HANDLERS[type(request)].run(request, call)
        finally:
            finished.set()


def _refusal(reason: str) -> Refusal:
    """A reason may name a file, and the name of a file need not be valid text."""
    return Refusal(reason.encode(errors="backslashreplace").decode())


def _started(work: Callable[[], None]) -> bool:
    """Under a memory limit, clients must not take the last of it from the door's own threads."""
    try:
        mmap.mmap(-1, SPARE_BYTES, mmap.MAP_PRIVATE).close()
        threading.Thread(target=work, daemon=True).start()
    except (OSError, RuntimeError, MemoryError):
        return False
    return True


def _turn_away(connection: socket.socket, reason: str) -> None:
    with connection, suppress(OSError):
        connection.setblocking(False)
        Wire(connection, Refusal).send(_refusal(reason))
