"""The strong left-to-right paths through a view's brightness slopes, and which are the holder's.

A finger has knuckles and tapers, while a holder's edges are straight, or evenly bent by the lens.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from veingate.vision.frame import Floats, blur

STATIONS = 40  # columns at which an edge is placed; even, so that paths meet in the middle
MAX_STEP = 5  # rows that an edge may move from one station to the next
STEP_COST = 0.035
CANDIDATES = 8  # for each sign of slope
BORDER_STRENGTH = 0.35
REACH = 5  # rows beside an edge that its own slope reaches
MACHINED = 0.125  # rows; an edge that strays less than this from a smooth line is too true for skin
SAME_LINE = 0.75  # rows
CLEAR = 0.25  # the support of a line that can draw other paths to itself
MOSTLY = 0.7  # a path that follows the holder for this share of its length is the holder's

_SIGNS, _STATIONS = np.arange(2)[:, None, None], np.arange(STATIONS)

Rows = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Paths:
    """The first axes are the sign of the slope, rising and then falling, and the path."""

    rows: Rows  # at each station
    lines: Floats  # the same, to a fraction of a row
    strength: Floats  # at each station
    rigidity: Floats  # how surely, from 0 to 1, the path is the holder's
    is_border: Flags  # whether it is the frame's own


def find_paths(strength: Floats, fixed: Sequence[Floats]) -> Paths:
    """`fixed` holds lines that are known to be the holder's, each with a row for each station."""
    height = strength.shape[1]
    paths = _described(_best_paths(strength), strength, fixed)
    is_holder = (paths.rigidity > 0.5) & (paths.strength.mean(-1) > CLEAR) & ~paths.is_border
    if not is_holder.any():
        return paths

    def near_holder(reach: int) -> Flags:
        rows = paths.rows[is_holder][:, None] + np.arange(-reach, reach + 1)[:, None]
        near = np.zeros(strength.shape, bool)
        near[np.nonzero(is_holder)[0][:, None, None], rows.clip(0, height - 1), _STATIONS] = True
        return near

    # A path that starts on the finger may have strayed onto the holder, so look again without it.
    others = _best_paths(np.where(near_holder(REACH), strength / 5, strength))
    both = _described(np.concatenate([paths.rows, others], 1), strength, fixed)
    share = near_holder(REACH + 3)[_SIGNS, both.rows, _STATIONS].mean(-1)
    np.maximum(both.rigidity, (share / MOSTLY).clip(0, 1), out=both.rigidity)
    return both


def edge_strength(shades: Floats) -> Floats:
    """How surely brightness rises downwards, and how surely it falls: (sign, row, station).

    It levels off towards 1, so that a faint edge counts and glare counts little more.
    """
    root = np.sqrt(blur(shades, 0.3, 1.0) * np.float32(255 / max(shades.max(), 1)) + 2)
    padded = np.concatenate([root[:1], root[:1], root, root[-1:], root[-1:]])
    slope = padded[4:] - padded[:-4]
    rising = slope / (np.abs(slope) + 1.5)
    # Where a bright finger overflows the frame, the frame's border stands in for its edge.
    border = BORDER_STRENGTH * (root[[0, -1]] / 5 - 1).clip(0, 1)
    rising[0], rising[-1] = np.maximum(rising[0], border[0]), np.minimum(rising[-1], -border[1])
    return np.stack([rising, -rising])


def unevenness(lines: Floats) -> Floats:
    """The rows by which each line usually strays from a straight one, or one that a lens bent."""
    fit = _bend_fit(lines.shape[-1])
    strays = np.abs(lines - lines @ fit)
    half = lines.shape[-1] // 2
    return np.asarray(np.partition(strays, half)[..., half])


@cache
def _bend_fit(points: int) -> Floats:
    """The matrix that takes a line of this many points to the parabola nearest it."""
    powers = np.vander(np.linspace(-1, 1, points), 3)
    return np.asarray(powers @ np.linalg.pinv(powers), np.float32)


def _described(rows: Rows, strength: Floats, fixed: Sequence[Floats]) -> Paths:
    lines = _steepest(strength, rows)
    rigidity = (2.5 - 2 * unevenness(lines) / MACHINED).clip(0, 1)
    for line in fixed:
        rigidity[np.median(np.abs(lines - line), -1) < SAME_LINE] = 1
    level = rows.mean(-1)
    is_border = (level < 2) | (level > strength.shape[1] - 3)
    return Paths(rows, lines, strength[_SIGNS, rows, _STATIONS], rigidity, is_border)


def _best_paths(strength: Floats) -> Rows:
    """For each sign, the best paths through distinct rows of the middle: (sign, path, station)."""
    half, rows = STATIONS // 2, strength.shape[1]
    # Both signs are swept from both ends at once, as four lanes of one long padded column.
    lanes = np.full((half, 2, 2, rows + 2 * MAX_STEP), -np.inf, np.float32)
    lanes[:, :, 0, MAX_STEP:-MAX_STEP] = strength[:, :, :half].transpose(2, 0, 1)
    lanes[:, :, 1, MAX_STEP:-MAX_STEP] = strength[:, :, : half - 1 : -1].transpose(2, 0, 1)
    totals = lanes.reshape(half, -1)
    steps = np.arange(-MAX_STEP, MAX_STEP + 1)
    costs = (STEP_COST * np.abs(steps) ** 1.5).astype(np.float32)
    inner = totals.shape[1] - 2 * MAX_STEP
    reachable = np.lib.stride_tricks.sliding_window_view(totals, inner, axis=1)
    for station in range(1, half):
        totals[station, MAX_STEP:-MAX_STEP] += (reachable[station - 1] - costs[:, None]).max(0)

    through = lanes[-1].sum(1)
    peaks = np.where(through >= cv2.dilate(through, np.ones((1, 9), np.uint8)), through, -np.inf)
    middles = np.argsort(-peaks, axis=1, kind="stable")[:, :CANDIDATES]
    middles = middles.clip(MAX_STEP, MAX_STEP + rows - 1)
    lane_starts = np.arange(4).reshape(2, 2, 1) * lanes.shape[-1]
    trail = [lane_starts + middles[:, None]]
    for station in range(half - 2, -1, -1):
        options = totals[station][trail[-1][..., None] + steps] - costs
        trail.append(trail[-1] + options.argmax(-1) - MAX_STEP)
    outwards = np.stack(trail, -1) - lane_starts[..., None] - MAX_STEP
    return np.concatenate([outwards[:, 0, :, ::-1], outwards[:, 1]], -1)


def _steepest(strength: Floats, paths: Rows) -> Floats:
    """Each path to a fraction of a row: the centre of the slope round it."""
    rows = np.add.outer(np.arange(-2, 3), paths).clip(0, strength.shape[1] - 1)
    sureness = strength[_SIGNS, rows, _STATIONS].clip(0)
    weights = (sureness / (1 - sureness)) ** 2 + 1e-4
    return np.asarray((rows * weights).sum(0) / weights.sum(0), np.float32)
