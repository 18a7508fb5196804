"""Taking out of a template whatever the glass could explain of its likeness to a probe.

Dirt keeps its place in the frame, or moves as one piece if the camera is nudged. So the probe is
laid over the template at the shift, turn and zoom that fit best, and what they share there is
taken out.
"""

import cv2
import numpy as np

from veingate.recognition.lbp_svm.body import axis_at
from veingate.recognition.lbp_svm.code import Records, weighted_signs
from veingate.recognition.lbp_svm.patterns import COLUMNS, ROWS, plane_sum
from veingate.vision.finger import HALF_ARC, heights
from veingate.vision.frame import Floats, blur

PATCH = 3.0  # cells: the standard deviation of the window in which likeness is judged
DISCOUNT = 1.0  # the share of the common pattern that is taken out
# The move is sought in steps of a quarter of a column, which is about a pixel of the view.
STEP = 1 / (4 * COLUMNS)  # of the template's length
GRID_ROWS, ROW_STEPS, COLUMN_STEPS = 80, 2, 4  # the grid on which the two are first compared
PARTS = 4  # along the finger, each with a shift of its own
MOST_SHIFT = 13  # steps: over 3% of the frame's length
MOST_TWIST = 5  # steps by which a turn or a zoom moves the outer parts: over 2 degrees, or 4%

_SHARES = (np.arange(COLUMNS, dtype=np.float32) + 0.5) / COLUMNS
_GRID_ROWS = (np.arange(GRID_ROWS, dtype=np.float32)[:, None] - GRID_ROWS / 2) * ROW_STEPS * STEP
_HEIGHTS = heights(ROWS)
_PART_MASKS = np.repeat(np.eye(PARTS, dtype=np.float32), COLUMNS // PARTS, 1)
_LEVERS = np.linspace(-1, 1, PARTS)
_OUTER_LEVER = (1 - 1 / PARTS) / 2  # of the template's length
_TWISTS = np.arange(-MOST_TWIST, MOST_TWIST + 1)
_PART_STEPS = np.outer(_TWISTS, _LEVERS).round().astype(int) + MOST_TWIST


def without_glass(probe: Records, template: Records) -> tuple[Floats, float]:
    """The template's signs less the common part, and the move along, in frame lengths."""
    signs, pattern = weighted_signs(probe)[0], weighted_signs(template)[0]
    start, stop = template["span"][0]
    length, along = stop - start, start + _SHARES * (stop - start)
    middle = complex(along.mean(), axis_at(template, along)[0].mean())
    grid = along[None], middle.imag + _GRID_ROWS * length
    shift, twist = _best_move(_signs_at(probe, signs, *grid), _signs_at(template, pattern, *grid))

    # A spot of glass is a complex number here, so that one product both turns and zooms it.
    places = along - _HEIGHTS * template["lean"][0] * length
    centre, radius = axis_at(template, places)
    spots = places + 1j * (centre + _HEIGHTS * radius)
    spots += shift * length + twist * (spots - middle)
    laid = _signs_at(probe, signs, spots.real, spots.imag)
    common, energy = (blur(plane_sum(laid * other), PATCH) for other in (pattern, laid))
    share = DISCOUNT * (common / (energy + 0.1)).clip(0, 1.5)
    return pattern - laid * share[..., None], float(shift.real * length)


def _best_move(moved: Floats, still: Floats) -> tuple[complex, complex]:
    """The shift, in the template's lengths, and the zoom and turn, at which the two agree best."""
    size = 2 * MOST_SHIFT + 1
    windows = np.lib.stride_tricks.sliding_window_view(_fits(moved, still), (size, size), (1, 2))
    totals = sum(
        windows[part, steps[:, None], steps[::2]] for part, steps in enumerate(_PART_STEPS.T)
    )
    turn, zoom, row, column = np.unravel_index(np.argmax(totals), np.shape(totals))
    shift = complex(column - MOST_SHIFT, row - MOST_SHIFT)
    return shift * STEP, complex(_TWISTS[::2][zoom], _TWISTS[turn]) * STEP / _OUTER_LEVER


def _fits(moved: Floats, still: Floats) -> Floats:
    """How well each part agrees at each shift: (part, steps across, steps along)."""
    reach = MOST_SHIFT + MOST_TWIST
    steps = np.arange(-reach, reach + 1, dtype=np.float32)
    x, y = np.meshgrid(steps / COLUMN_STEPS, steps / ROW_STEPS)
    spectra = [cv2.dft(plane) for plane in cv2.split(moved)]
    planes, fits = cv2.split(still), []
    for mask in _PART_MASKS:
        products = [
            cv2.mulSpectrums(spectrum, cv2.dft(plane * mask), 0, conjB=True)
            for spectrum, plane in zip(spectra, planes, strict=True)
        ]
        by_cell = cv2.idft(np.sum(products, 0), flags=cv2.DFT_REAL_OUTPUT)
        fits.append(cv2.remap(by_cell, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP))
    return np.array(fits, np.float32)


def _signs_at(code: Records, signs: Floats, along: Floats, across: Floats) -> Floats:
    """A code's signs at these spots of glass, and nothing beside its finger."""
    start, stop = code["span"][0]
    centre, radius = axis_at(code, along)
    height = ((across - centre) / radius.clip(1e-3)).clip(-1, 1)  # the edges meet beyond the tip
    rows = np.arcsin(height) * (ROWS / 2 / HALF_ARC) + (ROWS - 1) / 2
    columns = ((along - start) / (stop - start) + height * code["lean"][0]) * COLUMNS - 0.5
    laid = cv2.remap(signs, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_LINEAR)
    return np.asarray(laid, np.float32)
