"""A lit part of the holder is never taken for a finger."""

from dataclasses import replace

import numpy as np
import pytest

from veingate import Recognizer, UnusableImage
from veingate.reader.gallery import SharedGallery
from veingate.reader.protocol import ReaderSettings, Template
from veingate.simulator.fingers import capture
from veingate.simulator.holders import HOLDERS
from veingate.vision.band import pack_band
from veingate.vision.finger import locate

EMPTY = np.full((480, 640), 6, np.uint8)
HAND_CUT = HOLDERS["hand-cut wall"]


def label_of(recognizer, image):
    match = recognizer.identify(image)
    return match and match.label


@pytest.mark.parametrize("kind", HOLDERS)
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_only_the_finger_beside_it_counts_from_the_first_image(kind, seed):
    part, recognizer = HOLDERS[kind], Recognizer()
    recognizer.enrol("ana", [part.beside(capture(1), seed)])
    seen = [label_of(recognizer, part.beside(capture(person, 4), seed)) for person in (2, 3, 4, 1)]
    assert seen == [None, None, None, "ana"]
    with pytest.raises(UnusableImage):
        recognizer.identify(part.beside(EMPTY, seed))


def test_what_is_known_of_the_holder_outlasts_a_restart():
    recognizer, restarted = Recognizer(), Recognizer()
    recognizer.enrol("ana", [HAND_CUT.beside(capture(1, pose), 1) for pose in range(3)])
    assert restarted.identify(HAND_CUT.beside(EMPTY, 1)) is None
    restarted.import_rig(recognizer.export_rig())
    with pytest.raises(UnusableImage):
        restarted.identify(HAND_CUT.beside(EMPTY, 1))


def wall_for_finger(frame):
    """As if the edge finder had preferred the wall."""
    finger = locate(frame, "right")
    return replace(finger, **vars(replace(finger.rival, rival=finger)))


def test_a_wall_that_was_enrolled_admits_nobody_and_is_set_aside_once_it_has_stayed_put():
    recognizer = Recognizer()
    recognizer.enrol("ana", [wall_for_finger(HAND_CUT.beside(capture(1), 1))])
    assert recognizer.identify(HAND_CUT.beside(EMPTY, 1)) is None
    for person in 2, 3, 4:
        assert recognizer.identify(wall_for_finger(HAND_CUT.beside(capture(person), 1))) is None
    assert recognizer.set_aside == ["ana"]
    recognizer.enrol("ana", [wall_for_finger(HAND_CUT.beside(capture(1), 1))])
    assert recognizer.set_aside == []
    assert label_of(recognizer, HAND_CUT.beside(capture(1, 4), 1)) == "ana"


def test_a_stored_sample_of_a_straight_wall_matches_nothing_and_is_set_aside():
    finger, gallery = locate(capture(1), "right"), SharedGallery(ReaderSettings())
    top, bottom = (np.full(320, row, np.float32) for row in (70, 170))
    wall = replace(finger, top=top, bottom=bottom)
    gallery.load([Template("ana/right-index", [gallery.reencode(pack_band(wall)).code], [])])
    assert gallery.examine(finger).match is None
    assert gallery.set_aside == ["ana/right-index"]
    gallery.forget(["ana/right-index"])
    assert gallery.set_aside == []
