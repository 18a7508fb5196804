"""The first pass: a small code that is compared with the whole gallery by Hamming distance."""

from collections.abc import Iterable

import numpy as np
import simsimd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from veingate.recognition.lbp_svm.patterns import COLUMNS, PLANES, ROWS
from veingate.recognition.method import Code
from veingate.vision.frame import Floats, blur

HEIGHT, WIDTH = 17, 20  # points of the pattern's middle, each with a bit for every plane
ROW_STEP, COLUMN_STEP = 2, 3  # cells from one point to the next
SIZE = 128  # bytes, which hold all those bits
MAX_SHIFT, SHIFT_STEP = 14, 2  # cells, of roll and of slide
SMOOTHING = 1.65, 1.45  # cells along and across
TREND, TREND_SHARE = 5, 0.45  # what runs this many cells along is common to many fingers
CLEAR, FAINT = 330, 380  # differing bits: strangers hardly ever come below the first

_WINDOW = (HEIGHT - 1) * ROW_STEP + 1, (WIDTH - 1) * COLUMN_STEP + 1
_TOP, _LEFT = (ROWS - _WINDOW[0]) // 2, (COLUMNS - _WINDOW[1]) // 2
# Where there is no finger, a sketch holds chequers and a probe holds stripes. Either agrees with
# half of the other's bits, and with half of any finger's.
_CHEQUERS = np.indices((PLANES, HEIGHT, WIDTH)).sum(0) % 2 == 1
_STRIPES = np.arange(COLUMNS + 2 * MAX_SHIFT) % 2 == 1
# Veins run mostly along the finger, so each roll needs only every second slide.
_SHIFTS = np.indices((2 * MAX_SHIFT // SHIFT_STEP + 1,) * 2)
_ROLLS, _SLIDES = _SHIFTS[:, _SHIFTS.sum(0) % 2 == 0] * SHIFT_STEP


def sketch_of(signs: Floats) -> Code:
    points = _smoothed(signs)[:, _TOP::ROW_STEP, _LEFT::COLUMN_STEP][:, :HEIGHT, :WIDTH]
    return np.packbits(_bits(points, _CHEQUERS))


def shifted_sketches(signs: Floats) -> Code:
    """The sketch at each roll and slide that is tried, a row for each."""
    field = np.zeros((PLANES, ROWS + 2 * MAX_SHIFT, COLUMNS + 2 * MAX_SHIFT), np.float32)
    field[:, MAX_SHIFT:-MAX_SHIFT, MAX_SHIFT:-MAX_SHIFT] = _smoothed(signs)
    # Axes: top row, left column, plane, row, column.
    windows = sliding_window_view(_bits(field, _STRIPES), (PLANES, *_WINDOW))[0]
    points = windows[..., ::ROW_STEP, ::COLUMN_STEP][_TOP + _ROLLS, _LEFT + _SLIDES]
    return np.packbits(points.reshape(len(points), -1), axis=1)


def distances(shifted: Code, blocks: Iterable[Code]) -> Floats:
    """The bits by which each sketch differs from the probe's nearest shift."""
    return np.concatenate([hamming(shifted, block).min(0) for block in blocks])


def hamming(rows: Code, columns: Code) -> Floats:
    counts = simsimd.cdist(rows, columns, metric="hamming", dtype="bin8", out_dtype="float32")
    return np.asarray(counts).reshape(len(rows), len(columns))


def _smoothed(signs: Floats) -> Floats:
    """By plane, row and column, and zero in the columns that are off the finger."""
    smooth = blur(signs - TREND_SHARE * blur(signs, TREND, 0.1), *SMOOTHING)
    return np.asarray(smooth.transpose(2, 0, 1) * signs[..., 0].any(0), np.float32)


def _bits(values: Floats, filling: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.where(values == 0, filling, values > 0)
