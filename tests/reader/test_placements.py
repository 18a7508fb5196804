"""One placement, one verdict, and a lift before the next."""

import cv2
import numpy as np
import pytest

from reader.booth import Booth, picture
from reader.steering import steer
from veingate.hardware.lights import PILOT_LEVEL
from veingate.hardware.settings import CameraSettings
from veingate.reader.protocol import Health, Lifted, Placed, Verdict
from veingate.simulator.build import Build
from veingate.simulator.fingers import capture
from veingate.simulator.grime import KINDS
from veingate.simulator.scene import Placement, Scene


def story(booth):
    return [type(message) for message in booth.all(Placed | Verdict | Lifted)]


def test_a_finger_left_on_the_glass_is_decided_once_and_the_leds_rest(booth):
    assert booth.lay(1).label == "ana"
    booth.wait(6)
    assert story(booth) == [Placed, Verdict]
    assert max(booth.lights.levels) <= PILOT_LEVEL
    booth.lift()
    assert booth.present(2).outcome == "stranger"
    assert story(booth) == [Placed, Verdict, Lifted] * 2


def test_the_heartbeat_says_when_a_finger_was_last_seen(booth):
    booth.lay(1)
    booth.wait(1.2)
    assert booth.monotonic() - 1 < booth.health.finger_seen_at < booth.monotonic()
    lifted_at = booth.monotonic()
    booth.lift()
    booth.wait(1)
    assert booth.health.finger_seen_at is None
    assert all((health.finger_seen_at or 0) <= lifted_at for health in booth.all(Health))


def test_exchanging_the_finger_without_a_lift_earns_no_second_verdict(booth):
    assert booth.lay(2).outcome == "stranger"
    booth.stage(placement=Placement(finger=1))
    booth.wait(4)
    assert story(booth) == [Placed, Verdict]


@pytest.mark.parametrize("opacity", [0.5, 1, 2])
def test_a_known_finger_needs_no_more_than_seven_frames(booth, opacity):
    verdict = booth.lay(1, opacity=opacity)
    assert (verdict.outcome, verdict.live) == ("match", True)
    assert booth.seconds < 7 / 30  # of virtual time


@pytest.mark.parametrize("opacity", [0.5, 2])
def test_a_finger_that_is_there_at_the_start_must_lift_first(opacity):
    with Booth(scene=Scene(placement=Placement(finger=1, opacity=opacity))) as booth:
        booth.enrol("ana", 1)
        booth.wait(4)
        assert [verdict.outcome for verdict in booth.all(Verdict)] == ["unusable"]
        booth.lift()
        assert booth.present(1).label == "ana"


@pytest.mark.parametrize("shade", ["black", "white", "noise"])
def test_something_that_is_no_finger_gets_its_verdict(booth, shade):
    pixels = np.random.default_rng(0).integers(0, 256, (240, 320), np.uint8)
    pixels = {"black": pixels * 0, "white": pixels * 0 + 255, "noise": pixels}[shade]
    verdict = booth.present(picture(pixels))
    assert verdict.outcome in ("unusable", "stranger")
    assert booth.seconds < 4
    assert booth.present(1).label == "ana"


def test_a_finger_that_slides_in_is_not_judged_until_it_settles(booth):
    resting = capture(1, 3)
    for step in range(20, 0, -1):
        moved = cv2.warpAffine(
            resting, np.float32([[1, 0, -14 * step], [0, 1, 3 * step]]), (640, 480)
        )
        booth.stage(placement=Placement(finger=picture(moved)))
        booth.wait(1 / 30)
    assert story(booth) == [Placed]
    verdict = booth.lay(picture(resting))
    assert (verdict.label, verdict.live) == ("ana", True)
    assert booth.seconds < 0.6


def test_a_tap_gets_a_verdict_and_leaves_the_reader_ready(booth):
    booth.stage(placement=Placement(finger=1))
    booth.hear(Placed, 0)
    booth.stage(placement=None)
    booth.hear(Lifted, 0)
    assert booth.present(1).label == "ana"
    assert story(booth) == [Placed, Verdict, Lifted] * 2


