"""A finger that was enrolled on one reader, as other readers and cheap cameras see it."""

import cv2
import numpy as np
import pytest

from veingate import Recognizer, UnusableImage
from veingate.simulator.fingers import capture
from veingate.vision.frame import view_of

PEOPLE = range(30)


@pytest.fixture(scope="module")
def recognizer():
    recognizer = Recognizer()
    for seed in PEOPLE:
        recognizer.enrol(str(seed), [capture(seed, pose) for pose in range(2)])
    return recognizer


def elsewhere(frame, scale, shift=0.0):
    """At another scale and tone, and moved along by a share of the frame."""
    height, width = frame.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 0, scale)
    matrix[0, 2] += shift * width
    moved = cv2.warpAffine(frame, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return (230 * (cv2.GaussianBlur(moved, (0, 0), 2) / 255) ** 0.8).astype(np.uint8)


def as_jpeg(frame):
    packed = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 50])[1]
    return cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE)


def grainy(frame):
    noise = np.random.default_rng(int(frame.sum())).normal(0, 8, frame.shape)
    return (frame + noise).clip(0, 255).astype(np.uint8)


CAMERAS = {
    "smaller": lambda frame: elsewhere(frame, 0.75, 0.05),
    "larger": lambda frame: elsewhere(frame, 1.3, -0.08),
    "cropped": lambda frame: frame[:, frame.shape[1] // 5 :],
    "jpeg": as_jpeg,
    "blurred": lambda frame: cv2.GaussianBlur(frame, (0, 0), 3),
    "grainy": grainy,
}


@pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)
def test_another_camera_knows_enrolled_fingers_and_no_others(recognizer, camera):
    for seed in range(4):
        assert recognizer.identify(camera(capture(seed, 2))).label == str(seed)
        assert recognizer.identify(camera(capture(100 + seed, 2))) is None


@pytest.mark.parametrize(("scale", "mirrored"), [(0.8, True), (1.0, False), (1.25, True)])
def test_a_survey_finds_the_scale_and_the_mirroring(recognizer, scale, mirrored):
    frame = elsewhere(capture(3, 2), scale)
    found = recognizer.survey(frame[::-1] if mirrored else frame)
    assert (found.label, found.mirrored) == ("3", mirrored)
    assert found.scale == pytest.approx(scale, rel=0.07)


def test_a_survey_mirrors_across_a_finger_that_points_down():
    recognizer = Recognizer(tip="down")
    recognizer.enrol("ana", [np.rot90(capture(1), -1)])
    assert recognizer.survey(np.rot90(capture(1, 1)[::-1], -1)).mirrored


def test_only_a_survey_takes_a_mirrored_finger_and_it_takes_no_stranger(recognizer):
    assert recognizer.identify(capture(3, 2)[::-1]) is None
    assert recognizer.survey(capture(100)) is None
    with pytest.raises(UnusableImage, match="No finger"):
        recognizer.survey(np.full((240, 320), 255, np.uint8))


def test_a_grainy_border_is_left_out_of_the_view():
    frame = np.pad(capture(1), 100, constant_values=200)
    frame = (frame + np.random.default_rng(0).normal(0, 1.5, frame.shape)).clip(0, 255)
    assert (view_of(frame.astype(np.uint8), "right").image[[0, -1]] < 190).all()
