"""A sense of time that can be replaced, so that the simulated rig can run faster than life."""

from typing import Protocol


class Clock(Protocol):
    """The `time` module fits this."""

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...
