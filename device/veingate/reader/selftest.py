"""Checking the camera and each LED, with or without the daemon, however the camera is turned."""

from typing import Any

import numpy as np

from veingate.hardware.source import CameraError
from veingate.reader.imager import Imager
from veingate.reader.led_health import light_from_each
from veingate.vision.exposure import LEDS, USUAL_LEVEL
from veingate.vision.frame import Floats, resize
from veingate.vision.presence import FAINTEST_GREYS
from veingate.vision.tone import CLIPPED_GREY

SLOWEST_RATE = 10
DRIFT_SECONDS, GREATEST_DRIFT = 0.6, 0.08

AUTOMATIC_GAIN = (
    "The camera's automatic gain or exposure stays on, and undoes the reader's changes of light. "
    "Use a camera whose gain and exposure can both be set by hand."
)

Finding = dict[str, Any]


def finding(name: str, detail: str, remedy: str = "") -> Finding:
    """One line of a report. It needs a remedy only if something is wrong."""
    return {"name": name, "ok": not remedy, "detail": detail, "remedy": remedy}


def check_parts(imager: Imager) -> dict[str, Any]:
    try:
        checks = _checks(imager)
    except CameraError as error:
        checks = [finding("camera", "no pictures", str(error))]
    return {"ok": all(check["ok"] for check in checks), "checks": checks}


def drifts_darker(imager: Imager, level: float) -> bool:
    """Whether the picture darkens by itself after the LEDs have gone up to this level."""

    def patches() -> Floats:
        return resize(imager.measure(np.full(LEDS, level)).astype(np.float32), 12, 16)

    first, end = patches(), imager.clock.monotonic() + DRIFT_SECONDS
    while imager.clock.monotonic() < end:
        imager.read()
    last = patches()
    is_telling = (last < CLIPPED_GREY) & (first > max(first.max() / 2, 40))
    return bool(is_telling.any() and np.median((last / first)[is_telling]) < 1 - GREATEST_DRIFT)


def _checks(imager: Imager) -> list[Finding]:
    rate = 1 / imager.period
    slow = "Lower camera.width and camera.height." if rate < SLOWEST_RATE else ""
    checks = [finding("camera", f"{rate:.0f} frames a second", slow)]

    def seems_automatic() -> bool:
        imager.measure(np.zeros(LEDS), frames=7)
        return drifts_darker(imager, USUAL_LEVEL)

    if seems_automatic() and seems_automatic():
        return [*checks, finding("camera's gain", "the picture darkens by itself", AUTOMATIC_GAIN)]
    for led, added in enumerate(light_from_each(imager, np.ones(LEDS, bool)), 1):
        if added >= FAINTEST_GREYS:
            checks.append(finding(f"LED {led}", f"adds up to {added:.0f} grey levels"))
        else:
            remedy = (
                "Clear the glass, then check this LED's wiring, polarity and place in pins.leds."
            )
            checks.append(finding(f"LED {led}", "the camera sees no light from it", remedy))
    stray = float(imager.measure(np.zeros(LEDS), frames=1).mean())
    shield = "Shield the reader from daylight, and fit the infrared filter." if stray > 100 else ""
    return [*checks, finding("stray light", f"grey level {stray:.0f} with the LEDs off", shield)]
