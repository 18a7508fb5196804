"""Checks each request against its caller's role, and gives it to its handler."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import msgspec

from veingate.api.call import Call, Caller
from veingate.api.messages import Request, Role
from veingate.errors import BadRequest, Forbidden, OutOfService, UnknownRequest
from veingate.values import Value

if TYPE_CHECKING:
    from veingate.journal.journal import Journal
    from veingate.store.storage import Storage

LOG_REFUSAL_SECONDS = 10.0  # for each user and kind of request


class Tag(Value):
    type: str


class Dispatcher:
    """A transport calls `decode` and `authorise`, which do not block, and then `handle`."""

    def __init__(
        self,
        subjects: Iterable[object],
        groups: Mapping[Role, str],
        journal: Journal,
        storage: Storage,
    ) -> None:
        self._handlers: dict[type[Request[Any]], Callable[[Any, Call], object]] = {
            member.request_kind: getattr(subject, name)
            for subject in subjects
            for name, member in vars(type(subject)).items()
            if hasattr(member, "request_kind")
        }
        self._kinds = {kind.__name__: kind for kind in self._handlers}
        self._groups, self._journal, self._storage = groups, journal, storage
        self._next_refusal_logged_at: dict[tuple[str, type], float] = {}

    def decode(self, body: bytearray) -> Request[Any]:
        try:
            name = msgspec.msgpack.decode(body, type=Tag).type
            if name not in self._kinds:
                raise UnknownRequest(
                    f"The daemon cannot take this request: it has no {name[:40]!r}."
                )
            request: Request[Any] = msgspec.msgpack.decode(body, type=self._kinds[name])
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise BadRequest(f"The daemon cannot take this request: {error}.") from None
        return request

    def authorise(self, request: Request[Any], caller: Caller) -> None:
        if caller.role < request.role:
            self._log_refusal(type(request), caller)
            raise Forbidden(
                f"Only an {request.role.name.lower()} may do this, and {caller.name} is not in "
                f"the group {self._groups[request.role]}."
            )
        if request.needs_database and self._storage.fault:
            raise OutOfService(self._storage.fault)

    def handle(self, request: Request[Any], call: Call) -> object:
        self.authorise(request, Caller(call.name, call.role))  # No transport can leave it out.
        return self._handlers[type(request)](request, call)

    def _log_refusal(self, kind: type, caller: Caller) -> None:
        now, attempt = time.monotonic(), (caller.name, kind)
        if now >= self._next_refusal_logged_at.get(attempt, now):
            self._next_refusal_logged_at[attempt] = now + LOG_REFUSAL_SECONDS
            self._journal.record("command-refused", actor=caller.name, command=kind.__name__)
