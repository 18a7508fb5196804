"""Parts of the holder that look like a finger, known by staying put while fingers come and go.

Only outlines are kept, which hold no veins.
"""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np

from veingate.errors import UnusableImage
from veingate.vision.edges import Edges, likely_edges
from veingate.vision.finger import Finger
from veingate.vision.frame import NO_FINGER, VIEW_WIDTH, Floats

POINTS = 16
STILL, MOVED = 0.5 / VIEW_WIDTH, 1 / VIEW_WIDTH  # by which outlines differ, in frame lengths
NUDGE = 0.035  # frame lengths by which the camera may have moved
VISITS = 3  # by different things beside it, before a band counts as the holder's
MOST_SCENES, MOST_PARTS = 16, 8

Outline = Floats  # three rows, in frame lengths: places along the glass, middles and half widths

_SLIDES = np.linspace(-NUDGE, NUDGE, 15)[:, None]


@dataclass(frozen=True)
class Fixtures:
    parts: tuple[Outline, ...] = ()
    scenes: tuple[tuple[Outline, Outline], ...] = ()  # two bands in a frame, either may be a part

    def taught(self, finger: Finger) -> Self:
        if finger.rival is None:
            return self
        scene = outline_of(finger, finger), outline_of(finger, finger.rival)
        if any(self.holds(band) for band in scene):
            return self
        scenes = (*self.scenes, scene)[-MOST_SCENES:]
        for band in scene:
            beside = [pair[1 - side] for pair in scenes for side in _sides_showing(pair, band)]
            if any(_all_differ(some) for some in combinations(beside, VISITS)):
                open_scenes = tuple(pair for pair in scenes if not _sides_showing(pair, band))
                return replace(self, parts=(*self.parts, band)[-MOST_PARTS:], scenes=open_scenes)
        return replace(self, scenes=scenes)

    def holds(self, outline: Outline) -> bool:
        return any(is_same(outline, part) for part in self.parts)

    def suspects(self, outline: Outline) -> bool:
        """Whether it was one of two bands in a frame, of which the finger is not yet known."""
        return any(_sides_showing(pair, outline) for pair in self.scenes)

    def left_out(self, finger: Finger) -> Finger:
        """The finger, or the next band in its view if this one is a part of the holder."""
        if not self.parts or not self.holds(outline_of(finger, finger)):
            return finger
        for edges in likely_edges(finger.image, [finger.top, finger.bottom]):
            if not self.holds(outline_of(finger, edges)):
                return replace(finger, **vars(edges))
        raise UnusableImage(NO_FINGER)


def outline_of(view: Finger, edges: Edges | Finger) -> Outline:
    along, across, pixel_length, pixel_breadth = view.placing()
    columns = np.linspace(edges.start, edges.stop - 1, POINTS).astype(int)
    top, bottom = across + np.stack([edges.top, edges.bottom])[:, columns] * pixel_breadth
    lines = [along + columns * pixel_length, (bottom + top) / 2, (bottom - top) / 2]
    return np.array(lines, np.float32)


def is_same(one: Outline, other: Outline) -> bool:
    """Whether the two are one band, though the camera may have been nudged."""
    if abs(one[1].mean() - other[1].mean()) > 2 * NUDGE:
        return False
    middles, widths = _gaps(one, other, _SLIDES)
    strays = np.abs(middles - np.median(middles, 1, keepdims=True)) + np.abs(widths)
    return bool(strays.mean(1).min() < STILL)


def _gaps(one: Outline, other: Outline, slides: np.ndarray) -> tuple[Floats, Floats]:
    along = np.linspace(max(one[0, 0], other[0, 0]), min(one[0, -1], other[0, -1]), POINTS)[1:-1]
    middles, widths = (
        np.interp(along + slides, one[0], one[line]) - np.interp(along, other[0], other[line])
        for line in (1, 2)
    )
    return middles, widths


def _sides_showing(pair: tuple[Outline, Outline], band: Outline) -> list[int]:
    return [side for side in (0, 1) if is_same(pair[side], band)]


def _all_differ(outlines: tuple[Outline, ...]) -> bool:
    gaps = (_gaps(one, other, np.zeros(1)) for one, other in combinations(outlines, 2))
    return all(np.abs(gap).sum(0).mean() > MOVED for gap in gaps)
