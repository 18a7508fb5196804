"""Finding the finger's two edges in an upright view.

Every strong left-to-right path through the brightness slopes is a candidate: the finger's edges,
but also the holder's, a lit background's and the larger veins. The finger is the pair of
candidates that looks most like one, whether it is brighter than its background or darker.
A band between two of the holder's edges is never a finger, however clear it is.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from veingate.errors import UnusableImage
from veingate.vision.frame import (
    CROPPED,
    NO_FINGER,
    VIEW_WIDTH,
    Floats,
    Image,
    blur,
    middle,
    resize,
)
from veingate.vision.paths import (
    MACHINED,
    REACH,
    STATIONS,
    Paths,
    Rows,
    edge_strength,
    find_paths,
    unevenness,
)

MIN_WIDTH, BROAD = 30, 90  # rows
MIN_CLEARNESS, MIN_MERIT = 0.15, 0.1
OWN_SUPPORT = 0.13  # the least mean strength of the clearer edge that is not the holder's
VEIN = 0.3  # the mean strength that a path within a finger may have
# What each of these takes from a pair's merit.
RIGID_COST, LEAP_COST, WITHIN_COST = 0.2, 1.5, 0.6
DARK_COST, NARROW_COST, SIDE_COST = 0.2, 0.5, 0.3
PARALLEL = 0.7  # rows; a finger's width varies more than this
LIT = 40  # the grey at both of the frame's borders that may be a finger which overflows it
MOST_TRIES = 6
SMOOTHING = 8  # columns

_STATIONS = np.arange(STATIONS)
_TO_COLUMNS = blur(
    np.repeat(np.eye(STATIONS, dtype=np.float32), VIEW_WIDTH // STATIONS, 1), SMOOTHING, 0.1
)


@dataclass(frozen=True)
class Edges:
    top: Floats  # a row for each column of the view
    bottom: Floats
    start: int  # the finger lies in the columns from start up to stop
    stop: int
    rival: "Edges | None" = None  # another band in the view that could well be the finger


def find_edges(image: Image) -> Edges:
    """Raises `UnusableImage` if no two paths could be a finger's edges."""
    bands = likely_edges(image)
    if (best := next(bands, None)) is None:
        raise UnusableImage(CROPPED if min(map(np.median, image[[0, -1]])) > LIT else NO_FINGER)
    return replace(best, rival=next(bands, None))


def likely_edges(image: Image, fixed: Sequence[Floats] = ()) -> Iterator[Edges]:
    """Each band that could be a finger, the likeliest first. No two of them overlap.

    `fixed` holds lines that are known to be the holder's, each with a row for each column.
    """
    shades = resize(image.astype(np.float32), len(image), STATIONS)
    strength = edge_strength(shades)
    paths = find_paths(strength, [resize(line[None], 1, STATIONS)[0] for line in fixed])
    merit, level = _merits(paths, strength, shades), paths.rows.mean(-1)
    for _ in range(MOST_TRIES):
        if merit.max() < MIN_MERIT:
            return
        sign, upper, lower = np.unravel_index(merit.argmax(), merit.shape)
        merit[sign, upper, lower] = -np.inf
        pair = [sign, 1 - sign], [upper, lower]
        top, bottom = paths.rows[pair]
        start, stop = _extent(bottom - top, paths.strength[pair].mean(0))
        smooth_top, smooth_bottom = _tapered(paths.lines[pair]) @ _TO_COLUMNS
        edges = Edges(smooth_top, smooth_bottom, start, stop)
        if stop - start < VIEW_WIDTH // 8 or is_machined(edges.top, edges.bottom, start, stop):
            continue
        yield edges
        is_below, _ = _by_pair(level > bottom.mean() - REACH)
        _, is_above = _by_pair(level < top.mean() + REACH)
        merit[~(is_above | is_below)] = -np.inf


