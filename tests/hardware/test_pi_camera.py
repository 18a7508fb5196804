import sys
import time
from pathlib import Path

import numpy as np
import pytest

from veingate.hardware.camera import Camera
from veingate.hardware.pi_camera import PiCamera
from veingate.hardware.settings import CameraSettings
from veingate.hardware.source import CameraError, DriverStuck


@pytest.fixture
def rig(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent / "doubles")
    import picamera2

    yield picamera2.rig
    del sys.modules["picamera2"]


def pi_camera(**changes):
    settings = CameraSettings(kind="pi", **changes)
    return Camera(PiCamera(settings), settings)


def test_padding_and_colour_planes_are_cut_off_and_buffers_are_returned(rig):
    camera = pi_camera(width=501, height=301)
    for _ in range(20):
        pixels = camera.read().pixels
        assert pixels.shape == (300, 500)
        assert 100 <= pixels.min() <= pixels.max() <= 102


def test_a_frame_is_dated_by_the_start_of_its_exposure(rig):
    camera = pi_camera(exposure_us=20_000)
    assert camera.read().exposed_at <= time.monotonic() - 0.02


def test_a_new_exposure_and_gain_hold_from_the_very_next_frame(rig):
    camera = pi_camera()
    camera.read()
    camera.set_exposure(5000, 2)
    frame = camera.read()
    assert (frame.pixels.min(), frame.exposure_us) == (50, 5000)
    assert rig.in_use.applied["AnalogueGain"] == 2


def algorithms(rig):
    pi_camera().read()
    entries = rig.manager_tuning["algorithms"]
    return {name: values for entry in entries for name, values in entry.items()}


@pytest.mark.parametrize(
    ("model", "mono", "tuning", "dioptres"),
    [
        ("imx219", False, "imx219_noir.json", None),
        ("imx519", False, "imx519.json", None),
        ("imx296", False, "imx296.json", None),
        ("imx296", True, "imx296_mono.json", None),
        ("ov9281", True, "ov9281_mono.json", None),
        ("imx708_noir", False, "imx708_noir.json", 8),
        ("imx708_wide", False, "imx708_wide_noir.json", 8),
        ("imx708_wide_noir", False, "imx708_wide_noir.json", 8),
    ],
)
def test_each_sensor_gets_its_tuning_and_only_its_own_controls(rig, model, mono, tuning, dioptres):
    rig.model, rig.mono = model, mono
    pi_camera(focus_mm=125).read()
    assert rig.manager_tuning["file"] == tuning
    assert rig.in_use.applied["NoiseReductionMode"] == 0
    assert rig.in_use.applied.get("LensPosition") == dioptres
    assert rig.in_use.camera_configuration()["raw"]["size"] == (1640, 1232)


def test_the_tone_curve_is_a_power_law_even_between_its_points(rig):
    curve = np.array(algorithms(rig)["rpi.contrast"]["gamma_curve"]) / 65535
    light = np.linspace(0.025, 1, 1000)
    assert np.interp(light, curve[::2], curve[1::2]) ** 2.2 == pytest.approx(light, rel=0.01)
    assert list(curve[:2]) == [0, 0]


def test_nothing_in_the_tuning_adapts_and_the_sensors_own_facts_are_kept(rig):
    tuned = algorithms(rig)
    assert not tuned.keys() & {"rpi.hdr", "rpi.geq", "rpi.nn.awb"}
    assert tuned["rpi.contrast"]["ce_enable"] == tuned["rpi.sharpen"]["strength"] == 0
    assert tuned["rpi.alsc"] == {"n_iter": 0, "luminance_lut": [2, 1, 2]}
    assert tuned["rpi.agc"]["max_digital_gain"] == 1
    assert tuned["rpi.awb"].get("enabled", True)
    assert rig.in_use.applied["ColourGains"] == (1, 1)
    assert tuned["rpi.black_level"] == {"black_level": 3200}
    assert tuned["rpi.af"]["map"] and tuned["rpi.agc"]["y_target"]


def test_a_mono_sensor_gets_no_colour_algorithms(rig):
    rig.model, rig.mono = "ov9281", True
    assert not algorithms(rig).keys() & {"rpi.awb", "rpi.ccm"}


def test_a_tuning_with_a_comma_before_a_bracket_is_read_as_libcamera_reads_it(rig):
    rig.files["imx219_noir.json"] = rig.files["imx219_noir.json"].replace("3200}", "3200,\n }")
    assert algorithms(rig)["rpi.black_level"] == {"black_level": 3200}


@pytest.mark.parametrize("files", [{}, {"imx219.json": '{"algo'}, {"imx219.json": "{}"}])
def test_a_missing_or_damaged_tuning_is_named(rig, files):
    rig.files = files
    with pytest.raises(CameraError, match=r"imx219\.json.*apt reinstall"):
        pi_camera().read()
    assert rig.in_use is None


def test_a_capture_that_hangs_is_cancelled_and_the_camera_returns_with_its_tuning(rig):
    camera = pi_camera()
    camera.read()
    rig.hung = True
    with pytest.raises(CameraError, match="hung"):
        camera.read()
    assert rig.in_use is None
    rig.hung = False
    camera.read()
    assert rig.manager_tuning["file"] == "imx219_noir.json"


def test_a_missing_camera_is_named(rig):
    rig.model = None
    with pytest.raises(CameraError, match="no camera on the ribbon"):
        pi_camera().read()


def test_a_user_who_cannot_open_dma_heap_is_told_the_group(rig):
    rig.dma_heap = False
    with pytest.raises(DriverStuck, match=r"dma_heap.*`video`"):
        pi_camera().read()


def test_a_missing_picamera2_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(CameraError, match="installer"):
        pi_camera().read()
