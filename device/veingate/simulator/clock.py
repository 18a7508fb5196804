"""A clock for running the rig faster than life."""


class VirtualClock:
    """Time passes only in `sleep`, which returns at once. For use by one thread."""

    def __init__(self, start: float = 1000.0) -> None:
        self._now = start

    def monotonic(self) -> float:
        return self._now

    def sleep(self, seconds: float, /) -> None:
        self._now += seconds
