"""`calibrate` and `watch`."""

import functools
import json
import os
import pty
import signal

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from harness import eventually
from reader.booth import SMALL, Booth
from veingate.api.sim import SimScene
from veingate.hardware.source import Frame
from veingate.reader.protocol import Calibrate, EnrolLive, Progress, Watch
from veingate.simulator import fingers, optics
from veingate.simulator.build import Mounting
from veingate.simulator.scene import Placement, Scene
from veingate.vision.calibration import Calibration
from veingate.vision.geometry import Geometry
from veingate.vision.liveness import bell_falloff


def found(result):
    return {finding["name"]: finding for finding in result.report["findings"]}


def works(booth):
    verdict = booth.present(1)
    return (verdict.label, verdict.live) == ("ana", True)


@pytest.mark.parametrize(
    ("rotate", "wiring", "zones"),
    [
        (90, (0, 1, 2, 3, 4), "1, 2, 3, 4, 5"),
        (180, (4, 3, 2, 1, 0), "5, 4, 3, 2, 1"),
        (270, (1, 0, 2, 4, 3), "2, 1, 3, 5, 4"),
    ],
)
def test_a_turned_camera_and_crossed_wires_need_no_configuration(rotate, wiring, zones):
    with Booth(seed=3, mounting=Mounting(rotate), wiring=wiring) as booth:
        result = booth.calibrate()
        assert all(finding["ok"] for finding in found(result).values())
        assert found(result)["zones"]["detail"].endswith(zones)
        assert Calibration.decode(result.calibration).geometry.rotate == rotate
        booth.enrol("ana", 1)
        assert works(booth)


@pytest.mark.parametrize("exposure_us", [2100, 33_000])
def test_a_wrong_exposure_is_put_right(exposure_us):
    with Booth(camera=replace(SMALL, exposure_us=exposure_us)) as booth:
        calibration = Calibration.decode(booth.calibrate().calibration)
        assert 4000 <= calibration.exposure_us <= 11_000
        assert 0.2 <= calibration.level <= 0.45


@pytest.mark.parametrize("seed", range(5))
def test_the_tone_curve_is_measured_whatever_its_shape(seed):
    with Booth(seed=seed) as booth:
        measured, true = Calibration.decode(booth.calibrate().calibration).tone, booth.rig.tone
    greys = true.grey_of(true.target * np.geomspace(0.2, 2.5, 9))
    ratios = measured.light_of(greys) / true.light_of(greys)
    assert ratios / np.median(ratios) == pytest.approx(1, abs=0.1)


def test_an_exposure_that_the_camera_only_pretends_to_take_is_not_used():
    with Booth() as booth:
        result = booth.calibrate(opacity=5)
        calibration = Calibration.decode(result.calibration)
        assert calibration.exposure_us <= 1e6 * booth.rig.build.longest_exposure
        assert calibration.gain > 1.5
        assert all(finding["ok"] for finding in found(result).values())


def test_a_timeout_says_what_the_reader_saw(booth):
    nothing = booth.result(booth.start(Calibrate()), within=100)
    assert "stayed in plain sight" in nothing.reason
    booth.stage(placement=Placement(finger=1))
    covered = booth.result(booth.start(Calibrate()), within=100)
    assert "saw 0 of the 5 LEDs" in covered.reason


class WideLens:
    """The rig fills only a part of the picture, off its centre."""

    def __init__(self, source):
        self.source, self.open, self.close = source, source.open, source.close

    def grab(self, timeout, wanted):
        frame = self.source.grab(timeout)
        pixels = np.pad(frame.pixels, ((20, 140), (170, 50)), constant_values=6)
        return Frame(pixels, frame.exposed_at, frame.exposure_us)


def test_the_picture_is_cropped_to_the_finger():
    with Booth(wrap=WideLens) as booth:
        crop = Calibration.decode(booth.calibrate().calibration).geometry.crop
        assert crop == pytest.approx((170 / 540, 0.05, 490 / 540, 0.65), abs=0.1)
        assert booth.present(1).live


def test_recalibrating_keeps_the_view_that_people_were_enrolled_in():
    with Booth(mounting=Mounting(180)) as booth:
        task = booth.start(EnrolLive("ana", require_live=True))
        booth.prompt(task, "1 of 4")
        for pose in range(1, 5):
            booth.present(1, pose=pose)
        booth.load("ana", booth.result(task).samples)
        assert "kept" in found(booth.calibrate())["orientation"]["detail"]
        assert works(booth)


def test_a_wrong_view_is_corrected_if_an_enrolled_finger_proves_the_new_one():
    with Booth(mounting=Mounting(90)) as booth:
        booth.enrol("ana", 1)
        booth.calibrate(finger=1)
        assert works(booth)


@pytest.mark.parametrize("tip", ["right", "down"])
def test_a_finger_enrolled_elsewhere_shows_that_the_new_camera_is_mirrored_and_further_off(tip):
    with Booth(mounting=Mounting(mirror=True), wrap=WideLens, tip=tip) as booth:
        captures = [fingers.capture(1, pose) for pose in range(3)]
        booth.enrol("ana", [np.rot90(one, -(tip == "down")).copy() for one in captures])
        result = booth.calibrate(finger=1)
        assert "mirrored" in found(result)["enrolled finger"]["detail"]
        assert works(booth)


@pytest.mark.parametrize("tip", ["right", "left", "up", "down"])
@pytest.mark.parametrize("rotate", [0, 90])
def test_mirroring_a_view_flips_it_from_edge_to_edge(rotate, tip):
    view, sensed = (
        Geometry(rotate, False, (0.1, 0.2, 0.7, 0.9), tip),
        np.arange(200).reshape(10, 20),
    )
    assert np.array_equal(view.mirrored().arrange(sensed), view.arrange(sensed)[::-1])


