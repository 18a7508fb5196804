"""What both links share: trying for ever in a thread of their own, their health and secrets."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from veingate.control.home import Home
from veingate.errors import VeingateError
from veingate.values import Value

FIRST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 10.0
log = logging.getLogger(__name__)


class LinkHealth(Value):
    ok: bool
    detail: str  # the cause of a fault in the first sentence, and its remedy after that


class Link(ABC):
    """The door never waits for a link, and nothing that a link meets can stop the door."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.health = LinkHealth(False, "Connecting.")
        self._down_since = time.monotonic()
        self._retry_seconds = FIRST_RETRY_SECONDS

    @abstractmethod
    def serve(self) -> None:
        """Connect, and work until the connection fails. A `VeingateError` says why it did."""

    def run(self) -> None:
        while True:
            self.report(LinkHealth(False, failure_of(self.name, self.serve) or "Connecting."))
            time.sleep(self._retry_seconds)
            self._retry_seconds = min(2 * self._retry_seconds, LONGEST_RETRY_SECONDS)

    def close(self) -> None:  # noqa: B027 - most links keep nothing
        """Saves whatever must outlast this process."""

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
    """Why the work of a link failed. That work imports its client library, which is an extra."""
    try:
        work()
    except VeingateError as error:
        return str(error)
    except ModuleNotFoundError as error:
        return (
            f"The Python module {error.name} is not installed. Run the installer again, or "
            f"`pip install 'veingate[{name}]'` in veingate's environment."
        )
    except Exception as error:  # a library that chokes on what its peer sent
        log.exception("The %s link failed.", name.upper())
        return f"The link failed with {type(error).__name__}. See `journalctl -u veingate`."
    return None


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
