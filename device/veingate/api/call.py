"""One request in progress, as its handler sees it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from veingate.api.messages import Request, Role
from veingate.feed import Feed, wait_until

Reply = TypeVar("Reply")
Handler = Callable[[Any, Any, "Call"], Reply]


class Caller(NamedTuple):
    name: str
    role: Role


class Call(ABC):
    """Each transport has a subclass. Once the caller has gone, methods raise `ConnectionError`."""

    def __init__(self, caller: Caller) -> None:
        self.name, self.role = caller
        self._has_hung_up = False
        self._hangups: Feed[None] = Feed()

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @abstractmethod
    def send(self, part: object) -> None:
        """Sends one part of a `Streaming` request's answer, and waits until it is taken."""

    @abstractmethod
    def upload(self) -> Iterator[bytes]:
        """The caller's pages. It raises unless the caller vouches for them at the end.

        The call itself waits for the first of them, so make it before taking the writer.
        """

    def hang_up(self) -> None:
        """The transport calls this when the caller has gone."""
        self._has_hung_up = True
        self._hangups.publish(None)

    def check_connected(self) -> None:
        if self._has_hung_up:
            raise ConnectionResetError

    def wait_until(self, condition: Callable[[], object], feed: Feed[Any]) -> None:
        """Waits for as long as it takes, or until the caller goes."""
        wait_until(lambda: self._has_hung_up or condition(), feed, self._hangups)
        self.check_connected()


def handles(kind: type[Request[Reply]]) -> Callable[[Handler[Reply]], Handler[Reply]]:
    """Marks a method as the handler of one kind of request, whose reply it must return."""

    def mark(method: Handler[Reply]) -> Handler[Reply]:
        vars(method)["request_kind"] = kind
        return method

    return mark