@pytest.mark.parametrize(("halo", "seed"), [(0, 0), (0.1, 5), (1, 6), (200, 0)])
def test_leds_that_blind_the_camera_through_the_empty_glass_are_no_obstacle(
    monkeypatch, halo, seed
):
    """Through a clear pane, the camera sees each LED itself, and a halo of unknown strength."""
    soft_spots = optics.Optics.bare_glass.func

    def with_discs(self):
        soft = soft_spots(self)
        per_led = soft.passed[:, None] * soft.lobes * np.float32(halo)
        y, x = np.ogrid[:240, :320]
        for led, place in enumerate(np.linspace(0.19, 0.81, 5)):
            per_led[:, led][np.hypot(x - 320 * place, y - 120) < 5] = 7e4
        return optics.Subject(np.ones_like(soft.passed), per_led)

    monkeypatch.setattr(optics.Optics, "bare_glass", property(functools.cache(with_discs)))
    with Booth(seed=seed) as booth:
        booth.enrol("ana", 1)
        assert booth.present(1).label == "ana"
        assert all(finding["ok"] for finding in found(booth.calibrate()).values())
        assert works(booth)
        assert not booth.present(1, fake="paper").live
        assert (booth.health.faults, booth.health.attention) == ([], [])
        if halo <= 1:
            booth.stage(dead_leds=(3,))
            booth.until(lambda: booth.health.faults)
            assert works(booth)
            booth.stage(dead_leds=())
            booth.until(lambda: not booth.health.faults, within=5)


def test_a_rig_that_cannot_tell_a_finger_from_paper_says_so(booth):
    result = booth.calibrate(fake="paper", opacity=2)
    assert not result.report["challenge"]
    assert "veingate rules set --liveness log-only" in found(result)["light challenge"]["remedy"]
    assert "light challenge" in booth.health.attention[0]
    assert not booth.present(1, fake="paper").live


def test_a_calibration_that_fails_does_not_replace_one_that_works(booth):
    assert booth.calibrate().report["stored"]
    result = booth.calibrate(fake="paper", opacity=2)
    assert (result.calibration, result.report["stored"]) == (None, False)
    assert "calibrate --forget" in found(result)["result"]["remedy"]


def test_a_dead_led_stops_calibration_and_nothing_changes(booth):
    booth.stage(dead_leds=(2,))
    assert booth.calibrate().reason.startswith("LED 3")
    assert works(booth)


def test_the_calibration_holds_nothing_of_the_finger():
    def calibrated_with(finger):
        with Booth() as booth:
            return Calibration.decode(booth.calibrate(finger, opacity=1).calibration)

    one, other = calibrated_with(1), calibrated_with(2)
    backgrounds = [np.frombuffer(c.background, np.uint8).astype(int) for c in (one, other)]
    assert np.corrcoef(backgrounds)[0, 1] > 0.995
    assert len(one.encode()) < len(one.background) + 2500


def test_a_calibration_of_the_first_version_still_opens():
    stored = {
        "version": 1,
        "exposure_us": 10_000,
        "geometry": {"rotate": 0, "mirror": False, "crop": [0, 0, 1, 1], "tip": "right"},
        "pace": {"delay": 0.015, "hold": 1},
        "tone": {"black": 6, "gamma": 2.2},
        "level": 0.2,
        "gains": [0.06] * 5,
        "falloff": bell_falloff(np.linspace(0.1, 0.9, 5)).tolist(),
        "beam": 0.065,
        "spreads": [0.14],
        "tolerance": 0.12,
        "challenge": True,
        "background": bytes(120 * 160),
    }
    with Booth(calibration=msgspec.msgpack.encode(stored)) as booth:
        booth.enrol("ana", 1)
        assert works(booth)
        assert not any("calibrat" in note for note in booth.health.attention)


def test_watching_shows_the_edges_and_never_tires_the_leds(booth):
    booth.stage(placement=Placement(finger=1))
    booth.start(Watch(80, 24))
    booth.wait(45)
    assert not booth.lights.resting
    view = booth.all(Progress)[-1].data
    assert (view["width"], view["height"], view["advice"]) == (64, 48, "")
    edges = np.frombuffer(view["edges"], np.uint8).reshape(48, 64)
    assert edges[:24, 32].any()
    assert edges[24:, 32].any()


def lay(door, placement):
    door.ask(SimScene(Scene(placement=placement), ["placement"]))


def test_the_calibrate_command_stores_what_it_finds(door):
    door.add("ana", 1)
    process = door.spawn("calibrate", "--json")
    for prompt in process.stderr:
        if prompt.startswith(("Lay", "Lift")):
            lay(door, Placement(finger=2) if prompt.startswith("Lay") else None)
    assert json.loads(process.communicate()[0])["challenge"]
    assert door.restart().present(1)["granted"]
    assert "forgotten" in door.run("calibrate", "--forget")


def test_the_watch_command_in_a_pipe_and_in_a_terminal(door):
    lay(door, Placement(finger=1))
    assert "focus" in door.run("watch")
    assert json.loads(door.run("watch", "--once", "--json"))["quality"] > 0

    ours, theirs = pty.openpty()
    process = door.spawn("watch", stdout=theirs, env={**door.env, "TERM": "xterm-256color"})
    os.close(theirs)
    shown = bytearray()
    eventually(lambda: shown.extend(os.read(ours, 65536)) or b"Ctrl-C" in shown)
    assert "▀".encode() in shown
    process.send_signal(signal.SIGINT)
    with pytest.raises(OSError, match="Input/output"):
        while True:
            os.read(ours, 65536)
    os.close(ours)
    assert process.communicate()[1] == ""
    assert door.present(2)["reason"]
