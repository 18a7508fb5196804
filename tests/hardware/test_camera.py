import itertools
import threading

import numpy as np
import pytest

from veingate.hardware import deadlines
from veingate.hardware.camera import DEADLINE_SECONDS, OLDEST_SECONDS, Camera
from veingate.hardware.deadlines import DeadlineSource
from veingate.hardware.settings import CameraSettings
from veingate.hardware.source import CameraError, CameraStarting, DriverStuck, Frame, Wanted

PERIOD = 1 / 30


class Stream:
    """A source with its own clock, and the four buffers that a V4L2 driver keeps."""

    def __init__(self, pictures=None):
        noise = np.random.default_rng(0)
        self.pictures = pictures or (
            noise.integers(90, 110, (240, 320), np.uint8) for _ in itertools.count()
        )
        self.now = 100.0
        self.offset = 0.0
        self.queued = []
        self.exposures = []
        self.plugged_in = True

    def open(self, exposure_us, gain):
        if not self.plugged_in:
            raise CameraError("missing")
        self.exposures.append((exposure_us, gain))

    def grab(self, timeout, wanted):
        assert timeout > 0
        if not self.plugged_in:
            raise CameraError("stopped")
        if self.queued:
            return self.queued.pop(0)
        self.now += PERIOD
        return Frame(next(self.pictures), self.now - PERIOD + self.offset, 10_000)

    def close(self):
        self.queued = []

    def idle(self, seconds):
        self.queued = [self.grab(1, Wanted()) for _ in range(4)]
        self.now += seconds


def camera_on(stream, **settings):
    return Camera(stream, CameraSettings(**settings), lambda: stream.now)


def test_frames_that_waited_in_the_driver_are_dropped():
    camera = camera_on(stream := Stream())
    camera.read()
    stream.idle(3)
    asked_at = stream.now
    assert camera.read().exposed_at >= asked_at - OLDEST_SECONDS


def test_recent_frames_all_come_in_order():
    camera = camera_on(stream := Stream())
    stream.idle(0)
    expected = [frame.exposed_at for frame in stream.queued]
    assert [camera.read().exposed_at for _ in expected] == expected


def test_a_frame_can_be_asked_for_from_after_a_change_of_light():
    camera = camera_on(stream := Stream())
    changed_at = stream.now + 0.2
    assert changed_at <= camera.read(after=changed_at).exposed_at <= changed_at + PERIOD * 1.01


@pytest.mark.parametrize("loop", [1, 2, 4, 10])
def test_a_repeated_picture_is_never_given_even_after_reconnecting(loop):
    camera = camera_on(stream := Stream())
    live = stream.pictures
    stream.pictures = itertools.cycle([camera.read().pixels for _ in range(loop)])
    for _ in range(3):
        began = stream.now
        with pytest.raises(CameraError, match="frozen"):
            camera.read()
        assert stream.now - began < DEADLINE_SECONDS + 2 * PERIOD
    stream.pictures = live
    assert camera.read().exposed_at == pytest.approx(stream.now - PERIOD)


@pytest.mark.parametrize("grey", [0, 16, 235, 255])
def test_a_black_or_white_picture_is_not_frozen(grey):
    picture = np.full((48, 64), grey, np.uint8)
    picture[0, 0] = 128  # a stuck pixel
    camera = camera_on(stream := Stream(itertools.repeat(picture)))
    assert len({camera.read().exposed_at for _ in range(100)}) == 100
    assert len(stream.exposures) == 1


@pytest.mark.parametrize(("offset", "fault"), [(-100, "old frames"), (1e9, "in the future")])
def test_frames_dated_by_another_clock_are_refused(offset, fault):
    stream = Stream()
    stream.offset = offset
    with pytest.raises(CameraError, match=fault):
        camera_on(stream).read()


def test_it_reconnects_after_unplugging():
    camera = camera_on(stream := Stream())
    camera.read()
    stream.plugged_in = False
    for fault in ("stopped", "missing", "missing"):
        with pytest.raises(CameraError, match=fault):
            camera.read()
    stream.plugged_in = True
    camera.read()
    assert len(stream.exposures) == 2


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [[1, 2, 3], [4, 5, 6]]),
        ({"rotate": 90}, [[4, 1], [5, 2], [6, 3]]),
        ({"rotate": 180}, [[6, 5, 4], [3, 2, 1]]),
        ({"rotate": 270}, [[3, 6], [2, 5], [1, 4]]),
        ({"mirror": True}, [[4, 5, 6], [1, 2, 3]]),
        ({"rotate": 90, "mirror": True, "crop": (0.5, 0, 1, 0.67)}, [[3], [2]]),
    ],
)
def test_pictures_are_turned_then_mirrored_then_cropped(settings, expected):
    stream = Stream(itertools.repeat(np.array([[1, 2, 3], [4, 5, 6]], np.uint8)))
    assert camera_on(stream, **settings).read().pixels.tolist() == expected


def test_only_a_new_exposure_or_gain_is_sent_to_the_driver():
    camera = camera_on(stream := Stream())
    camera.read()
    camera.settings = CameraSettings(rotate=90)
    assert camera.read().pixels.shape == (320, 240)
    for exposure_us, gain in [(10_000, 1), (4000, 1), (4000, 1), (4000, 2)]:
        camera.set_exposure(exposure_us, gain)
        camera.read()
    assert stream.exposures == [(10_000, 1), (4000, 1), (4000, 2)]


@pytest.mark.parametrize("crop", [(0.5, 0, 0.5, 1), (0, 0.9, 1, 0.1), (0, 0, 640, 480)])
def test_an_empty_or_oversized_crop_is_refused(crop):
    with pytest.raises(ValueError, match=r"camera\.crop"):
        CameraSettings(crop=crop)


class Blocking(Stream):
    def __init__(self):
        super().__init__()
        self.may_open, self.may_grab = threading.Event(), threading.Event()

    def open(self, exposure_us, gain):
        self.may_open.wait()
        super().open(exposure_us, gain)

    def grab(self, timeout, wanted):
        self.may_grab.wait()
        return super().grab(timeout, wanted)


def test_a_slow_opening_is_waited_for_without_silencing_the_reader():
    source = DeadlineSource(driver := Blocking())
    with pytest.raises(CameraStarting):
        source.open(1000, 1)
    driver.may_open.set()
    source.open(1000, 1)
    assert driver.exposures == [(1000, 1)]


def test_a_driver_that_never_returns_is_given_up(monkeypatch):
    monkeypatch.setattr(deadlines, "CALL_SECONDS", 1.5)
    source = DeadlineSource(driver := Blocking())
    driver.may_open.set()
    source.open(1000, 1)
    with pytest.raises(CameraError, match="hung"):
        source.grab(0.01, Wanted())
    source.close()
    with pytest.raises(DriverStuck):
        for _ in range(10):
            with pytest.raises(CameraStarting):
                source.open(1000, 1)
    driver.may_grab.set()
