"""The [camera] and [light] sections of the configuration."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from veingate.settings import Section

MOST_GAIN = 16


class CameraSettings(Section):
    """The camera behind the infrared filter."""

    kind: Annotated[
        Literal["usb", "pi"], Meta(description='"usb", or "pi" for a camera on the ribbon.')
    ] = "usb"
    device: Annotated[
        str,
        Meta(
            description='A USB camera\'s path under /dev/v4l/by-id, or "" for the only one there.'
        ),
    ] = ""
    width: Annotated[int, Meta(ge=320, le=1920, description="Frame width in pixels.")] = 640
    height: Annotated[int, Meta(ge=240, le=1200, description="Frame height in pixels.")] = 480
    exposure_us: Annotated[
        int, Meta(ge=500, le=33_000, description="Microseconds, until `calibrate` sets it.")
    ] = 10_000
    gain: Annotated[
        float,
        Meta(
            ge=1,
            le=MOST_GAIN,
            description="The sensor's gain, until `calibrate` sets it. The range of a USB camera's "
            "own control is spread over this one.",
        ),
    ] = 1.0
    focus_mm: Annotated[
        int, Meta(ge=50, le=500, description="Lens to finger, for a ribbon camera that can focus.")
    ] = 100
    rotate: Annotated[
        Literal[0, 90, 180, 270], Meta(description="Turn the picture clockwise, in degrees.")
    ] = 0
    mirror: Annotated[bool, Meta(description="Flip the turned picture top to bottom.")] = False
    crop: Annotated[
        tuple[float, float, float, float],
        Meta(description="Left, top, right and bottom of the part to keep, from 0 to 1."),
    ] = (0.0, 0.0, 1.0, 1.0)

    def __post_init__(self) -> None:
        if re.fullmatch(r"(/dev/video)?\d+", self.device):
            raise ValueError(
                "camera.device must be a path under /dev/v4l/by-id: numbers change at a reboot"
            )
        left, top, right, bottom = self.crop
        if not (0 <= left <= right - 0.05 <= 0.95 and 0 <= top <= bottom - 0.05 <= 0.95):
            raise ValueError(
                "camera.crop must be left, top, right, bottom from 0 to 1, at least 0.05 each way"
            )


class LightSettings(Section):
    """The five infrared LEDs."""

    pwm_hz: Annotated[
        int,
        Meta(
            ge=200,
            le=10_000,
            description="PWM frequency in hertz, rounded so that an exposure holds whole periods. "
            "A higher one makes the light less steady.",
        ),
    ] = 500
    max_on_seconds: Annotated[
        float,
        Meta(ge=5, le=120, description="How long the LEDs may stay bright before they must rest."),
    ] = 30.0
