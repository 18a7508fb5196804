"""All that differs between a real door and a simulated one."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol

from gpiozero import Factory

from veingate.api.ports import Condition, DoorControl, Entrance, Reader
from veingate.config import Config
from veingate.hardware.gpio import open_factory
from veingate.home import Home
from veingate.wall_clock import WallClock

ROOT = 0


class DoorRig(Protocol):
    @property
    def pin_factory(self) -> Factory: ...

    @property
    def clock(self) -> WallClock: ...

    @property
    def scene(self) -> Any:
        """What lies before the simulated camera at the start, or None if the camera is real."""

    @property
    def admin_uids(self) -> Collection[int]:
        """Those who are admins whatever their groups."""

    def handlers(
        self, door: DoorControl, entrance: Entrance, reader: Reader, condition: Condition
    ) -> Sequence[object]:
        """Those of the requests that only this rig takes."""


class RealRig:
    def __init__(self, home: Home, config: Config) -> None:
        self.pin_factory = open_factory()
        self.clock = WallClock(config.site.zone(), home.runtime)
        self.scene = None
        self.admin_uids = {ROOT}

    def handlers(
        self, door: DoorControl, entrance: Entrance, reader: Reader, condition: Condition
    ) -> Sequence[object]:
        return []
