"""Keeping the broker up to date with the door."""

import threading
import time
from functools import partial
from typing import TYPE_CHECKING, Protocol

import msgspec

from veingate.access.events import Event
from veingate.access.people import Person
from veingate.control.home import Home
from veingate.links.link import Link, LinkHealth
from veingate.links.mqtt.alarm_file import AlarmFile
from veingate.links.mqtt.discovery import announcements
from veingate.links.mqtt.outbox import ALARM_KINDS, Outbox, Waiting
from veingate.links.mqtt.remote import Lock, Remote
from veingate.links.mqtt.settings import MqttSettings

if TYPE_CHECKING:
    from veingate.links.mqtt.session import Session

# Nothing else leaves the door: no finger, score or card number.
PUBLIC_DETAILS = ("reason", "seconds", "command")
FORBIDDEN_RETRY_SECONDS = 5.0


class Premises(Lock, Protocol):
    """What the link may know of the door."""

    has_lock: bool

    def state(self) -> dict[str, object]: ...

    def person(self, uuid: str) -> Person | None: ...

    def time_text(self, timestamp: float) -> str: ...


def _session(settings: MqttSettings, home: Home, *, as_door: bool) -> "Session":
    from veingate.links.mqtt.session import Session

    return Session(settings, home, as_door=as_door)


def log_in(settings: MqttSettings, home: Home) -> None:
    """Try the broker and the password, and publish nothing."""
    with _session(settings, home, as_door=False):
        pass


class MqttLink(Link):
    def __init__(self, settings: MqttSettings, home: Home, premises: Premises) -> None:
        super().__init__("mqtt")
        self.outbox = Outbox()
        self._alarm_file = AlarmFile(home, self.outbox)
        self._alarm_file.load()
        self._settings, self._home, self._premises = settings, home, premises
        self._remote = Remote(premises, enabled=settings.remote_unlock)
        self._announced = False
        self._published_state: dict[str, object] = {}
        self._retry_at: dict[str, float] = {}  # for each topic whose last event was not taken

    def hear(self, event: Event) -> None:
        """Safe to call from the door loop."""
        self.outbox.add(event, time.monotonic())

    def run(self) -> None:
        threading.Thread(target=self._alarm_file.save_for_ever, daemon=True).start()
        super().run()

    def close(self) -> None:
        self._alarm_file.save()

    def serve(self) -> None:
        settings = self._settings
        with _session(settings, self._home, as_door=True) as session:
            self._announced = False
            if settings.remote_unlock:
                session.probe()
            session.subscribe(settings.topic("command"))
            if settings.discovery_prefix:
                session.subscribe(f"{settings.discovery_prefix}/status")
            while True:
                self._listen(session)
                if session.idle:  # so a slow broker makes nothing pile up in the client
                    self._speak(session)

    def _listen(self, session: "Session") -> None:
        if self._settings.remote_unlock:
            session.probe()
        for topic, payload, retained, sent_after in session.turn():
            if topic == self._settings.topic("command"):
                now = time.monotonic()
                self._remote.hear(payload, now, retained=retained, sent_after=sent_after)
            elif payload == b"online":  # Home Assistant has started
                self._announced = False

    def _speak(self, session: "Session") -> None:
        settings, now = self._settings, time.monotonic()
        if self._announced:
            self.report(_health(session))
        else:
            self._announce(session)
        self._publish_state(session)
        for leaf, waiting in self.outbox.due(now).items():
            if now >= self._retry_at.get(leaf, now):
                self._retry_at[leaf] = now + FORBIDDEN_RETRY_SECONDS
                payload = msgspec.json.encode(self._describe(waiting.event))
                session.send(settings.topic(leaf), payload, partial(self._delivered, leaf, waiting))

    def _announce(self, session: "Session") -> None:
        """The state goes before "online", so that nobody takes an old one for the present."""
        settings = self._settings
        if settings.discovery_prefix:
            for topic, payload in announcements(settings, has_lock=self._premises.has_lock).items():
                session.retain(topic, payload)
        self._announced, self._published_state, self._retry_at = True, {}, {}
        self._publish_state(session)
        session.retain(settings.topic("availability"), b"online")

    def _publish_state(self, session: "Session") -> None:
        state = self._premises.state() | {"lost_alarms": self.outbox.lost_alarms}
        if state != self._published_state:
            self._published_state = state
            session.retain(self._settings.topic("state"), msgspec.json.encode(state))

    def _delivered(self, leaf: str, waiting: Waiting) -> None:
        self.outbox.delivered(waiting)
        self._retry_at.pop(leaf, None)

    def _describe(self, event: Event) -> dict[str, object]:
        """The person is looked up now, so that nobody who has since been erased is named."""
        when = self._premises.time_text(event.time)
        if event.kind in ALARM_KINDS:
            alarm, active = event.detail["alarm"], event.kind == "alarm"
            name = alarm if active else f"{alarm}-ended"
            return {"event_type": name, "time": when, "alarm": alarm, "active": active}
        named = self._settings.send_names
        person = self._premises.person(event.person) if named and event.person else None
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
