"""What all requests have in common, and the envelopes of the answers.

A connection carries one request. Any number of `Item` and `Alive` follow, then a `Result` or a
`Refusal`. Dates, times and schedules travel as typed, so that the service alone interprets them.
"""

import enum
from typing import Any, ClassVar, Generic, TypeVar, get_args

from veingate.errors import Unconfirmed
from veingate.values import Message

Reply = TypeVar("Reply")
Part = TypeVar("Part")
MAX_REQUEST_BYTES = 64 * 2**20


class Role(enum.IntEnum):
    """Each role may do all that those below it may."""

    VIEWER = 1
    ENROLLER = 2
    ADMIN = 3


class Request(Message, Generic[Reply]):
    """A request names the type of its reply, as in `class Status(Request[DoorStatus])`."""

    role: ClassVar[Role] = Role.ADMIN
    needs_database: ClassVar[bool] = True
    may_be_read_slowly: ClassVar[bool] = False


class Streaming(Request[Reply], Generic[Reply, Part]):
    """A request whose reply is preceded by any number of parts."""


class Confirmable(Request[Reply], kw_only=True):
    """A request that the service carries out only once the caller has agreed to its questions."""

    confirmed: bool | list[str] = False  # True agrees to all of them, and a list to those in it.

    def require_agreement(self, question: str) -> None:
        if self.confirmed is not True and question not in (self.confirmed or []):
            raise Unconfirmed(question)


class Item(Message, Generic[Part]):
    data: Part


class Alive(Message):
    """The service is still at work."""


class Result(Message, Generic[Reply]):
    data: Reply


class Refusal(Message):
    code: str  # as in `veingate.errors`
    reason: str


def answers_to(kind: Any) -> Any:
    """The union of the messages that may answer this kind of request."""
    reply, *part = get_args(kind.__orig_bases__[0])
    result: Any = Result
    item: Any = Item
    return result[reply] | item[part[0] if part else None] | Alive | Refusal
