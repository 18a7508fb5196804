import itertools
import signal

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("harness")

from harness import REAL_IMAGES, Door  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
Door.forks_commands = True


@pytest.fixture
def make_door(tmp_path):
    """Makes doors that are not started yet, from the text of their configuration."""
    doors, numbers = [], itertools.count()

    def make(config=None):
        doors.append(Door(tmp_path / f"door{next(numbers)}", config))
        return doors[-1]

    yield make
    for door in doors:
        door.stop(signal.SIGKILL)
        assert not door.output.exists() or "Traceback" not in door.output.read_text()


@pytest.fixture
def door(make_door):
    return make_door().start()


@pytest.fixture
def real_images():
    if not REAL_IMAGES.is_dir():
        pytest.skip("the mmcbnu captures are not beside the checkout")
    return REAL_IMAGES
