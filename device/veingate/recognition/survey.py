"""What an enrolled finger shows of a reader: whether its picture is mirrored, and its scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from veingate.recognition.gallery import vein_codes
from veingate.recognition.lbp_svm.code import records
from veingate.vision.frame import Image


@dataclass(frozen=True)
class Survey:
    label: str
    score: float
    mirrored: bool  # the picture had to be flipped, from one edge of the finger to the other
    scale: float  # the finger's share of the frame's length, against its share at enrolment


def flipped(frame: Image, tip: str) -> Image:
    """The frame in a mirror that leaves the fingertip where it points."""
    return np.ascontiguousarray(frame[::-1] if tip in ("right", "left") else frame[:, ::-1])


def scale_of(code: bytes, enrolled: Sequence[bytes]) -> float:
    """A code spans a fixed number of its finger's widths, so the spans give the scale."""
    start, stop = records(vein_codes([code, *enrolled]))["span"].T
    own, *others = stop - start
    return float(own / np.median(others))
