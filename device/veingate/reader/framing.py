"""The part of calibration that sets the camera: exposure, orientation and crop.

It works on the whole sensor, since nothing can be assumed yet about where the finger will be.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal

import numpy as np
from msgspec.structs import replace

from veingate.errors import UnusableImage, VeingateError
from veingate.reader.capture import USUAL_LEVEL
from veingate.reader.gallery import Gallery
from veingate.reader.imager import LONGEST_HOLD, Imager
from veingate.reader.selftest import Finding, finding
from veingate.reader.sentry import Settling, await_clear_glass
from veingate.vision import calibration_fits as fits
from veingate.vision import exposure
from veingate.vision.calibration import Geometry
from veingate.vision.exposure import LEDS, TARGET_GREY
from veingate.vision.finger import locate
from veingate.vision.frame import Image, resize
from veingate.vision.presence import BRIGHT, is_shadow

WHOLE_SENSOR = Geometry(0, False, fits.WHOLE, "right")
ROTATIONS: tuple[Literal[0, 90, 180, 270], ...] = (0, 90, 180, 270)
GOOD_LEVELS = (0.13, 0.35)  # a finger twice as thick, or as thin, still fits the LEDs' range
CLEAR_TAPER = 0.03
STILL_SECONDS = 0.6
KEPT = "; kept for the enrolled fingers (if they are refused, calibrate with one of them)"


class Framing:
    def __init__(self, imager: Imager, findings: list[Finding]) -> None:
        self._imager, self._findings = imager, findings
        self._in_use = imager.geometry
        imager.set_camera(WHOLE_SENSOR, imager.exposure_us)
        self.level = USUAL_LEVEL

    def await_empty(self) -> None:
        self._glass = await_clear_glass(self._imager)

    def await_finger(self, on_arrival: Callable[[], None]) -> None:
        """Returns once a shadow has lain still for a moment."""
        settling = Settling()
        while True:
            picture, at = self._imager.read()
            shade = self._glass.shade(picture)
            still = settling.seconds(shade, at)
            if is_shadow(shade):
                on_arrival()
                if still > STILL_SECONDS:
                    return

    def set_exposure(self, pwm_hz: int) -> None:
        """Change the exposure only as far as it takes to give the LEDs room both ways."""
        low, high = GOOD_LEVELS
        # The pilot light must still show the empty glass clearly.
        dimmest_led = (self._glass.pilot - self._glass.ambient)[0].min()
        shortest_us = self._imager.exposure_us * min(1.5 * BRIGHT / dimmest_led, 1)
        for _ in range(3):
            self._find_level()
            exposure_us = self._imager.exposure_us
            change = 1 if low <= self.level <= high else self.level / USUAL_LEVEL
            better = fits.exposure_near(max(exposure_us * change, shortest_us), pwm_hz)
            if better == exposure_us:
                break
            self._imager.set_camera(WHOLE_SENSOR, better)
        else:
            self._find_level()
        remedy = ""
        if self.level > 2 * high:
            remedy = "Too dark: open the lens, raise camera.gain, or bring the LEDs nearer."
        elif self.level < low / 2:
            remedy = "Too bright: stop the lens down, or fit larger LED resistors."
        detail = f"{self._imager.exposure_us} µs, with the LEDs at {self.level:.0%}"
        self._findings.append(finding("exposure", detail, remedy))

    def set_geometry(self, gallery: Gallery) -> None:
        """Enrolled fingers are tied to the view that they were enrolled in, so that view stays.

        The one exception is a view in which an enrolled finger fails, while the new one works.
        """
        patterns = np.vstack([np.zeros(LEDS), np.ones(LEDS), np.eye(LEDS)]) * self.level
        dark, even, *singles = (s.picture for s in self._imager.series(patterns, LONGEST_HOLD))
        geometry = self._best_geometry(dark, even, singles)

        def is_known(geometry: Geometry) -> bool:
            with suppress(UnusableImage):
                finger = locate(self._imager.as_seen(even, geometry), "right")
                return gallery.examine(finger).match is not None
            return False

        note = ""
        seen, in_use = (self._imager.as_seen(even, one) for one in (geometry, self._in_use))
        is_new = not np.array_equal(seen, in_use)
        if len(gallery) and is_new and (is_known(self._in_use) or not is_known(geometry)):
            geometry, note = self._in_use, KEPT
        self._imager.set_camera(geometry, self._imager.exposure_us)
        turn = f"turned by {geometry.rotate} degrees, the fingertip points {geometry.tip}"
        crop = "from ({:.2f}, {:.2f}) to ({:.2f}, {:.2f})".format(*geometry.crop)
        crop = "the whole picture" if geometry.crop == fits.WHOLE else crop
        self._findings += [finding("orientation", turn + note), finding("crop", crop)]

    def _best_geometry(self, dark: Image, even: Image, singles: list[Image]) -> Geometry:
        """The LEDs lie along the finger. It narrows to its tip, where the last LED should be."""
        upright = replace(WHOLE_SENSOR, mirror=self._imager.configured[0].mirror)
        leds = np.zeros_like(dark)
        leds[self._glass.probes] = 1
        options = []
        for rotate in ROTATIONS:
            geometry = replace(upright, rotate=rotate)
            off, *on = (
                self._glass.tone.light(self._imager.as_seen(picture, geometry))
                for picture in (dark, *singles)
            )
            x, y = np.array([fits.centre_of(resize(one - off, 48, 48)) for one in on]).T
            if np.ptp(x) < max(np.ptp(y), 0.1):
                continue
            middle = fits.centre_of(self._imager.as_seen(leds, geometry).astype(np.float32))[1]
            geometry = replace(geometry, crop=fits.crop_round(x, middle, off.shape))
            with suppress(UnusableImage):
                taper = fits.taper(locate(self._imager.as_seen(even, geometry), "right"))
                order = np.corrcoef(x, np.arange(LEDS))[0, 1]
                options.append((taper + CLEAR_TAPER * order, rotate, geometry))
        if not options:
            raise VeingateError(
                "No finger with a row of five LEDs behind it was found. Aim the camera with "
                "`veingate watch`, and check the LEDs with `veingate doctor`."
            )
        return max(options)[-1]

    def _find_level(self) -> None:
        for _ in range(6):
            self._imager.show(np.full(LEDS, self.level))
            grey = float(np.median(self._imager.read()[0][self._glass.probes]))
            if abs(grey / TARGET_GREY - 1) < 0.04:
                break
            self.level = exposure.next_level(self.level, grey)