def is_machined(top: Floats, bottom: Floats, start: int, stop: int) -> bool:
    """Whether both edges are truer than any finger's, or nearly so and parallel as well."""
    step = VIEW_WIDTH // STATIONS
    lines = np.stack([top, bottom])[:, start + step // 2 : stop : step]
    strays, taper = unevenness(lines).max(), np.std(lines[1] - lines[0])
    return bool(strays < MACHINED or (strays < 3 * MACHINED and taper < PARALLEL))


def _by_pair(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each path's values as the top edge's and as the bottom edge's of every pair.

    The axes of a pair are the top edge's sign, the top path and the bottom path.
    """
    return values[:, :, None], values[::-1, None]


def _merits(paths: Paths, strength: Floats, shades: Floats) -> Floats:
    """How much each pair of paths looks like a finger."""
    support = paths.strength.mean(-1).clip(0)
    top, bottom = _by_pair(paths.rows)
    widths = np.sort(bottom - top)
    narrow, usual = widths[..., STATIONS // 4], widths[..., STATIONS // 2].clip(1)

    # A finger has two clear edges and an even width, and holds no glare, void or other edge.
    brightest = shades.max()
    flaws = np.float32(0.6) * ((shades > 0.94 * brightest) | (shades < 0.04 * brightest))
    flaws += np.float32(3) * (np.abs(strength[0]) > 0.6)
    above = np.cumsum(flaws, 0)
    upper, lower = np.minimum(top + REACH, len(above) - 1), np.maximum(bottom - REACH, 0)
    inside = above[lower, _STATIONS].mean(-1) - above[upper, _STATIONS].mean(-1)
    merit = np.sqrt(np.multiply(*_by_pair(support)))
    merit -= np.maximum(0.75 - narrow / usual, 0) + np.maximum(inside, 0) / usual
    merit[(usual < MIN_WIDTH) | (merit < MIN_CLEARNESS)] = -np.inf

    # The holder may hide one of a finger's edges, or the frame cut it off, but not both.
    narrowness = (1 - usual / BROAD).clip(0)
    own_support = np.maximum(*_by_pair(support * (1 - paths.rigidity)))
    hidden = np.maximum(*_by_pair(paths.rigidity))
    merit[own_support < OWN_SUPPORT + hidden * (OWN_SUPPORT + narrowness / 2)] = -np.inf
    merit -= RIGID_COST * np.add(*_by_pair(paths.rigidity * ~paths.is_border))

    # A path that leaps has joined two things' edges, and so has a band with a clear edge within.
    leaps = (np.abs(np.diff(paths.rows[..., : STATIONS * 4 // 5])) > 3).mean(-1)
    merit -= LEAP_COST * np.add(*_by_pair(leaps))
    level = np.sort(paths.rows)[..., STATIONS // 2]
    high, low = _by_pair(level[..., None])
    is_within = (level.ravel() > high + 2 * REACH) & (level.ravel() < low - 2 * REACH)
    beyond_veins = (support * (1 + paths.rigidity) - VEIN).clip(0)
    merit -= WITHIN_COST * (is_within * beyond_veins.ravel()).max(-1)

    # A reader is built round the finger, which is broad in its view and lies near the middle.
    merit -= NARROW_COST * narrowness + SIDE_COST * ((high + low)[..., 0] / len(shades) - 1) ** 2
    merit[1] -= DARK_COST  # a dark band may be only the gap between the finger and a lit wall
    return np.asarray(merit)


def _extent(widths: Rows, support: Floats) -> tuple[int, int]:
    """The run of columns in which the edges are clear and the finger has not yet ended."""
    clear = support >= 0.3 * abs(np.sort(support)[STATIONS * 3 // 4])
    wide = widths > 0.6 * middle(widths[clear].astype(np.float32)) if clear.any() else clear
    running = np.concatenate([[0], np.cumsum(np.where(clear & wide, 1, -1))])
    stop = int((running - np.minimum.accumulate(running)).argmax())
    start = int(running[: stop + 1].argmin())
    return start * VIEW_WIDTH // STATIONS, stop * VIEW_WIDTH // STATIONS


def _tapered(edges: Floats) -> Floats:
    """A finger does not widen near its tip: an edge that seems to has strayed onto the holder."""
    first = STATIONS * 2 // 3
    widths = (edges[1] - edges[0])[first:]
    excess = (widths - np.minimum.accumulate(widths) - 1).clip(0)
    tilt = middle(np.diff(edges[0] + edges[1])) / 2
    drift = edges[:, first:] - edges[:, first, None] - tilt * np.arange(len(widths))
    outwards = np.array([[-1], [1]])
    blame = (drift * outwards).clip(0) + 0.01
    tapered = edges.copy()
    tapered[:, first:] -= outwards * excess * blame / blame.sum(0)
    return tapered
