"""What holds the event log together: its key, its ends, and the places where it was cut."""

import hmac
import os
from typing import Any

import msgspec

from veingate.access.origin import Undone
from veingate.values import Value, new_uuid

MAC_BYTES = 16


class Cut(Value):
    """Expired events that were dropped from the middle of the log."""

    first: int
    last: int
    mac: bytes  # of the last of them


class Restored(Value):
    """A run of events that came from a backup, and so did not happen under this log."""

    first: int
    last: int
    log: str  # the UUID of the log that they were written in


class Chain(Value):
    """Both ends of the log. It is sealed with each change, so neither end can be cut off."""

    uuid: str  # It also names the door, in each event that happens there.
    key: bytes
    first: int = 1
    anchor: bytes = b""  # the hash before the first event that is kept
    last: int = 0
    head: bytes = b""
    cuts: list[Cut] = []
    restored: list[Restored] = []
    # For each other door whose backup was restored here, the last event that the backup had.
    inherited: dict[str, int] = {}
    undone: list[Undone] = []  # A backup that was made within one holds what this door lacks.

    @classmethod
    def new(cls) -> "Chain":
        return cls(new_uuid(), os.urandom(32))

    def mac(self, previous: bytes, entry: tuple[Any, ...]) -> bytes:
        return hmac.digest(self.key, previous + msgspec.msgpack.encode(entry), "sha256")[:MAC_BYTES]

    def origin_of(self, seq: int) -> str:
        """The UUID of the log that an event was first written in."""
        return next((run.log for run in self.restored if run.first <= seq <= run.last), self.uuid)
