"""The container of a recording: one line that names the format, then checksummed entries.

Entries are only ever appended, so a file that was cut off is whole up to the cut. What they hold
is in `reader/entries.py`, except for the last one, which `veingate record` itself adds.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from typing import IO

import msgspec

from veingate.errors import VeingateError
from veingate.values import Message

VERSION = 1
FIRST_LINE = b"veingate recording %d\n" % VERSION
MOST_PICTURE_BYTES = 10**9  # later frames are recorded without their pictures
MOST_ENTRY_BYTES = 2**23
PREFIX = struct.Struct(">II")  # an entry's length and its CRC-32


class End(Message):
    error: str  # empty if the run came to its end


class BrokenEntry(Exception):
    """Nothing can be read from here on."""


def pack(entry: Message) -> bytes:
    body = msgspec.msgpack.encode(entry)
    return PREFIX.pack(len(body), zlib.crc32(body)) + body


def check_first_line(file: IO[bytes], name: str) -> None:
    found = re.fullmatch(rb"veingate recording (\d+)\n", file.readline(40))
    if not found:
        raise VeingateError(f"{name} is not a recording. Make one with `veingate record`.")
    if int(found[1]) != VERSION:
        raise VeingateError(
            f"{name} is a recording of format {int(found[1])}, and this release reads format "
            f"{VERSION}. Upgrade veingate."
        )


def read_entries(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each entry from the file's position on, with the position at which it begins."""
    while prefix := file.read(PREFIX.size):
        start = file.tell() - len(prefix)
        if len(prefix) < PREFIX.size:
            return
        size, checksum = PREFIX.unpack(prefix)
        if not 0 < size <= MOST_ENTRY_BYTES:
            raise BrokenEntry(start)
        body = file.read(size)
        if len(body) < size:
            return
        if zlib.crc32(body) != checksum:
            raise BrokenEntry(start)
        yield start, body
