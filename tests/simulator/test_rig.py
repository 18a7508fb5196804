"""The rig, worked through the real LED and camera code, on a virtual clock."""

import tracemalloc

import cv2
import numpy as np
import pytest

from veingate import Recognizer
from veingate.hardware.camera import Camera
from veingate.hardware.lights import Lights
from veingate.hardware.pins import Pins
from veingate.hardware.settings import CameraSettings, LightSettings
from veingate.hardware.source import CameraError
from veingate.picture import Picture
from veingate.simulator.build import Mounting
from veingate.simulator.clock import VirtualClock
from veingate.simulator.fingers import capture
from veingate.simulator.rig import Rig
from veingate.simulator.scene import Placement, Scene
from veingate.vision.geometry import Geometry

EVEN, PILOT, DARK = [0.2] * 5, [0.04] * 5, [0] * 5
FINGER = Placement(finger=1, opacity=1.0)
MIDDLE = slice(200, 280)


class Bench:
    def __init__(self, settings=None, **options):
        settings = settings or CameraSettings()
        self.clock = VirtualClock()
        self.rig = Rig(Pins(), settings, clock=self.clock, **options)
        self.lights = Lights(self.rig.factory, Pins(), LightSettings(), self.clock.monotonic)
        self.camera = Camera(self.rig.source, settings, self.clock.monotonic)

    def stage(self, placement=None, **scene):
        self.rig.stage(Scene(placement=placement, **scene))
        return self

    def shot(self, levels):
        return self.camera.read(self.lights.set(levels)).pixels

    def light(self, levels):
        """The light along the finger, with the camera's response undone."""
        greys = np.median([self.shot(levels)[MIDDLE].mean(axis=0) for _ in range(3)], axis=0)
        return self.rig.tone.light_of(greys).clip(0)

    def lobe(self, led, level):
        """The place and width of one LED's light, as shares of the length."""
        light = self.light(level * np.eye(5)[led])
        along = np.linspace(0, 1, len(light))
        place = np.average(along, weights=light)
        return place, np.sqrt(np.average((along - place) ** 2, weights=light))


@pytest.fixture
def bench():
    benches = []

    def make(*arguments, **options):
        benches.append(Bench(*arguments, **options))
        return benches[-1]

    yield make
    for one in benches:
        one.lights.close()


def laid(pixels):
    return Placement(finger=Picture(*pixels.shape, pixels.tobytes()))


def test_the_box_is_dark_and_a_pilot_light_shows_an_arrival(bench):
    rig = bench()
    assert rig.shot(DARK).max() < 15
    bare = rig.shot(PILOT)[MIDDLE].mean()
    noise = np.random.default_rng(0).integers(256, size=(100, 90), dtype=np.uint8)
    for thing in FINGER, laid(noise), laid(0 * noise), laid(0 * noise + 255), laid(noise[:1, :1]):
        assert rig.stage(thing).shot(PILOT)[MIDDLE].mean() < bare / 2


@pytest.mark.parametrize("seed", range(4))
def test_light_through_a_finger_adds_up_and_follows_opacity_and_exposure(bench, seed):
    rig = bench(seed=seed).stage(FINGER)
    together = rig.light(EVEN)
    apart = sum(rig.light(0.2 * led) for led in np.eye(5))
    assert np.median(np.abs(apart / together - 1)) < 0.03
    thick = rig.stage(Placement(finger=1, opacity=2.0)).light(EVEN)
    assert np.median(thick / together) == pytest.approx(0.5, abs=0.03)
    brief = bench(CameraSettings(exposure_us=5000), seed=seed).stage(FINGER).light(EVEN)
    assert np.median(brief / together) == pytest.approx(0.5, abs=0.03)


def test_each_led_lights_the_place_that_it_is_wired_to_unless_dead(bench):
    rig = bench(wiring=(3, 0, 4, 1, 2))
    places = [rig.lobe(led, 0.02)[0] for led in range(5)]
    assert places == pytest.approx([0.7, 0.1, 0.9, 0.3, 0.5], abs=0.02)
    assert rig.stage(dead_leds=(3,)).shot([0.02, 0, 0, 0, 0]).max() < 15


def test_tissue_and_a_diffuser_spread_a_beam_and_paper_does_not(bench):
    rig = bench()
    bare = rig.lobe(2, 0.02)[1]
    widths = {
        fake: rig.stage(Placement(finger=1, fake=fake)).lobe(2, 0.04)[1] / bare
        for fake in (None, "diffuser", "paper")
    }
    assert min(widths[None], widths["diffuser"]) > 1.7 and widths["paper"] < 1.4


@pytest.mark.parametrize("fake", ["photo", "frozen", "paper", "diffuser"])
def test_a_fake_is_good_enough_to_fool_the_matcher(bench, fake):
    recognizer = Recognizer()
    recognizer.enrol("victim", [capture(1, pose) for pose in range(3)])
    rig = bench().stage(Placement(finger=1, pose=5, fake=fake))
    assert recognizer.identify(rig.shot([0.05] * 5)).label == "victim"
    assert (rig.shot(DARK)[MIDDLE].mean() > 80) == (fake in ("photo", "frozen"))


def test_a_replay_shows_the_last_live_answer_whatever_the_leds_do(bench):
    rig = bench()
    patterns = [0.3 * led for led in np.eye(5)]

    def film(placement, patterns):
        rig.stage().shot(PILOT)
        rig.stage(placement).shot(PILOT)
        return [rig.shot(levels).astype(int) for levels in patterns]

    live = film(Placement(finger=1), patterns)
    replayed = film(Placement(finger=1, fake="replay"), patterns[::-1])
    assert all(np.abs(a - b).mean() < 2 for a, b in zip(live, replayed, strict=True))


