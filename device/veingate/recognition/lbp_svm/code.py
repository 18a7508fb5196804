"""The bytes that stand for a finger, and how they are made."""

import numpy as np
from numpy.typing import NDArray

from veingate.recognition.lbp_svm import scoring, sketch, weights
from veingate.recognition.lbp_svm.patterns import COLUMNS, PLANES, ROWS, find_patterns
from veingate.recognition.method import Code
from veingate.vision.finger import Finger
from veingate.vision.frame import Floats, middle

AXIS_POINTS = 16

Records = NDArray[np.void]

LAYOUT = np.dtype(
    [
        ("sketch", "u1", sketch.SIZE),
        ("cells", "u1", (ROWS, COLUMNS // 2)),  # two cells' six bits, below two bits of trust
        ("gain", "<f4"),  # see `scoring.gain`
        ("depth", "<f4"),
        ("span", "<f4", 2),  # where the columns start and stop on the glass, in frame lengths
        ("axis", "<f4", (2, AXIS_POINTS)),  # the finger's middle and half width, likewise
        ("lean", "<f4"),  # see `Finger.lean`
    ]
)

_BIT_VALUES = 1 << np.arange(2 * PLANES, dtype=np.uint8)
_BYTES = np.arange(256)[:, None]
_WEIGHTED_SIGNS = np.where(_BYTES & _BIT_VALUES, 1, -1).astype(np.float32)
_WEIGHTED_SIGNS *= weights.WEIGHTS[_BYTES >> 2 * PLANES]


def encode(finger: Finger) -> Code:
    patterns = find_patterns(finger)
    trust = weights.trust(patterns)
    trust[[0, -1]] = 0  # these rows show the edge as much as the skin
    bits = (patterns.planes > 0).view(np.uint8).reshape(ROWS, -1, 2 * PLANES) @ _BIT_VALUES

    record = np.zeros(1, LAYOUT)
    pairs = slice(patterns.columns.start // 2, patterns.columns.stop // 2)
    record["cells"][0, :, pairs] = bits | trust << 2 * PLANES
    signs = weighted_signs(record)[0]
    record["sketch"] = sketch.sketch_of(signs)
    record["gain"] = scoring.gain(signs)
    record["depth"] = middle(patterns.depth)
    along, across, pixel_length, pixel_breadth = finger.placing()
    record["span"] = along + np.array(finger.unrolled_span()) * pixel_length
    record["axis"] = finger.axis(AXIS_POINTS) * pixel_breadth + [[across], [0]]
    record["lean"] = finger.lean()
    return record.view(np.uint8)


def records(codes: Code) -> Records:
    """One code, or a row of bytes for each of several, by field."""
    return np.ascontiguousarray(codes).reshape(-1).view(LAYOUT)


def weighted_signs(codes: Records) -> Floats:
    """Each bit as plus or minus its cell's weight: (code, row, column, plane)."""
    return _WEIGHTED_SIGNS.take(codes["cells"], 0).reshape(-1, ROWS, COLUMNS, PLANES)
