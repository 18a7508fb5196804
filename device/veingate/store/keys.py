"""The key file: one key a line in hexadecimal, newest first. It has several only mid-rotation."""

import fcntl
import secrets
from collections.abc import Callable
from pathlib import Path

from veingate.errors import VeingateError
from veingate.files import opened_folder, replacing

KEY_BYTES = 32
WAY_BACK = (
    "A door that still lets people in holds the key in memory, so run `veingate backup FILE` "
    "first, and do not restart it before that. Then put the right key file back and restart. If "
    "it is lost, run `sudo veingate key new`, restart, and run `veingate restore FILE`."
)


class BadKey(VeingateError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem} {WAY_BACK}")


def read_keys(path: Path, copy: Path | None = None) -> list[bytes]:
    """The keys in `path`, read from systemd's `copy` of it if there is one."""
    try:
        keys = [bytes.fromhex(line) for line in (copy or path).read_text().split()]
    except FileNotFoundError:
        raise BadKey(f"The key file {path} is missing.") from None
    except PermissionError:
        raise VeingateError(f"You may not read the key file {path}. Use sudo.") from None
    except ValueError:
        keys = []
    if not keys or any(len(key) != KEY_BYTES for key in keys):
        raise BadKey(f"The key file {path} is missing or damaged.")
    return keys


def _write_keys(path: Path, keys: list[bytes]) -> None:
    with replacing(path) as file:
        file.write("".join(f"{key.hex()}\n" for key in keys).encode())


def create_key(path: Path) -> bool:
    """Make a key unless a usable one is there. A damaged key file is kept beside the new one."""
    try:
        read_keys(path)
    except BadKey:
        if path.exists():
            path.rename(path.with_name(f"{path.name}.damaged-{secrets.token_hex(4)}"))
        _write_keys(path, [secrets.token_bytes(KEY_BYTES)])
        return True
    return False


def rotate_key(path: Path, reseal: Callable[[list[bytes]], object]) -> None:
    """The file holds the new key before any row needs it, and the old ones until none does."""
    with opened_folder(path.parent) as folder:
        fcntl.flock(folder, fcntl.LOCK_EX)
        keys = [secrets.token_bytes(KEY_BYTES), *read_keys(path)]
        _write_keys(path, keys)
        reseal(keys)
        _write_keys(path, keys[:1])
