"""From a finger to its second-order patterns: how log brightness curves at each cell."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from veingate.vision.finger import Finger
from veingate.vision.frame import Floats, blur, middle, resize

ROWS, COLUMNS, PLANES = 40, 80, 3  # a row is 3.5 degrees of roll
BLACK_LEVEL = 10  # added before the logarithm, so that noise in the dark stays small
SPECK_DEPTH = 4  # times the usual departure from the local median
SMOOTHING = 1.0, 1.6  # along and across, in samples of the skin: 2 and 3 to a cell
CLEAN_GRAIN = 0.45  # of the depth: a picture with more is smoothed more, in proportion
MAX_SMOOTHING = 2.2  # times the usual
FAINT = 0.3  # of the usual depth: levelling leaves weaker features weak
TREND_ALONG, TREND_ACROSS = 12, 10  # cells: the standard deviations of the windows
JOINT_SHARE = 0.8  # of the trend across is taken out, since the joints say a little of the finger

# The centre against the mean of opposite neighbours: spots, lines along or across, slanted lines.
KERNELS = np.array(
    [
        [[0, 1, 0], [1, -4, 1], [0, 1, 0]],
        [[0, -1, 0], [1, 0, 1], [0, -1, 0]],
        [[0.6, 0, -0.6], [0, 0, 0], [-0.6, 0, 0.6]],
    ],
    np.float32,
)


@dataclass(frozen=True)
class Patterns:
    columns: slice  # those of the grid that lie on the finger, which are all that the rest cover
    planes: Floats  # (row, column, plane): their signs are the code's bits
    depth: Floats  # the size of the curvature at each cell, before any levelling
    grain: Floats  # the size of what is too fine to be a vein: noise, dust, scratches
    fineness: float  # see `_fineness`


def find_patterns(finger: Finger) -> Patterns:
    columns = _on_finger(finger)
    unrolled = despeckled(finger).unroll(3 * ROWS, 2 * COLUMNS)
    skin = np.log(unrolled[:, 2 * columns.start : 2 * columns.stop] + BLACK_LEVEL)
    smooth = denoised(skin)
    planes = curvatures(_cells(smooth))
    depth = magnitude(planes)
    grain = _cells(np.abs(skin - smooth))
    return Patterns(columns, detrended(levelled(planes, depth)), depth, grain, _fineness(skin))


def _on_finger(finger: Finger) -> slice:
    """Cells are trusted two at a time, so both ends are even."""
    first, last = np.searchsorted(
        finger.unrolled_columns(COLUMNS // 2), [finger.start, finger.stop - 1]
    )
    return slice(2 * int(first), 2 * int(last))


def _cells(skin: Floats) -> Floats:
    return resize(skin, ROWS, skin.shape[1] // 2)


def _fineness(skin: Floats) -> float:
    """The logarithm of fine curvature over broad. Tissue blurs veins, but nothing blurs dirt."""
    cells = _cells(skin)
    fine, broad = (middle(magnitude(curvatures(blur(cells, size)))[4:-4]) for size in (1.0, 2.55))
    return float(np.log((fine + 1e-6) / (broad + 1e-6)))


def denoised(skin: Floats) -> Floats:
    """Fine detail tells fingers apart best, so the skin is smoothed only as its grain demands."""
    smooth = blur(skin, *SMOOTHING)
    grain = middle(np.abs(skin - smooth))
    depth = middle(magnitude(curvatures(blur(_cells(smooth), 0.85))))
    factor = min(grain / (CLEAN_GRAIN * depth + 1e-9), MAX_SMOOTHING)
    if factor <= 1:
        return smooth
    return blur(skin, factor * SMOOTHING[0], factor * SMOOTHING[1])


def despeckled(finger: Finger) -> Finger:
    """Paint out dust and hairlines, which are sharper than anything under the skin."""
    rows = slice(max(0, int(finger.top.min())), int(finger.bottom.max()) + 1)
    image = finger.image.copy()
    median = cv2.medianBlur(image[rows], 5)
    departure = cv2.absdiff(image[rows], median)
    limit = SPECK_DEPTH * cv2.mean(departure)[0] + 1
    specks = cv2.dilate(cv2.threshold(departure, limit, 1, cv2.THRESH_BINARY)[1], np.ones((3, 3)))
    cv2.copyTo(median, specks, image[rows])
    return replace(finger, image=image)


def curvatures(cells: Floats) -> Floats:
    planes = cv2.merge([cv2.filter2D(cells, -1, kernel) for kernel in KERNELS])
    inner = planes[1:-1, 1:-1]
    return np.asarray(cv2.copyMakeBorder(inner, 1, 1, 1, 1, cv2.BORDER_REPLICATE), np.float32)


def plane_sum(planes: Floats) -> Floats:
    """The sum over the last axis, as a product: numpy is slow to add up so short an axis."""
    return (planes.reshape(-1, PLANES) @ np.ones(PLANES, np.float32)).reshape(planes.shape[:-1])


def magnitude(planes: Floats) -> Floats:
    return np.asarray(np.sqrt(plane_sum(np.square(planes))))


def levelled(planes: Floats, depth: Floats) -> Floats:
    """Bring features to one size, or the trends of strong ones would drown their neighbours."""
    faint = FAINT * middle(depth) + 1e-6
    return np.asarray(planes / np.maximum(depth, faint)[..., None], np.float32)


def detrended(planes: Floats) -> Floats:
    """Take out what all fingers share: shading that runs along them, and joints that run across."""
    planes = planes - blur(planes, TREND_ALONG, 0.1)
    return planes - JOINT_SHARE * blur(planes, 0.1, TREND_ACROSS)
