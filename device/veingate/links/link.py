"""What all links share: trying for ever on the event loop, their health and their secrets."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable

from veingate.errors import VeingateError
from veingate.home import Home
from veingate.values import Value

FIRST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 10.0
log = logging.getLogger(__name__)


class LinkHealth(Value):
    ok: bool
    detail: str  # The first sentence gives the cause of a fault, and the rest its remedy.


class Link(ABC):
    """The door never waits for a link, and nothing that a link meets can stop the door."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.health = LinkHealth(False, "Connecting.")
        self._down_since = time.monotonic()
        self._retry_seconds = FIRST_RETRY_SECONDS

    @abstractmethod
    async def serve(self) -> None:
        """Connects, and works until the connection fails. A `VeingateError` says why it did."""

    async def run(self) -> None:
        """Serves again and again, until it is cancelled."""
        while True:
            try:
                await self.serve()
            except Exception as error:
                self.report(LinkHealth(False, _explain(self.name, error)))
            await asyncio.sleep(self._retry_seconds)
            self._retry_seconds = min(2 * self._retry_seconds, LONGEST_RETRY_SECONDS)

    def notes(self) -> Iterable[str]:
        """What `status` adds to the health's detail. Any thread may ask."""
        return ()

    def close(self) -> None:  # noqa: B027 - most links keep nothing
        """Saves whatever must outlast this process. Call it once `run` has ended."""

    def report(self, health: LinkHealth) -> None:
        if health == self.health:
            return
        if self.health.ok:
            self._down_since, self._retry_seconds = time.monotonic(), FIRST_RETRY_SECONDS
        self.health = health
        log.info("%s: %s", self.name.upper(), health.detail)

    def down_seconds(self) -> float:
        return 0.0 if self.health.ok else time.monotonic() - self._down_since


def failure_of(name: str, work: Callable[[], object]) -> str | None:
    """Tries some work of a link, and says why it failed, if it did."""
    try:
        work()
    except Exception as error:
        return _explain(name, error)
    return None


def _explain(name: str, error: Exception) -> str:
    if isinstance(error, VeingateError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):  # Each link's client library is an extra.
        return (
            f"The Python module {error.name} is not installed. Run the installer again, or "
            f"`pip install 'veingate[{name}]'` in veingate's environment."
        )
    log.error("The %s link failed.", name.upper(), exc_info=error)
    return f"The link failed with {type(error).__name__}. See `journalctl -u veingate`."


def read_secret(home: Home, name: str, remedy: str) -> str:
    """The one line of a secret's file. systemd hands over an empty file for a missing one."""
    place = home.key.with_name(name)
    try:
        secret = home.secret(name).read_text("utf-8-sig").strip("\r\n")
    except FileNotFoundError:
        secret = ""
    except PermissionError:
        raise VeingateError(f"You may not read {place}. Use sudo.") from None
    except (OSError, UnicodeDecodeError):
        raise VeingateError(f"{place} is not a UTF-8 text file. {remedy}") from None
    if not secret:
        raise VeingateError(f"{place} is missing or empty. {remedy}")
    return secret
