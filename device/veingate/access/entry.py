"""The entry state machine: a state, an input and the time go in, and a state and effects come out.

Invariants:
- One arrival at the reader gets at most one decision.
- Rights are checked at the moment of the decision, and again for as long as a card number waits
  for the panel, so a revocation is never late.
- Nothing is decided during the pause that follows repeated failures. An attempt that waits is
  decided only once the reader has seen the credential after the end of that pause.
- A duress credential raises the alarm at once, and changes nothing that the person is shown.

Times are seconds on a monotonic clock. Only rights depend on the wall clock.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Literal, Protocol

from msgspec.structs import replace

from veingate.access.attempts import Attempt, Credential, Decision, Failures, FirstFactor
from veingate.access.decision import refusal
from veingate.access.door import Door, DoorSettings, Sound
from veingate.access.people import Person
from veingate.access.rules import Rules
from veingate.values import Value

MAX_SIGHTING_AGE = 2.0  # After this many seconds, the person may have gone.
Answer = Literal["granted", "denied", "try-again", "next", "hold-still", "ready"]


class Holders(Protocol):
    """The part of the roster that entry needs."""

    @property
    def rules(self) -> Rules: ...

    def holder(self, label: str) -> tuple[Person, Credential] | None: ...


class Situation(Value, kw_only=True):
    """Everything outside this machine that a decision depends on, as it is right now."""

    roster: Holders
    door: Door
    moment: datetime | None  # This is None while the wall clock is not trusted.
    in_service: bool = True  # This is false while the database cannot be used.
    # Where an access panel owns the lock, this says which card numbers it can take.
    panel_accepts: Callable[[int], bool] | None = None


class Entry(Value, kw_only=True):
    is_present: bool = False  # Something is at the reader.
    is_undecided: bool = False  # It has not had its decision yet.
    waiting: Attempt | None = None  # This attempt is waiting out the pause.
    failures: Failures = Failures()
    first_factor: FirstFactor | None = None

    @property
    def expects_attempt(self) -> bool:
        return self.is_undecided and self.waiting is None


# Inputs. A reader sends `Arrived`, then one `Attempt`, then `Left`.


class Arrived(Value):
    pass


class StillThere(Value):
    seen_at: float


class SightLost(Value):
    """The reader can no longer tell whether the credential is there."""


class Left(Value):
    """The credential was taken away, or the reader died."""


class PanelAnswered(Value):
    """The panel took the number from a `SendCard`, or else it was withdrawn for this reason."""

    decision: Decision
    reason: str | None


Input = Arrived | Attempt | StillThere | SightLost | Left | PanelAnswered


# Effects. They must be carried out in order. `Sound` is one too, and goes to the door's machine.


class Admit(Value):
    """Unlock the door, and log the grant."""

    decision: Decision


class SendCard(Value):
    """Offer the panel this number for as long as `objection` finds nothing against it."""

    decision: Decision
    card: int


class Log(Value):
    kind: Literal["denied", "first-finger", "card-sent"]
    decision: Decision


class Show(Value):
    answer: Answer


class Announce(Value):
    """Tell whoever follows the decisions. This is the last effect of each one."""

    decision: Decision


Effect = Sound | Admit | SendCard | Log | Show | Announce
Result = tuple[Entry, list[Effect]]


def step(
    entry: Entry, happening: Input, now: float, situation: Situation, settings: DoorSettings
) -> Result:
    """Returns the next state, and what must be done about it."""
    match happening:
        case Arrived():
            entry, effects = _drop_waiting(entry, "late")
            return replace(entry, is_present=True, is_undecided=True), effects
        case Attempt():
            return _hear_attempt(entry, happening, now, situation, settings)
        case StillThere(seen_at):
            if entry.waiting and _proves_presence(entry, seen_at, now, settings):
                return _decide(entry, entry.waiting, now, situation)
            return entry, []
        case SightLost():
            return _drop_waiting(entry, "late")
        case Left():
            entry, effects = _drop_waiting(entry, "slowed")
            return replace(entry, is_present=False, is_undecided=False), effects
        case _:
            return entry, _after_panel(happening)


def objection(sent: SendCard, situation: Situation) -> str | None:
    """Says why a card number that still waits for the panel must no longer go, if it must not."""
    person, _ = _holder(sent.decision.attempt, situation)
    if reason := _check_rights(person, situation):
        return reason
    assert person and sent.decision.credential
    if _card_for_panel(person, sent.decision.credential, situation) != sent.card:
        return "no-card"
    return None


def _hear_attempt(
    entry: Entry, attempt: Attempt, now: float, situation: Situation, settings: DoorSettings
) -> Result:
    if not entry.expects_attempt:
        return entry, []
    person, credential = _holder(attempt, situation)
    if attempt.outcome == "enrolling":
        entry, effects = _refuse(entry, Decision(attempt, "enrolling", person, credential))
    elif attempt.outcome == "unusable":
        entry, effects = _refuse(entry, Decision(attempt, "unusable"))
    elif now - attempt.seen_at > MAX_SIGHTING_AGE:
        entry, effects = _refuse(entry, Decision(attempt, "late"))
    elif _proves_presence(entry, attempt.seen_at, now, settings):
        entry, effects = _decide(entry, attempt, now, situation)
    else:
        entry, effects = replace(entry, waiting=attempt), []
    if credential and credential.duress:
        return entry, [Sound("duress"), *effects]
    return entry, effects


def _proves_presence(entry: Entry, seen_at: float, now: float, settings: DoorSettings) -> bool:
    """A sighting counts if it is recent, and was made after the end of any pause."""
    pause_ends_at = entry.failures.pause_ends_at(settings.max_pause_seconds)
    return min(seen_at, now) >= pause_ends_at and now - seen_at <= MAX_SIGHTING_AGE


def _drop_waiting(entry: Entry, reason: str) -> Result:
    if entry.waiting is None:
        return entry, []
    return _refuse(entry, Decision(entry.waiting, reason))


def _decide(entry: Entry, attempt: Attempt, now: float, situation: Situation) -> Result:
    if not situation.in_service:
        return _refuse(entry, Decision(attempt, "out-of-service"))
    rules = situation.roster.rules
    person, credential = _holder(attempt, situation)
    if attempt.outcome != "match" or person is None or credential is None:
        return _count_failure(entry, Decision(attempt, "stranger"), now)
    if not attempt.live and rules.liveness != "log-only":
        return _count_failure(entry, Decision(attempt, "not-live", person, credential), now)
    if reason := _check_rights(person, situation):
        return _refuse(entry, Decision(attempt, reason, person, credential))
    if rules.two_fingers:
        first = entry.first_factor
        if first is None or not first.is_completed_by(person, credential, now):
            entry = replace(entry, first_factor=FirstFactor(person.uuid, credential, now))
            return _refuse(entry, Decision(attempt, "second-finger", person, credential))
        entry = replace(entry, first_factor=None)
        if first.credential.duress:
            credential = first.credential
    decision = Decision(attempt, None, person, credential)
    if situation.panel_accepts is None:
        return _accept(entry, decision, [Admit(decision), Show("granted")])
    card = _card_for_panel(person, credential, situation)
    if card is None:
        return _refuse(entry, replace(decision, reason="no-card"))
    sending: list[Effect] = [SendCard(decision, card), Log("card-sent", decision)]
    return _accept(entry, decision, [*sending, Show("hold-still")])


def _holder(attempt: Attempt, situation: Situation) -> tuple[Person | None, Credential | None]:
    return situation.roster.holder(attempt.label or "") or (None, None)


def _check_rights(person: Person | None, situation: Situation) -> str | None:
    """Says why this person may not come in now. Every way in passes through here."""
    if not situation.in_service:
        return "out-of-service"
    if person is None:
        return "removed"
    return refusal(person, situation.roster.rules, situation.door, situation.moment)


def _card_for_panel(person: Person, credential: Credential, situation: Situation) -> int | None:
    """With no usable duress number the usual one goes, since a refusal would give them away."""
    cards = [person.duress_card, person.card] if credential.duress else [person.card]
    for card in cards:
        if card is not None and situation.panel_accepts and situation.panel_accepts(card):
            return card
    return None


def _accept(entry: Entry, decision: Decision, effects: list[Effect]) -> Result:
    entry = replace(entry, is_undecided=False, waiting=None, failures=Failures())
    return entry, [*effects, Announce(decision)]


def _count_failure(entry: Entry, decision: Decision, now: float) -> Result:
    entry, effects = _refuse(replace(entry, failures=entry.failures.plus_one(now)), decision)
    if entry.failures.are_repeated:
        return entry, [Sound("repeated-failures"), *effects]
    return entry, effects


def _refuse(entry: Entry, decision: Decision) -> Result:
    effects: list[Effect]
    if decision.reason == "enrolling" and decision.person is None:
        # This is the finger that is being enrolled, so nobody was turned away.
        effects = [Show("try-again" if decision.attempt.advice else "next")]
    elif decision.reason == "second-finger":
        effects = [Log("first-finger", decision), Show("next")]
    elif decision.reason in ("unusable", "late", "slowed"):
        effects = [Log("denied", decision), Show("try-again")]
    else:
        effects = [Log("denied", decision), Show("denied")]
    return replace(entry, is_undecided=False, waiting=None), [*effects, Announce(decision)]


def _after_panel(answer: PanelAnswered) -> list[Effect]:
    if answer.reason is None:
        return [Show("ready")]
    denial = Log("denied", replace(answer.decision, reason=answer.reason))
    return [denial, Show("try-again" if answer.reason == "not-taken" else "denied")]
