"""The rig of `veingate run --sim`. No other module of the service imports the simulator."""

import os
from collections.abc import Sequence

from veingate.api.ports import Condition, DoorControl, Entrance, Reader
from veingate.api.sim import SimHandlers
from veingate.config import Config, default_config
from veingate.home import Home
from veingate.service.rigs import ROOT
from veingate.simulator.door import SimulatedDoor
from veingate.simulator.scene import Scene
from veingate.simulator.wall_clock import SimulatedClock
from veingate.store.keys import create_key


def install(home: Home) -> None:
    """Does what the installer does on a Pi. A database that has lost its key gets no other."""
    if not home.config.exists():
        home.config.write_text(default_config())
    if not home.database.exists():
        create_key(home.key)


class SimulatedRig:
    def __init__(self, home: Home, config: Config) -> None:
        self.door = SimulatedDoor(config.pins, home.runtime)
        self.pin_factory = self.door.factory
        self.clock = SimulatedClock(config.site.zone(), home.runtime)
        self.scene = Scene()
        self.admin_uids = {ROOT, os.getuid()}
        self._max_pause = config.door.max_pause_seconds

    def handlers(
        self, door: DoorControl, entrance: Entrance, reader: Reader, condition: Condition
    ) -> Sequence[object]:
        parts = self.door, self.clock, door, entrance, reader, condition
        return [SimHandlers(*parts, max_pause_seconds=self._max_pause)]