@pytest.mark.parametrize("pause", [0.7, 1.5])
def test_a_placement_soon_after_a_tap_is_a_new_one(booth, pause):
    booth.stage(placement=Placement(finger=1))
    booth.hear(Placed, 0)
    booth.stage(placement=None)
    booth.wait(pause)
    assert "too soon" in booth.all(Verdict)[0].advice
    verdict = booth.present(1)
    assert (verdict.label, verdict.live) == ("ana", True)


def test_a_stranger_is_searched_for_at_most_as_often_as_the_risk_allows_for(booth, monkeypatch):
    allowed = []
    examine = booth.gallery._recognizer.examine
    monkeypatch.setattr(
        booth.gallery._recognizer,
        "examine",
        lambda finger, frames: allowed.append(frames) or examine(finger, frames=frames),
    )
    assert booth.present(2).outcome == "stranger"
    assert 0 < len(allowed) <= min(allowed)


def test_changing_daylight_is_no_finger_and_is_subtracted(booth):
    for ambient in (90, 0, 110):
        booth.stage(ambient=ambient)
        booth.wait(2)
    assert story(booth) == []
    verdict = booth.present(1)
    assert (verdict.label, verdict.live) == ("ana", True)


def test_exposure_control_evens_out_thin_and_thick_fingers():
    adjustments, errors = np.array([one for seed in range(4) for one in steer(seed, (0.5, 1, 2))]).T
    assert adjustments.max() <= 3
    assert np.median(errors) < 0.12
    assert errors.max() < 0.25


def test_a_grainy_cameras_looks_are_merged_for_a_second_try(monkeypatch):
    monkeypatch.setattr(Build, "from_seed", lambda seed: Build(noise=5))
    with Booth() as booth:
        grains, examine = [], booth.gallery.examine
        monkeypatch.setattr(
            booth.gallery,
            "examine",
            lambda seen: grains.append(np.diff(seen.image[100:140] * 1.0).std()) or examine(seen),
        )
        assert booth.present(2).live
    assert grains[1] < 0.6 * grains[0]


def test_a_fingers_shading_does_not_depend_on_the_levels_that_it_got(booth, monkeypatch):
    shadings, examine = [], booth.gallery.examine
    monkeypatch.setattr(
        booth.gallery,
        "examine",
        lambda seen: shadings.append(seen.stretch(4, 10)[1:3].mean(0)) or examine(seen),
    )
    shaded = np.uint8(capture(2) * np.linspace(1, 0.55, 640))
    assert booth.present(picture(shaded)).outcome == "stranger"
    ratios = shadings[1] / shadings[0]
    assert ratios / ratios.mean() == pytest.approx(1, abs=0.05)


def test_the_heartbeat_goes_on_through_a_slow_placement(booth):
    mark, began = len(booth.heard), booth.monotonic()
    booth.present(1, fake="frozen")
    assert len(booth.all(Health, mark)) >= booth.monotonic() - began


def test_real_captures_are_accepted_on_the_rig(real_images):
    def captures(subject):
        paths = (real_images / subject / "left_index" / f"{number}.png" for number in range(1, 8))
        return [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]

    with Booth() as booth:
        booth.enrol("001", captures("001")[:3])
        for subject, label in ("001", "001"), ("003", None):
            verdicts = [booth.present(picture(image)) for image in captures(subject)[3:]]
            assert [(verdict.label, verdict.live) for verdict in verdicts] == [(label, True)] * 4


@pytest.mark.parametrize(
    ("tip", "turns", "crop"),
    [
        ("right", 0, (0, 0, 1, 1)),
        ("right", 0, (0, 0.12, 1, 0.97)),
        ("down", 3, (0.15, 0, 0.98, 1)),
        ("left", 2, (0, 0.12, 1, 0.97)),
    ],
)
def test_dirt_in_an_enrolled_file_admits_no_stranger_whatever_the_framing(tip, turns, crop):
    def scoured(seed):
        frame = KINDS["scoured all over"].over(capture(seed))[40:-40]
        return np.ascontiguousarray(np.rot90(frame, turns))

    with Booth(camera=CameraSettings(crop=crop), tip=tip) as booth:
        booth.enrol("ana", [scoured(1)])
        verdicts = [booth.present(picture(scoured(seed))) for seed in range(2, 5)]
    assert {verdict.outcome for verdict in verdicts} == {"stranger"}
    assert max(verdict.margin for verdict in verdicts) < 0
