"""Whether a capture is worth matching and, if not, what the person can do about it.

The limits are lenient, since a poor capture can only score low: their job is to tell the person
why it would fail, and to keep what is no finger out of the gallery.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from veingate.errors import UnusableImage
from veingate.vision.finger import Finger, locate
from veingate.vision.frame import CROPPED, NO_FINGER, Floats, Image, blur, middle

MIN_LENGTH, MAX_LENGTH = 1.0, 7.0  # in widths of the finger
MAX_ROUGHNESS = 1.5  # rows by which an edge bends every 16 columns, on average
MIN_OUTLINE = 1.3  # the step in shade across the clearer edge, against the usual one within
BORDER, CROPPED_SHARE = 3, 0.95  # rows, and the share of the length with both edges that near
DARK, GLARE = 10, 250  # grey levels
MAX_GLARE = 0.6  # share of the finger
MIN_DETAIL, GOOD_DETAIL = 2e-4, 2.5e-3
NOISE_DETAIL = 0.044  # of its fine detail, white noise keeps less than this at the veins' scale

TOO_SHORT = "Only part of a finger shows: slide it further in, up to the stop."
TOO_DARK = "The finger is too dark: lay it flat under the lights, or raise the exposure."
TOO_BRIGHT = "The finger is washed out: centre it under the lights, or lower the exposure."
NO_VEINS = "No veins show: use a bare finger, press lightly and hold still."

_LANES = np.array([0, 0.2, 0.35, 0.5, 0.65, 0.8, 1])[:, None]  # from one edge to the other
_STRIDES = np.array([-2.5, 3.5])[:, None, None]  # three rows each way, once rounded down
_LOG = np.log(np.arange(256, dtype=np.float32) + DARK)


@dataclass(frozen=True)
class Quality:
    score: float  # from 0 to 1
    advice: str  # empty if the capture is usable


def judge(finger: Finger) -> Quality:
    edges = np.stack([finger.top, finger.bottom])[:, finger.start : finger.stop]
    length, width = edges.shape[1], middle(edges[1] - edges[0])
    if length > MAX_LENGTH * width or np.abs(np.diff(edges[:, ::16], 2)).mean() > MAX_ROUGHNESS:
        return Quality(0, NO_FINGER)
    if length < MIN_LENGTH * width:
        return Quality(0, TOO_SHORT)
    at_borders = (edges[0] < BORDER) & (edges[1] > len(finger.image) - 1 - BORDER)
    has_outline = _has_outline(finger)
    if at_borders.mean() > (CROPPED_SHARE if has_outline else 0.3):
        return Quality(0, CROPPED)
    if not has_outline:
        return Quality(0, NO_FINGER)

    skin = finger.stretch(32, 64)[4:-4, 2:-2]
    glare = np.count_nonzero(skin > GLARE) / skin.size
    if glare > MAX_GLARE:
        return Quality(0, TOO_BRIGHT)
    if middle(skin) < DARK:
        return Quality(0, TOO_DARK)
    shades = np.log(skin + DARK)
    detail = _detail(blur(shades, 1.2)) - NOISE_DETAIL * _detail(shades)
    if detail < MIN_DETAIL * (1 - glare):
        return Quality(0, NO_VEINS)
    return Quality(min(1, detail / GOOD_DETAIL) * (1 - float(glare)), "")


def usable_finger(frame: Image, tip: str) -> Finger:
    """The finger in a frame, or `UnusableImage` with advice."""
    return require_usable(locate(frame, tip))


def require_usable(finger: Finger) -> Finger:
    if advice := judge(finger).advice:
        raise UnusableImage(advice)
    return finger


def _has_outline(finger: Finger) -> bool:
    """Paths through mere patches of light and shade are no steeper than what lies between them."""
    columns = np.arange(finger.start, finger.stop, 8)
    top, bottom = finger.top[columns], finger.bottom[columns]
    rows = (top + _LANES * (bottom - top) + _STRIDES).astype(np.intp)
    above, below = _LOG[finger.image[rows.clip(0, len(finger.image) - 1), columns]]
    steps = np.abs(above - below)
    return max(middle(steps[0]), middle(steps[-1])) >= MIN_OUTLINE * middle(steps[1:-1])


def _detail(shades: Floats) -> float:
    """The usual size of what varies both along and across the finger, as mere shading does not."""
    return middle(np.abs(np.asarray(cv2.Sobel(shades, -1, 1, 2), np.float32)[1:-1, 1:-1]))
