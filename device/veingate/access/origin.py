"""Where a backup comes in the history of a door."""

from veingate.values import Value


class Undone(Value):
    """A run of one door's events whose changes a restore took back."""

    log: str
    first: int
    last: int


class Origin(Value):
    """Which door made a backup, and when. Release 0.1.0 left this out."""

    log: str
    time: float | None
    last: int = 0  # the number of its latest event
    inherited: dict[str, int] = {}  # as in the log's `Chain`
    undone: list[Undone] = []  # likewise

    def lineage(self) -> dict[str, int]:
        """How far into each door's history this backup reaches."""
        return self.inherited | {self.log: self.last}
