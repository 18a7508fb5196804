"""Sends card numbers to the panel. One that is not taken in time is dropped."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from veingate.access.names import some
from veingate.access.people import Person
from veingate.hardware.signals import Indicators
from veingate.home import Home
from veingate.links.link import Link, LinkHealth
from veingate.links.osdp.annunciator import DARK, Annunciator
from veingate.links.osdp.identity import serial_number
from veingate.links.osdp.key import read_key
from veingate.links.osdp.port import find_device
from veingate.links.osdp.settings import OsdpSettings
from veingate.threads import in_thread

if TYPE_CHECKING:
    from veingate.links.osdp.bus import Bus

READ_SECONDS = 2.0
SILENCE_SECONDS = 3.0
MOST_READS = 8


@dataclass
class Read:
    card: bytes
    deadline: float
    objection: Callable[[], str | None]
    taken: bool = False
    _reason: str | None = None

    def withdrawn(self, now: float) -> str | None:
        """Why the panel may no longer have it. Once there is a reason, it stays."""
        if not self._reason and (why := self.objection() if now < self.deadline else "not-taken"):
            self._reason = why
        return self._reason


class OsdpLink(Link):
    """`accepts`, `send` and `indicators` are for the relay loop, and work with the link down."""

    def __init__(
        self,
        settings: OsdpSettings,
        home: Home,
        *,
        tampered: Callable[[], bool],
        people: Callable[[], Iterable[Person]],
    ) -> None:
        super().__init__("osdp")
        self._settings, self._home, self._tampered = settings, home, tampered
        self._people = people
        self._reads: deque[Read] = deque(maxlen=MOST_READS)
        self._annunciator = Annunciator()

    def accepts(self, card: int) -> bool:
        return self._settings.card_format.fits(card)

    def send(self, card: int, objection: Callable[[], str | None]) -> Read:
        deadline = time.monotonic() + READ_SECONDS
        read = Read(self._settings.card_format.encode(card), deadline, objection)
        self._reads.append(read)
        return read

    def indicators(self, now: float) -> Indicators:
        return self._annunciator.at(now) if self.health.ok else DARK

    def notes(self) -> Iterator[str]:
        """Viewers read this, and saying which number could reveal a duress finger."""
        card_format = self._settings.card_format

        def lacks_a_card(person: Person) -> bool:
            needed = (person.duress_card if f.duress else person.card for f in person.fingers)
            given = (card for card in (person.card, person.duress_card) if card is not None)
            return not all(map(card_format.fits, (*needed, *given)))

        if ids := sorted(person.id for person in self._people() if lacks_a_card(person)):
            yield (
                f"A card or duress card number is missing, or is above {card_format.largest_card}, "
                f"for: {some(ids)}. Mend it with `veingate person edit`."
            )

    async def serve(self) -> None:
        await in_thread(self._serve)

    def _serve(self) -> None:
        with open_bus(self._settings, self._home, read_key(self._home), self._tampered) as bus:
            self._annunciator = bus.annunciator
            offered: Read | None = None
            patient_until = time.monotonic() + SILENCE_SECONDS
            while True:
                bus.listen()
                if offered and offered.withdrawn(time.monotonic()):
                    bus.withdraw()
                    offered = None
                if not offered and (offered := self._next_read()):
                    bus.offer(offered.card)
                bus.answer()
                if offered and bus.card_taken:
                    offered.taken, offered = True, None
                if (
                    health := bus_health(bus, self._settings)
                ).ok or time.monotonic() > patient_until:
                    self.report(health)

    def _next_read(self) -> Read | None:
        while self._reads:
            if not (read := self._reads.popleft()).withdrawn(time.monotonic()):
                return read
        return None


@contextmanager
def open_bus(
    settings: OsdpSettings,
    home: Home,
    key: bytes | None,
    tampered: Callable[[], bool] = lambda: False,
) -> Iterator["Bus"]:
    from veingate.links.osdp.bus import Bus, open_port

    serial = serial_number(home)
    with open_port(settings) as port, closing(Bus(port, settings, serial, key, tampered)) as bus:
        yield bus


def bus_health(bus: "Bus", settings: OsdpSettings) -> LinkHealth:
    recently = time.monotonic() - SILENCE_SECONDS
    if bus.secure and bus.polled_at > recently:
        return LinkHealth(
            True, f"The panel polls address {settings.address} over a secure channel."
        )
    if not bus.secure and bus.addressed_at > max(recently, bus.polled_at):
        problem = (
            "The panel has not set up the secure channel. Turn it on there, with the key that is "
            "in the file osdp-key."
        )
    elif bus.traffic_at > max(recently, bus.polled_at + 1):
        problem = (
            f"The bus is busy, but nothing on it is for address {settings.address}. Check "
            "osdp.address and osdp.baud, and try swapping wires A and B."
        )
    else:
        device = find_device(settings.port)
        problem = f"No panel is polling on {device}. Check the panel and the RS-485 wiring."
    return LinkHealth(False, problem)
