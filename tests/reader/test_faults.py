"""Camera and LED faults, and what `status` is told to look at."""

from dataclasses import replace

import pytest

from reader.booth import Booth
from veingate.reader.protocol import Health, Lifted, Placed, SelfTest, Template, Verdict
from veingate.simulator.build import Build
from veingate.simulator.leds import Led
from veingate.simulator.scene import Placement, Scene


def is_well(booth):
    return lambda: booth.health.reading and not booth.health.faults


@pytest.mark.parametrize("fault", ["hung", "unplugged", "frozen"])
def test_a_camera_fault_is_reported_and_recovered_from(booth, fault):
    booth.stage(camera_fault=fault)
    booth.until(lambda: booth.health.faults, within=3)
    assert not booth.health.reading
    booth.wait(3)
    booth.stage(camera_fault=None)
    booth.until(is_well(booth), within=5)
    assert booth.present(1).label == "ana"


@pytest.mark.parametrize("arrives", ["before", "during"])
def test_a_finger_on_the_glass_through_a_camera_fault_must_lift(booth, arrives):
    if arrives == "before":
        booth.stage(placement=Placement(finger=1))
        booth.hear(Placed, 0)
    booth.stage(camera_fault="unplugged")
    booth.until(lambda: booth.health.faults)
    booth.stage(placement=Placement(finger=1))
    booth.stage(camera_fault=None)
    booth.wait(4)
    assert [verdict.outcome for verdict in booth.all(Verdict)] == ["unusable"]
    assert not booth.all(Lifted)
    booth.lift()
    assert booth.present(1).label == "ana"


def test_it_starts_without_a_camera():
    with Booth(scene=Scene(camera_fault="unplugged")) as booth:
        assert "unplugged" in booth.health.faults[0]
        booth.stage(camera_fault=None)
        booth.until(is_well(booth), within=5)


@pytest.mark.parametrize("led", range(5))
def test_with_one_dead_led_people_get_in_and_paper_does_not(booth, led):
    booth.stage(dead_leds=(led,))
    booth.until(lambda: booth.health.faults, within=3)
    assert booth.health.faults[0].startswith(f"LED {led + 1} ")
    verdict = booth.present(1)
    assert (verdict.label, verdict.live) == ("ana", True)
    assert not booth.present(1, fake="paper").live
    booth.stage(dead_leds=())
    booth.until(is_well(booth), within=5)


@pytest.mark.parametrize("dead", [(1, 3), (0, 1, 2), (0, 1, 2, 3, 4)])
def test_with_more_dead_leds_nothing_counts_as_live(booth, dead):
    booth.stage(dead_leds=dead)
    booth.until(lambda: booth.health.faults, within=6)
    booth.stage(placement=Placement(finger=1))
    booth.wait(4)
    assert not any(verdict.live for verdict in booth.all(Verdict))
    booth.stage(dead_leds=(), placement=None)
    booth.until(is_well(booth), within=5)
    booth.wait(0.5)
    assert booth.present(1).live


def test_a_fading_led_needs_attention_and_is_allowed_for(booth, monkeypatch):
    fading, seconds_lit = booth.rig.factory.pin(16)._led, Led.seconds_lit
    monkeypatch.setattr(
        Led,
        "seconds_lit",
        lambda led, *span: seconds_lit(led, *span) * (0.5 if led is fading else 1),
    )
    booth.stage(ambient=1)  # makes the rig draw its picture afresh
    booth.until(lambda: booth.health.attention)
    assert booth.health.attention[0].startswith("LED 3 has faded to 5")
    assert booth.present(1).live


def test_late_pulses_raise_no_fault_and_are_taken_for_no_finger(monkeypatch):
    rough = Build(stalls_a_second=30, stall=0.002)
    monkeypatch.setattr(Build, "from_seed", lambda seed: rough)
    with Booth() as booth:
        booth.wait(40)
        assert not booth.all(Placed)
        assert {(*health.faults, *health.attention) for health in booth.all(Health)} == {()}


def test_dirty_glass_needs_attention_until_it_is_wiped(booth):
    booth.stage(dirt=0.15)
    booth.until(lambda: booth.health.attention)
    assert "dirty" in booth.health.attention[0]
    booth.stage(dirt=0)
    booth.until(lambda: not booth.health.attention)


def test_real_hardware_needs_attention_until_it_is_calibrated():
    with Booth(as_real=True) as booth:
        assert "not been calibrated" in booth.health.attention[0]
        booth.calibrate()
        assert booth.health.attention == []


def test_a_damaged_calibration_is_set_aside():
    with Booth(calibration=b"\x01junk") as booth:
        assert "veingate calibrate" in booth.health.attention[0]
        assert booth.present(1).live


def test_an_unreadable_template_is_left_out_and_counted(booth):
    booth.gallery.load([Template("bo", [b"short"], [])])
    assert booth.present(1).label == "ana"
    booth.until(lambda: booth.health.attention)
    assert "cannot be read: 1" in booth.health.attention[0]
    booth.gallery.forget(["bo"])
    booth.until(lambda: not booth.health.attention)


def test_the_self_test_names_what_is_broken(booth):
    def failures():
        report = booth.result(booth.start(SelfTest())).report
        failed = [check["name"] for check in report["checks"] if not check["ok"]]
        assert report["ok"] == (not failed)
        return failed

    assert failures() == []
    booth.stage(dead_leds=(1,))
    assert failures() == ["LED 2"]
    booth.stage(camera_fault="unplugged")
    assert failures() == ["camera"]


class Wrapped:
    def __init__(self, source):
        self.source, self.open, self.close = source, source.open, source.close


class EarlyStamps(Wrapped):
    """As a USB camera's are, where the driver allows a margin."""

    def grab(self, timeout, wanted):
        frame = self.source.grab(timeout)
        return replace(frame, exposed_at=frame.exposed_at - 0.022)


class HalfRate(Wrapped):
    def grab(self, timeout, wanted):
        self.source.grab(timeout)
        return self.source.grab(timeout)


class Lossy(Wrapped):
    grabs = 0

    def grab(self, timeout, wanted):
        self.grabs += 1
        if self.grabs % 7 == 0:
            self.source.grab(timeout)
        return self.source.grab(timeout)


@pytest.mark.parametrize("camera", [EarlyStamps, HalfRate, Lossy])
def test_a_camera_with_other_timing_works_and_is_quick_once_calibrated(camera):
    with Booth(wrap=camera) as booth:
        booth.enrol("ana", 1)
        assert booth.present(1).live
        assert booth.calibrate().report["challenge"]
        assert booth.present(1).live
        assert booth.seconds < 0.55
