"""The part of calibration that finds the orientation and the crop, from the whole sensor."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from veingate.errors import UnusableImage, VeingateError
from veingate.reader.gallery import SharedGallery
from veingate.reader.selftest import Finding, finding
from veingate.recognition.survey import Survey
from veingate.vision import calibration_fits as fits
from veingate.vision.exposure import LEDS
from veingate.vision.finger import locate
from veingate.vision.frame import Image
from veingate.vision.geometry import WHOLE, Geometry, Rotation
from veingate.vision.presence import Glass

ROTATIONS: tuple[Rotation, ...] = (0, 90, 180, 270)
CLEAR_TAPER = 0.06  # a finger that tapers less than this says less than the order of the LEDs does
KEPT = "; kept for the enrolled fingers (if they are refused, calibrate with one of them)"


def choose_geometry(
    best: Geometry, in_use: Geometry, even: Image, gallery: SharedGallery
) -> tuple[Geometry, list[Finding]]:
    """An enrolled finger proves a view, and shows whether it is mirrored and at what scale.

    Any other finger proves nothing, so a door that has people keeps the view that it has.
    """
    geometry, note, findings = in_use if len(gallery) else best, "", []
    for view in (best, in_use) if len(gallery) else ():
        if known := _survey(view, even, gallery):
            geometry = view.mirrored() if known.mirrored else view
            findings = [_describe(known, geometry)]
            break
    if not findings and not np.array_equal(best.arrange(even), geometry.arrange(even)):
        note = KEPT
    turn = f"turned by {geometry.rotate} degrees, the fingertip points {geometry.tip}"
    crop = "from ({:.2f}, {:.2f}) to ({:.2f}, {:.2f})".format(*geometry.crop)
    crop = "the whole picture" if geometry.crop == WHOLE else crop
    return geometry, [finding("orientation", turn + note), finding("crop", crop), *findings]


def _survey(view: Geometry, even: Image, gallery: SharedGallery) -> Survey | None:
    with suppress(UnusableImage):
        return gallery.survey(view.arrange(even))
    return None


def _describe(known: Survey, geometry: Geometry) -> Finding:
    mirror = "the camera's picture is mirrored" if geometry.mirror else "no mirroring"
    return finding("enrolled finger", f"{known.scale:.2f} times its size at enrolment; {mirror}")


def best_geometry(glass: Glass, even: Image, singles: Sequence[Image], *, mirror: bool) -> Geometry:
    """The LEDs lie along the finger. It narrows to its tip, where the last LED should be.

    `even` is the finger under all the LEDs, and `singles` under each, without the ambient light.
    """
    leds = np.zeros_like(even)
    leds[glass.probes] = 1
    options = []
    for rotate in ROTATIONS:
        geometry = Geometry(rotate, mirror)
        x, y = np.array([fits.centre_of(geometry.arrange(one)) for one in singles]).T
        rows, columns = np.nonzero(turned := geometry.arrange(leds))
        if np.ptp(columns) < np.ptp(rows) or np.ptp(x) < max(np.ptp(y), 0.1):
            continue
        height, length = turned.shape
        places = np.concatenate([x, columns / length])
        geometry = replace(
            geometry, crop=fits.crop_round(places, rows.mean() / height, turned.shape)
        )
        with suppress(UnusableImage):
            taper = fits.taper(locate(geometry.arrange(even), "right"))
            order = np.corrcoef(x, np.arange(LEDS))[0, 1]
            options.append((taper + CLEAR_TAPER * order, rotate, geometry))
    if not options:
        raise VeingateError(
            "No finger with a row of five LEDs behind it was found. Aim the camera with "
            "`veingate watch`, and check the LEDs with `veingate doctor`."
        )
    return max(options)[-1]
