"""The best agreement of two patterns over every roll and slide, with the skin allowed to give."""

import numpy as np

from veingate.recognition.lbp_svm.patterns import COLUMNS, PLANES, ROWS
from veingate.vision.frame import Floats

MAX_ROLL, MAX_SLIDE = 20, 15  # cells: 70 degrees, and half of the finger's width
STRIPS = 8
BEND_COST = 0.003  # for each row or column by which a strip strays from the one before
OVERLAP_POWER = 0.65  # at 0.5, chance agreement would spread alike at all rolls
BANDWIDTH = 0.7  # the share of frequencies across the finger that is kept: the rest is noise

_STRIP_VALUES = COLUMNS // STRIPS * PLANES


class Aligner:
    """One probe, made ready to be laid over many templates.

    All rolls are tried at once by a Fourier transform across the finger. The transforms are so
    short that they are fastest as matrix products, as is the sum along each strip.
    """

    def __init__(self, signs: Floats) -> None:
        frequencies, slides = len(_FORWARD) // 2, 2 * MAX_SLIDE + 1
        # Axes: frequency, part of the product, part of the template, position along the finger.
        margin = MAX_SLIDE * PLANES
        factors = np.zeros((frequencies, 2, 2, COLUMNS * PLANES + 2 * margin), np.float32)
        spectrum = (_FORWARD @ signs.reshape(ROWS, -1)).reshape(frequencies, 2, -1)
        factors[:, 0, :, margin:-margin] = spectrum
        factors[:, 1, 0, margin:-margin] = spectrum[:, 1]
        factors[:, 1, 1, margin:-margin] = -spectrum[:, 0]
        frequency, product, part, value = factors.strides
        self._windows = np.lib.stride_tricks.as_strided(
            factors,
            (STRIPS, frequencies, 2, slides, 2, _STRIP_VALUES),
            (value * _STRIP_VALUES, frequency, product, value * PLANES, part, value),
        ).reshape(STRIPS, frequencies, 2 * slides, 2 * _STRIP_VALUES)

    def agreement(self, templates: Floats) -> Floats:
        """The mean product with each template's weighted signs, where it fits best."""
        count = len(templates)
        strips = templates.reshape(count, ROWS, STRIPS, _STRIP_VALUES).transpose(2, 0, 1, 3)
        spectra = (_FORWARD @ strips).reshape(STRIPS, count, -1, 2 * _STRIP_VALUES)
        products = self._windows @ spectra.transpose(0, 2, 3, 1)
        surfaces = _BACKWARD @ products.reshape(STRIPS, len(_FORWARD), -1)
        return _best_chain(surfaces.reshape(STRIPS, len(_BACKWARD), -1, count))


def _best_chain(surfaces: Floats) -> Floats:
    """The best sum over strips of (strip, roll, slide, template), each a step from the last."""
    total = surfaces[0]
    for surface in surfaces[1:]:
        for lanes in (total, total.swapaxes(0, 1)):
            strayed = lanes - BEND_COST
            np.maximum(lanes[1:], strayed[:-1], out=lanes[1:])
            np.maximum(lanes[:-1], strayed[1:], out=lanes[:-1])
        total += surface
    return np.asarray(total.max(0).max(0))


def transforms() -> tuple[Floats, Floats]:
    """From rows to cosine and sine parts, and from those parts' products to agreement by roll."""
    period = (ROWS + MAX_ROLL) | 1  # long enough that no roll wraps round
    turns = 2 * np.pi / period * np.arange(round(period / 2 * BANDWIDTH))[:, None]

    def waves(rows: np.ndarray) -> np.ndarray:
        return np.stack([np.cos(turns * rows), np.sin(turns * rows)], 1).reshape(-1, len(rows))

    rolls = np.arange(-MAX_ROLL, MAX_ROLL + 1)
    overlap = 1 - np.abs(rolls) / ROWS
    backward = waves(rolls) * 2 / (period * ROWS * COLUMNS * PLANES * overlap**OVERLAP_POWER)
    backward[:2] /= 2  # every other frequency also stands for its negative
    return waves(np.arange(ROWS)).astype(np.float32), backward.T.astype(np.float32, order="C")


_FORWARD, _BACKWARD = transforms()
