"""Keeping the broker up to date with the door."""

import asyncio
import time
from collections.abc import Iterator, Set
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Protocol

import msgspec

from veingate.access.door import Alarm
from veingate.access.events import Event
from veingate.access.people import Person
from veingate.home import Home
from veingate.links.link import Link, LinkHealth
from veingate.links.mqtt.alarm_file import AlarmFile
from veingate.links.mqtt.discovery import announcements
from veingate.links.mqtt.outbox import ALARM_KINDS, Outbox, Topic
from veingate.links.mqtt.remote import CommandFilter, RemoteLock
from veingate.links.mqtt.settings import MqttSettings
from veingate.threads import in_thread, run_together

if TYPE_CHECKING:
    from veingate.links.mqtt.session import Session

# Nothing else leaves the door: no finger, score or card number.
PUBLIC_DETAILS = ("reason", "seconds", "command")
FORBIDDEN_RETRY_SECONDS = 5.0
PROBE_SECONDS = 1.0


class DoorView(RemoteLock, Protocol):
    """What the link may know of the door. No call may block."""

    has_lock: bool

    def state(self) -> dict[str, object]: ...

    def person(self, uuid: str) -> Person | None: ...

    def time_text(self, timestamp: float) -> str: ...


def _connect(settings: MqttSettings, home: Home, *, as_door: bool) -> "Session":
    from veingate.links.mqtt.session import Session

    return Session(settings, home, as_door=as_door)


def log_in(settings: MqttSettings, home: Home) -> None:
    """Tries the broker and the password, and publishes nothing."""

    async def try_once(session: "Session") -> None:
        with closing(session):
            await session.log_in()

    asyncio.run(try_once(_connect(settings, home, as_door=False)))


class MqttLink(Link):
    """Once `run` has begun, `hear` and `refresh` must be called on its event loop."""

    def __init__(self, settings: MqttSettings, home: Home, door: DoorView) -> None:
        super().__init__("mqtt")
        self._settings, self._home, self._door = settings, home, door
        self._outbox = Outbox()
        self._alarm_file = AlarmFile(home, self._outbox)
        self._alarm_file.load()
        self._commands = CommandFilter(door, enabled=settings.remote_unlock)
        self._is_stale = asyncio.Event()  # The broker's retained messages may be out of date.
        self._must_announce = False
        self._published_state: dict[str, object] = {}

    def hear(self, event: Event) -> None:
        self._outbox.add(event, time.monotonic())
        self.refresh()

    def hear_active_alarms(self, alarms: Set[Alarm], timestamp: float) -> None:
        """Queues the alarms that the door woke up with, unless they are waiting already."""
        for alarm in sorted(alarms - self._outbox.unsent_active_alarms()):
            self.hear(Event(timestamp, "alarm", detail={"alarm": alarm}))

    def refresh(self) -> None:
        """Call this whenever the door's state may have changed."""
        self._is_stale.set()

    def notes(self) -> Iterator[str]:
        if not self.health.ok and (waiting := self._outbox.waiting_alarms):
            yield f"Alarm events waiting: {waiting:,}."
        if lost := self._outbox.lost_alarms:
            yield f"Alarm events that did not fit the queue, and are only in the log: {lost:,}."

    async def run(self) -> None:
        await run_together(self._alarm_file.keep_saved(), super().run())

    def close(self) -> None:
        self._alarm_file.save()

    async def serve(self) -> None:
        session = await in_thread(partial(_connect, self._settings, self._home, as_door=True))
        with closing(session):
            await session.log_in()
            await run_together(self._listen(session), self._speak(session))

    async def _listen(self, session: "Session") -> None:
        async for topic, payload, retained, sent_after in session.messages():
            if topic == self._settings.topic("command"):
                now = time.monotonic()
                await self._commands.hear(payload, now, retained=retained, sent_after=sent_after)
            elif payload == b"online":  # Home Assistant has started.
                self._must_announce = True
                self.refresh()

    async def _speak(self, session: "Session") -> None:
        """Each part waits for its answers, so nothing piles up in front of a slow broker."""
        settings = self._settings
        if settings.remote_unlock:
            await session.probe()
        await session.subscribe(settings.topic("command"))
        if settings.discovery_prefix:
            await session.subscribe(f"{settings.discovery_prefix}/status")
        await self._announce(session)
        await run_together(
            self._keep_state_current(session),
            self._send_events(session, "alarm"),
            self._send_events(session, "access"),
            self._keep_probing(session),
        )

    async def _announce(self, session: "Session") -> None:
        """The state goes before "online", so that nobody takes an old one for the present."""
        settings = self._settings
        self._must_announce, self._published_state = False, {}
        if settings.discovery_prefix:
            for topic, payload in announcements(settings, has_lock=self._door.has_lock).items():
                await session.publish(topic, payload, retain=True)
        await self._publish_state(session)
        await session.publish(settings.topic("availability"), b"online", retain=True)

    async def _keep_state_current(self, session: "Session") -> None:
        while True:
            self.report(_health(session))
            await self._is_stale.wait()
            self._is_stale.clear()
            if self._must_announce:
                await self._announce(session)
            await self._publish_state(session)

    async def _publish_state(self, session: "Session") -> None:
        state = self._door.state() | {"lost_alarms": self._outbox.lost_alarms}
        if state != self._published_state:
            self._published_state = state
            payload = msgspec.json.encode(state)
            await session.publish(self._settings.topic("state"), payload, retain=True)

    async def _send_events(self, session: "Session", topic: Topic) -> None:
        while True:
            waiting = await self._outbox.await_oldest(topic)
            payload = msgspec.json.encode(self._describe(waiting.event))
            is_taken = await session.publish(self._settings.topic(topic), payload)
            self.report(_health(session))
            if is_taken:
                self._outbox.delivered(waiting)
            else:
                await asyncio.sleep(FORBIDDEN_RETRY_SECONDS)

    async def _keep_probing(self, session: "Session") -> None:
        """Only a door that obeys commands needs to know how old they are."""
        while self._settings.remote_unlock:
            await run_together(session.probe(), asyncio.sleep(PROBE_SECONDS))

    def _describe(self, event: Event) -> dict[str, object]:
        """The person is looked up now, so that nobody who has since been erased is named."""
        when = self._door.time_text(event.time)
        if event.kind in ALARM_KINDS:
            alarm, active = event.detail["alarm"], event.kind == "alarm"
            name = alarm if active else f"{alarm}-ended"
            return {"event_type": name, "time": when, "alarm": alarm, "active": active}
        named = self._settings.send_names
        person = self._door.person(event.person) if named and event.person else None
        return {
            "event_type": event.kind,
            "time": when,
            "person": person and person.id,
            "name": person and person.name,
            "actor": event.actor if named else None,
            **{key: event.detail[key] for key in PUBLIC_DETAILS if key in event.detail},
        }


def _health(session: "Session") -> LinkHealth:
    if session.forbidden:
        return LinkHealth(
            False,
            f"{session.broker} forbids the topic {min(session.forbidden)}. Allow it in the "
            "broker's access list, and restart.",
        )
    return LinkHealth(True, f"Connected to {session.broker}.")
