"""Checking the camera and each LED, with or without the daemon, however the camera is turned."""

from typing import Any

import numpy as np

from veingate.hardware.camera import Camera
from veingate.hardware.lights import Lights
from veingate.hardware.source import CameraError
from veingate.reader.imager import LONGEST_HOLD, Imager
from veingate.vision.exposure import LEDS
from veingate.vision.frame import resize
from veingate.vision.presence import PILOT

TEST_LEVEL = 0.25  # enough to show through a finger that was left on the glass
FAINTEST_GREYS = 6  # that a working LED adds to some part of the picture
SLOWEST_RATE = 10

Finding = dict[str, Any]


def finding(name: str, detail: str, remedy: str = "") -> Finding:
    """One line of a report. It needs a remedy only if something is wrong."""
    return {"name": name, "ok": not remedy, "detail": detail, "remedy": remedy}


def self_test(camera: Camera, lights: Lights) -> dict[str, Any]:
    """For when the daemon is down. It leaves the LEDs off."""
    try:
        return check_parts(Imager(camera, lights))
    finally:
        lights.off()


def check_parts(imager: Imager) -> dict[str, Any]:
    try:
        checks = _checks(imager)
    except CameraError as error:
        checks = [finding("camera", "no pictures", str(error))]
    return {"ok": all(check["ok"] for check in checks), "checks": checks}


def _checks(imager: Imager) -> list[Finding]:
    patterns = np.vstack([0 * PILOT, TEST_LEVEL * np.eye(LEDS), 0 * PILOT])
    shots = imager.series(patterns, LONGEST_HOLD)
    before, *lit, after = (resize(shot.picture.astype(np.float32), 12, 16) for shot in shots)
    dark = np.maximum(before, after)
    rate = 1 / imager.period
    slow = "Lower camera.width and camera.height, or the exposure." if rate < SLOWEST_RATE else ""
    checks = [finding("camera", f"{rate:.0f} frames a second", slow)]
    for led, picture in enumerate(lit, 1):
        if (added := float((picture - dark).max())) >= FAINTEST_GREYS:
            checks.append(finding(f"LED {led}", f"adds up to {added:.0f} grey levels"))
        else:
            remedy = (
                "Clear the glass, then check this LED's wiring, polarity and place in pins.leds."
            )
            checks.append(finding(f"LED {led}", "the camera sees no light from it", remedy))
    stray = float(dark.mean())
    shield = "Shield the reader from daylight, and fit the infrared filter." if stray > 100 else ""
    return [*checks, finding("stray light", f"grey level {stray:.0f} with the LEDs off", shield)]
