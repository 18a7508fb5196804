"""A USB camera's controls, set so that its grey follows the light in one fixed way.

A camera keeps whatever the last program set. OpenCV can tell neither a control's range and
default, nor the layout of a frame, so this asks the kernel, on a descriptor of its own. The
numbers are those of linux/videodev2.h and linux/v4l2-controls.h on a 64-bit machine.
"""

import fcntl
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from veingate.hardware.settings import MOST_GAIN
from veingate.hardware.source import CameraError

GET_FORMAT, VIDEO_CAPTURE = 0xC0D05604, 1
FORMAT = struct.Struct("I4xII4sII180x")  # v4l2_format: type, width, height, name, field, line
QUERY_CONTROL, GET_CONTROL, SET_CONTROL = 0xC0445624, 0xC008561B, 0xC008561C
QUERY = struct.Struct("II32siiiiI8x")  # v4l2_queryctrl
VALUE = struct.Struct("Ii")  # v4l2_control

AUTO_EXPOSURE, EXPOSURE, GAIN, SHARPNESS = 0x9A0901, 0x9A0902, 0x980913, 0x98091B
MANUAL_EXPOSURE = 1
EXPOSURE_STEP_US = 100
TURNED_OFF = {
    "automatic white balance": 0x98090C,
    "automatic gain": 0x980912,
    "power line frequency": 0x980918,  # it would round the exposure to the mains' period
    "backlight compensation": 0x98091C,
    "automatic brightness": 0x980920,
    "dynamic frame rate": 0x9A0903,
    "automatic focus": 0x9A090C,
}
LEFT_AT_DEFAULT = {"brightness": 0x980900, "contrast": 0x980901, "gamma": 0x980910}

NO_MANUAL_EXPOSURE = (
    "The camera has no manual exposure, so it would undo the reader's changes of light. Use one "
    "for which `v4l2-ctl --list-ctrls` shows auto_exposure and exposure_time_absolute."
)


class Range(NamedTuple):
    least: int
    most: int
    default: int


class Format(NamedTuple):
    name: str
    line_bytes: int


def current_format(device: Path) -> Format:
    with _opened(device) as camera:
        answer = fcntl.ioctl(camera, GET_FORMAT, FORMAT.pack(VIDEO_CAPTURE, 0, 0, b"", 0, 0))
    _, _, _, name, _, line_bytes = FORMAT.unpack(answer)
    return Format(name.decode("ascii", "replace"), line_bytes)


def fix_controls(device: Path, exposure_us: int, gain: float) -> int:
    """Returns the exposure that the camera says it took, which may be another."""
    with _opened(device) as camera:
        return _fix(camera, exposure_us, gain)


@contextmanager
def _opened(device: Path) -> Iterator[int]:
    try:
        with device.open("r+b", buffering=0) as file:
            yield file.fileno()
    except OSError as error:
        raise CameraError(f"Cannot use {device}: {error.strerror}. Check its cable.") from error


def _fix(camera: int, exposure_us: int, gain: float) -> int:
    for control in TURNED_OFF.values():
        _set(camera, control, 0)
    for control in LEFT_AT_DEFAULT.values():
        if limits := _range(camera, control):
            _set(camera, control, limits.default)
    if limits := _range(camera, SHARPNESS):
        _set(camera, SHARPNESS, limits.least)
    if _set(camera, AUTO_EXPOSURE, MANUAL_EXPOSURE) not in (MANUAL_EXPOSURE, None):
        raise CameraError(NO_MANUAL_EXPOSURE)
    if limits := _range(camera, GAIN):
        share = (gain - 1) / (MOST_GAIN - 1)
        _set(camera, GAIN, round(limits.least + share * (limits.most - limits.least)))
    steps = _set(camera, EXPOSURE, round(exposure_us / EXPOSURE_STEP_US))
    return steps * EXPOSURE_STEP_US if steps else exposure_us


def _range(camera: int, control: int) -> Range | None:
    """None if the camera lacks this control."""
    try:
        answer = fcntl.ioctl(camera, QUERY_CONTROL, QUERY.pack(control, 0, b"", 0, 0, 0, 0, 0))
    except OSError:
        return None
    _, _, _, least, most, _, default, _ = QUERY.unpack(answer)
    return Range(least, most, min(max(default, least), most))


def _set(camera: int, control: int, value: int) -> int | None:
    """Returns what the control then reads, or None if the camera lacks it."""
    with suppress(OSError):
        fcntl.ioctl(camera, SET_CONTROL, VALUE.pack(control, value))
    try:
        return int(VALUE.unpack(fcntl.ioctl(camera, GET_CONTROL, VALUE.pack(control, 0)))[1])
    except OSError:
        return None
