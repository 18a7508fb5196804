"""Advice for a finger that lies badly, or that the picture cuts off."""

import cv2
import numpy as np
import pytest

from reader.booth import Booth, picture
from veingate import Recognizer, UnusableImage
from veingate.simulator.fingers import capture
from veingate.vision.posture import posture_advice
from veingate.vision.quality import usable_finger

X = np.linspace(0, 1, 640)


def warped(frame, *, narrowing=0.0, slant=0.0, down=0.0):
    columns, rows = np.meshgrid(np.arange(640.0), np.arange(480.0))
    rows = 240 + (rows - 240 - down - slant * (columns - 320)) / (1 - narrowing * X)
    return cv2.remap(frame, *np.float32([columns, rows]), cv2.INTER_LINEAR)


def bent(frame):
    """Its tip is nearer the lens, and out of the light."""
    return np.uint8(warped(frame, narrowing=-0.25) * np.interp(X, (0.7, 0.85), (1, 0.25)))


POSTURES = {
    "lifted": lambda frame: warped(frame, narrowing=0.35),
    "askew": lambda frame: warped(frame, slant=0.16),
    "to one side": lambda frame: warped(frame, down=85),
    "bent": bent,
}


@pytest.fixture
def real(real_images):
    return cv2.imread(str(real_images / "002/left_index/1.png"), cv2.IMREAD_GRAYSCALE)


@pytest.mark.parametrize("posture", POSTURES)
def test_each_bad_posture_gets_its_own_advice(real, posture):
    assert posture in posture_advice(usable_finger(POSTURES[posture](real), "right"))


def test_fingers_that_lie_well_get_none(real_images):
    frames = (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in real_images.rglob("*.png"))
    assert {posture_advice(usable_finger(frame, "right")) for frame in frames} == {""}


def test_a_picture_that_is_cropped_inside_the_finger_is_told_so(real):
    with pytest.raises(UnusableImage, match="cropped inside"):
        Recognizer().enrol("ana", [real[175:315]])


def test_the_door_gives_the_advice_only_when_the_finger_is_not_known():
    with Booth() as booth:
        booth.enrol("ana", 1)
        known, unknown = (
            booth.present(picture(POSTURES["askew"](capture(seed, roll_degrees=0))))
            for seed in (1, 2)
        )
    assert (known.label, known.advice) == ("ana", "")
    assert unknown.outcome == "stranger"
    assert "askew" in unknown.advice
