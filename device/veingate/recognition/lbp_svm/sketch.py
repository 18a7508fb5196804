"""The first pass: a small code that is compared with the whole gallery by Hamming distance."""

from collections.abc import Iterable

import numpy as np
import simsimd
from numpy.typing import NDArray

from veingate.recognition.lbp_svm.patterns import COLUMNS, ROWS
from veingate.recognition.method import Code
from veingate.vision.frame import Floats, blur, resize

HEIGHT, WIDTH, DEPTH = 16, 32, 2  # the middle of a half-size pattern, in two planes
SIZE = HEIGHT * WIDTH * DEPTH // 8
MAX_ROLL, MAX_SLIDE = 7, 7  # half-size cells
SMOOTHING = 1.4  # cells
CLEAR, FAINT = 320, 375  # differing bits: strangers hardly ever come below the first

_MARGIN = (ROWS // 2 - HEIGHT) // 2, (COLUMNS // 2 - WIDTH) // 2
# Where there is no finger, a sketch holds chequers and a probe holds stripes. Either agrees with
# half of the other's bits, and with half of any finger's.
_ROW, _COLUMN, _PLANE = np.indices((HEIGHT + 2 * MAX_ROLL, WIDTH + 2 * MAX_SLIDE, DEPTH))
_CHEQUERS = (_ROW + _COLUMN + _PLANE)[:HEIGHT, :WIDTH] % 2 == 1
_STRIPES = (_COLUMN + _PLANE) % 2 == 1
# Veins run mostly along the finger, so each roll needs only every second slide.
_ROLLS, _SLIDES = np.nonzero(np.indices((2 * MAX_ROLL + 1, 2 * MAX_SLIDE + 1)).sum(0) % 2 == 0)


def sketch_of(signs: Floats) -> Code:
    rows, columns = _MARGIN
    return np.packbits(_bits(_halved(signs)[rows:-rows, columns:-columns], _CHEQUERS))


def shifted_sketches(signs: Floats) -> Code:
    """The sketch at each roll and slide that is tried, a row for each."""
    field = np.zeros(_STRIPES.shape, np.float32)
    top, left = MAX_ROLL - _MARGIN[0], MAX_SLIDE - _MARGIN[1]
    field[top : top + ROWS // 2, left : left + COLUMNS // 2] = _halved(signs)
    bits = _bits(field, _STRIPES)
    slides = np.packbits(
        [
            bits[:, slide : slide + WIDTH].reshape(len(bits), -1)
            for slide in range(_SLIDES.max() + 1)
        ],
        axis=-1,
    )
    rows = _ROLLS[:, None] + np.arange(HEIGHT)
    return np.asarray(slides[_SLIDES[:, None], rows].reshape(-1, SIZE), np.uint8)


def distances(shifted: Code, blocks: Iterable[Code]) -> Floats:
    """The bits by which each sketch differs from the probe's nearest shift."""
    return np.concatenate([hamming(shifted, block).min(0) for block in blocks])


def hamming(rows: Code, columns: Code) -> Floats:
    counts = simsimd.cdist(rows, columns, metric="hamming", dtype="bin8", out_dtype="float32")
    return np.asarray(counts).reshape(len(rows), len(columns))


def _halved(signs: Floats) -> Floats:
    on_finger = signs[..., -DEPTH:].any(0)
    smooth = blur(signs, SMOOTHING)[..., -DEPTH:] * on_finger
    return resize(smooth, ROWS // 2, COLUMNS // 2)


def _bits(halved: Floats, filling: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.where(halved == 0, filling, halved > 0)
