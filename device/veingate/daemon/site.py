"""The parts of a running door, wired together."""

from collections.abc import Callable, Iterable
from functools import partial

from gpiozero import Factory

from veingate.control.home import Home
from veingate.daemon.clock import Clock, system_source
from veingate.daemon.config import Config
from veingate.daemon.door_loop import DoorLoop
from veingate.daemon.faults import EXIT_STUCK, VANISHED, ClockCheck, KeyCheck, sounds_the_alarm
from veingate.daemon.gatekeeper import Gatekeeper
from veingate.daemon.registry import Registry
from veingate.daemon.supervisor import Supervisor
from veingate.hardware.door_pins import DoorPins
from veingate.hardware.gpio import open_factory
from veingate.hardware.lights import darken
from veingate.links.link import Link
from veingate.simulator.door import SimulatedDoor
from veingate.simulator.scene import Scene


class Site:
    def __init__(self, home: Home, config: Config, *, simulated: bool) -> None:
        self.home, self.config = home, config
        self.rig = SimulatedDoor(config.pins, home.runtime) if simulated else None
        factory: Factory = self.rig.factory if self.rig else open_factory()
        self.pins = DoorPins(factory, config.pins)  # first, so that the relay is held low
        vouch = (lambda: "simulator") if simulated else system_source
        self.clock = Clock(config.site.zone(), home.runtime, vouch)
        self.registry = Registry(home, self.clock)
        doubt = {"unclean_stop": True} if self.registry.latch_keeper.stopped_uncleanly else {}
        self.registry.record("started", None, None, **doubt)
        self.key_check = KeyCheck(home, self.registry)
        self._clock_check = ClockCheck(self.clock, self.registry)
        self.loop = DoorLoop(
            self.pins, config.door, self.registry, self.clock, drives_relay=not config.osdp.enabled
        )
        self.gatekeeper = Gatekeeper(self.loop, self.registry, self.clock, config.door)
        self.reader = Supervisor(
            config,
            self.registry,
            self.loop,
            self.gatekeeper,
            Scene() if simulated else None,
            partial(darken, factory, config.pins),
        )
        self.links: dict[Link, Callable[[], Iterable[str]]] = {}  # each with what `status` adds
        self.fault_finders: list[Callable[[], str | None]] = []  # they must not block
        self.awaiting_confirmation = False  # of an erasure that is due
        self.loop.has_fault = lambda: any(map(sounds_the_alarm, self.faults()))
        self.loop.each_turn += [self.gatekeeper.turn, self._signal]

    def faults(self) -> list[str]:
        """What keeps the door from working as it should, each with its remedy."""
        found = [
            self.registry.fault or self.registry.trouble,
            self.key_check.fault,
            VANISHED if self.registry.began_afresh else None,
            *self.reader.health.faults,
            EXIT_STUCK if self.loop.door.exit_stuck else None,
            self._clock_check.fault(),
            *(find() for find in self.fault_finders),
        ]
        return [fault for fault in found if fault]

    def link_health(self) -> dict[str, dict[str, object]]:
        return {
            link.name: {"ok": link.health.ok, "detail": " ".join([link.health.detail, *notes()])}
            for link, notes in self.links.items()
        }

    def _signal(self, now: float) -> None:
        self.pins.show(self.gatekeeper.indicators(now))
