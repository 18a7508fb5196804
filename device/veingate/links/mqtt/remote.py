"""Which commands from the broker reach the door."""

import math
from collections import deque
from typing import Literal, Protocol

Command = Literal["UNLOCK", "LOCK"]
COMMANDS: dict[bytes, Command] = {b"UNLOCK": "UNLOCK", b"LOCK": "LOCK"}
FRESH_SECONDS = 5.0
MOST_COMMANDS, WINDOW_SECONDS = 20, 10.0


class RemoteLock(Protocol):
    async def obey(self, command: Command, deadline: float) -> str | None:
        """Acts and logs it, unless the monotonic deadline has passed. Returns why it did not."""

    def log_refusal(self, command: Command | None, reason: str) -> None: ...


class CommandFilter:
    """However much is published, the log grows by a bounded amount in each window."""

    def __init__(self, lock: RemoteLock, *, enabled: bool) -> None:
        self._lock, self._enabled = lock, enabled
        self._recent: deque[float] = deque([-math.inf], maxlen=MOST_COMMANDS)
        self._logged: dict[str, float] = {}

    async def hear(self, payload: bytes, now: float, *, retained: bool, sent_after: float) -> None:
        if not payload:  # Someone has cleared a retained command.
            return
        command = COMMANDS.get(payload.strip().upper())
        if not self._enabled:
            reason: str | None = "not-enabled"
        elif retained:
            reason = "retained"
        elif command is None:
            reason = "unknown"
        elif now - self._recent[0] < WINDOW_SECONDS:
            reason = "too-many"
        else:
            self._recent.append(now)
            reason = await self._lock.obey(command, sent_after + FRESH_SECONDS)
        if reason and now - self._logged.get(reason, -math.inf) >= WINDOW_SECONDS:
            self._logged[reason] = now
            self._lock.log_refusal(command, reason)
