"""The measurements that calibration and `watch` take from pictures."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from veingate.vision.exposure import LEDS
from veingate.vision.finger import Finger
from veingate.vision.frame import Image, blur, resize
from veingate.vision.geometry import WHOLE, Box
from veingate.vision.liveness import PLACES
from veingate.vision.tone import Array

REACH = 0.8  # how far the crop extends past the outer LEDs, in LED spacings
ASPECT = 0.75
SLIVER = 0.1  # less than this is not worth cropping off
FAINTEST_SHARE = 1e-3


def centre_of(picture: Image) -> Array:
    """Where a glow lies, as (x, y) shares of the picture."""
    light = resize(picture.astype(np.float32), 48, 48) ** 2
    weights = (light - 0.25 * light.max()).clip(0) + 1e-12
    profiles = weights.sum(0), weights.sum(1)
    return np.array([p @ (np.arange(len(p)) + 0.5) / (p.sum() * len(p)) for p in profiles])


def taper(finger: Finger) -> float:
    """How much wider the finger's left half is than its right half, as a share of its width."""
    left, right = np.array_split((finger.bottom - finger.top)[finger.start : finger.stop], 2)
    return float(2 * (left.mean() - right.mean()) / (left.mean() + right.mean()))


def crop_round(places: Array, middle: float, shape: tuple[int, ...]) -> Box:
    """The lit length of the finger, with the row of LEDs, at `middle`, half way down."""
    reach = REACH * np.ptp(places) / (LEDS - 1)
    left, right = max(places.min() - reach, 0), min(places.max() + reach, 1)
    half = min(ASPECT * (right - left) * shape[1] / shape[0] / 2, middle, 1 - middle)
    box = np.array([left, middle - half, right, middle + half])
    left, top, right, bottom = np.where(np.abs(box - WHOLE) < SLIVER, WHOLE, box.round(3)).tolist()
    return left, top, right, bottom


def fit_lobes(profiles: Array, along: Array) -> tuple[Array, float]:
    """The falloff and the spread, from each LED's light alone along one finger.

    Only the LEDs' shares of each place are used, so nothing of the finger's own shading is kept.
    Between two bell-shaped glows the log of the ratio is a straight line, whose slope is their
    distance over the spread squared. The falloff itself is tabulated as measured.
    """
    shares = (profiles / profiles.clip(1e-9).sum(0)).clip(FAINTEST_SHARE)
    ranks = np.argsort(shares @ along / shares.sum(1))
    slopes, crossings = [], []
    for near, far in pairwise(ranks):
        weights = np.minimum(shares[near], shares[far])
        slope, base = np.polyfit(along, np.log(shares[far] / shares[near]), 1, w=weights)
        slopes.append(max(slope, 1e-3))
        crossings.append(-base / slopes[-1])
    pitch = np.clip(np.polyfit(np.arange(LEDS - 1), crossings, 1)[0], 0.05, 0.4)
    spread = float(np.sqrt(pitch / np.mean(slopes)))
    logs = np.stack([np.interp(PLACES, along, np.log(share)) for share in shares])
    return logs * spread**2, spread


def delay_of(offsets: Array, changed: Array) -> float:
    """Seconds from a frame's time stamp to the middle of its exposure.

    For many frames, `offsets` is the stamp less the time of a change of light, and `changed`
    is how much of that change the frame showed. The middle is where half of it shows.
    """
    is_partial = (changed > 0.12) & (changed < 0.88)
    if np.count_nonzero(is_partial) >= 3 and np.ptp(changed[is_partial]) > 0.3:
        return -float(np.polyval(np.polyfit(changed[is_partial], offsets[is_partial], 1), 0.5))
    order = np.argsort(offsets)
    unchanged = int(np.clip(np.count_nonzero(changed < 0.5), 1, len(order) - 1))
    return -float(offsets[order][unchanged - 1 : unchanged + 1].mean())


def flicker(pictures: Sequence[Image]) -> float:
    """How much rows or columns of a still scene differ between frames, against their grey."""
    worst = 0.0
    for axis in (0, 1):
        lines = np.array([picture.mean(axis) for picture in pictures])
        usual = lines.mean(0)
        lit = usual >= usual.max() / 2
        worst = max(worst, float((lines[:, lit] / (usual[lit] + 1e-6)).std(0).mean()))
    return worst


def focus(picture: Image) -> float:
    """Fine detail against coarse in the middle of a picture. It peaks when the lens is sharp."""
    rows, columns = picture.shape
    middle = picture[rows // 4 : -rows // 4, columns // 4 : -columns // 4].astype(np.float32)
    soft = blur(resize(middle, max(1, 240 * len(middle) // middle.shape[1]), 240), 1.0)
    softer = blur(soft, 1.5)
    return float(100 * (soft - softer).std() / ((softer - blur(softer, 5.0)).std() + 0.1))
