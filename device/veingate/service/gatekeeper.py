"""Feeds the entry state machine and carries out its effects. It runs in the relay loop."""

import time
from collections.abc import Callable
from functools import partial
from typing import Protocol

from veingate.access import attempts, entry
from veingate.access.door import DoorSettings, Sound, Unlock
from veingate.access.events import Kind
from veingate.api.ports import Outcome
from veingate.directory.directory import Directory
from veingate.feed import Feed
from veingate.hardware import signals
from veingate.hardware.door_pins import DoorPins
from veingate.hardware.signals import Indicators, Signal
from veingate.journal.journal import Journal
from veingate.reader.protocol import Health, Lifted, Placed, Verdict
from veingate.service.relay_loop import RelayLoop
from veingate.service.supervisor import LookingAway, Sighting
from veingate.store.storage import Storage
from veingate.wall_clock import WallClock


class CardRead(Protocol):
    taken: bool

    def withdrawn(self, now: float) -> str | None:
        """Why the panel may no longer have it. Once there is a reason, it stays."""


class Panel(Protocol):
    """An access panel that decides in our place. No call may block."""

    def accepts(self, card: int) -> bool: ...

    def send(self, card: int, objection: Callable[[], str | None]) -> CardRead:
        """`objection` is asked, from any thread, for as long as the read waits."""

    def indicators(self, now: float) -> Indicators:
        """What the panel wants shown."""


class Gatekeeper:
    """It is the API's `Entrance`."""

    def __init__(
        self,
        sightings: Feed[Sighting],
        loop: RelayLoop,
        pins: DoorPins,
        panel: Panel | None,
        directory: Directory,
        journal: Journal,
        storage: Storage,
        clock: WallClock,
        settings: DoorSettings,
    ) -> None:
        self.outcomes: Feed[Outcome] = Feed()
        self._loop, self._pins, self._panel = loop, pins, panel
        self._directory, self._journal, self._storage = directory, journal, storage
        self._clock, self._settings = clock, settings
        self._entry = entry.Entry()
        self._health = Health(reading=False)
        self._verdict: Verdict | None = None
        self._at_panel: list[tuple[CardRead, attempts.Decision]] = []
        self._shown: tuple[Signal, float] = ("off", 0.0)
        sightings.subscribe(lambda sighting: loop.post(partial(self.hear, sighting)))
        loop.turns.subscribe(self._turn)

    @property
    def finger_down(self) -> bool:
        return self._entry.is_present

    def hear(self, sighting: Sighting) -> None:
        match sighting:
            case Placed():
                self._feed(entry.Arrived())
            case Verdict():
                self._judge(sighting)
            case Lifted():
                self._feed(entry.Left())
            case LookingAway():
                self._feed(entry.SightLost())
            case Health():
                self._note_health(sighting)

    def _note_health(self, health: Health) -> None:
        is_new_fault = bool(health.faults) and health.faults != self._health.faults
        if (health.reading, health.faults) != (self._health.reading, self._health.faults):
            self._loop.review_conditions()
        self._health = health
        if is_new_fault or not health.reading:
            self._feed(entry.SightLost())
        elif health.finger_seen_at is not None:
            self._feed(entry.StillThere(health.finger_seen_at))

    def _judge(self, verdict: Verdict) -> None:
        if self._entry.expects_attempt:
            self._verdict = verdict
        self._feed(
            attempts.Attempt(
                outcome=verdict.outcome,
                seen_at=verdict.seen_at,
                label=verdict.label,
                live=verdict.live,
                score=verdict.score,
                advice=verdict.advice,
            )
        )

    def _turn(self, now: float) -> None:
        self._follow_cards(now)
        self._pins.show(self._indicators(now))

    def _follow_cards(self, now: float) -> None:
        """Looks at what has become of the card numbers that wait for the panel."""
        at_panel, self._at_panel = self._at_panel, []
        for read, decision in at_panel:
            if read.taken:
                self._feed(entry.PanelAnswered(decision, None))
            elif reason := read.withdrawn(now):
                self._feed(entry.PanelAnswered(decision, reason))
            else:
                self._at_panel.append((read, decision))

    def signal(self, now: float) -> Signal:
        shown, since = self._shown
        door = self._loop.door
        if now - since < signals.seconds(shown):
            return shown
        if self._entry.is_undecided or self._at_panel:
            return "hold-still"
        if self._loop.unlocked:
            return "open"
        if not self._health.reading or self._storage.fault:
            return "off"
        return "barred" if door.lockdown or door.tampered else "ready"

    def _indicators(self, now: float) -> Indicators:
        shown, since = self._shown
        signal = self.signal(now)
        if signal == "ready" and self._panel:
            return self._panel.indicators(now)
        return signals.indicators(signal, now - since if signal == shown else now)

    def _situation(self) -> entry.Situation:
        """The panel's thread calls this too."""
        return entry.Situation(
            roster=self._directory.roster,
            door=self._loop.door,
            moment=self._clock.trusted_now(),
            in_service=not self._storage.fault,
            panel_accepts=self._panel.accepts if self._panel else None,
        )

    def _feed(self, happening: entry.Input) -> None:
        self._entry, effects = entry.step(
            self._entry, happening, time.monotonic(), self._situation(), self._settings
        )
        for effect in effects:
            self._carry_out(effect)

    def _carry_out(self, effect: entry.Effect) -> None:
        match effect:
            case Sound():
                self._loop.apply(effect)
            case entry.Admit(decision):
                self._loop.apply(Unlock(), cause=lambda: self._record("granted", decision))
            case entry.SendCard(decision, card):
                assert self._panel
                read = self._panel.send(card, lambda: entry.objection(effect, self._situation()))
                self._at_panel.append((read, decision))
            case entry.Log(kind, decision):
                self._record(kind, decision)
            case entry.Show(answer):
                self._shown = (answer, time.monotonic())
            case entry.Announce(decision):
                self._announce(decision)

    def _announce(self, decision: attempts.Decision) -> None:
        assert self._verdict
        if decision.reason is None and decision.person:
            self._journal.note_visit(decision.person.uuid, self._verdict.margin or 0.0)
        self.outcomes.publish(Outcome(self._verdict, decision))

    def _record(self, kind: Kind, decision: attempts.Decision) -> None:
        uuid = decision.person.uuid if decision.person else None
        self._journal.record(kind, uuid, None, **decision.log_detail(denied=kind == "denied"))
