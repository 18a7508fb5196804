from contextlib import ExitStack

import pytest

from devices.needs import allows_realtime, require_bench
from devices.optics import Optics
from devices.owner import installed_door
from devices.webcam import MODELS


@pytest.fixture
def install(tmp_path):
    """Starts a new door with the named camera, and gives its owner."""
    require_bench()
    with ExitStack() as doors:

        def install(camera):
            door = installed_door(tmp_path, MODELS[camera], Optics(), realtime=allows_realtime())
            return doors.enter_context(door)

        yield install
