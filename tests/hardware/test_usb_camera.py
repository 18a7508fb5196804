"""The real OpenCV, over the bench's USB camera."""

import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from devices.kernel import CAMERA
from devices.webcam import (
    AUTO_EXPOSURE,
    AUTO_WHITE_BALANCE,
    EXPOSURE,
    GAIN,
    GAMMA,
    SHARPNESS,
    Model,
    Webcam,
)
from harness import eventually
from veingate.hardware.camera import OLDEST_SECONDS
from veingate.hardware.pins import Pins
from veingate.hardware.settings import CameraSettings
from veingate.hardware.source import CameraError

WIDTH, HEIGHT = 352, 288
RAMP = np.add.outer(np.linspace(0, 60, HEIGHT), np.linspace(40, 160, WIDTH))
CAMERA_NAMES = """
from veingate.hardware.camera import Camera
from veingate.hardware.usb_camera import UsbCamera
"""
COUNT_DECODING = """
import cv2, unittest.mock
cv2.imdecode = unittest.mock.Mock(wraps=cv2.imdecode)
"""


def mode(name, rate=30, padding=0):
    return name, WIDTH, HEIGHT, rate, padding


def scene(greys):
    """What gives these greys in 10 ms, under the first LED."""
    views = np.zeros((5, HEIGHT, WIDTH), np.float32)
    views[0] = greys / 255 / 0.01
    return views


def shows(frame, greys):
    """Whether each row and each column is right, once its noise is averaged away."""
    error = frame.pixels - greys
    return max(abs(error.mean(axis)).max() for axis in (0, 1)) < 2


def format_in_use(webcam):
    return webcam.model.modes[webcam.board.shared.mode][0]


def holds_the_camera(python):
    files = Path(f"/proc/{python.process.pid}/fd").iterdir()
    return any(str(file.readlink()).endswith(CAMERA) for file in files)


@pytest.fixture
def plug_in(board):
    """Plugs in a camera whose grey is proportional to light, and which looks at `RAMP`."""
    board.shared.levels[Pins().leds[0]] = 1
    with ExitStack() as webcams:

        def plug_in(*modes):
            model = Model(modes=modes or (mode("YUYV"),), gamma=1, bend=0, greys=(0, 255))
            return webcams.enter_context(Webcam(board, model, scene(RAMP)))

        yield plug_in


@pytest.fixture
def python(start_python):
    python = start_python(CAMERA_NAMES)
    configure(python)
    return python


def configure(python, **settings):
    python.run("camera = Camera(UsbCamera(wanted), wanted)", wanted=CameraSettings(**settings))


def read(python, after=0):
    return python.value("camera.read(after)", after=after)


@pytest.mark.parametrize("formats", [["MJPG", "YUYV"], ["MJPG", "YUYV", "GREY"]])
def test_the_best_format_is_read_as_grey_at_the_size_the_driver_took(plug_in, python, formats):
    webcam = plug_in(*(mode(name) for name in formats))
    frame = read(python)
    assert format_in_use(webcam) == formats[-1]
    assert frame.pixels.shape == (HEIGHT, WIDTH)
    assert shows(frame, RAMP)


def test_a_format_with_padded_lines_is_passed_over_or_named(plug_in, python):
    webcam = plug_in(mode("GREY", padding=64), mode("YUYV"))
    assert shows(read(python), RAMP)
    assert format_in_use(webcam) == "YUYV"
    python.run("camera.close()")
    webcam.board.shared.mode_count = 1
    with pytest.raises(CameraError, match="sends GREY with padded lines"):
        read(python)


@pytest.mark.parametrize("name", ["YUYV", "MJPG", "GREY"])
def test_a_cameras_only_format_is_not_taken_for_another(plug_in, python, name):
    plug_in(mode(name))
    assert shows(read(python), RAMP)


@pytest.mark.parametrize(
    "name",
    ["NV12", "H264"],
)
def test_a_camera_with_none_of_our_formats_is_named(plug_in, python, name):
    plug_in(mode(name))
    with pytest.raises(CameraError, match=f"sends {name}, and none of GREY, YUYV, MJPG"):
        read(python)
    assert not holds_the_camera(python)


def test_a_slow_format_loses_to_a_fast_one_whose_spare_frames_are_not_decoded(plug_in, python):
    webcam = plug_in(mode("YUYV", rate=10), mode("MJPG", rate=120))
    read(python)
    assert format_in_use(webcam) == "MJPG"
    python.run(COUNT_DECODING)
    read(python, after=time.monotonic() + 0.2)
    assert python.value("cv2.imdecode.call_count") == 1


