"""Where a door keeps its files: the system's places, or all under VEINGATE_HOME."""

import functools
import os
from pathlib import Path
from typing import NamedTuple


class Home(NamedTuple):
    config: Path
    key: Path
    state: Path
    runtime: Path

    @classmethod
    def under(cls, folder: Path) -> "Home":
        folder = folder.absolute()
        return cls(folder / "veingate.toml", folder / "key", folder / "state", folder / "run")

    @classmethod
    def current(cls) -> "Home":
        folder = os.environ.get("VEINGATE_HOME")
        return cls.under(Path(folder)) if folder else SYSTEM

    @property
    def database(self) -> Path:
        return self.state / "veingate.db"

    @property
    def socket(self) -> Path:
        return self.runtime / "control.sock"

    def secret(self, name: str) -> Path:
        """A root-only file beside the key, or the copy of it that systemd hands to the service."""
        credentials = os.environ.get("CREDENTIALS_DIRECTORY")
        return (Path(credentials) if credentials and self == SYSTEM else self.key.parent) / name


SYSTEM = Home(
    config=Path("/etc/veingate/veingate.toml"),
    key=Path("/etc/veingate/key"),
    state=Path("/var/lib/veingate"),
    runtime=Path("/run/veingate"),
)


def short_path(path: Path) -> str:
    """A name for a socket in a folder of any depth: its address may have only 107 bytes."""
    if len(os.fsencode(path)) < 108:
        return str(path)
    return f"/proc/self/fd/{_folder_descriptor(path.parent)}/{path.name}"


@functools.cache
def _folder_descriptor(folder: Path) -> int:
    return os.open(folder, os.O_PATH)
