"""How far one picture has moved against another."""

import cv2
import numpy as np

from veingate.vision.frame import Floats


def best_move(moved: Floats, still: Floats, reach: tuple[int, int]) -> tuple[float, float]:
    """The rows and columns, within `reach` and to a fraction, at which the two agree best."""
    spectrum = np.zeros(still.shape[:2], np.float32)
    for one, other in zip(cv2.split(moved), cv2.split(still), strict=True):
        spectrum += cv2.mulSpectrums(cv2.dft(one), cv2.dft(other), 0, conjB=True)
    rows, columns = (np.arange(-most - 1, most + 2) for most in reach)
    fits = cv2.idft(spectrum, flags=cv2.DFT_REAL_OUTPUT)[rows][:, columns]
    inner = fits[1:-1, 1:-1]
    row, column = (int(index) + 1 for index in np.unravel_index(inner.argmax(), inner.shape))
    return (
        float(rows[row]) + _peak(*fits[row - 1 : row + 2, column].tolist()),
        float(columns[column]) + _peak(*fits[row, column - 1 : column + 2].tolist()),
    )


def _peak(before: float, at: float, after: float) -> float:
    """Where the parabola through three neighbours is highest, from the middle one."""
    bend = before - 2 * at + after
    return min(max((before - after) / (2 * bend), -0.5), 0.5) if bend < 0 else 0.0
