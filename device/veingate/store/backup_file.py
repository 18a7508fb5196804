"""The backup file: a header, then pages encrypted under a passphrase, then an empty page.

    "veingate backup\\n" | format (1 byte) | salt (16) | { length (4) | AES-256-GCM page }...

The key comes from scrypt, and a page's nonce is its position, so pages cannot be moved or dropped.
The first page is empty too: that it opens shows that the passphrase is right.
"""

import hashlib
import itertools
import os
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from veingate.errors import VeingateError
from veingate.files import replacing

MAGIC = b"veingate backup\n"
FORMAT = 2  # The events of format 1 name no door.
SALT_BYTES = 16
MAX_PAGE_BYTES = 16 * 2**20
MAX_FILE_BYTES = 16 * 2**30


def _cipher(passphrase: str, salt: bytes) -> AESGCM:
    secret = os.fsencode(unicodedata.normalize("NFC", passphrase))
    return AESGCM(hashlib.scrypt(secret, salt=salt, n=2**16, r=8, p=2, maxmem=2**27, dklen=32))


@contextmanager
def writing(
    path: Path, passphrase: str, choose_place: Callable[[], Path] | None = None
) -> Iterator[Callable[[bytes], None]]:
    """A function that adds a page. The file appears only if the block ends normally."""
    salt = os.urandom(SALT_BYTES)
    header = MAGIC + bytes([FORMAT]) + salt
    positions = itertools.count()
    with replacing(path, choose_place) as file:
        cipher = _cipher(passphrase, salt)

        def add(page: bytes) -> None:
            sealed = cipher.encrypt(next(positions).to_bytes(12), page, header)
            file.write(len(sealed).to_bytes(4) + sealed)

        file.write(header)
        add(b"")
        yield add
        add(b"")


def is_backup(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


class BackupFile:
    """Opening it checks the passphrase. Reading it raises at the first sign of damage."""

    def __init__(self, path: Path, ask_passphrase: Callable[[], str]) -> None:
        self._path = path
        if not is_backup(path):
            raise VeingateError(f"{path} is not a veingate backup.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise VeingateError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GB.")
        with path.open("rb") as file:
            self._header = file.read(len(MAGIC) + 1 + SALT_BYTES)
            if self._header[len(MAGIC) : len(MAGIC) + 1] > bytes([FORMAT]):
                raise VeingateError(f"{path} is damaged, or needs a newer veingate.")
            self._cipher = _cipher(ask_passphrase(), self._header[-SALT_BYTES:])
            if self._page(file, 0) is None:
                raise VeingateError(f"The passphrase is wrong, or {path} is damaged.")

    def __iter__(self) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            file.seek(len(self._header))
            self._page(file, 0)
            positions = itertools.count(1)
            while page := self._page(file, next(positions)):
                yield page
            if page is None or file.read(1):
                raise VeingateError(f"{self._path} is damaged or cut short. Nothing was changed.")

    def _page(self, file: BinaryIO, position: int) -> bytes | None:
        sealed = file.read(min(int.from_bytes(file.read(4)), MAX_PAGE_BYTES))
        try:
            return self._cipher.decrypt(position.to_bytes(12), sealed, self._header)
        except InvalidTag:
            return None
