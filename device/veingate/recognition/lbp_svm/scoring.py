"""From two patterns to a score, in standard deviations above those of strangers."""

import cv2
import numpy as np

from veingate.recognition.lbp_svm.alignment import Aligner
from veingate.vision.frame import Floats, blur

STRANGER_MEAN, STRANGER_DEVIATION = 0.0415, 0.0048  # of the agreement, once gains are applied
SURROUNDINGS = 3.0, 1.5  # cells along and across
PREDICTABLE = 0.8  # the share of its surroundings' mean that is taken from a cell


def sharpened(signs: Floats) -> Floats:
    """Less what each cell's surroundings predict. Broad patches agree by chance far too easily."""
    return signs - PREDICTABLE * blur(signs, *SURROUNDINGS)


def aligner_for(signs: Floats) -> Aligner:
    """Sharpening the probe twice gives the same products as sharpening it and each template."""
    return Aligner(sharpened(sharpened(signs)) * (signs != 0))


def gain(signs: Floats) -> float:
    """The factor that gives this pattern the same chance agreement with strangers as any other.

    Chance agreement spreads more widely if a pattern repeats itself, which shows in its power
    spectrum, or if its weight lies in a small area. Both are known from the pattern alone, so
    scores need no cohort and mean the same with one finger enrolled as with thousands.
    """
    signs = sharpened(signs)
    energy = cv2.blur(np.square(signs[..., 0]), (7, 7))
    if not energy.any():
        return 0
    spectra = (cv2.dft(plane, flags=cv2.DFT_COMPLEX_OUTPUT) for plane in cv2.split(signs))
    parts = np.square(list(spectra)).sum(0)
    power = (parts[..., 0] + parts[..., 1]) / signs.size
    bunching = np.square(energy).mean() / energy.mean() ** 2
    return float((np.square(power).mean() * bunching) ** -0.25)


def score(agreement: Floats, gains: Floats) -> Floats:
    """`gains` holds the probe's gain times each template's."""
    return np.asarray((agreement * gains - STRANGER_MEAN) / STRANGER_DEVIATION, np.float32)
