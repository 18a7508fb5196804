"""Placements as the door hears of them: `Placed`, one `Verdict`, `Lifted`, always in that order."""

from collections.abc import Callable
from random import Random
from typing import Literal

from veingate.reader.capture import Capture
from veingate.reader.glass_watcher import GlassWatcher
from veingate.reader.imager import Imager
from veingate.reader.jobs import Send
from veingate.reader.protocol import Lifted, Placed, Verdict
from veingate.vision.presence import PILOT

LIFT_FIRST = "Lift your finger, then lay it down again."


class Placements:
    """The only way to a `Capture` is from an empty glass, so a finger must lift between two."""

    def __init__(self, imager: Imager, watcher: GlassWatcher, send: Send, random: Random) -> None:
        self._imager, self._watcher, self._send, self.random = imager, watcher, send, random
        self._state: Literal["empty", "placed", "decided"] = "empty"

    def clear(
        self,
        outcome: Literal["unusable", "enrolling"] = "unusable",
        on_covered: Callable[[], None] = lambda: None,
    ) -> None:
        """Returns once the glass is empty. Whatever is found on it is refused unseen."""
        if self._state == "empty" and self._watcher.is_empty():
            return
        on_covered()
        self.note_arrival()
        self.abandon(outcome)
        self._watcher.await_lift()
        self.note_lift()

    def next(self) -> Capture:
        """Waits for a finger. Call it straight after `clear`."""
        watcher = self._watcher
        while True:
            is_sure = watcher.await_finger()
            assert watcher.glass is not None
            glass = None if is_sure else watcher.glass
            capture = Capture(self._imager, watcher.response, self.random, glass)
            if is_sure or not capture.is_false_alarm():
                self.note_arrival()
                return capture
            self._imager.show(PILOT)

    def decide(self, verdict: Verdict) -> None:
        assert self._state == "placed"
        self._state = "decided"
        self._send(verdict)
        self._imager.show(PILOT)

    def abandon(self, outcome: Literal["unusable", "enrolling"], advice: str = LIFT_FIRST) -> None:
        """Gives a placement that was cut short the verdict that it is owed, if there is one."""
        if self._state == "placed":
            now = self._imager.clock.monotonic()
            self.decide(Verdict(outcome=outcome, seen_at=now, advice=advice))

    def note_lift(self) -> None:
        if self._state == "decided":
            self._state = "empty"
            self._send(Lifted())

    def note_arrival(self) -> None:
        if self._state == "empty":
            self._state = "placed"
            self._send(Placed())
