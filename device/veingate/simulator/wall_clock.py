"""A wall clock that can be made to jump, or to lose its time server."""

from veingate.errors import VeingateError
from veingate.wall_clock import WallClock

LAST_TIME = 2**33


class SimulatedClock(WallClock):
    _skew = 0.0
    _has_time_server = True

    def time(self) -> float:
        return super().time() + self._skew

    def system_source(self) -> str | None:
        return "simulator" if self._has_time_server else None

    def jump(self, seconds: float) -> None:
        if not 0 < self.time() + seconds < LAST_TIME:
            raise VeingateError("That would take the clock before 1970, or too far ahead.")
        self._skew += seconds
        self.refresh()

    def set_trusted(self, trusted: bool) -> None:
        self._forget()
        self._has_time_server = trusted
        self.refresh()

    def _adopt(self, boot_time: float) -> None:
        self._skew = 0.0
        super()._adopt(boot_time)
