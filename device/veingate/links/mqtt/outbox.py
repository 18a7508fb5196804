"""The events that wait for the broker."""

import asyncio
import itertools
import time
from collections import deque
from typing import Literal, NamedTuple, get_args

from veingate.access.door import Alarm
from veingate.access.events import Event, Kind

# Only what happens at the door is published, so no import or other upkeep can flood the broker.
ACCESS_KINDS: tuple[Kind, ...] = (
    "granted",
    "denied",
    "card-sent",
    "exit",
    "unlock",
    "hold",
    "lockdown",
    "normal",
    "alarms-cleared",
    "command-refused",
)
ALARMS: tuple[Alarm, ...] = get_args(Alarm)
ALARM_KINDS: tuple[Kind, ...] = ("alarm", "alarm-ended")
Topic = Literal["access", "alarm"]
LANE_LENGTH = 200
# An automation that disarms the house on "granted" must not run long after the person came.
ACCESS_SECONDS = 30.0


class Waiting(NamedTuple):
    number: int
    since: float  # This is on the monotonic clock.
    event: Event


class Outbox:
    """Holds events until the broker has taken them. Only the event loop may change it.

    Access events have one bounded lane, and each alarm has its own, so that no flood of one thing
    pushes out another. A full lane loses its oldest. Alarms leave in the order they came, and so do
    access events, but neither waits for the other.
    """

    def __init__(self) -> None:
        self.lost_alarms = 0
        self.alarms_changed = asyncio.Event()
        self._access: deque[Waiting] = deque(maxlen=LANE_LENGTH)
        self._alarms = {alarm: deque[Waiting](maxlen=LANE_LENGTH) for alarm in ALARMS}
        self._numbers = itertools.count()
        self._added = asyncio.Event()

    @property
    def waiting_alarms(self) -> int:
        return sum(map(len, self._alarms.values()))

    def unsent_alarms(self) -> list[Event]:
        return [waiting.event for waiting in sorted(itertools.chain(*self._alarms.values()))]

    def unsent_active_alarms(self) -> set[Alarm]:
        """The alarms whose latest waiting event says that they have begun."""
        lanes = self._alarms.items()
        return {alarm for alarm, lane in lanes if lane and lane[-1].event.kind == "alarm"}

    def add(self, event: Event, now: float) -> None:
        if event.kind in ALARM_KINDS:
            lane = self._alarms[event.detail["alarm"]]
            if len(lane) == LANE_LENGTH:
                self.lost_alarms += 1
            self.alarms_changed.set()
        elif event.kind in ACCESS_KINDS:
            lane = self._access
        else:
            return
        lane.append(Waiting(next(self._numbers), now, event))
        self._added.set()

    def oldest(self, topic: Topic, now: float) -> Waiting | None:
        """The next event to send on this topic. It stays until it is `delivered`."""
        if topic == "alarm":
            return min((lane[0] for lane in self._alarms.values() if lane), default=None)
        while self._access and now - self._access[0].since > ACCESS_SECONDS:
            self._access.popleft()
        return self._access[0] if self._access else None

    async def await_oldest(self, topic: Topic) -> Waiting:
        while not (waiting := self.oldest(topic, time.monotonic())):
            self._added.clear()
            await self._added.wait()
        return waiting

    def delivered(self, waiting: Waiting) -> None:
        for lane in (self._access, *self._alarms.values()):
            if lane and lane[0] is waiting:
                lane.popleft()
        if waiting.event.kind in ALARM_KINDS:
            self.alarms_changed.set()
