"""The file that holds the secure channel's base key, in hexadecimal."""

from contextlib import suppress

from veingate.errors import VeingateError
from veingate.home import Home
from veingate.links.link import read_secret

KEY_FILE = "osdp-key"
KEY_BYTES = 16
DEFAULT_KEY = bytes(range(0x30, 0x40))  # printed in the standard
REMEDY = (
    "Put the 32 hexadecimal digits of the panel's secure channel key in it, or run "
    "`sudo veingate pair`. Then restart."
)


def read_key(home: Home) -> bytes:
    place, key = home.key.with_name(KEY_FILE), b""
    with suppress(ValueError):
        key = bytes.fromhex(read_secret(home, KEY_FILE, REMEDY))
    if len(key) != KEY_BYTES:
        raise VeingateError(f"{place} does not hold a key. {REMEDY}")
    if key == DEFAULT_KEY or len(set(key)) == 1:
        raise VeingateError(
            f"{place} holds a default key, which anyone can guess. Give the panel and this file a "
            "new one from `openssl rand -hex 16`, and restart."
        )
    return key
