"""A stand-in for picamera2, with its stride, control lag, hangs and refusals.

tests/system/check_doubles.py holds these signatures to the real package's.
"""

import json
import time
from types import SimpleNamespace

import numpy as np

COMMON = ["ExposureTime", "AnalogueGain", "FrameDurationLimits", "NoiseReductionMode"]
COLOUR = ["AwbEnable", "ColourGains"]
BAYER, MONO = 0, 5
TUNINGS = [
    *("imx219", "imx219_noir", "imx296", "imx296_mono", "ov9281_mono", "imx519"),
    *("imx708", "imx708_noir", "imx708_wide", "imx708_wide_noir"),
]
EXPOSURE = {"y_target": [0, 0.16, 1000, 0.17]}
ALGORITHMS = {
    "rpi.black_level": {"black_level": 3200},
    "rpi.denoise": {"tdn": {}},
    "rpi.geq": {"offset": 200},
    "rpi.awb": {"enabled": False},
    "rpi.nn.awb": {"enabled": True},
    "rpi.agc": {"channels": [EXPOSURE, {"base_ev": 0.125}]},
    "rpi.alsc": {"n_iter": 100, "calibrations_Cr": [], "luminance_lut": [2, 1, 2]},
    "rpi.contrast": {"ce_enable": 1, "gamma_curve": [0, 0, 16384, 40642, 65535, 65535]},
    "rpi.sharpen": {"strength": 1.0},
    "rpi.af": {"map": [0, 445, 15, 925]},
    "rpi.hdr": {"Off": {}},
}
AUTOMATIC_EXPOSURE_US = 20_000
PADDING = 255


def _tuning_text(name):
    algorithms = [{key: values} for key, values in ALGORITHMS.items()]
    return json.dumps({"version": 2.0, "file": name, "algorithms": algorithms})


rig = SimpleNamespace(
    model="imx219",
    mono=False,
    files={f"{name}.json": _tuning_text(f"{name}.json") for name in TUNINGS},
    hung=False,
    dma_heap=True,
    in_use=None,
    manager_tuning=None,
    manager_runs=False,
)


class CompletedRequest:
    def __init__(self, request, picam2):
        self._array, self._metadata = request
        self._camera = picam2

    def make_array(self, name):
        return self._array.copy()

    def get_metadata(self):
        return self._metadata

    def release(self):
        self._camera.free_buffers += 1


class Picamera2:
    sensor_resolution = (3280, 2464)

    def __init__(self, camera_num=0, verbose_console=None, tuning=None, allocator=None):
        if not rig.manager_runs:
            rig.manager_runs, rig.manager_tuning = True, tuning
        self.camera_properties = self.global_camera_info()[camera_num]
        self.camera_properties["ColorFilterArrangement"] = MONO if rig.mono else BAYER
        if rig.in_use:
            raise RuntimeError("Camera __init__ sequence did not complete.")
        rig.in_use = self
        if not rig.dma_heap:
            raise PermissionError(13, "Permission denied", "/dev/dma_heap/vidbuf_cached")
        self.camera_controls = dict.fromkeys(COMMON if rig.mono else COMMON + COLOUR)
        if rig.model.startswith("imx708"):
            self.camera_controls |= dict.fromkeys(["AfMode", "LensPosition"])
        self.started = False
        self.applied = {"ExposureTime": AUTOMATIC_EXPOSURE_US}
        self._lagging = []
        self._jobs = 0
        self._noise = np.random.default_rng(time.monotonic_ns())

    def __enter__(self):
        return self

    def __exit__(self, exc_type, exc_val, exc_traceback):
        self.close()

    @staticmethod
    def global_camera_info():
        rig.manager_runs = True  # with whichever tuning was in force
        return [{"Model": rig.model, "Id": "/base/soc/i2c0mux/i2c@1", "Num": 0}] * bool(rig.model)

    @staticmethod
    def load_tuning_file(tuning_file, dir=None):
        if tuning_file not in rig.files:
            raise RuntimeError("Tuning file not found")
        return json.loads(rig.files[tuning_file])

    def create_preview_configuration(self, main=None, *, raw=None, buffer_count=4, controls=None):
        even = tuple(side - side % 2 for side in main["size"])
        main = main | {"size": even}
        return {"main": main, "raw": raw, "buffer_count": buffer_count, "controls": controls}

    def configure(self, camera_config=None):
        self._config = camera_config
        self.free_buffers = camera_config["buffer_count"]
        self.set_controls(camera_config["controls"])

    def camera_configuration(self):
        return self._config

    def set_controls(self, controls):
        for name in controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        if self.started:
            self._lagging = [{}] * (self._config["buffer_count"] + 3) + [controls]
        else:
            self.applied |= controls

    def start(self, config=None, show_preview=False):
        self.started = True

    def capture_request(self, wait=None, signal_function=None, flush=None):
        assert wait, "a wait of zero returns a job, and none at all may block for ever"
        if rig.hung or not self.free_buffers or not self.started:
            self._jobs += 1
            raise TimeoutError
        self.free_buffers -= 1
        self.applied |= self._lagging.pop(0) if self._lagging else {}
        exposure = self.applied["ExposureTime"]
        width, height = self._config["main"]["size"]
        array = np.full((height * 3 // 2, -(-width // 64) * 64), PADDING, np.uint8)
        array[:height, :width] = self._noise.integers(0, 3, (height, width)) + exposure // 100
        metadata = {"SensorTimestamp": time.monotonic_ns(), "ExposureTime": exposure}
        return CompletedRequest((array, metadata), self)

    def cancel_all_and_flush(self):
        self._jobs = 0

    def close(self):
        assert not self._jobs, "stopping would wait for ever behind the capture that timed out"
        self.started = False
        rig.in_use, rig.manager_runs, rig.manager_tuning = None, False, None
