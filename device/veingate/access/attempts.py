"""Attempts to come in, and what the door remembers from one to the next.

Times are seconds on a monotonic clock.
"""

import math
from typing import Any, Literal, Protocol

from veingate.access.people import Person
from veingate.values import Value

FREE_FAILURES = 5
FORGET_SECONDS = 120.0
SECOND_FINGER_SECONDS = 15.0


class Credential(Protocol):
    """Something that a person shows to a reader, such as an enrolled finger."""

    @property
    def name(self) -> str:
        """What the log calls it."""

    @property
    def duress(self) -> bool:
        """Whether showing it is a silent call for help."""


class Attempt(Value, kw_only=True):
    """What a reader made of the thing that it was shown."""

    outcome: Literal["match", "stranger", "unusable", "enrolling"]
    seen_at: float
    label: str | None = None  # The roster finds the credential and its holder by this.
    live: bool = False  # This is true if the reader found no sign of a fake.
    score: float | None = None
    advice: str = ""


class Decision(Value):
    attempt: Attempt
    reason: str | None  # This is a key of `decision.REASONS`, or None if they may come in.
    person: Person | None = None
    credential: Credential | None = None

    def log_detail(self, *, denied: bool) -> dict[str, Any]:
        """What the log keeps of this decision, beside the person."""
        detail: dict[str, Any] = {}
        if denied:
            detail["reason"] = self.reason
        if self.attempt.advice:
            detail["advice"] = self.attempt.advice
        if self.credential:
            detail["finger"] = self.credential.name
        if self.person and self.attempt.score is not None:
            detail["score"] = round(self.attempt.score, 2)
        if self.person and not self.attempt.live:
            detail["live"] = False
        if self.credential and self.credential.duress:
            detail["duress"] = True
        return detail


class Failures(Value):
    """The latest run of failed attempts. After a long run, each decision waits out a pause.

    A decision is delayed and never refused, so a passer-by cannot lock anybody out.
    """

    count: int = 0
    last_at: float = -math.inf

    @property
    def are_repeated(self) -> bool:
        return self.count >= FREE_FAILURES

    def plus_one(self, now: float) -> "Failures":
        if now - self.last_at >= FORGET_SECONDS:
            return Failures(1, now)
        return Failures(self.count + 1, now)

    def pause_ends_at(self, max_pause: float) -> float:
        if not self.are_repeated:
            return -math.inf
        return self.last_at + min(self.count - FREE_FAILURES + 1, max_pause)


class FirstFactor(Value):
    """A credential that was accepted at a door which asks for two."""

    person_uuid: str
    credential: Credential
    shown_at: float

    def is_completed_by(self, person: Person, second: Credential, now: float) -> bool:
        """Two different fingers of one person make a pair, if both are still enrolled."""
        return (
            person.uuid == self.person_uuid
            and second != self.credential
            and self.credential in person.fingers
            and now - self.shown_at <= SECOND_FINGER_SECONDS
        )
