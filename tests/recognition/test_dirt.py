"""Dirt on the glass admits no stranger, refuses no owner, and is learned from no stranger."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from veingate import Recognizer, VeingateError
from veingate.simulator.fingers import capture
from veingate.simulator.grime import KINDS

SPOTS = KINDS["spots"]


def nudged(frame, right=0, down=0, degrees=0, zoom=1):
    matrix = cv2.getRotationMatrix2D((320, 240), degrees, zoom)
    matrix[:, 2] += right, down
    return cv2.warpAffine(frame, matrix, (640, 480), borderMode=cv2.BORDER_REPLICATE)


def with_people(scene, count=5):
    recognizer = Recognizer()
    for seed in range(1, count + 1):
        recognizer.enrol(str(seed), [scene(capture(seed))])
    return recognizer


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("nudge", [(), (12, -18), (-6, 5, 1.5), (4, 4, 0, 1.02)])
def test_dirt_that_was_there_at_enrolment_admits_no_stranger(kind, nudge):
    grime = KINDS[kind]
    recognizer = with_people(grime.over, 1)
    strangers = (nudged(grime.over(capture(seed)), *nudge) for seed in range(2, 8))
    assert not any(map(recognizer.identify, strangers))


@pytest.mark.parametrize("scene", [np.asarray, SPOTS.over], ids=["clean", "dirty"])
def test_a_finger_that_lies_just_where_it_lay_is_admitted(scene):
    noise = np.random.default_rng(0).normal(0, 2, (480, 640))
    again = np.uint8((capture(1) + noise).clip(0, 255))
    assert with_people(scene, 1).identify(scene(again)).label == "1"


@pytest.mark.parametrize("nudge", [(), (10, -8)])
def test_dirt_that_several_people_have_shown_is_taken_out_even_after_a_nudge(nudge):
    taught, untaught = with_people(np.asarray), with_people(np.asarray)
    for seed in [2, 3, 4, 5] * 2:
        taught.identify(SPOTS.over(capture(seed, 1)))
    probe = nudged(SPOTS.over(capture(1, 4)), *nudge)
    assert taught.identify(probe).score > untaught.examine(probe).score + 1


def test_dirt_is_learned_as_it_comes_and_forgotten_once_wiped():
    recognizer = with_people(np.asarray)
    assert recognizer._rig.dirt.shade is None
    for scene in SPOTS.over, np.asarray:
        for pose in 1, 2:
            for seed in range(1, 6):
                assert recognizer.identify(scene(capture(seed, pose))).label == str(seed)
        assert (recognizer._rig.dirt.shade is None) == (scene is np.asarray)


def test_nothing_of_a_stranger_is_kept():
    recognizer = with_people(SPOTS.over)
    exported, rig = recognizer.export_rig(), recognizer._rig
    for pose in range(6):
        assert recognizer.identify(SPOTS.over(capture(20, pose))) is None
    assert recognizer.export_rig() == exported
    assert recognizer._rig.dirt is rig.dirt
    assert recognizer._rig.witnesses.items() <= rig.witnesses.items()


def test_nothing_of_a_removed_finger_is_kept():
    recognizer = with_people(SPOTS.over, 3)
    recognizer.remove("3")
    assert recognizer._rig.dirt.shade is None
    assert "3" not in recognizer._rig.dirt.details | recognizer._rig.witnesses


def test_threads_may_identify_while_the_dirt_is_learned():
    recognizer, seeds = with_people(np.asarray), [1, 2, 3, 4, 5, 20] * 4
    with ThreadPoolExecutor(4) as pool:
        matches = list(pool.map(recognizer.identify, (SPOTS.over(capture(n, 1)) for n in seeds)))
    assert [match and match.label for match in matches] == ["1", "2", "3", "4", "5", None] * 4


@pytest.mark.parametrize("damage", [lambda good: good[:-1], lambda good: b"\x09" + good[1:], str])
def test_a_damaged_export_is_refused_and_changes_nothing(damage):
    recognizer = Recognizer()
    good = recognizer.export_rig()
    with pytest.raises(VeingateError, match=r"damaged|export_rig"):
        recognizer.import_rig(damage(good))
    assert recognizer.export_rig() == good
