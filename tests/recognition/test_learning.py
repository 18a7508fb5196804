"""A template follows its own finger a little way, and cannot be led to another."""

import numpy as np
import pytest

from recognition.changing import OTHER, changed
from veingate import Recognizer
from veingate.service.learning import KEPT
from veingate.simulator.fingers import capture


def enrolled(seed):
    recognizer = Recognizer()
    codes = [recognizer.sample(capture(seed, pose))[1] for pose in range(3)]
    recognizer.load("ana", codes)
    return recognizer, codes


def walk(recognizer, codes, seed):
    """Small steps from the finger to another, each learned if the door would learn it."""
    learned, shares = [], []
    for pose, share in enumerate(np.linspace(0, 1, 21), 3):
        image = changed(seed, share, pose)
        if recognizer.examine(image).worth_learning:
            learned = [*learned, recognizer.sample(image)[1]][-KEPT:]
            recognizer.load("ana", codes, learned)
            shares.append(share)
    return shares


@pytest.mark.parametrize("seed", [1, 2])
def test_small_steps_never_lead_to_an_impostors_finger(seed):
    recognizer, codes = enrolled(seed)
    shares = walk(recognizer, codes, seed)
    assert 0.2 < min(shares) < max(shares) < 0.8
    assert recognizer.identify(changed(seed, 1, 50)) is None
    assert recognizer.identify(capture(OTHER, 50)) is None
    assert recognizer.identify(capture(seed, 50)).label == "ana"


def test_a_changed_finger_scores_higher_once_it_has_been_learned():
    recognizer, codes = enrolled(1)
    later = changed(1, 0.65, 50)
    before = recognizer.examine(later).score
    walk(recognizer, codes, 1)
    assert recognizer.examine(later).score > before + 2


def test_even_an_impostors_own_samples_among_the_learned_do_not_admit_them():
    recognizer, codes = enrolled(1)
    recognizer.load("ana", codes, [recognizer.sample(capture(OTHER, pose))[1] for pose in (0, 1)])
    assert not any(recognizer.identify(capture(OTHER, pose)) for pose in range(6))
