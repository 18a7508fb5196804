"""Joining the links to the door, and checking them without one."""

import time
from collections.abc import Iterator, Mapping
from functools import partial

import msgspec

from veingate.access.door import Normal, Unlock
from veingate.access.events import Event
from veingate.access.names import some
from veingate.access.people import Person
from veingate.control.home import Home
from veingate.daemon.commands.status import describe_door
from veingate.daemon.config import Config
from veingate.daemon.site import Site
from veingate.links.link import LinkHealth, failure_of
from veingate.links.mqtt.link import MqttLink, log_in
from veingate.links.mqtt.remote import Command
from veingate.links.osdp.commissioning import await_panel
from veingate.links.osdp.link import OsdpLink

ACTOR = "mqtt"
PANEL_FAULT_SECONDS = 30.0  # a panel may restart without sounding the alarm


def join_links(site: Site) -> None:
    """Call this before the door loop runs, and then run each of `site.links` in a thread."""
    if site.config.mqtt.enabled:
        _join_broker(site)
    if site.config.osdp.enabled:
        _join_panel(site)


def check_links(
    home: Home, config: Config, running: Mapping[str, object] | None
) -> dict[str, LinkHealth]:
    """The health of each enabled link: from a running daemon's status, or else by trying it."""
    if running is not None:
        return msgspec.convert(running, dict[str, LinkHealth])
    trials = {
        "mqtt": (partial(log_in, config.mqtt, home), "The broker lets this door in."),
        "osdp": (partial(await_panel, config.osdp, home), "The panel set up the secure channel."),
    }
    health = {}
    for name, (trial, success) in trials.items():
        if getattr(config, name).enabled:
            failure = failure_of(name, trial)
            health[name] = LinkHealth(failure is None, failure or success)
    return health


def _join_broker(site: Site) -> None:
    link = MqttLink(site.config.mqtt, site.home, SitePremises(site))
    already_waiting = link.outbox.unsent_active_alarms()
    for alarm in sorted(site.loop.door.alarms - already_waiting):  # the door woke up with these
        link.hear(Event(site.clock.time(), "alarm", detail={"alarm": alarm}))
    site.registry.listeners.append(link.hear)

    def notes() -> Iterator[str]:
        if not link.health.ok and (waiting := link.outbox.waiting_alarms):
            yield f"Alarm events waiting: {waiting:,}."
        if lost := link.outbox.lost_alarms:
            yield f"Alarm events that did not fit the queue, and are only in the log: {lost:,}."

    site.links[link] = notes


def _join_panel(site: Site) -> None:
    link = OsdpLink(site.config.osdp, site.home, lambda: site.loop.door.tampered)
    site.gatekeeper.panel = link
    site.fault_finders.append(
        lambda: f"OSDP: {link.health.detail}" if link.down_seconds() > PANEL_FAULT_SECONDS else None
    )
    site.links[link] = partial(_card_notes, site)


def _card_notes(site: Site) -> Iterator[str]:
    """Viewers read this, so it does not say which number, lest they learn of a duress finger."""
    card_format = site.config.osdp.card_format

    def lacks_a_card(person: Person) -> bool:
        needed = (person.duress_card if finger.duress else person.card for finger in person.fingers)
        given = (card for card in (person.card, person.duress_card) if card is not None)
        return not all(map(card_format.fits, (*needed, *given)))

    people = site.registry.roster.people.values()
    if ids := sorted(person.id for person in people if lacks_a_card(person)):
        yield (
            f"A card or duress card number is missing, or is above {card_format.largest_card}, "
            f"for: {some(ids)}. Mend it with `veingate person edit`."
        )


class SitePremises:
    """The door as the MQTT link's thread sees it."""

    def __init__(self, site: Site) -> None:
        self.has_lock = site.loop.drives_relay
        self._site = site

    def state(self) -> dict[str, object]:
        site = self._site
        return describe_door(site) | {
            "ready": site.reader.health.reading and not site.registry.fault,
            "faults": site.faults(),
        }

    def person(self, uuid: str) -> Person | None:
        return self._site.registry.roster.people.get(uuid)

    def time_text(self, timestamp: float) -> str:
        return self._site.clock.text(timestamp, "milliseconds")

    def obey(self, command: Command, deadline: float) -> str | None:
        return self._site.loop.call(partial(self._obey_in_loop, command, deadline))

    def log_refusal(self, command: Command | None, reason: str) -> None:
        self._site.registry.record("command-refused", None, ACTOR, command=command, reason=reason)

    def _obey_in_loop(self, command: Command, deadline: float) -> str | None:
        loop, record = self._site.loop, self._site.registry.record
        if time.monotonic() > deadline:
            return "late"
        if loop.door.lockdown:  # for LOCK too, since `Normal` would end it
            return "lockdown"
        if command == "UNLOCK" and self._site.registry.fault:  # it could not be logged
            return "out-of-service"
        if command == "LOCK" and (loop.door.scheduled or loop.door.exit_until > time.monotonic()):
            loop.apply(Normal())  # which still ends any release or hold of an admin's
            return "scheduled-hold" if loop.door.scheduled else "exit"
        if command == "LOCK":
            loop.apply(Normal(), cause=partial(record, "normal", None, ACTOR))
        else:
            seconds = self._site.config.door.unlock_seconds
            loop.apply(Unlock(), cause=partial(record, "unlock", None, ACTOR, seconds=seconds))
        return None