def test_controls_are_set_whatever_the_last_program_left(plug_in, python):
    controls = plug_in().controls
    left = {GAIN: 77, GAMMA: 300, SHARPNESS: 6, AUTO_WHITE_BALANCE: 1, AUTO_EXPOSURE: 3}
    for control, value in left.items():
        controls[control].value = value
    assert shows(read(python), RAMP)
    found = {control: controls[control].value for control in left}
    assert found == {GAIN: 0, GAMMA: 100, SHARPNESS: 0, AUTO_WHITE_BALANCE: 0, AUTO_EXPOSURE: 1}


def test_the_gain_setting_spans_the_cameras_own_range(plug_in, python):
    gain = plug_in().controls[GAIN]
    for setting, expected in [(16, 100), (4, 20), (1, 0)]:
        python.run("camera.set_exposure(1000, gain); camera.read()", gain=setting)
        assert gain.value == expected


def test_a_new_exposure_holds_from_the_very_next_frame(plug_in, python):
    plug_in()
    read(python)
    for exposure_us in (5000, 10_000, 2500):
        python.run("camera.set_exposure(exposure_us, 1)", exposure_us=exposure_us)
        frame = read(python)
        assert frame.exposure_us == exposure_us
        assert shows(frame, RAMP * exposure_us / 10_000)


def test_a_frame_is_dated_from_the_exposure_that_the_camera_really_took(plug_in, python, board):
    stamps, deliver = [], board.deliver
    board.deliver = lambda frame, stamp: (stamps.append(stamp), deliver(frame, stamp))
    plug_in().controls[EXPOSURE].least = 50
    configure(python, exposure_us=1000)
    frame = read(python)
    assert frame.exposure_us == 5000
    assert pytest.approx(frame.exposed_at + 0.005 + 1 / 30, abs=1e-5) in stamps


def test_buffered_frames_of_the_last_person_are_dropped(plug_in, python, board):
    webcam = plug_in()
    read(python)
    eventually(lambda: board.free_buffer() is None)
    changed_at = webcam.show(scene(RAMP / 2))
    eventually(lambda: time.monotonic() > changed_at + OLDEST_SECONDS)
    assert shows(read(python), RAMP / 2)


def test_jpegs_that_are_cut_short_are_skipped(plug_in, python):
    """uvcvideo itself checks the length of a raw frame, but not that of a JPEG."""
    webcam = plug_in(mode("MJPG"))
    for _ in range(10):  # so that every buffer holds the end of an older picture
        read(python)
    webcam.cut_short = 12  # more than there are buffers
    frame = read(python, after=webcam.show(scene(RAMP / 2)))
    assert shows(frame, RAMP / 2)
    assert webcam.cut_short == 0


def test_unplugging_lets_go_of_the_device_so_that_it_can_return(plug_in, python, board):
    plug_in()
    read(python)
    assert holds_the_camera(python)
    board.shared.is_plugged_in = False
    with pytest.raises(CameraError, match="cable"):
        read(python)
    assert not holds_the_camera(python)
    board.shared.is_plugged_in = True
    assert shows(read(python), RAMP)


def test_a_camera_that_insists_on_automatic_exposure_is_refused(plug_in, python):
    plug_in().controls[AUTO_EXPOSURE].is_stuck = True
    with pytest.raises(CameraError, match="manual exposure"):
        read(python)
    assert not holds_the_camera(python)


def test_a_second_camera_is_never_taken_by_chance(plug_in, python, board):
    plug_in()
    by_id = (board.devices / CAMERA).parent
    (by_id / "usb-Bench_Camera-video-index1").touch()  # the same camera's metadata
    python.run("camera.read(); camera.close()")
    (by_id / "usb-Another-video-index0").touch()
    with pytest.raises(CameraError, match=r"several.*camera\.device.*Another.*Bench"):
        read(python)
    configure(python, device="/dev/v4l/by-id/usb-Gone-video-index0")
    with pytest.raises(CameraError, match="no camera at"):
        read(python)
    configure(python, device=f"/dev/{CAMERA}")
    read(python)
    assert holds_the_camera(python)


@pytest.mark.parametrize("device", ["/dev/video0", "0"])
def test_a_number_that_changes_at_a_reboot_is_refused(device):
    with pytest.raises(ValueError, match="by-id"):
        CameraSettings(device=device)
