"""The finger's body: its outline, and the broad shading of its joints and bones.

Dirt is too fine to lend these to a stranger. So they tell a finger that lies just where it lay,
whose veins have stayed put as dirt would, from another finger behind the same dirt.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from veingate.recognition.lbp_svm.patterns import BLACK_LEVEL, COLUMNS, PLANES, ROWS
from veingate.vision.finger import Finger
from veingate.vision.frame import VIEW_WIDTH, Floats, resize

AXIS_POINTS, AXIS_STEPS = 12, 2**13  # the steps are to a frame's length
SHADING_SHAPE, SHADING_STEPS = (6, 14), 100  # the steps are to a unit of log brightness
END = 6  # columns left out at each end of the finger

# A likeness is on the scale of a score. Each difference takes its cost times its logarithm, after
# the addition of about what one placement differs from itself.
START = -7.7
OUTLINE_COST, JOINTS_COST, FLESH_COST = 3.7, 3.7, 11.0
OUTLINE_NOISE, JOINTS_NOISE, FLESH_NOISE = 0.2, 0.03, 0.1

_POINT_SHARES = (np.arange(AXIS_POINTS) + 0.5) / AXIS_POINTS
_ROLLED_ROWS = np.arange(5, ROWS - 4, 3) + np.arange(-4, 5, 2)[:, None]  # (roll, row)
_SLIDES = np.arange(-1, 2)[:, None]

Records = NDArray[np.void]


def axis_of(finger: Finger) -> Floats:
    """The finger's middle and half width on the glass, in `AXIS_STEPS`."""
    _, across, _, pixel_breadth = finger.placing()
    axis = finger.axis(AXIS_POINTS) * pixel_breadth + [[across], [0]]
    return np.asarray((axis * AXIS_STEPS).round(), np.float32)


def shading_of(finger: Finger) -> Floats:
    rows, columns = SHADING_SHAPE
    skin = resize(np.log(finger.unroll(4 * rows, 4 * columns) + BLACK_LEVEL), rows, columns)
    shading = (skin - np.median(skin, 1, keepdims=True)) * SHADING_STEPS
    return np.asarray(shading.round().clip(-127, 127), np.float32)


def axis_at(code: Records, along: Floats) -> Floats:
    """The finger's middle and half width at these places along the glass, in frame lengths."""
    start, stop = code["span"][0]
    points = start + _POINT_SHARES * (stop - start)
    lines = [np.interp(along, points, line) for line in code["axis"][0] / AXIS_STEPS]
    return np.array(lines, np.float32)


def likeness(probe: Records, template: Records, slide: float) -> float:
    """How alike the two bodies are, near this slide along the glass."""
    (start, stop), (probe_start, probe_stop) = template["span"][0], probe["span"][0]
    columns = np.arange(END, COLUMNS - END, 2)
    along = start + (columns + 0.5 + _SLIDES) / COLUMNS * (stop - start) + slide
    slid = ((along - probe_start) / (probe_stop - probe_start) * COLUMNS).astype(np.intp)
    shared = _is_on_finger(template, columns) & _is_on_finger(probe, slid).all(0)
    if shared.sum() < len(columns) / 3:
        return -math.inf
    columns, along, slid = columns[shared], along[:, shared], slid[:, shared]
    ramp = columns - columns.mean()
    level = np.eye(len(ramp)) - 1 / len(ramp) - np.outer(ramp, ramp) / (ramp @ ramp)

    gaps = axis_at(probe, along) - axis_at(template, along[1] - slide)[:, None]
    bends, widths = gaps * VIEW_WIDTH / (stop - start)
    # A finger that is pressed or lifted a little changes its whole width, so that counts less.
    outline = np.sqrt((bends @ level).var(1) + widths.var(1) + (widths.mean(1) / 3) ** 2).min()

    # Levelled, since the light may lean either way. The axes are roll, row, slide and column.
    own = _shading(probe)[_ROLLED_ROWS][..., slid] @ level
    other = _shading(template)[_ROLLED_ROWS[2:3]][..., columns[None]] @ level
    own_joints, other_joints = own.mean(1, keepdims=True), other.mean(1, keepdims=True)
    joints, flesh = _gap(own_joints, other_joints), _gap(own - own_joints, other - other_joints)
    return (
        START
        - OUTLINE_COST * math.log(outline + OUTLINE_NOISE)
        - JOINTS_COST * math.log(joints + JOINTS_NOISE)
        - FLESH_COST * math.log(flesh + FLESH_NOISE)
    )


def places_on_finger(code: Records) -> Floats:
    """Those of the places along the glass at which the outline is kept that lie on the finger."""
    first, last = _extent(code)
    start, stop = code["span"][0]
    shares = _POINT_SHARES.clip(first / COLUMNS, last / COLUMNS)
    return np.asarray(start + shares * (stop - start), np.float32)


def _extent(code: Records) -> tuple[int, int]:
    """The columns between which cells are trusted."""
    trusted = np.flatnonzero(code["cells"][0].max(0) >> 2 * PLANES)
    return (2 * int(trusted[0]), 2 * int(trusted[-1]) + 2) if len(trusted) else (0, 0)


def _is_on_finger(code: Records, columns: np.ndarray) -> np.ndarray:
    first, last = _extent(code)
    return (columns >= first + END) & (columns < last - END)


def _shading(code: Records) -> Floats:
    shading = code["shading"][0].astype(np.float32)
    return np.asarray(cv2.resize(shading, (COLUMNS, ROWS), interpolation=cv2.INTER_CUBIC))


def _gap(own: Floats, other: Floats) -> float:
    """0 for the same shading, and 1 for unrelated or faint shading, at the best roll and slide."""
    apart, size = (((own - other) ** 2).mean((1, 3)), (own**2 + other**2).mean((1, 3)))
    return float(np.sqrt((apart + 0.1) / (size + 0.1)).min())
