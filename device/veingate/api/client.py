"""Asks the running daemon, over its control socket."""

import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar, overload

import msgspec

from veingate.api.messages import Alive, Item, Refusal, Request, Result, Streaming, answers_to
from veingate.errors import VeingateError, error_with_code
from veingate.home import Home, short_path
from veingate.wire import Wire

Reply = TypeVar("Reply")
Part = TypeVar("Part")
SILENCE_SECONDS = 15.0  # The daemon keeps sending `Alive` while it works.


class DaemonDown(VeingateError):
    pass


@overload
def ask(
    request: Request[Reply], *, upload: Iterable[bytes] | None = None, home: Home | None = None
) -> Reply: ...
@overload
def ask(
    request: Streaming[Reply, Part], on_part: Callable[[Part], object], *, home: Home | None = None
) -> Reply: ...
def ask(
    request: Request[Any],
    on_part: Callable[[Any], object] | None = None,
    *,
    upload: Iterable[bytes] | None = None,
    home: Home | None = None,
) -> Any:
    """The daemon's reply. Its refusal is raised as a `VeingateError`. Leaving early cancels."""
    with _connect(home or Home.current()) as connection:
        wire: Wire[Any] = Wire(connection, answers_to(type(request)))
        with suppress(ConnectionError, TimeoutError):  # The answer, or its absence, says why.
            wire.send(request)
            if upload is not None:
                for page in upload:
                    wire.send(Item(page))
                wire.send(Result(None))
        while isinstance(answer := _receive(wire), Item | Alive):
            if on_part and isinstance(answer, Item):
                on_part(answer.data)
    if isinstance(answer, Refusal):
        raise error_with_code(answer.code, answer.reason)
    return answer.data


def _connect(home: Home) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(short_path(home.socket))
    except OSError as error:
        connection.close()
        raise DaemonDown(
            f"Cannot reach the veingate daemon at {home.socket}: {error.strerror}.\n"
            "Run `sudo systemctl start veingate`, or point VEINGATE_HOME at the folder of a "
            "`veingate run --sim DIR`."
        ) from None
    connection.settimeout(SILENCE_SECONDS)
    return connection


def _receive(wire: Wire[Any]) -> Any:
    try:
        return wire.receive(within=SILENCE_SECONDS)
    except (ConnectionError, TimeoutError):
        raise DaemonDown(
            "The daemon stopped answering, so this may or may not have been done. "
            "Check with `veingate status`."
        ) from None
    except msgspec.DecodeError:
        raise VeingateError(
            "The daemon is another version than this command, so this may or may not have been "
            "done. Run `sudo systemctl restart veingate`."
        ) from None
