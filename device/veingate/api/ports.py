"""What handlers need of the service, which lies above this package and so is not imported."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeVar

from veingate.access.attempts import Decision
from veingate.access.door import Door, Input
from veingate.api.call import Call
from veingate.api.status import DoorState, LinkStatus
from veingate.feed import Feed
from veingate.hardware.signals import Signal
from veingate.reader import protocol

Answer = TypeVar("Answer")


class DoorControl(Protocol):
    """The relay loop. `apply` may be used only by work that was given to `call`."""

    door: Door
    drives_relay: bool
    lockdowns_ordered: int
    alarms_raised: int
    turns: Feed[float]

    def state(self) -> DoorState: ...

    def call(self, work: Callable[[], Answer]) -> Answer: ...

    def apply(self, happening: Input, cause: Callable[[], None] | None = None) -> None: ...

    def review_conditions(self) -> None: ...


class Outcome(NamedTuple):
    """A decision at the door, with the reader's verdict that led to it."""

    verdict: protocol.Verdict
    decision: Decision


class Entrance(Protocol):
    """What happens to a person at the reader."""

    outcomes: Feed[Outcome]

    @property
    def finger_down(self) -> bool: ...

    def signal(self, now: float) -> Signal: ...


class RunningReader(Protocol):
    """One life of the reader process."""

    @property
    def code_version(self) -> str: ...

    def run(
        self, job: protocol.Job, call: Call, on_progress: Callable[[protocol.Progress], None]
    ) -> protocol.Done:
        """Waits for a job, and cancels it if the caller goes. It may raise `JobFailed`."""

    def send(self, message: protocol.ToReader) -> None: ...

    def await_gallery(self, seconds: float) -> bool:
        """Waits until the reader has every stored finger, and says whether it has."""

    def trial(self) -> AbstractContextManager[Callable[[protocol.Template], None]]:
        """A function that shows the reader a finger not yet stored, which opens no door."""


class Reader(Protocol):
    """Whichever reader process is running."""

    health: protocol.Health
    changes: Feed[None]
    scene: Any  # None on real hardware

    @property
    def pid(self) -> int | None: ...

    def in_service(self) -> RunningReader: ...

    def restart(self) -> None:
        """Begins again from what is stored, and waits for that to be loaded."""

    def use_calibration(self, calibration: bytes | None) -> None: ...

    def stage(self, scene: Any) -> None: ...


class Condition(Protocol):
    """How the door as a whole is."""

    @property
    def is_ready(self) -> bool: ...

    @property
    def began_afresh(self) -> bool:
        """The database stands in for one that vanished, and nobody has been put in it yet."""

    def check_files(self) -> str | None:
        """Looks at the key and the database now, and says what a restart would find wrong."""

    def faults(self) -> list[str]: ...

    def attention(self, *, for_admin: bool) -> list[str]: ...

    def links(self) -> dict[str, LinkStatus]: ...
