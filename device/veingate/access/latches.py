"""What a door must remember through a restart, until an admin ends it."""

from veingate.values import Value

# These two stand among the uncleared alarms, until an admin has seen them.
COPY_LOST = "unsaved-lost"
UNCLEAN_STOP = "unclean-stop"


class Latches(Value):
    lockdown: bool = False
    tampered: bool = False
    uncleared: frozenset[str] = frozenset()  # alarms since an admin last cleared them

    def __or__(self, other: "Latches") -> "Latches":
        return Latches(
            self.lockdown or other.lockdown,
            self.tampered or other.tampered,
            self.uncleared | other.uncleared,
        )