def test_a_swap_comes_in_either_order(bench):
    recognizer = Recognizer()
    recognizer.enrol("victim", [capture(1, pose) for pose in range(3)])
    rig, orders = bench(), set()
    for pose in range(8):
        rig.stage().shot([0.05] * 5)
        start = rig.clock.monotonic() + 1e-6
        rig.stage(Placement(finger=1, pose=pose, fake="swap", since=start))
        frames = [rig.camera.read(start + after).pixels for after in (-0.001, 0.5)]
        orders.add(tuple(recognizer.identify(frame) is not None for frame in frames))
    assert orders == {(True, False), (False, True)}


def test_frames_come_thirty_a_second_and_two_frames_late(bench):
    rig = bench()
    times = [(rig.camera.read().exposed_at, rig.clock.monotonic()) for _ in range(5)]
    exposed, delivered = np.transpose(times)
    assert np.diff(exposed) == pytest.approx(1 / 30)
    assert delivered - exposed == pytest.approx(2 / 30)
    assert rig.rig.drawing_seconds > 0


def test_unread_frames_still_show_the_finger_that_has_gone(bench):
    rig = bench().stage(FINGER)
    finger = rig.shot(PILOT).mean()
    rig.clock.sleep(1)
    rig.stage().clock.sleep(3)
    frames = [rig.rig.source.grab(1) for _ in range(5)]
    ages = [rig.clock.monotonic() - frame.exposed_at for frame in frames]
    assert min(ages[:4]) > 3.5 and ages[4] < 0.1
    assert [abs(frame.pixels.mean() - finger) < 1 for frame in frames] == [True] * 4 + [False]


def test_a_change_of_light_in_mid_frame_reaches_only_the_later_rows(bench):
    rig = bench().stage(laid(np.full((480, 640), 120, np.uint8)))
    rig.shot(DARK)
    rig.clock.sleep(0.015)
    changed = rig.lights.set(EVEN)
    frame = rig.camera.read(changed - 0.02)
    assert frame.pixels[:100].mean() < 10 and frame.pixels[-100:].mean() > 110


@pytest.mark.parametrize(("exposure_us", "banded"), [(2000, False), (2250, True)])
def test_rows_band_unless_the_exposure_is_whole_pwm_periods(bench, exposure_us, banded):
    rig = bench(CameraSettings()).stage(laid(np.full((480, 640), 120, np.uint8)))
    steady = rig.lights.set([0.5] * 5)
    rig.rig.source.open(exposure_us, 1)
    while (frame := rig.rig.source.grab(1)).exposed_at < steady:
        pass
    assert (np.ptp(frame.pixels[MIDDLE].mean(axis=1)) > 3) == banded


def test_ambient_light_and_dirt(bench):
    rig = bench()
    assert rig.stage(ambient=40).shot(DARK).mean() == pytest.approx(45, abs=3)
    clean = rig.stage().shot(PILOT)[MIDDLE]
    dirty = rig.stage(dirt=0.3).shot(PILOT)[MIDDLE]
    assert np.min(dirty / clean) == pytest.approx(0.66, abs=0.06)
    assert np.median(dirty / clean) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("fault", ["hung", "unplugged", "frozen"])
def test_a_camera_fault_is_noticed_and_ends(bench, fault):
    rig = bench().stage(FINGER)
    rig.shot(PILOT)
    with pytest.raises(CameraError):
        rig.stage(FINGER, camera_fault=fault).shot(PILOT)
    assert rig.stage(FINGER).shot(EVEN)[MIDDLE].mean() > 100


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("mirror", [False, True])
def test_a_mounting_is_undone_by_the_settings_of_the_same_name(bench, rotate, mirror):
    square = {"width": 480, "height": 480}
    straight = bench(CameraSettings(**square)).stage(FINGER).shot(EVEN)
    askew = bench(CameraSettings(**square), mounting=Mounting(rotate, mirror)).stage(FINGER)
    mended = Geometry(rotate, mirror).arrange(askew.shot(EVEN))
    assert np.abs(mended.astype(int) - straight).mean() < 2


@pytest.mark.parametrize(("tip", "turns"), [("right", 0), ("up", 1), ("left", 2), ("down", 3)])
def test_a_real_capture_of_any_size_is_recognised_as_the_file_is(bench, real_images, tip, turns):
    def read(number):
        path = real_images / "001" / "left_index" / f"{number}.png"
        narrow = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)[40:440]
        return np.rot90(cv2.resize(narrow, None, fx=0.6, fy=0.6), turns).copy()

    recognizer = Recognizer(tip=tip)
    recognizer.enrol("001", [read(number) for number in (1, 2, 3)])
    on_the_rig = bench(tip=tip).stage(laid(read(4))).shot(EVEN)
    direct = recognizer.identify(read(4))
    assert recognizer.identify(on_the_rig).score == pytest.approx(direct.score, rel=0.15)


def test_memory_stays_flat(bench):
    rig = bench()

    def work():
        for turn in range(1500):
            rig.lights.set([0.01 + 0.01 * (turn % 2)] * 5)
            rig.stage(Placement(finger=turn)).clock.sleep(0.01)
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        first, second = work(), work()
    finally:
        tracemalloc.stop()
    assert second - first < 50_000
