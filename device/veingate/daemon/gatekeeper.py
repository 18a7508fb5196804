"""From the reader's verdict to one decision, and what the person is told. Runs in the door loop."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from veingate.access.attempts import Throttle, TwoFingers
from veingate.access.decision import refusal
from veingate.access.door import DoorSettings, Sound, Unlock
from veingate.access.events import Kind
from veingate.access.people import Finger, Person
from veingate.daemon.clock import Clock
from veingate.daemon.door_loop import DoorLoop
from veingate.daemon.registry import Registry
from veingate.hardware import signals
from veingate.hardware.signals import Indicators, Signal
from veingate.reader.protocol import HEARTBEAT_SECONDS, Health, Verdict
from veingate.values import Value

MAX_VERDICT_AGE = 2.0  # after that, the person may have gone
MAX_SILENCE = 2 * HEARTBEAT_SECONDS  # a reader that is silent for longer may not see them go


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


class Decision(Value):
    verdict: Verdict
    reason: str | None  # why not
    person: Person | None = None
    finger: Finger | None = None


class Gatekeeper:
    def __init__(
        self, loop: DoorLoop, registry: Registry, clock: Clock, settings: DoorSettings
    ) -> None:
        self.panel: Panel | None = None
        self.listeners: list[Callable[[Decision], None]] = []  # they must not block
        self.reading = False
        self.finger_down = False
        self._loop, self._registry, self._clock = loop, registry, clock
        self._throttle = Throttle(settings.max_pause_seconds)
        self._pair = TwoFingers()
        self._undecided = False
        self._reader_faults: list[str] = []
        self._reader_heard_at = -math.inf
        self._waiting: Verdict | None = None
        self._sent: list[tuple[CardRead, Decision]] = []  # which the panel has yet to take
        self._told: tuple[Signal, float] = ("off", 0.0)

    def placed(self) -> None:
        self.finger_down = self._undecided = True

    def lifted(self) -> None:
        """Also when the reader dies: a decision that was waiting must not open an empty door."""
        if self._waiting:
            self._conclude(Decision(self._waiting, "slowed"))
        self.finger_down = self._undecided = False

    def note_health(self, health: Health, sent_at: float) -> None:
        """Call this for every heartbeat of the reader."""
        is_new_fault = bool(health.faults) and health.faults != self._reader_faults
        if is_new_fault or not health.reading:
            self.lost_sight()
        self.reading, self._reader_faults = health.reading, health.faults
        self._reader_heard_at = sent_at

    def lost_sight(self) -> None:
        """The reader can no longer tell whether the finger that waits is still there."""
        if self._waiting:
            self._conclude(Decision(self._waiting, "late"))

    def judge(self, verdict: Verdict) -> None:
        if not self._undecided or self._waiting:
            return
        holder = self._registry.roster.holder(verdict.label or "")
        if holder and holder[1].duress:
            self._loop.apply(Sound("duress"))
        now = time.monotonic()
        if verdict.outcome == "enrolling" and holder:  # a colleague, who has to wait
            self._conclude(Decision(verdict, "enrolling", *holder))
        elif verdict.outcome in ("unusable", "enrolling"):
            self._conclude(Decision(verdict, verdict.outcome))
        elif now - verdict.seen_at > MAX_VERDICT_AGE:
            self._conclude(Decision(verdict, "late"))
        else:
            self._waiting = verdict
            self.turn(now)

    def turn(self, now: float) -> None:
        if self._waiting and now >= self._throttle.resumes_at:
            is_fresh = now - self._waiting.seen_at <= MAX_VERDICT_AGE
            if is_fresh or now - self._reader_heard_at <= MAX_SILENCE:
                self._conclude(self._decide(self._waiting, now))
        sent, self._sent = self._sent, []
        for read, decision in sent:
            if read.taken:
                self._told = ("ready", now)
            elif reason := read.withdrawn(now):
                self._record("denied", replace(decision, reason=reason))
                self._told = ("try-again" if reason == "not-taken" else "denied", now)
            else:
                self._sent.append((read, decision))

    def signal(self, now: float) -> Signal:
        told, since = self._told
        door = self._loop.door
        if now - since < signals.seconds(told):
            return told
        if self._undecided or self._sent:
            return "hold-still"
        if self._loop.unlocked:
            return "open"
        if not self.reading or self._registry.fault:
            return "off"
        return "barred" if door.lockdown or door.tampered else "ready"

    def indicators(self, now: float) -> Indicators:
        told, since = self._told
        signal = self.signal(now)
        if signal == "ready" and self.panel:
            return self.panel.indicators(now)
        return signals.indicators(signal, now - since if signal == told else now)

    def _decide(self, verdict: Verdict, now: float) -> Decision:
        """Rights are checked at this moment, so a revocation is never late."""
        roster = self._registry.roster
        if self._registry.fault:
            return Decision(verdict, "out-of-service")
        holder = roster.holder(verdict.label or "") if verdict.outcome == "match" else None
        person, finger = holder or (None, None)
        if not person or not finger or not (verdict.live or roster.rules.liveness == "log-only"):
            if self._throttle.fail(now):
                self._loop.apply(Sound("repeated-failures"))
            return Decision(verdict, "not-live" if person else "stranger", person, finger)
        reason = refusal(person, roster.rules, self._loop.door, self._clock.trusted_now())
        if not reason and roster.rules.two_fingers:
            first = self._pair.present(person, finger, now)
            reason = None if first else "second-finger"
            finger = first if first and first.duress else finger
        if not reason and self.panel and self._card(person, finger) is None:
            reason = "no-card"
        return Decision(verdict, reason, person, finger)

    def _objection(self, decision: Decision, card: int) -> str | None:
        """Why a card that waits for the panel may no longer go. The link's thread asks too."""
        roster = self._registry.roster
        if self._registry.fault:
            return "out-of-service"
        holder = roster.holder(decision.verdict.label or "")
        if not holder or not decision.finger:
            return "removed"
        reason = refusal(holder[0], roster.rules, self._loop.door, self._clock.trusted_now())
        return reason or (None if self._card(holder[0], decision.finger) == card else "no-card")

    def _card(self, person: Person, finger: Finger) -> int | None:
        """With no usable duress number, the usual one goes: a refusal would give the person away.

        The duress alarm has been raised either way.
        """
        cards = (person.duress_card, person.card) if finger.duress else (person.card,)
        usable = (c for c in cards if c is not None and self.panel and self.panel.accepts(c))
        return next(usable, None)

    def _conclude(self, decision: Decision) -> None:
        verdict, person, finger = decision.verdict, decision.person, decision.finger
        self._waiting, self._undecided = None, False
        signal: Signal = "denied"
        if decision.reason == "enrolling" and not person:
            signal = "try-again" if verdict.advice else "next"
        elif decision.reason == "second-finger":
            signal = "next"
            self._record("first-finger", decision)
        elif decision.reason or not person or not finger:
            signal = "try-again" if decision.reason in ("unusable", "late", "slowed") else "denied"
            self._record("denied", decision)
        else:
            self._throttle.succeed()
            self._registry.saw(person.uuid, verdict.margin or 0.0)
            signal = self._admit(decision, self._card(person, finger))
        self._told = (signal, time.monotonic())
        for listener in self.listeners:
            listener(decision)

    def _admit(self, decision: Decision, card: int | None) -> Signal:
        if self.panel and card is not None:
            read = self.panel.send(card, partial(self._objection, decision, card))
            self._sent.append((read, decision))
            self._record("card-sent", decision)
            return "hold-still"
        self._loop.apply(Unlock(), cause=lambda: self._record("granted", decision))
        return "granted"

    def _record(self, kind: Kind, decision: Decision) -> None:
        verdict, person, finger = decision.verdict, decision.person, decision.finger
        detail = {
            "reason": decision.reason if kind == "denied" else None,
            "advice": verdict.advice or None,
            "finger": finger.name if finger else None,
            "score": round(verdict.score, 2) if person and verdict.score is not None else None,
            "live": False if person and not verdict.live else None,
            "duress": True if finger and finger.duress else None,
        }
        given = {name: value for name, value in detail.items() if value is not None}
        self._registry.record(kind, person.uuid if person else None, None, **given)
