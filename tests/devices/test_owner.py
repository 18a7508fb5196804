"""An owner's first day with the installed door, in real time, judged by the relay's pin."""

import pytest

from harness import REAL_IMAGES, eventually
from veingate.hardware.pins import Pins
from veingate.imagefile import read_image
from veingate.simulator.fingers import capture

RELAY = Pins().relay
ENROLLED = 4  # captures of a finger: three samples and the trial


def captures(person):
    """Seven of one finger. They are synthetic where the real ones are not beside the checkout."""
    if REAL_IMAGES.is_dir():
        folder = REAL_IMAGES / f"{person:03}" / "left_index"
        return [read_image(folder / f"{number}.png") for number in range(1, 8)]
    return [capture(person, pose) for pose in range(7)]


@pytest.mark.parametrize("camera", ["webcam", "fast-mjpg"])
def test_an_owner_sets_up_a_door_that_opens_for_them_and_not_for_a_stranger(install, camera):
    ours, strangers, installers = captures(1), captures(2), captures(3)
    owner = install(camera)
    door, board = owner.door, owner.door.board

    door.run("clock", "set", "now")  # there may be no NTP here
    checks = {check["name"]: check["result"] for check in door.json("doctor")["checks"]}
    assert {checks[name] for name in ("GPIO", "camera", "LED 1", "LED 5")} == {"ok"}
    assert "failed" not in checks.values()
    status, said = owner.calibrate(installers[0])
    assert status == 0, said
    status, said = owner.enrol("ana", ours[:ENROLLED])
    assert status == 0, said
    assert board.history(RELAY) == []

    # A busy machine can spoil one placement, and then the owner tries again, as anyone would.
    assert any(owner.try_door(finger) for finger in ours[ENROLLED:]), door.events()
    eventually(lambda: board.history(RELAY) == [1, 0])

    def is_denied_as_a_stranger(finger):
        before = len(door.events("--kind", "denied"))
        assert owner.try_door(finger) is None
        denials = door.events("--kind", "denied")[before:]
        return "stranger" in [denial["detail"]["reason"] for denial in denials]

    assert any(map(is_denied_as_a_stranger, strangers[:3]))
    assert board.history(RELAY) == [1, 0]

    status = door.status()
    assert status["faults"] == status["attention"] == door.events("--kind", "alarm") == []
    assert "Traceback" not in door.output.read_text()


def test_a_camera_whose_gain_stays_automatic_is_refused_with_the_cause(install):
    owner = install("automatic-gain")
    status, said = owner.calibrate(captures(3)[0])
    assert status == 1
    assert "automatic gain" in said
    assert owner.door.board.history(RELAY) == []
