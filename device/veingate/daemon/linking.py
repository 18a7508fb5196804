"""Joining the links to the door, and checking them without one."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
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
from veingate.links.link import Link, LinkHealth, failure_of, in_thread, run_together
from veingate.links.mqtt.link import MqttLink, log_in
from veingate.links.mqtt.remote import Command
from veingate.links.osdp.commissioning import await_panel
from veingate.links.osdp.link import OsdpLink

ACTOR = "mqtt"
PANEL_FAULT_SECONDS = 30.0  # a panel may restart without sounding the alarm


def join_links(site: Site) -> None:
    """Call this before the door loop runs, and then call `start_links`."""
    if site.config.mqtt.enabled:
        link = MqttLink(site.config.mqtt, site.home, SitePremises(site))
        link.hear_active_alarms(site.loop.door.alarms, site.clock.time())
        site.links[link] = link.notes
    if site.config.osdp.enabled:
        _join_panel(site)


def start_links(site: Site) -> Callable[[], None]:
    """Runs the links on an event loop of their own, and returns the function that stops them."""
    if not site.links:
        return lambda: None
    loop = asyncio.new_event_loop()
    for link in site.links:
        if isinstance(link, MqttLink):
            site.registry.listeners.append(partial(_tell, loop, link))
    task = loop.create_task(run_together(*map(_run, site.links)))

    def run() -> None:
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(task)

    def stop() -> None:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()
        for link in site.links:
            link.close()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return stop


def _tell(loop: asyncio.AbstractEventLoop, link: MqttLink, event: Event) -> None:
    loop.call_soon_threadsafe(link.hear, event)


async def _run(link: Link) -> None:
    async def refresh() -> None:
        while isinstance(link, MqttLink):
            link.refresh()
            await asyncio.sleep(0.25)

    await run_together(link.run(), refresh())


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

    async def obey(self, command: Command, deadline: float) -> str | None:
        work = partial(self._obey_in_loop, command, deadline)
        return await in_thread(partial(self._site.loop.call, work))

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
