"""Tells systemd how we are. Notifying never blocks, so the relay loop can feed the watchdog."""

import asyncio
import logging
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from veingate.errors import Busy
from veingate.feed import Feed
from veingate.threads import in_thread

WATCHDOG_SECONDS = 1.0
log = logging.getLogger(__name__)


class Systemd:
    def __init__(self) -> None:
        address = os.environ.pop("NOTIFY_SOCKET", "")  # the reader must not speak for us
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._due = 0.0

    def notify(self, message: str) -> None:
        if self._address:
            with suppress(OSError):
                self._socket.sendto(message.encode(), self._address)

    def feed_watchdog(self, now: float) -> None:
        if now >= self._due:
            self._due = now + WATCHDOG_SECONDS
            self.notify("WATCHDOG=1")

    async def report(self, headline: Callable[[], str], *changes: Feed[None]) -> None:
        """Shows each new headline in `systemctl status`, and writes it in systemd's journal."""
        loop, may_differ, said = asyncio.get_running_loop(), asyncio.Event(), ""
        for feed in changes:
            feed.subscribe(lambda _: loop.call_soon_threadsafe(may_differ.set))
        while True:
            if said != (text := headline()):
                said = text
                self.notify(f"STATUS={' '.join(text.split())}")
                with suppress(Busy):
                    await in_thread(partial(log.info, text))
            await may_differ.wait()
            may_differ.clear()
