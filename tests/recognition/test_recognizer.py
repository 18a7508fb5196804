"""`veingate.Recognizer`, as a program uses it."""

import cv2
import numpy as np
import pytest

from veingate import Recognizer, UnusableImage, VeingateError
from veingate.imagefile import read_image
from veingate.simulator.fingers import capture


def captures(seed, count=3):
    return [capture(seed, pose) for pose in range(count)]


def label_of(recognizer, image):
    match = recognizer.identify(image)
    return match and match.label


@pytest.fixture
def recognizer():
    recognizer = Recognizer()
    recognizer.enrol("ana", captures(1))
    recognizer.enrol("ben", captures(2, 1))
    return recognizer


def test_it_names_the_enrolled_and_nobody_else(recognizer):
    seen = [label_of(recognizer, capture(seed, 7)) for seed in range(1, 9)]
    assert seen == ["ana", "ben", *[None] * 6]
    assert Recognizer().identify(capture(1)) is None


def test_real_fingers(real_images):
    fingers = {
        subject.name: [read_image(file) for file in sorted(subject.glob("*/*"))]
        for subject in real_images.iterdir()
        if subject.is_dir()
    }
    recognizer = Recognizer()
    for name in "001", "002":
        recognizer.enrol(name, fingers[name][:3])
    seen = {
        name: {label_of(recognizer, image) for image in own[3:]} for name, own in fingers.items()
    }
    assert seen == {"001": {"001"}, "002": {"002"}, "003": {None}}


@pytest.mark.parametrize("degrees", [-45, 45])
def test_a_rolled_finger(recognizer, degrees):
    assert label_of(recognizer, capture(1, 4, roll_degrees=degrees)) == "ana"


def test_a_removed_finger_is_a_stranger_and_may_be_enrolled_again(recognizer):
    recognizer.remove("ana")
    assert label_of(recognizer, capture(1, 5)) is None
    assert label_of(recognizer, capture(2, 5)) == "ben"
    recognizer.enrol("eva", captures(1))
    assert recognizer.labels == ["ben", "eva"]


def test_a_refused_enrolment_changes_nothing(recognizer):
    refusals = {
        "already enrolled as 'ben'": [capture(2, 4), capture(2, 5)],
        "already enrolled as": [*captures(3), capture(2, 4)],
        "image 3 against the rest": [*captures(3, 2), capture(4)],
        "Image 2: No finger": [capture(3), np.zeros((480, 640), np.uint8)],
        "from 1 to 100": [],
        "as a list": capture(3),
    }
    for reason, images in refusals.items():
        with pytest.raises(VeingateError, match=reason):
            recognizer.enrol("ana", images)
    assert [label_of(recognizer, capture(seed, 6)) for seed in (1, 2, 3)] == ["ana", "ben", None]


def test_a_finger_that_could_be_either_of_two_people_is_refused(recognizer):
    recognizer.load("twin", [recognizer.sample(capture(1, 9))[1]])
    assert recognizer.identify(capture(1, 5)) is None


def test_the_threshold_rises_with_caution_the_gallery_and_the_frames(recognizer):
    def needed(recognizer, frames=1):
        finding = recognizer.examine(capture(1, 5), frames=frames)
        return finding.score - finding.margin

    usual, careful = Recognizer(), Recognizer(risk=1e-6)
    for alone in usual, careful:
        alone.enrol("ana", captures(1))
    assert needed(usual) < needed(recognizer) < needed(recognizer, 2) < needed(careful)


def test_a_kept_band_gives_the_same_code_and_a_damaged_one_a_clear_error():
    recognizer = Recognizer()
    band, code = recognizer.sample(capture(1))
    assert Recognizer().encode(band) == code
    with pytest.raises(VeingateError, match="damaged"):
        recognizer.encode(band[:-40])


def test_codes_of_one_version_stay_comparable():
    """If this fails, raise `LbpSvm.version`, so that doors rebuild their codes, and add it here."""
    recognizer = Recognizer()
    sketch = np.unpackbits(np.frombuffer(recognizer.sample(capture(1))[1], np.uint8, 32))
    recorded = {"lbp-svm/4": "1748737ec6078661b8c7b09c3c878738187381c67efe61791c5190d31889a1d8"}
    known = np.unpackbits(np.frombuffer(bytes.fromhex(recorded[recognizer.code_version]), np.uint8))
    assert np.count_nonzero(sketch != known) < 12


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (cv2.cvtColor(capture(1), cv2.COLOR_GRAY2BGR), "convert colour"),
        (capture(1) / 255, "must be uint8"),
        ("finger.png", "not str"),
        (capture(1)[:20, :20], "each side"),
    ],
)
def test_what_is_no_frame_is_named(recognizer, image, cause):
    with pytest.raises(VeingateError, match=cause):
        recognizer.identify(image)


@pytest.mark.parametrize("settings", [{"method": "lbp"}, {"tip": "north"}, {"risk": 0.5}])
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(VeingateError, match=next(iter(settings))):
        Recognizer(**settings)


def test_no_finger_is_an_unusable_image(recognizer):
    with pytest.raises(UnusableImage, match="No finger"):
        recognizer.identify(np.full((240, 320), 255, np.uint8))
