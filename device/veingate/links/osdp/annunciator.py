"""What the panel has asked of the lamp and the buzzer. Times are monotonic seconds."""

import math
from typing import NamedTuple

from veingate.hardware.signals import Indicators

DARK = Indicators()


class Blink(NamedTuple):
    on: Indicators
    off: Indicators = DARK
    on_seconds: float = 1.0
    off_seconds: float = 0.0
    since: float = 0.0
    until: float = math.inf

    def at(self, now: float) -> Indicators:
        period = self.on_seconds + self.off_seconds
        lit = period and max(now - self.since, 0.0) % period < self.on_seconds
        return self.on if lit else self.off


OVER = Blink(DARK, until=-math.inf)


class Annunciator:
    """The link's thread replaces whole fields, and the relay loop reads them."""

    def __init__(self) -> None:
        self.permanent = Blink(Indicators(red=True))
        self.temporary = self.buzzer = OVER

    def at(self, now: float) -> Indicators:
        temporary, buzzer = self.temporary, self.buzzer
        lamp = (temporary if now < temporary.until else self.permanent).at(now)
        return lamp._replace(buzzer=now < buzzer.until and buzzer.at(now).buzzer)
