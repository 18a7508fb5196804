"""A finger found in a frame, and the ways to straighten it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from veingate.vision.edges import Edges, find_edges
from veingate.vision.frame import (
    VIEW_WIDTH,
    Floats,
    Image,
    View,
    blur,
    check_frame,
    check_tip,
    resize,
    view_of,
)

HALF_ARC = math.radians(70)  # nearer the edges than this, the skin is seen too obliquely to read
SLOPE_NOISE = 0.03  # a finger that seems to tilt less than this may only be bent
MIN_FILL = 0.7  # the least share of the view's width that the finger takes
UNROLLED_LENGTH = 2.8  # in widths of the finger


@dataclass(frozen=True)
class Finger(View):
    """A view, with the rows of the finger's edges in each column from `start` up to `stop`."""

    top: Floats
    bottom: Floats
    start: int
    stop: int
    rival: Edges | None = None

    def stretch(self, rows: int, columns: int) -> Floats:
        """The finger from edge to edge and end to end, as a rectangle."""
        x, y = self._grid(np.linspace(-1, 1, 2 * rows), np.arange(self.start, self.stop))
        return resize(_sample(self.image, x, y), rows, columns)

    def width(self) -> float:
        """The usual rows from edge to edge, leaving out the narrowest quarter, such as the tip."""
        widths = np.sort((self.bottom - self.top)[self.start : self.stop])
        widest = widths[len(widths) // 4 :]
        return float(widest.sum()) / len(widest)

    def unrolled_span(self) -> tuple[float, float]:
        """The view's x at which the unrolled skin starts and stops, which may be beyond the view.

        Its length is set by the finger's own width, so it is the same skin at any camera's scale.
        """
        centre, half = (self.start + self.stop - 1) / 2, UNROLLED_LENGTH * self.width() / 2
        return centre - half, centre + half

    def unrolled_columns(self, columns: int) -> Floats:
        """The view's x at the middle of each of so many unrolled columns."""
        first, last = self.unrolled_span()
        shares = (np.arange(columns) + 0.5) / columns
        return np.asarray(first + shares * (last - first), np.float32)

    def unroll(self, rows: int, columns: int) -> Floats:
        """The skin at equal angles round a cylinder, so that a roll becomes a shift in rows."""
        centre, radius = self.axis(columns)
        across, along = heights(rows), self.unrolled_columns(columns)
        step = float(along[1] - along[0])
        leaning = np.arange(columns, dtype=np.float32) - self.lean() * columns * across
        y = _sample(centre + across * radius, leaning, np.indices(leaning.shape, np.float32)[0])
        # The blur stands in for the pixels that lie between two columns.
        shades = blur(self.image.astype(np.float32), step / 3, 0.1)
        return _sample(shades, along[0] + leaning * step, y)

    def axis(self, columns: int) -> Floats:
        """The row of the finger's middle, and its half width, at each unrolled column."""
        along = self.unrolled_columns(columns)
        top, bottom = (
            np.interp(along, np.arange(VIEW_WIDTH), edge) for edge in (self.top, self.bottom)
        )
        return np.array([(bottom + top) / 2, (bottom - top) / 2], np.float32)

    def lean(self) -> float:
        """How far back a cut square across a tilted finger meets its lower edge.

        It is given as a share of the unrolled length.
        """
        top, bottom = self.top[self.start : self.stop], self.bottom[self.start : self.stop]
        along = np.arange(len(top)) - (len(top) - 1) / 2
        slope = (top + bottom) @ along / (2 * along @ along)
        slope = np.sign(slope) * max(0, abs(slope) - SLOPE_NOISE)
        return float(slope / (1 + slope**2) / 2 / UNROLLED_LENGTH)

    def points(self, rows: int, columns: int) -> tuple[Floats, Floats]:
        """The frame's x and y at a grid over the finger, from base to tip and edge to edge."""
        along = np.linspace(self.start, self.stop - 1, columns).round().astype(int)
        x, y = self._grid(np.linspace(-1, 1, rows), along)
        frame_x, frame_y = (row[0] * x + row[1] * y + row[2] for row in self.to_frame)
        return frame_x, frame_y

    def polygon(self) -> Floats:
        """The outline, as (x, y) corners in the frame."""
        top, bottom = np.stack(self.points(2, 64), -1)
        return np.concatenate([top, bottom[::-1]])

    def mask(self) -> NDArray[np.bool_]:
        """Which of the frame's pixels are finger."""
        mask = np.zeros(self.frame_shape, np.uint8)
        cv2.fillPoly(mask, [self.polygon().round().astype(np.int32)], (1,))
        return mask.astype(bool)

    def picture(self) -> Image:
        """The view with the edges drawn on it, white on black to show against any background."""
        picture = self.image.copy()
        x, y = self._grid(np.array([-1, 1]), np.arange(self.start, self.stop))
        lines = list(np.stack([x, y], -1).round().astype(np.int32))
        cv2.polylines(picture, lines, False, (0,), 3)
        cv2.polylines(picture, lines, False, (255,), 1)
        return picture

    def _grid(self, across: np.ndarray, along: np.ndarray) -> tuple[Floats, Floats]:
        """`across` runs from -1 at the top edge to 1 at the bottom; `along` holds columns."""
        top, bottom = self.top[along], self.bottom[along]
        y = (top + bottom) / 2 + across.astype(np.float32)[:, None] * ((bottom - top) / 2)
        return np.tile(along.astype(np.float32), (len(across), 1)), y


def heights(rows: int) -> Floats:
    """How far each unrolled row lies from the finger's middle, in half widths, as a column."""
    angles = (2 * np.arange(rows, dtype=np.float32) + 1 - rows) * np.float32(HALF_ARC / rows)
    return np.asarray(np.sin(angles)[:, None], np.float32)


def locate(frame: Image, tip: str) -> Finger:
    """Raises `UnusableImage` if the frame shows no finger."""
    check_tip(tip)
    check_frame(frame)
    view, span = view_of(frame, tip), (0.0, 1.0)
    if closer := _closer(span, *_busy_columns(view.image)):
        view, span = view_of(frame, tip, closer), closer
    edges = find_edges(view.image)
    if closer := _closer(span, edges.start, edges.stop):
        view = view_of(frame, tip, closer)
        edges = find_edges(view.image)
    return Finger(**vars(view), **vars(edges))


def _busy_columns(image: Image) -> tuple[int, int]:
    """From the first to the last column that shows more than a plain background."""
    columns = cv2.blur(image[::4, ::4], (3, 3))
    contrast = columns.max(0) - columns.min(0)
    busy = np.flatnonzero(contrast >= contrast.max() // 8)
    return 4 * int(busy[0]), 4 * int(busy[-1] + 1)


def _closer(span: tuple[float, float], start: int, stop: int) -> tuple[float, float] | None:
    """The part of a view's span in which these columns would fill `MIN_FILL`, if they do not yet.

    Closing in no further keeps a finger's size in the view from jumping between placements.
    """
    share = (stop - start) / VIEW_WIDTH / MIN_FILL
    if share >= 1:
        return None
    first = min(max(0, (start + stop) / 2 / VIEW_WIDTH - share / 2), 1 - share)
    length = span[1] - span[0]
    return span[0] + first * length, span[0] + (first + share) * length


def _sample(image: Image | Floats, x: Floats, y: Floats) -> Floats:
    shades = np.asarray(image, np.float32)
    sampled = cv2.remap(shades, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(sampled, np.float32)
