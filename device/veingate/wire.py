"""Length-prefixed MessagePack over a stream socket."""

import socket
import threading
import time
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec

if TYPE_CHECKING:
    from asyncio import StreamReader

Incoming = TypeVar("Incoming")
HEADER_BYTES = 4
CHUNK_BYTES = 2**18
MAX_BYTES = 2**27
CLOSED = "the other end closed the connection"


class Oversized(ValueError):
    """The peer announced a message above the limit."""


def framed(message: object) -> bytes:
    body = msgspec.msgpack.encode(message)
    return len(body).to_bytes(HEADER_BYTES) + body


def _announced_size(header: bytearray, limit: int) -> int:
    size = int.from_bytes(header)
    if size > limit:
        raise Oversized(f"the message has {size:,} bytes, and the limit is {limit:,}")
    return size


async def read_size(stream: "StreamReader", limit: int = MAX_BYTES) -> int:
    return _announced_size(await read_bytes(stream, HEADER_BYTES), limit)


async def read_bytes(stream: "StreamReader", size: int) -> bytearray:
    """Unlike `readexactly`, this never holds two copies of a large message."""
    data = bytearray()
    while len(data) < size:
        chunk = await stream.read(size - len(data))
        if not chunk:
            raise ConnectionResetError(CLOSED)
        data += chunk
    return data


class Wire(Generic[Incoming]):
    """The blocking end. Any thread may send, and one receives.

    A closed peer raises `ConnectionError`.
    """

    def __init__(self, connection: socket.socket, incoming: Any) -> None:
        self.socket = connection
        self._decoder: msgspec.msgpack.Decoder[Incoming] = msgspec.msgpack.Decoder(incoming)
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        frame = framed(message)
        with self._sending:
            self.socket.sendall(frame)

    def receive(self, *, within: float | None = None) -> Incoming:
        """The next message. `within` bounds the whole of it, so a trickle cannot hold us."""
        deadline = None if within is None else time.monotonic() + within
        size = _announced_size(self._read(HEADER_BYTES, deadline), MAX_BYTES)
        return self._decoder.decode(self._read(size, deadline))

    def _read(self, size: int, deadline: float | None) -> bytearray:
        data = bytearray()  # It grows with what arrives, and not with what the peer announced.
        while len(data) < size:
            if deadline is not None:
                self.socket.settimeout(max(deadline - time.monotonic(), 1e-6))
            chunk = self.socket.recv(min(size - len(data), CHUNK_BYTES))
            if not chunk:
                raise ConnectionResetError(CLOSED)
            data += chunk
        return data
