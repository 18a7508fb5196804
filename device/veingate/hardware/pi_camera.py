"""A camera on the ribbon, through picamera2."""

import contextlib
from collections.abc import Iterator
from typing import Any

from veingate.hardware.pi_tuning import Tuning, load_tuning
from veingate.hardware.settings import CameraSettings
from veingate.hardware.source import CameraError, DriverStuck, Frame, Wanted

FRAME_US = 33_333
BUFFERS = 4
NOISE_REDUCTION_OFF = 0  # a Pi 5 would blend frames that were lit differently
MANUAL_FOCUS = 0
MONO = 5  # among the values of ColorFilterArrangement


class PiCamera:
    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._camera: Any = None
        self._tuning: Tuning | None = None
        self._size = (0, 0)

    def open(self, exposure_us: int, gain: float) -> None:
        self.close()
        picamera = _import_picamera()
        try:
            with _driver_errors():
                self._tuning = self._tuning or _infrared_tuning(picamera)
                self._camera = _acquire(picamera, self._tuning)
                self._start(exposure_us, gain)
        except CameraError:
            self.close()
            raise

    def grab(self, timeout: float, wanted: Wanted) -> Frame:
        height, width = self._size
        with _driver_errors():
            # A wait of zero would ask for a job instead of a frame.
            request = self._camera.capture_request(wait=max(timeout, 0.001))
            try:
                pixels = request.make_array("main")[:height, :width]
                metadata = request.get_metadata()
            finally:
                request.release()
        # The stamp is the reading of the first row, which is when that row's exposure ends.
        exposure_us = metadata["ExposureTime"]
        return Frame(pixels, metadata["SensorTimestamp"] / 1e9 - exposure_us / 1e6, exposure_us)

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera is not None:
            camera.cancel_all_and_flush()  # or stopping would queue behind a capture that hung
            camera.close()

    def _start(self, exposure_us: int, gain: float) -> None:
        """Controls given before the start hold from the first frame. Later ones lag."""
        camera, settings = self._camera, self._settings
        wanted = {
            "ExposureTime": exposure_us,
            "AnalogueGain": gain,
            "FrameDurationLimits": (FRAME_US, FRAME_US),
            "NoiseReductionMode": NOISE_REDUCTION_OFF,
            "AwbEnable": False,
            "ColourGains": (1.0, 1.0),
            "AfMode": MANUAL_FOCUS,
            "LensPosition": 1000 / settings.focus_mm,
        }
        sensor_width, sensor_height = camera.sensor_resolution
        camera.configure(
            # A video configuration would squeeze grey into 16 to 235. This one keeps black at 0.
            camera.create_preview_configuration(
                main={"format": "YUV420", "size": (settings.width, settings.height)},
                # The binned mode sees the whole field. A mode of the frame's own size may crop it.
                raw={"size": (sensor_width // 2, sensor_height // 2)},
                buffer_count=BUFFERS,
                controls={name: wanted[name] for name in wanted if name in camera.camera_controls},
            )
        )
        width, height = camera.camera_configuration()["main"]["size"]
        self._size = (height, width)
        camera.start()


def _import_picamera() -> Any:
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:  # the latter is a numpy that is not the system's
        raise CameraError(
            f"picamera2 cannot be loaded ({error}). Run the installer again."
        ) from error
    return Picamera2


def _acquire(picamera: Any, tuning: Tuning | None) -> Any:
    try:
        return picamera(tuning=tuning)
    except (IndexError, OSError, RuntimeError) as error:
        # Each failure leaks a pipe and leaves the camera registered, so trying again is no use.
        raise DriverStuck(
            f"Cannot open the camera ({error.__cause__ or error}). Stop any other program that is "
            "using it, and check that this user is in the group `video`."
        ) from error


def _infrared_tuning(picamera: Any) -> Tuning:
    """libcamera reads a tuning as it starts, which even listing the cameras makes it do.

    So this opens the camera to learn its model: closing it makes libcamera start anew.
    """
    # picamera2 lists the ribbon's cameras before any USB ones.
    if not any("/usb" not in camera["Id"] for camera in picamera.global_camera_info()):
        raise CameraError(
            "There is no camera on the ribbon. Power off, reseat both of its ends, and check "
            "with `rpicam-hello --list-cameras`."
        )
    with _acquire(picamera, None) as camera:
        properties = camera.camera_properties
    mono = properties["ColorFilterArrangement"] == MONO
    return load_tuning(picamera.load_tuning_file, properties["Model"], mono=mono)


@contextlib.contextmanager
def _driver_errors() -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        raise CameraError("The camera has hung. Check both ends of its ribbon.") from error
    except (OSError, RuntimeError) as error:
        raise CameraError(
            f"The camera failed ({error}). Check its ribbon, and that this user is in the group "
            "`video`."
        ) from error
