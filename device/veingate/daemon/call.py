"""One request in progress, and the table of handlers."""

import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar, get_type_hints

from veingate.access.events import Event, Kind
from veingate.access.roster import Roster
from veingate.control.requests import Item, Result
from veingate.daemon.roles import Caller, Role
from veingate.daemon.site import Site
from veingate.errors import VeingateError
from veingate.store.backup_file import MAX_PAGE_BYTES
from veingate.wire import Wire

UPLOAD_SECONDS = 10.0  # for each page


class Call:
    def __init__(self, site: Site, caller: Caller, wire: Wire[Any]) -> None:
        self.site, self.caller = site, caller
        self.gone = threading.Event()
        self.uploading = False
        self._wire = wire

    @property
    def roster(self) -> Roster:
        return self.site.registry.roster

    def send(self, data: object) -> None:
        self._wire.send(Item(data))

    def check_connected(self) -> None:
        if self.gone.is_set():
            raise ConnectionResetError

    def upload(self) -> Iterator[bytes]:
        """The caller's pages. It raises unless the caller vouches for them at the end."""
        wire: Wire[Item | Result] = Wire(self._wire.socket, Item | Result)
        self.uploading = True
        try:
            while isinstance(m := wire.receive(limit=MAX_PAGE_BYTES, within=UPLOAD_SECONDS), Item):
                if not isinstance(m.data, bytes):
                    raise VeingateError("That is not a page of a backup.")
                yield m.data
        except (ValueError, RecursionError) as error:
            raise VeingateError(f"The daemon cannot take this page: {error}.") from None
        finally:
            self.uploading = False

    def event(self, kind: Kind, person: str | None = None, **detail: object) -> Event:
        return self.site.registry.event(kind, person, self.caller.name, **detail)

    def record(self, kind: Kind, person: str | None = None, **detail: object) -> None:
        self.site.registry.record(kind, person, self.caller.name, **detail)


class Handler(NamedTuple):
    run: Callable[[Any, Call], object]
    role: Role
    needs_database: bool


HANDLERS: dict[type, Handler] = {}
Function = TypeVar("Function", bound=Callable[[Any, Call], object])


def handles(role: Role, *, needs_database: bool = True) -> Callable[[Function], Function]:
    """Register a function for the type of its `request`, open to `role` and those above it."""

    def register(function: Function) -> Function:
        HANDLERS[get_type_hints(function)["request"]] = Handler(function, role, needs_database)
        return function

    return register
