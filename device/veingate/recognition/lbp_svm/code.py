"""The bytes that stand for a finger, and how they are made."""

import numpy as np
from numpy.typing import NDArray

from veingate.recognition.lbp_svm import body, scoring, sketch, weights
from veingate.recognition.lbp_svm.patterns import COLUMNS, PLANES, ROWS, find_patterns
from veingate.recognition.method import Code
from veingate.vision.edges import is_machined
from veingate.vision.finger import Finger
from veingate.vision.frame import Floats

Records = NDArray[np.void]

LAYOUT = np.dtype(
    [
        ("sketch", "u1", sketch.SIZE),
        ("cells", "u1", (ROWS, COLUMNS // 2)),  # two cells' six bits, below two bits of trust
        ("gain", "<f4"),  # see `scoring.gain`
        ("fineness", "u1"),  # in hundredths
        ("span", "<f4", 2),  # where the columns start and stop on the glass, in frame lengths
        ("axis", "<i2", (2, body.AXIS_POINTS)),  # see `body.axis_of`
        ("shading", "i1", body.SHADING_SHAPE),
        ("lean", "<f2"),  # see `Finger.lean`
        ("is_machined", "?"),  # the band is the holder's, which an older edge finder could choose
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
    record["fineness"] = np.clip(round(100 * patterns.fineness), 0, 255)
    along, _, pixel_length, _ = finger.placing()
    record["span"] = along + np.array(finger.unrolled_span()) * pixel_length
    record["axis"], record["shading"] = body.axis_of(finger), body.shading_of(finger)
    record["is_machined"] = is_machined(finger.top, finger.bottom, finger.start, finger.stop)
    record["lean"] = finger.lean()
    return record.view(np.uint8)


def records(codes: Code) -> Records:
    """One code, or a row of bytes for each of several, by field."""
    return np.ascontiguousarray(codes).reshape(-1).view(LAYOUT)


def weighted_signs(codes: Records) -> Floats:
    """Each bit as plus or minus its cell's weight: (code, row, column, plane)."""
    return _WEIGHTED_SIGNS.take(codes["cells"], 0).reshape(-1, ROWS, COLUMNS, PLANES)
